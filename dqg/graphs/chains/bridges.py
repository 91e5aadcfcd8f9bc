"""What joins the part of the text that has the answer to another part, and how firmly."""

from collections import defaultdict
from collections.abc import Iterator, Set
from typing import Literal, NamedTuple

from dqg.graphs.answers import MAX_GAP
from dqg.graphs.chains.parts import Part, content_words, name_words
from dqg.graphs.graph import Node, SemanticGraph
from dqg.graphs.labels import is_yes_or_no
from dqg.graphs.ordering import MAX_HOLDERS, naming

Kind = Literal["bridge", "intersection", "comparison", "single"]

# These keep the time linear: the parts that chains start from, and the partners of each.
MAX_STARTS, MAX_PARTNERS = 12, 12
MIN_NAMING = 0.5  # the share of a part's subject that another must have to be said to name it
# How firmly each thing joins two parts, beside about 1 for naming the other's subject in full.
SHARED_NAME, SHARED_ANSWER, COMPARISON, YES_OR_NO = 0.45, 0.5, 0.2, 1.5
# Nationalities and dates are shared by passages that have nothing to do with each other.
NO_BRIDGES = frozenset({"NORP", "LANGUAGE", "DATE"})


class Link(NamedTuple):
    kind: Kind
    near: Part  # has the answer, if any part does
    far: Part  # the same as `near` for "single"
    words: frozenset[str]  # the bridge's, in lower case; empty if there is none
    text: str | None
    strength: float


def find_links(
    graph: SemanticGraph, parts: list[Part], through: Set[int] = frozenset()
) -> list[Link]:
    """At least one: first those whose parts hold most sentences of `through`, then the firmest."""
    if len(parts) == 1:
        return [Link("single", parts[0], parts[0], frozenset(), None, 0.0)]
    named = [part for part in parts if any(each.number in through for each in part.sentences)]
    links = [link for near, far in _pairs(parts, named) for link in _links(graph, near, far)]
    return sorted(links, key=lambda k: (-(k.near in named) - (k.far in named), -k.strength))


def _pairs(parts: list[Part], named: list[Part]) -> Iterator[tuple[Part, Part]]:
    """Each part that has the answer, with the parts that share most of its rare words, and
    with those that the user has `named`."""
    holders: dict[str, list[Part]] = defaultdict(list)
    for part in parts:
        for word in part.summary.words | part.summary.subject:
            holders[word].append(part)
    starts = [part for part in parts if part.summary.has_answer] or parts
    starts = sorted(starts, key=lambda part: not part.subject_is_answer)[:MAX_STARTS]
    seen: set[tuple[Part, Part]] = set()
    for near in starts:
        # The first two parts are listed in any case, so that one with no shared word has a partner.
        shared = defaultdict(float, dict.fromkeys(parts[:2], 0.0))
        for word in sorted(near.summary.words | near.summary.subject):
            for far in holders[word][:MAX_HOLDERS]:
                is_subject = word in near.summary.subject or word in far.summary.subject
                shared[far] += (1 + 3 * is_subject) / len(holders[word])
        for far in named + sorted(shared, key=lambda far: -shared[far])[:MAX_PARTNERS]:
            if far is not near and not {(near, far), (far, near)} & seen:
                seen.add((near, far))
                yield near, far


def _links(graph: SemanticGraph, near: Part, far: Part) -> Iterator[Link]:
    answer = frozenset(word.lower() for word in graph.answer_tokens)
    is_verdict = is_yes_or_no(graph.answer_tokens) and not any(graph.answer_mask)
    alike = likeness(near, far)
    # Between equally firm links, prefer parts that are alike, and an answer that is a subject.
    base = 0.3 * alike + 0.2 * near.subject_is_answer

    def link(words: set[str], tokens: list[int], strength: float) -> Link:
        kind: Kind = "intersection" if 2 * len(words & answer) > len(words) else "bridge"
        text = _written(graph, tokens, words)
        return Link(kind, near, far, frozenset(words), text, base + strength)

    for namer, named in ((far, near), (near, far)):
        if strength := _mention(graph, namer, named):
            yield link(named.summary.subject, named.subject_tokens, strength + 0.1 * (namer is far))
    if far.summary.has_answer and near.summary.has_answer:
        marked = [at for s in near.sentences for at in s.tokens if graph.answer_mask[at]]
        if words := content_words(graph, marked):
            mention = [at for step, at in enumerate(marked) if at == marked[0] + step]
            yield link(words, mention, SHARED_ANSWER)
    for name in _names(graph, near, far):
        yield link(*name)
    # Things of one kind are compared when the answer is a verdict, or is one of them.
    as_choice = COMPARISON + alike / 2 if near.subject_is_answer else 0.0
    strength = YES_OR_NO + alike if is_verdict else as_choice
    yield Link("comparison", near, far, frozenset(), None, base + strength)


def _mention(graph: SemanticGraph, namer: Part, named: Part) -> float:
    """How surely one part names the other's subject: about 1 for the whole name, or else 0.

    Beyond what orders passages, the words must stand together and be written as a name.
    """
    strength = naming(namer.summary, named.summary)
    words = (named.summary.subject - namer.summary.subject) & namer.summary.words
    if not words or strength < MIN_NAMING:
        return 0.0
    tokens = (at for sentence in namer.sentences for at in sentence.tokens)
    places = [at for at in tokens if graph.tokens[at].lower() in words]
    reach = len(named.subject_tokens) + MAX_GAP
    runs = (
        [at for at in places[start : start + reach] if at < first + reach]
        for start, first in enumerate(places)
    )

    def share(run: list[int]) -> float:
        is_name = any(not graph.tokens[at].islower() for at in run)  # "band" is not Band of Skulls
        return len(content_words(graph, run)) / len(words) * (1.0 if is_name else 0.5)

    # A lone word, such as "University", is weaker evidence than several.
    return strength * max(map(share, runs)) * min(1.0, 0.7 + 0.15 * len(words))


def _names(
    graph: SemanticGraph, near: Part, far: Part
) -> Iterator[tuple[set[str], list[int], float]]:
    """The three longest names that both parts have: their words, tokens and strength."""
    found: dict[frozenset[str], list[int]] = {}
    for sentence in near.sentences:
        for node in sentence.nodes:
            tokens = [at for at in graph.nodes[node].tokens if graph.entities[at] not in NO_BRIDGES]
            words = name_words(graph, tokens)
            shared = words & far.names
            if 2 * len(shared) > len(words):
                found.setdefault(frozenset(shared), tokens)
    for name in sorted(found, key=len, reverse=True)[:3]:
        yield set(name), found[name], SHARED_NAME - 0.2 / len(name)


def likeness(one: Part, other: Part) -> float:
    """From 0 to 1: how far their first sentences describe things of one kind, names aside."""
    first, second = (part.sentences[0].words - part.sentences[0].names for part in (one, other))
    return len(first & second) / max(1, len(first | second))


def _written(graph: SemanticGraph, tokens: list[int], words: set[str]) -> str:
    """The stretch of a phrase from the first of these words to the last, or a whole title."""
    inner = [at for at in tokens if graph.tokens[at].lower() in words] or tokens
    kept = [at for at in tokens if inner[0] <= at <= inner[-1]]
    kept = tokens if graph.title_mask[tokens[0]] else kept
    return graph.text(Node(kept, "argument", ""))
