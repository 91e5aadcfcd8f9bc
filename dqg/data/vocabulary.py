"""The words, tags and edge labels that a model knows, counted on the training split alone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dqg.data.store import GraphStore

# Capitals keep these apart from real words, which are lower-cased.
SPECIALS = ("<PAD>", "<UNK>", "<START>", "<END>")
PAD, UNKNOWN, START, END = range(len(SPECIALS))


class Names(list[str]):
    """A list of strings that finds their positions. Unlisted strings map to UNKNOWN."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        super().__init__(names)
        self._positions = {name: position for position, name in enumerate(self)}

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def ids(self, strings: pa.Array) -> np.ndarray:
        encoded = strings.dictionary_encode()
        distinct = [self._positions.get(name, UNKNOWN) for name in encoded.dictionary.to_pylist()]
        return np.array(distinct, dtype=np.int64)[encoded.indices.to_numpy()]


@dataclass(frozen=True)
class Pretrained:
    """All of a pretrained model but its weights, so that a run opens without the Hub."""

    architecture: str  # transformers' config, as JSON
    tied: bool  # its output layer is its embedding table
    tokenizer: str  # as JSON
    limit: int  # of subwords in an input


@dataclass(frozen=True)
class Vocabulary:
    words: Names  # The first `target_size` can be generated; the rest only read and copied.
    spellings: Names  # how questions usually write each word that can be generated
    tags: Names
    entities: Names
    edge_labels: Names
    name_pairs: Names = field(default_factory=Names)  # usually capitalised, as "united states" is
    pretrained: Pretrained | None = None  # Its subwords are then read and written, not `words`.

    @property
    def target_size(self) -> int:
        return len(self.spellings)

    @classmethod
    def count(
        cls, train: GraphStore, *, max_words: int, source_min_count: int, target_min_count: int
    ) -> "Vocabulary":
        source: Counter[str] = Counter()
        target: Counter[str] = Counter()
        tags, entities, edge_labels = set(), set(), set()
        for rows in train:
            source.update(_counts(rows["tokens"]))
            target.update(_counts(rows["question_tokens"]))
            tags.update(rows["tags"].flatten().unique().to_pylist())
            tags.update(rows["nodes"].flatten().field("pos").unique().to_pylist())
            entities.update(rows["entities"].flatten().unique().to_pylist())
            edge_labels.update(rows["edges"].flatten().field("label").unique().to_pylist())
        generated = [*SPECIALS, *_frequent(target, target_min_count)][:max_words]
        words = list(dict.fromkeys([*generated, *_frequent(source, source_min_count)]))
        usual, name_pairs = _spellings(train, set(generated))
        return cls(
            words=Names(words[:max_words]),
            spellings=Names(usual.get(word, word) for word in generated),
            tags=_labels(tags),
            entities=_labels(entities),
            edge_labels=_labels(edge_labels),
            name_pairs=Names(name_pairs),
        )

    def to_dict(self) -> dict[str, Any]:
        lists = {key: list(names) for key, names in vars(self).items() if key != "pretrained"}
        return lists | ({"pretrained": asdict(self.pretrained)} if self.pretrained else {})

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Vocabulary":
        lists = {key: Names(names) for key, names in stored.items() if key != "pretrained"}
        record = stored.get("pretrained")
        return cls(**lists, pretrained=record and Pretrained(**record))


def lowered(word_lists: pa.Array) -> pa.Array:
    """The words of all lists, end to end, as the model reads them."""
    return pc.utf8_lower(word_lists.flatten())


def _labels(found: set[str]) -> Names:
    return Names([SPECIALS[PAD], SPECIALS[UNKNOWN], *sorted(found)])


def _counts(word_lists: pa.Array) -> dict[str, int]:
    """In how many examples each word occurs: a name that one passage repeats is still rare."""
    pairs = pa.table({"word": lowered(word_lists), "row": pc.list_parent_indices(word_lists)})
    counts = pairs.group_by("word", use_threads=False).aggregate([("row", "count_distinct")])
    return dict(
        zip(*counts.select(["word", "row_count_distinct"]).to_pydict().values(), strict=True)
    )


def _spellings(train: GraphStore, words: set[str]) -> tuple[dict[str, str], list[str]]:
    """How questions write each word outside names, and the pairs of words that they capitalise."""
    anywhere: Counter[str] = Counter()
    outside_names: Counter[str] = Counter()
    as_name: Counter[str] = Counter()  # the lead of a pair's capitalised uses over its others
    for rows in train:
        for question in rows["question_tokens"].to_pylist():
            # A sentence's first word has a capital whatever it is.
            later = [word for before, word in pairwise(question) if before not in (".", "?")]
            capital = [False, *(word[0].isupper() for word in later), False]
            anywhere.update(later)
            outside_names.update(
                word for at, word in enumerate(later) if not (capital[at] or capital[at + 2])
            )
            for at, pair in enumerate(pairwise(map(str.lower, later)), start=1):
                if words.issuperset(pair):
                    as_name[" ".join(pair)] += 1 if capital[at] and capital[at + 1] else -1
    preferred_last = reversed(_frequent(outside_names, 1) + _frequent(anywhere, 1))
    return {spelling.lower(): spelling for spelling in preferred_last}, _frequent(as_name, 2)


def _frequent(counts: Counter[str], minimum: int) -> list[str]:
    kept = (word for word, count in counts.items() if count >= minimum)
    return sorted(kept, key=lambda word: (-counts[word], word))
