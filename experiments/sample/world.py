"""What can be said and asked about each kind of entity. `{}` stands for a name or a value."""

from dataclasses import dataclass

from experiments.sample import names
from experiments.sample.names import Draw, one_of, year


@dataclass(frozen=True)
class Fact:
    value: Draw
    wordings: tuple[str, ...]  # verb phrases that state the value
    question: str  # asks for the value, given a description of the entity


@dataclass(frozen=True)
class Kind:
    noun: str
    plural: str
    name: Draw
    trait: Draw  # the word before the noun, as in "a horror film"
    date: Fact  # a year, by which two of a kind can be compared
    which_first: str
    facts: tuple[Fact, ...]
    pronoun: str = "It"


@dataclass(frozen=True)
class Bridge:
    """A link from one passage's subject to the other's, which the question describes unnamed."""

    source: Kind
    targets: tuple[Kind, ...]
    wordings: tuple[str, ...]
    description: str


nationality = one_of("Danish Irish Polish Canadian Italian Dutch Austrian Czech Greek Estonian")


def people(noun: str) -> tuple[Kind, ...]:
    birth = Fact(year(1920, 1949), ("was born in {}",), "In what year was {} born?")
    facts = (
        Fact(names.place, ("grew up in {}", "was raised in {}"), "Where did {} grow up?"),
        Fact(
            one_of("law physics history medicine philosophy painting economics architecture"),
            ("studied {}", "has a degree in {}"),
            "What subject did {} study?",
        ),
        Fact(
            names.phrase(names.surname, one_of("Prize Medal Award")),
            ("won the {}", "received the {}"),
            "Which award did {} win?",
        ),
    )
    return tuple(
        Kind(noun, f"{noun}s", name, nationality, birth, "Who was born first", facts, pronoun)
        for name, pronoun in ((names.woman, "She"), (names.man, "He"))
    )


DIRECTORS, WRITERS = people("director"), people("writer")
SINGERS, ENGINEERS = people("singer"), people("engineer")

RELEASE = Fact(year(1985, 2020), ("was released in {}", "came out in {}"), "When was {} released?")
FOUNDING = Fact(year(1970, 1984), ("was founded in {}", "dates from {}"), "When was {} founded?")

FILM = Kind(
    noun="film",
    plural="films",
    name=names.film,
    trait=one_of("horror comedy drama crime war adventure fantasy animated"),
    date=RELEASE,
    which_first="Which film was released first",
    facts=(Fact(names.surname, ("has music by {}",), "Who wrote the music for {}?"),),
)
NOVEL = Kind(
    noun="novel",
    plural="novels",
    name=names.novel,
    trait=one_of("mystery historical romance spy gothic satirical"),
    date=Fact(year(1970, 1984), ("was published in {}", "appeared in {}"), "When did {} appear?"),
    which_first="Which novel was published first",
    facts=(Fact(names.place, ("is set in {}", "takes place in {}"), "Where is {} set?"),),
)
ALBUM = Kind(
    noun="album",
    plural="albums",
    name=names.album,
    trait=one_of("studio concept compilation acoustic"),
    date=RELEASE,
    which_first="Which album was released first",
    facts=(Fact(names.place, ("was mixed in {}",), "Where was {} mixed?"),),
)
BAND = Kind(
    noun="band",
    plural="bands",
    name=names.band,
    trait=one_of("rock folk jazz punk metal pop indie"),
    date=Fact(year(1970, 1984), ("was formed in {}", "began in {}"), "When was {} formed?"),
    which_first="Which band was formed first",
    facts=(
        Fact(
            one_of("three four five six seven"),
            ("has {} members", "consists of {} musicians"),
            "How many members does {} have?",
        ),
    ),
)
COMPANY = Kind(
    noun="company",
    plural="companies",
    name=names.company,
    trait=one_of("private public family multinational"),
    date=FOUNDING,
    which_first="Which company was founded first",
    facts=(
        Fact(
            one_of("bicycles furniture watches cameras textiles engines toys glassware"),
            ("makes {}", "is known for its {}"),
            "What does {} make?",
        ),
    ),
)
TOWN = Kind(
    noun="town",
    plural="towns",
    name=names.place,
    trait=one_of("market mining spa resort industrial university"),
    date=Fact(year(1700, 1799), FOUNDING.wordings, FOUNDING.question),
    which_first="Which town was founded first",
    facts=(
        Fact(
            names.population,
            ("has {} inhabitants", "has a population of {}"),
            "What is the population of {}?",
        ),
        Fact(
            names.river,
            ("lies on the river {}", "stands on the {} river"),
            "Which river flows through {}?",
        ),
    ),
)

BRIDGES = (
    Bridge(FILM, DIRECTORS, ("was directed by {}", "was made by {}"), "the director of {}"),
    Bridge(FILM, (NOVEL,), ("is based on {}", "was adapted from {}"), "the novel that inspired {}"),
    Bridge(FILM, (TOWN,), ("was shot in {}", "was filmed in {}"), "the town where {} was filmed"),
    Bridge(NOVEL, WRITERS, ("was written by {}", "is the work of {}"), "the author of {}"),
    Bridge(ALBUM, (BAND,), ("was recorded by {}", "was made by {}"), "the band that recorded {}"),
    Bridge(BAND, SINGERS, ("is led by {}", "is fronted by {}"), "the lead singer of {}"),
    Bridge(COMPANY, ENGINEERS, ("was started by {}", "was set up by {}"), "the founder of {}"),
    Bridge(COMPANY, (TOWN,), ("is based in {}", "operates from {}"), "the town where {} is based"),
    Bridge(COMPANY, (COMPANY,), ("is owned by {}", "belongs to {}"), "the company that owns {}"),
)

# Two entities are compared only within one of these groups.
PEERS = (DIRECTORS, WRITERS, SINGERS, (FILM,), (NOVEL,), (BAND,), (COMPANY,), (TOWN,))
