"""Which `ARGM-*` role an adverb, a prepositional phrase or an adverbial clause has."""

from dqg.graphs.parse import Parse
from dqg.graphs.wordlist import words_of


def _by_word(**words_by_role: str) -> dict[str, str]:
    return {word: f"ARGM-{role}" for role, words in words_by_role.items() for word in words.split()}


ADVERBS = _by_word(
    TMP="""afterwards again ago already always anymore before briefly constantly currently daily
        earlier early eventually ever finally first forever formerly frequently immediately
        initially late lately later long longer meanwhile now occasionally often once originally
        previously rarely recently regularly shortly since sometimes soon still subsequently then
        today tomorrow tonight twice usually when whenever yesterday yet""",
    LOC="""above abroad anywhere below elsewhere everywhere here inside locally nearby nowhere
        online outside overseas somewhere there where wherever worldwide""",
    DIR="across ahead along around away back down forward home off out over up",
    DIS="anyway besides btw furthermore however indeed moreover please plus so though well",
    ADV="""absolutely actually almost also apparently basically certainly clearly definitely
        especially essentially even fortunately generally honestly hopefully instead just likely
        mainly maybe merely mostly nearly obviously only otherwise perhaps possibly primarily
        probably rather really seriously simply surely therefore thus too truly unfortunately""",
    EXT="completely enough entirely fully greatly highly less more most much partly totally",
    MNR="alone best better fast hard how together",
    CAU="why",
    NEG="never",
)
PREPOSITIONS = _by_word(
    TMP="after before during since till until upon",
    LOC="""above across against along among around at behind below beside between in inside near
        on outside over throughout under within""",
    DIR="from into off onto out toward towards",
    GOL="to",
    MNR="by like through via with without",
    CAU="because due",
    PRP="for",
    PRD="as",
)
CONJUNCTIONS = _by_word(
    TMP="after before once till until when whenever while",
    CAU="because cause since",
    PRP="so",
    LOC="where wherever",
)
TIME_NOUNS = words_of("""
    afternoon age autumn beginning century date day decade end evening future hour minute moment
    month morning night past period point season second spring summer time today tomorrow tonight
    week weekend while winter year yesterday monday tuesday wednesday thursday friday saturday
    sunday
""")
MANNER_NOUNS = words_of("fashion manner style way")
CONNECTIVE_NOUNS = words_of("addition course example fact instance")


def modifier_role(parse: Parse, token: int) -> str | None:
    """The role of a verb's dependent that is not a core argument; None if it has no role."""
    word = parse.lower[token]
    match parse.labels[token]:
        case "aux" if parse.tags[token] == "MD":
            return "ARGM-MOD"
        case "neg":
            return "ARGM-NEG"
        case "intj":
            return "ARGM-DIS"
        case "advmod":
            return _adverb_role(parse, token)
        case "npadvmod" if _is_time(parse, token):
            return "ARGM-TMP"
        case "npadvmod" if word in MANNER_NOUNS:
            return "ARGM-MNR"
        case "npadvmod":
            return {"lot": "ARGM-EXT", "bit": "ARGM-EXT"}.get(word, "ARGM-ADV")
        case "prep":
            return _preposition_role(parse, token)
        case "advcl":
            return _clause_role(parse, token)
    return None


def _adverb_role(parse: Parse, adverb: int) -> str:
    word = parse.lower[adverb]
    if parse.entities[adverb] == "DATE":
        return "ARGM-TMP"
    if word == "well" and adverb > parse.heads[adverb]:
        return "ARGM-ADV" if parse.lower[adverb - 1] == "as" else "ARGM-MNR"
    return ADVERBS.get(word, "ARGM-MNR" if word.endswith("ly") else "ARGM-ADV")


def _preposition_role(parse: Parse, preposition: int) -> str:
    word = parse.lower[preposition]
    noun = parse.child(preposition, "pobj")
    if noun is not None:
        if _is_time(parse, noun) and word not in ("with", "about", "like", "of"):
            return "ARGM-TMP"
        if parse.lower[noun] in CONNECTIVE_NOUNS and noun == preposition + 1:
            return "ARGM-DIS"
        if parse.lower[noun] in MANNER_NOUNS and word == "in":
            return "ARGM-MNR"
        if parse.lower[noun] == "order" and word == "in":
            return "ARGM-PRP"
        if parse.lemmas[noun] == "reason":
            return "ARGM-CAU"
        is_person = parse.tags[noun] == "PRP" or parse.entities[noun] == "PERSON"
        if is_person and word in ("with", "for"):
            return "ARGM-COM" if word == "with" else "ARGM-GOL"
    return PREPOSITIONS.get(word, "ARGM-ADV")


def _clause_role(parse: Parse, verb: int) -> str:
    for child in parse.children[verb]:
        if child < verb and parse.labels[child] in ("mark", "advmod", "aux"):
            if parse.tags[child] == "TO":
                return "ARGM-PRP"
            if parse.labels[child] == "mark" or parse.tags[child] == "WRB":
                return CONJUNCTIONS.get(parse.lower[child], "ARGM-ADV")
    return "ARGM-ADV"


def _is_time(parse: Parse, noun: int) -> bool:
    return parse.entities[noun] in ("DATE", "TIME") or parse.lemmas[noun].lower() in TIME_NOUNS
