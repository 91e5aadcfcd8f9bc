"""What a run says of its data before it starts: each split's figures and faults."""

import logging

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dqg.data.long_input import narrowing_notice
from dqg.data.sources import Split
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.graphs.wordlist import words_of

log = logging.getLogger(__name__)

NOTICES_SHOWN = 5
# Answers that judge the passages, and so need not occur in them.
VERDICTS = words_of("yes no true false both neither either none same maybe unknown")


def describe(stores: dict[Split, GraphStore]) -> dict[str, dict[str, object]]:
    """Log each split's figures and faults, and return them in full.

    Data for training is refused if most of a split's answers are not in their passages.
    """
    report: dict[str, dict[str, object]] = {}
    for split, store in stores.items():
        summary, notices = summarise(store), store.notices
        found, resolved = summary["pronouns"], summary["pronouns_resolved"]
        pronouns = f"; rules chose an entity for {resolved:,} of {found:,} pronouns, some wrongly"
        log.info(
            f"{split}: {len(store):,} examples, {summary['nodes']:.1f} nodes and "
            f"{summary['edges']:.1f} edges each{pronouns if resolved else ''}"
        )
        if own := pc.sum(store.table["own_graph"]).as_py():
            log.warning(
                f"{split}: {own:,} examples bring their own graph, which no `graph` setting "
                "changes. Their passages keep the file's order, which may hint at the question."
            )
        absent = absent_answers(store.table)
        if {"train", "valid"} <= stores.keys():  # A trained model may be tried on any data.
            _refuse_if_most(split, absent, len(store))
        _warn(f"{split}: {len(absent)} answers are not in their passages", absent)
        _warn(f"{split}: {len(notices)} flaws in its records", notices)
        report[split] = {**summary, "flaws": notices, "answers_not_found": absent}
        if narrowed := len(store) - store.table["read"].null_count:
            report[split]["narrowed"] = narrowed
            log.warning(f"{split}: {narrowing_notice(narrowed, len(store))}")
    return report


def absent_answers(rows: pa.Table) -> list[str]:
    """The id and answer of each example whose passages should mention its answer, and don't."""
    marked = pc.list_parent_indices(rows["answer_mask"]).filter(
        pc.list_flatten(rows["answer_mask"])
    )
    is_unmarked = np.isin(np.arange(len(rows)), marked.to_numpy(), invert=True)
    return [
        f"{row['id']}: {row['answer'][:80]!r}"
        for row in rows.select(["id", "answer"]).filter(is_unmarked).to_pylist()
        if row["answer"].lower().strip(" .!") not in VERDICTS
    ]


def _refuse_if_most(split: Split, absent: list[str], examples: int) -> None:
    if 2 * len(absent) > examples:
        raise DqgError(
            f"{split}: {len(absent):,} of {examples:,} answers are not in their passages, such as "
            f"{absent[0]}. The model must be shown where the answer is: check that the answers "
            "and the contexts are the right columns, and that each answer is a phrase of its text."
        )


def _warn(heading: str, items: list[str]) -> None:
    if items:
        more = ["... a run's data.json lists all"] if len(items) > NOTICES_SHOWN else []
        log.warning("\n  ".join([heading, *items[:NOTICES_SHOWN], *more]))


def summarise(store: GraphStore) -> dict[str, float]:
    pronouns = pc.sum(store.table["pronouns"]).as_py()
    resolved = pc.sum(store.table["pronouns_resolved"]).as_py()
    return {
        "examples": len(store),
        "nodes": float(store.lengths("nodes").mean()),
        "edges": float(store.lengths("edges").mean()),
        "pronouns": pronouns,
        "pronouns_resolved": resolved,
    }
