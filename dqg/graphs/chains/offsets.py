"""Where a graph's words and sentences stand in the passages as the user gave them.

Parsing drops white space, markup and invisible characters, reading composes accents, and a long
example loses sentences. The offsets here count every character that was given.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from dqg.graphs.example import Example, Excerpt
from dqg.graphs.graph import SemanticGraph
from dqg.graphs.markup import MARKUP, visible_before
from dqg.graphs.tokenizer import blank_english
from dqg.graphs.words import make_doc

CLOSING_TAGS = re.compile(r"(?:</\w+>)*")


class _Place(NamedTuple):
    """A stretch of an excerpt, in offsets from that excerpt's start."""

    within: Excerpt
    start: int
    end: int

    def excerpt(self) -> Excerpt:
        passage, offset, _, text = self.within
        return Excerpt(passage, offset + self.start, offset + self.end, text[self.start : self.end])


def word_spans(example: Example, graph: SemanticGraph) -> list[Excerpt | None]:
    """For each of the graph's tokens, the text that it was made from. A title's words have none.

    Under `graph.pronouns=replace`, the words that stand for a pronoun all point at it.
    """
    places = _places(example, graph)
    return [places[at].excerpt() if at in places else None for at in range(len(graph.tokens))]


def sentence_spans(
    example: Example, graph: SemanticGraph, sentences: Collection[int]
) -> list[Excerpt]:
    """The sentences with these numbers, in the order in which the user gave them."""
    wanted, found = set(sentences), []
    places = [(graph.sentences[at], place) for at, place in _places(example, graph).items()]
    for (sentence, within), group in groupby(places, lambda pair: (pair[0], pair[1].within)):
        if sentence in wanted:
            words = [place for _, place in group]
            # Without its closing tag, an opening tag would be read as text.
            tags = CLOSING_TAGS.match(within.text, words[-1].end)
            assert tags
            found.append(_Place(within, words[0].start, tags.end()).excerpt())
    return sorted(found)


def _places(example: Example, graph: SemanticGraph) -> dict[int, _Place]:
    """By token, for those that come from a passage's text."""
    # A stored graph's `order` counts the passages that narrowing left out, so only its ranks count.
    rank = {position: rank for rank, position in enumerate(sorted(graph.order))}
    tokens: dict[int, list[int]] = defaultdict(list)
    for at, (number, is_title) in enumerate(zip(graph.passages, graph.title_mask, strict=True)):
        if not is_title:
            tokens[rank[graph.order[number]]].append(at)
    found = {}
    for position, excerpts in enumerate(_origins(example)):
        written = [pair for excerpt in excerpts for pair in _words(excerpt)]
        own = tokens[position]
        matches = _align([graph.tokens[at] for at in own], [word for word, _ in written])
        for at, first, last in matches:
            one, other = written[first][1], written[last][1]
            found[own[at]] = one._replace(end=other.end) if one.within is other.within else one
    return found


def _origins(example: Example) -> list[list[Excerpt]]:
    """For each of the example's passages, the stretches of the user's text that it is made of."""
    if example.read:
        return [list(group) for _, group in groupby(example.read, lambda each: each.passage)]
    texts = [passage.given or passage.text for passage in example.passages]
    return [[Excerpt(at, 0, len(text), text)] for at, text in enumerate(texts)]


def _words(excerpt: Excerpt) -> Iterator[tuple[str, _Place]]:
    composed = unicodedata.normalize("NFC", excerpt.text)
    words = [token.text for token in make_doc(composed, blank_english())]
    before = visible_before(composed)
    # An accent may be typed as one character or two, so both texts are counted with it as two.
    ours, theirs = _decomposed_before(composed), _decomposed_before(excerpt.text)
    for word, (start, end) in zip(
        words, pairwise(accumulate(map(len, words), initial=0)), strict=True
    ):
        first, last = bisect_right(before, start) - 1, bisect_left(before, end)
        # Markup that shows characters, such as "&amp;", has them counted where it starts.
        markup = MARKUP.match(composed, last - 1)
        last = markup.end() if markup and before[markup.end()] == before[last] else last
        span = bisect_left(theirs, ours[first]), bisect_left(theirs, ours[last])
        yield word, _Place(excerpt, *span)


def _decomposed_before(text: str) -> list[int]:
    return list(accumulate((len(unicodedata.normalize("NFD", char)) for char in text), initial=0))


def _align(tokens: list[str], words: list[str]) -> Iterator[tuple[int, int, int]]:
    """Each token's position, with that of the first and of the last word that it stands for."""
    if tokens == words:
        yield from ((at, at, at) for at in range(len(tokens)))
        return
    for _, start, end, first, stop in SequenceMatcher(None, tokens, words).get_opcodes():
        for at in range(start, end) if stop > first else ():
            same = first + at - start
            yield (at, same, same) if end - start == stop - first else (at, first, stop - 1)
