"""The brief explanation that follows each epoch."""

import pandas as pd

from dqg.analysis.epoch_probes import EPOCH_RESAMPLES, LOGGED_LABELS
from dqg.analysis.results import Tables
from dqg.analysis.study import Study


def explain_epoch(study: Study) -> tuple[Tables, pd.DataFrame, dict[str, float]]:
    """All tables, this epoch's rows for `epochs.csv`, and the figures to log.

    The study's settings are narrowed to one explainer, on the edges of a few examples.
    """
    settings = study.settings
    study.settings = settings.model_copy(
        update={
            "explain_examples": settings.epoch_explain_examples,
            "explainers": [settings.explainer],
            "questions": False,
            "words": False,
            "resamples": min(settings.resamples, EPOCH_RESAMPLES),
        }
    )
    tables = study.explain(in_depth=False)
    if "edge_weights" not in tables:
        return tables, pd.DataFrame(), {}
    rows = tables["edge_weights"].query("tag == 'all'").drop(columns="tag")
    frequent = rows.nlargest(LOGGED_LABELS, "edges").itertuples()
    return tables, rows, {f"explanations/{row.label}": row.per_edge for row in frequent}
