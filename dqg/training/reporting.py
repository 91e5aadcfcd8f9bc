"""The report that ends a run, and the commands that take `checkpoint=`."""

import logging
from pathlib import Path

import pyarrow as pa

from dqg.config.settings import Settings
from dqg.report.graphs import write_graphs
from dqg.report.page.render import write_report
from dqg.runs.names import REPORT

log = logging.getLogger(__name__)

GRAPHS_KEPT = 1000  # about as many as a report has room for


def end_with_report(folder: Path, settings: Settings, rows: pa.RecordBatch | None) -> None:
    """`rows` are the examples in the analysis's order. A failure is only a warning: the results
    are in the folder, and `dqg report` can try again."""
    try:
        if rows is not None:
            analysis = settings.analysis
            explained = analysis.explain_examples or len(rows), analysis.epoch_explain_examples
            edges = settings.edges if settings.model.layers else "none"
            write_graphs(folder, rows, max(GRAPHS_KEPT, *explained), edges, settings.labels)
        write_report([folder], folder / REPORT)
    except Exception as error:
        log.debug("The report failed", exc_info=True)
        log.warning(f"The results are in {folder}, but their report failed: {error!r}")
    else:
        log.info(f"The report is {folder / REPORT}")
