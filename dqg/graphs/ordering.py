"""The order in which passages are read, worked out from the passages and the answer alone.

A question's writer goes from a passage to the one whose subject it names, and ends at the answer.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from dqg.graphs.answers import mask_answer
from dqg.graphs.definitions import read_definition
from dqg.graphs.example import Passage
from dqg.graphs.labels import is_content_word
from dqg.graphs.parse import Parse
from dqg.graphs.referents import phrase_referent
from dqg.graphs.titles import Title

OPENING = 8  # tokens; they often name the subject in other words than the title
OPENING_WEIGHT = 0.25  # beside 1 for the subject
# By how much one passage must name the other more than the other names it. Among many passages,
# faint links arise by chance.
MIN_LEAD_OF_TWO, MIN_LEAD_OF_MORE = 0.06, 0.4
MAX_HOLDERS = 32  # passages that a word can link; it keeps the time linear


class Summary(NamedTuple):
    """Each set holds lower-cased content words."""

    subject: set[str]
    opening: set[str]
    words: set[str]
    has_answer: bool


def chain_order(
    passages: Sequence[Passage],
    parses: Sequence[Parse],
    titles: Sequence[Title | None],
    answer: Sequence[str],
) -> list[int]:
    """The passages' positions, each after those of the passages that name its subject.

    Otherwise those with the answer come last, and the alphabet decides the rest.
    """
    if len(passages) == 1:
        return [0]
    summaries = [
        summarise(parse, title, answer) for parse, title in zip(parses, titles, strict=True)
    ]

    def rank(at: int) -> tuple[bool, list[str], str, str]:
        passage = passages[at]
        # The parsed words come first, so that white space and markup change no order.
        return summaries[at].has_answer, parses[at].words, passage.title or "", repr(passage)

    ranked = sorted(range(len(passages)), key=rank)
    return [ranked[at] for at in _after_their_namers([summaries[at] for at in ranked])]


def _after_their_namers(summaries: list[Summary]) -> list[int]:
    """A depth-first topological sort, which breaks a cycle where it enters it."""
    least = MIN_LEAD_OF_TWO if len(summaries) == 2 else MIN_LEAD_OF_MORE
    holders: dict[str, list[int]] = defaultdict(list)
    for at, summary in enumerate(summaries):
        for word in summary.words:
            holders[word].append(at)

    def namers(at: int) -> list[int]:
        named = summaries[at]
        words = named.subject | named.opening
        others = {other for word in words for other in holders[word][:MAX_HOLDERS]}
        leads = {o: naming(summaries[o], named) - naming(named, summaries[o]) for o in others}
        return sorted((o for o in others if leads[o] >= least), key=lambda o: (-leads[o], o))

    order: list[int] = []
    seen: set[int] = set()
    stack = [(at, False) for at in reversed(range(len(summaries)))]
    while stack:
        at, is_ready = stack.pop()
        if is_ready:
            order.append(at)
        elif at not in seen:
            seen.add(at)
            stack += [(at, True), *((namer, False) for namer in namers(at))]
    return order


def naming(passage: Summary, other: Summary) -> float:
    """How fully a passage names the other's subject. Words of its own subject don't count."""

    def share(words: set[str]) -> float:
        return len(words & passage.words) / len(words) if words else 0

    return share(other.subject - passage.subject) + OPENING_WEIGHT * share(other.opening)


def summarise(parse: Parse, title: Title | None, answer: Sequence[str]) -> Summary:
    subject = [word.text for word in title.name] if title else _subject(parse)
    has_answer = any(mask_answer(parse.words, answer))
    return Summary(
        _content(subject), _content(parse.words[:OPENING]), _content(parse.words), has_answer
    )


def _subject(parse: Parse) -> list[str]:
    """The name that the first sentence is about, if it has one."""
    sentence = list(range(parse.sentences.count(0)))
    if not sentence:
        return []
    if definition := read_definition(parse, sentence):
        return definition.referent.content()
    head = parse.subject(parse.top_down()[0])
    is_name = head is not None and parse.tags[head].startswith("NNP")
    return phrase_referent(parse, head).content() if head is not None and is_name else []


def _content(words: list[str]) -> set[str]:
    return set(map(str.lower, filter(is_content_word, words)))
