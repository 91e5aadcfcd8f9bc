"""Invented names and figures. Names seldom repeat, so a model must copy them from its input."""

from collections.abc import Callable
from random import Random

Draw = Callable[[Random], str]

STEMS = (
    "al bar bel bran cal cor dal dor el far fen gal hal hol is jor kal kel lan lor mar mel nor ol "
    "pel ran ros sal sel tal tor ul val ver wen zan"
)


def one_of(choices: str) -> Draw:
    """Draws one of the space-separated `choices`."""
    return lambda random: random.choice(choices.split())


def invented(endings: str) -> Draw:
    """Draws a capitalised word made of a stem, a link and one of the space-separated `endings`."""
    parts = (one_of(STEMS), one_of("a e i o u ada emi ino ova"), one_of(endings))
    return lambda random: "".join(part(random) for part in parts).capitalize()


def phrase(*words: Draw) -> Draw:
    return lambda random: " ".join(word(random) for word in words)


def year(first: int, last: int) -> Draw:
    return lambda random: str(random.randint(first, last))


def population(random: Random) -> str:
    return f"{random.randint(20, 900) * 100:,}"


place = invented("by ton ford wick mere vik stad holm burg dale")
river = invented("na ra wen le the ne")
surname = invented("son sen ski man berg ley vic ni ez ner")
woman = phrase(invented("na ra lia tte ne sa"), surname)
man = phrase(invented("n s ric mir do l"), surname)
film = phrase(
    invented("n ra th x ne ria"), one_of("Nights Road Rising Harbour Summer Express Falls")
)
novel = phrase(invented("n ra th x ne ria"), one_of("House Letters Park Garden Tales Hall Abbey"))
album = phrase(
    invented("n ra th x ne ria"), one_of("Blues Sessions Dreams Songs Echoes Live Skies")
)
band = phrase(invented("k ra th x ne tron"), one_of("Riot Club Machine Parade Union Circus Engine"))
company = phrase(invented("x co tek na via"), one_of("Group Works Industries Holdings Limited"))
