"""The result files that a run and `dqg evaluate` share, and the report that ends a command."""

import logging
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dqg.analysis.study import Study
from dqg.config.settings import Settings
from dqg.data.store import GraphStore
from dqg.report.graphs import write_graphs
from dqg.report.page.render import write_report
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
    """The scores come last, as their file says that the others are there."""
    folder.write_lines(names.PREDICTIONS, predictions)
    folder.write_json(names.METRICS, metrics)


def end_with_report(folder: Path, settings: Settings, study: Study, graphs: bool = True) -> None:
    """A failure is only a warning, as the results are there and `dqg report` can try again."""
    try:
        if graphs:
            shown = study.explained_rows
            rest = study.rows.filter(pc.invert(pc.is_in(study.rows["id"], shown["id"])))
            drawn = max(GRAPHS_KEPT, len(shown), settings.analysis.epoch_explain_examples)
            edges = settings.edges if settings.model.layers else "none"
            write_graphs(folder, pa.concat_batches([shown, rest]), drawn, edges, settings.labels)
        write_report([folder], folder / names.REPORT)
    except Exception as error:
        log.debug("The report failed", exc_info=True)
        log.warning(f"The results are in {folder}, but their report failed: {error!r}")
    else:
        log.info(f"The report is {folder / names.REPORT}")
