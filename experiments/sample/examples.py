"""Bridge and comparison questions, each determined by its two passages and its answer."""

from dataclasses import dataclass
from random import Random

from experiments.sample.world import BRIDGES, PEERS, Fact, Kind

LAYOUTS = (
    "{name} is {what}. {pronoun} {first} and {second}.",
    "{name} is {what} {that} {first}. {pronoun} {second}.",
    "{name}, {what}, {first}. {pronoun} {second}.",
)


@dataclass(frozen=True)
class Entity:
    kind: Kind
    name: str
    trait: str
    values: dict[Fact, str]

    @classmethod
    def draw(cls, random: Random, kinds: tuple[Kind, ...]) -> "Entity":
        kind = random.choice(kinds)
        values = {fact: fact.value(random) for fact in (kind.date, random.choice(kind.facts))}
        return cls(kind, kind.name(random), kind.trait(random), values)

    @property
    def year(self) -> int:
        return int(self.values[self.kind.date])

    def statements(self, random: Random) -> list[str]:
        """Verb phrases for the entity's two facts, in a random order."""
        facts = random.sample(list(self.values), k=2)
        return [random.choice(fact.wordings).format(self.values[fact]) for fact in facts]

    def passage(self, random: Random, link: str | None = None) -> dict[str, str]:
        """Two sentences about the entity. A `link` to another takes the place of one fact."""
        statements = self.statements(random)
        if link:
            statements[random.randrange(2)] = link
        article = "an" if self.trait[0].lower() in "aeio" else "a"
        text = random.choice(LAYOUTS).format(
            name=self.name,
            what=f"{article} {self.trait} {self.kind.noun}",
            pronoun=self.kind.pronoun,
            that="that" if self.kind.pronoun == "It" else "who",
            first=statements[0],
            second=statements[1],
        )
        return {"title": self.name, "text": text}


def bridge(random: Random) -> dict:
    link = random.choice(BRIDGES)
    source, target = Entity.draw(random, (link.source,)), Entity.draw(random, link.targets)
    asked, answer = random.choice(list(target.values.items()))
    context = [
        source.passage(random, random.choice(link.wordings).format(target.name)),
        target.passage(random),
    ]
    if answer in context[0]["text"]:  # It would fit a question about either passage.
        return bridge(random)
    random.shuffle(context)
    question = asked.question.format(link.description.format(source.name))
    return {"context": context, "answer": answer, "question": question}


def which_first(random: Random) -> dict:
    one, other = draw_peers(random)
    if one.year == other.year:
        return which_first(random)
    return {
        "context": [one.passage(random), other.passage(random)],
        "answer": one.name if one.year < other.year else other.name,
        "question": f"{one.kind.which_first}, {one.name} or {other.name}?",
    }


def both(random: Random) -> dict:
    """A yes/no question on whether the second entity shares the first one's trait."""
    alike = random.random() < 0.5
    one, other = draw_peers(random)
    while (one.trait == other.trait) != alike:
        one, other = draw_peers(random)
    return {
        "context": [one.passage(random), other.passage(random)],
        "answer": "yes" if alike else "no",
        "question": f"Are {one.name} and {other.name} both {one.trait} {one.kind.plural}?",
    }


def draw_peers(random: Random) -> tuple[Entity, Entity]:
    kinds = random.choice(PEERS)
    return Entity.draw(random, kinds), Entity.draw(random, kinds)


def draw_example(random: Random) -> dict:
    [make] = random.choices((bridge, which_first, both), weights=(70, 18, 12))
    return make(random)
