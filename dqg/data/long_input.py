"""When a model reads only the chain of a long input, and how the user is told."""

import logging
from collections.abc import Collection, Iterator, Sequence
from statistics import fmean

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
    unique = UniqueIds()

    def examples() -> Iterator[Example]:
        return (item for item in source.examples(split) if isinstance(item, Example))

    # The hash comes first, as it needs no spaCy and settles the usual case.
    if content_hash((unique(e.id), content_seed(e), e.question) for e in examples()) in own:
        return False
    return fmean(is_long(example, source.context) for example in examples()) > MAX_LONG_SHARE


def phrases_in(names: object) -> list[str]:
    """The texts among nested names of nodes and words."""
    if isinstance(names, str):
        return [names]
    nested = names if isinstance(names, Collection) else ()
    return [text for name in nested for text in phrases_in(name)]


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
