"""When a model reads only the chain of a long input, and how the user is told."""

import logging
import re
from collections.abc import Collection, Sequence

from dqg.data.ids import UniqueIds
from dqg.data.rows import content_seed
from dqg.data.sources import Source, Split
from dqg.data.store import content_hash
from dqg.graphs.chains import is_long
from dqg.graphs.example import Example

log = logging.getLogger(__name__)

# The mean number of nodes in training examples of a few sentences. HotpotQA's supporting
# sentences have about 25, and its two paragraphs or one of SQuAD's about twice that.
MAX_SHORT_NODES = 36
# Sets of supporting sentences have a few long examples too, which are scored as they are.
MAX_LONG_SHARE = 0.1


def trained_on_short_input(context: str | None, training_nodes: float | None) -> bool:
    """From the run's `data.context`, and the mean size of its training graphs where known."""
    return context != "paragraphs" and (training_nodes or 0) <= MAX_SHORT_NODES


def is_long_input(source: Source, split: Split, own: Collection[str] = ()) -> bool:
    """Whether a split has enough long examples to be narrowed.

    `own` has the hashes of a run's splits. They never are, so that its scores can be repeated.
    """
    if not source.has(split):
        return False
    unique, keys, long = UniqueIds(), [], 0
    for item in source.examples(split):
        if isinstance(item, Example):
            keys.append((unique(item.id), content_seed(item), item.question))
            long += is_long(item, source.context)
    return long > MAX_LONG_SHARE * len(keys) and content_hash(keys) not in own


def phrases_in(names: object) -> list[str]:
    """The texts among nested names of nodes and words. "#3" is a node's number, not a text."""
    if isinstance(names, str):
        return [] if re.fullmatch(r"\s*#\d+\s*", names) else [names]
    return (
        [text for name in names for text in phrases_in(name)]
        if isinstance(names, Collection)
        else []
    )


def narrowing_notice(narrowed: int, examples: int) -> str:
    which = f"{narrowed:,} of {examples:,} examples are" if examples > 1 else "the context is"
    return (
        f"{which} longer than this model's training examples, so it reads only the sentences that "
        "lead to the answer, which `read` lists. The setting long_input=whole reads everything."
    )


def report_narrowing(examples: Sequence[Example]) -> None:
    """Warn if sentences were left out. For a single example, quote those that are read."""
    if narrowed := [example.read for example in examples if example.read]:
        quoted = narrowed[0] if len(examples) == 1 else ()
        lines = [f"passage {at}, {start}-{end}: {text}" for at, start, end, text in quoted]
        notice = narrowing_notice(len(narrowed), len(examples))
        log.warning("\n  ".join([notice[0].upper() + notice[1:], *lines]))
