"""From the decoder's lower-cased ids to a question as a person would write it.

A stretch that the passages also contain keeps their letter case and spacing. Other words are
spelt as training questions usually spell them, and spaced by rule.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from dqg.data.vocabulary import Vocabulary
from dqg.graphs.graph import SemanticGraph

_JOINS_LEFT = re.compile(r"[.,;:?!%)\]}”’/–-]+|['’](s|re|ve|d|ll|m)?|n['’]t")
_JOINS_RIGHT = re.compile(r"[(\[{“‘$£€#/–-]")
_FUNCTION_TAGS = {"DT", "IN", "CC", "TO", "PRP", "PRP$", "WP", "WDT", "WRB"}


def write_question(
    ids: Sequence[int], source_ids: Sequence[int], graph: SemanticGraph, vocabulary: Vocabulary
) -> list[str]:
    """Each word with any space before it. Both sequences hold extended ids; `ids` has no END."""
    origins = _align(ids, source_ids)
    pieces, previous, quoted = [], "", False
    for index, origin in enumerate(origins):
        continues = origin is not None and index > 0 and origins[index - 1] == origin - 1
        continued = origin is not None and origins[index + 1 : index + 2] == [origin + 1]
        generated = ids[index] < vocabulary.target_size
        if origin is not None and not (
            generated and _misleads(graph, origin, continues, continued)
        ):
            word = graph.tokens[origin]
        else:
            word = vocabulary.spellings[ids[index]]

        if word == '"':
            space, quoted = not (quoted or _JOINS_RIGHT.fullmatch(previous)), not quoted
        elif previous == '"' and quoted:
            space = False
        elif continues and origin is not None and previous != '"':
            space = graph.spaces[origin - 1]
        else:
            space = not (_JOINS_LEFT.fullmatch(word) or _JOINS_RIGHT.fullmatch(previous))
        pieces.append(" " * space + word)
        previous = word
    first = pieces[0].lstrip()
    return [first[0].upper() + first[1:] if first.islower() else first, *pieces[1:]]


def _align(ids: Sequence[int], source_ids: Sequence[int]) -> list[int | None]:
    """Each word's position in the source, taking the longest matching stretch each time."""
    occurrences = defaultdict(list)
    for position, word in enumerate(source_ids):
        occurrences[word].append(position)

    def stretch(start: int) -> range:
        pairs = zip(ids[len(origins) :], source_ids[start : start + len(ids)], strict=False)
        matches = [*(ours == theirs for ours, theirs in pairs), False]
        return range(start, start + matches.index(False))

    origins: list[int | None] = []
    while len(origins) < len(ids):
        longest = max(map(stretch, occurrences[ids[len(origins)]]), key=len, default=range(0))
        origins.extend(longest or [None])
    return origins


def _misleads(graph: SemanticGraph, position: int, continues: bool, continued: bool) -> bool:
    """Whether this source word's capital comes from a place that the question doesn't share."""

    def in_name(neighbour: int) -> bool:
        return 0 <= neighbour < len(graph.tokens) and graph.tokens[neighbour][0].isupper()

    if graph.tokens[position].islower():
        return False
    if position == 0 or graph.sentences[position - 1] != graph.sentences[position]:
        named = graph.tags[position].startswith("NNP") or graph.entities[position] != "O"
        return not (named and (continued or graph.tags[position] not in _FUNCTION_TAGS))
    alone = not (continues or continued)
    part_of_name = in_name(position - 1) or in_name(position + 1)
    return alone and (part_of_name or graph.tags[position] in _FUNCTION_TAGS)
