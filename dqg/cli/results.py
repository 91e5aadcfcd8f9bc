"""The result files that a run and `dqg evaluate` share, and the report that ends a command."""

import logging
from pathlib import Path
from typing import Any

import pyarrow as pa

from dqg.config.settings import Settings
from dqg.data.gold_labels import gold_labels
from dqg.data.store import GraphStore
from dqg.metrics.slices import slice_table
from dqg.report.graphs import write_graphs
from dqg.report.page.render import write_report
from dqg.report.tables import write_table
from dqg.runs import names
from dqg.runs.folder import RunFolder

log = logging.getLogger(__name__)

GRAPHS_KEPT = 1000  # about as many as a report has room for


def write_results(
    folder: RunFolder,
    settings: Settings,
    store: GraphStore,
    predictions: list[dict[str, Any]],
    metrics: dict[str, float],
) -> None:
    """`metrics.json` is written last, because a folder that has it counts as fully scored."""
    folder.write_lines(names.PREDICTIONS, predictions)
    relevant = gold_labels(store.table, settings.labels) if settings.selects else None
    write_table(folder.path / names.SLICES, slice_table(predictions, relevant))
    folder.write_json(names.METRICS, metrics)


def end_with_report(folder: Path, settings: Settings, rows: pa.RecordBatch | None) -> None:
    """`rows` are the examples in the analysis's order. A failure is only a warning, as the
    results are there and `dqg report` can try again."""
    try:
        if rows is not None:
            edges = settings.edges if settings.model.layers else "none"
            write_graphs(folder, rows, GRAPHS_KEPT, edges, settings.labels)
        write_report([folder], folder / names.REPORT)
    except Exception as error:
        log.debug("The report failed", exc_info=True)
        log.warning(f"The results are in {folder}, but their report failed: {error!r}")
    else:
        log.info(f"The report is {folder / names.REPORT}")
