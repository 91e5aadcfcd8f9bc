"""From the decoder's lower-cased ids to a question as a person would write it.

A stretch that the passages also contain keeps their letter case and spacing. Other words are
spelt as training questions usually spell them, and spaced by rule.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from dqg.data.vocabulary import Vocabulary

_JOINS_LEFT = re.compile(r"[.,;:?!%)\]}”’/–-]+|['’](s|re|ve|d|ll|m)?|n['’]t", re.IGNORECASE)
_JOINS_RIGHT = re.compile(r"[(\[{“‘$£€#/–-]")
_FUNCTION_TAGS = {"DT", "IN", "CC", "TO", "PRP", "PRP$", "WP", "WDT", "WRB"}


class SourceText(NamedTuple):
    """The fields of a SemanticGraph that spelling needs."""

    tokens: list[str]
    spaces: list[bool]
    tags: list[str]
    entities: list[str]
    sentences: list[int]


class _Word(NamedTuple):
    text: str
    spaced: bool | None  # a space precedes it in the source; None if it doesn't continue a copy


def write_question(
    ids: Sequence[int], source_ids: Sequence[int], source: SourceText, vocabulary: Vocabulary
) -> list[str]:
    """Each word with any space before it. Both sequences hold extended ids; `ids` has no END."""
    words = _spell(ids, source_ids, source, vocabulary)
    texts = [word.text for word in words]
    opening, closing = _quotes(texts)
    pieces = []
    for at, (text, spaced) in enumerate(words):
        previous = texts[at - 1] if at else "."
        if spaced is None and (previous in (".", "?") or at - 1 in opening):
            text = _capitalised(text)
        if at == 0 or at in closing or at - 1 in opening:
            spaced = False
        elif at in opening:
            spaced = not _JOINS_RIGHT.fullmatch(previous)
        elif spaced is None or at - 1 in closing:
            spaced = not (_JOINS_LEFT.fullmatch(text) or _JOINS_RIGHT.fullmatch(previous))
        pieces.append(" " * spaced + text)
    return pieces


def _spell(
    ids: Sequence[int], source_ids: Sequence[int], source: SourceText, vocabulary: Vocabulary
) -> list[_Word]:
    known = [vocabulary.words[id] if id < vocabulary.target_size else "" for id in ids]
    names = {
        at for at, pair in enumerate(pairwise(known)) if " ".join(pair) in vocabulary.name_pairs
    }
    words: list[_Word] = []
    for stretch in _stretches(ids, source_ids, source):
        for origin in stretch or [None]:
            at = len(words)
            if origin is not None and (not known[at] or _keeps_case(source, origin, stretch)):
                text = source.tokens[origin]
            else:
                text = vocabulary.spellings[ids[at]]
            if len(stretch) < 2 and names & {at - 1, at}:
                text = _capitalised(text)
            spaced = source.spaces[origin - 1] if origin and origin - 1 in stretch else None
            words.append(_Word(text, spaced))
    return words


def _quotes(words: list[str]) -> tuple[set[int], set[int]]:
    """Where straight quotes open and close. A single one with no partner is an apostrophe."""
    double, single = ([at for at, word in enumerate(words) if word == mark] for mark in "\"'")
    return {*double[::2], *single[:-1:2]}, {*double[1::2], *single[1::2]}


def _stretches(
    ids: Sequence[int], source_ids: Sequence[int], source: SourceText
) -> Iterator[range]:
    """Cut the question into the longest runs of source positions; an empty one is a new word."""
    occurrences = defaultdict(list)
    for position, word in enumerate(source_ids):
        occurrences[word].append(position)

    def run_from(start: int) -> range:
        pairs = zip(ids[done:], source_ids[start : start + len(ids)], strict=False)
        matches = [*(ours == theirs for ours, theirs in pairs), False]
        return range(start, start + matches.index(False))

    def merit(run: range) -> tuple[int, bool]:
        return len(run), not _starts_sentence(source, run.start)

    done = 0
    while done < len(ids):
        best = max(map(run_from, occurrences[ids[done]]), key=merit, default=range(0))
        yield best
        done += len(best) or 1


def _keeps_case(source: SourceText, position: int, stretch: range) -> bool:
    """False for a capital that belongs to a sentence's start, or to a name left behind."""

    def capital(at: int) -> bool:
        return 0 <= at < len(source.tokens) and source.tokens[at][0].isupper()

    if not source.tokens[position].istitle():
        return True
    if position - 1 in stretch and source.tokens[position - 1] in ('"', "“"):
        return True
    function_word = source.tags[position] in _FUNCTION_TAGS
    if _starts_sentence(source, position):
        named = source.tags[position].startswith("NNP") or source.entities[position] != "O"
        return named and (position + 1 in stretch or not function_word)
    name = [at for at in (position - 1, position + 1) if capital(at)]
    if name:
        return any(at in stretch for at in name)
    return len(stretch) > 1 or not function_word


def _starts_sentence(source: SourceText, position: int) -> bool:
    return position == 0 or source.sentences[position - 1] != source.sentences[position]


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:] if word.islower() else word
