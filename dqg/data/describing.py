"""What a run says of its data before it starts: each split's figures and faults."""

import logging

import pyarrow.compute as pc

from dqg.data.sources import Split
from dqg.data.store import GraphStore

log = logging.getLogger(__name__)

NOTICES_SHOWN = 5


def describe(stores: dict[Split, GraphStore]) -> dict[str, dict[str, object]]:
    """Log each split's figures and faults, and return them in full."""
    report: dict[str, dict[str, object]] = {}
    for split, store in stores.items():
        summary, notices = summarise(store), store.notices
        found, resolved = summary["pronouns"], summary["pronouns_resolved"]
        pronouns = f"; {resolved / found:.0%} of {found:,} pronouns resolved" if found else ""
        log.info(
            f"{split}: {len(store):,} examples, {summary['nodes']:.1f} nodes and "
            f"{summary['edges']:.1f} edges each{pronouns}"
        )
        can_overlap = split != "train" and "train" in stores
        shared = store.shared_with(stores["train"]) if can_overlap else []
        _warn(f"{split}: {len(notices)} flaws in its records", notices)
        _warn(f"{split}: {len(shared)} examples are also in train", shared)
        report[split] = {**summary, "flaws": notices, "also_in_train": shared}
    return report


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
