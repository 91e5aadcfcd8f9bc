"""The project's W&B workspace: its panels as plain data, and saving them as a view."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, Literal

from dqg.errors import DqgError
from dqg.training.wandb_results import PICTURES, QUESTIONS, STEP

if TYPE_CHECKING:
    from wandb_workspaces.workspaces import Workspace

Kind = Literal["bars", "curve", "curves matching", "table", "pictures"]


@dataclass(frozen=True)
class Panel:
    kind: Kind
    key: str  # for "curves matching", a regular expression


def _panels(kind: Kind, *keys: str) -> list[Panel]:
    return [Panel(kind, key) for key in keys]


SECTIONS = {
    "Scores": [
        *_panels("bars", "val/bleu4", "val/rouge_l", "val/selection_f1"),
        *_panels("bars", "test/bleu4", "test/rouge_l", "test/selection_f1"),
        Panel("table", "tables/slices"),
    ],
    "Training curves": [
        *_panels("curve", "train/loss", "val/loss", "val/bleu4", "val/rouge_l"),
        *_panels("curve", "train/selection_f1", "val/selection_f1"),
        *_panels("curve", "train/loss_step", "train/grad_norm"),
        Panel("curves matching", "^lr-.+$"),
    ],
    # By pattern, because the features and the edge labels depend on the graph builder.
    "Probes": [
        Panel("curves matching", "^probes/.+_permuted/average_precision$"),
        Panel("curves matching", "^probes/.+_zeroed/average_precision$"),
        Panel("curves matching", "^probes/without_.+/average_precision$"),
        *_panels("table", "tables/probes/nodes", "tables/probes/edges"),
    ],
    "Explanations": [
        Panel("curves matching", "^explanations/.+$"),
        Panel("pictures", PICTURES),
        *_panels("table", "tables/explanations/edge_weights", "tables/explanations/fidelity"),
    ],
    "Samples": [Panel("table", QUESTIONS)],
    "Speed": _panels("curve", "speed/examples_per_second", "speed/peak_memory_gib"),
}


def save_workspace(entity: str | None, project: str, name: str) -> str:
    """Save a new view, and return its URL."""
    if not find_spec("wandb_workspaces"):
        raise DqgError("the dashboard needs an extra: pip install 'dqg[dashboard]'")
    import wandb

    try:
        if wandb.login(prompt=False, verify=False):
            owner = entity or wandb.Api().default_entity
            return build_workspace(str(owner), project, name).save().url
    except Exception as error:  # W&B's errors have no common base class.
        raise DqgError(f"W&B did not save the dashboard: {' '.join(str(error).split())}") from error
    raise DqgError("the dashboard needs W&B online: run `wandb login`, and leave WANDB_MODE unset")


def build_workspace(entity: str, project: str, name: str) -> "Workspace":
    from wandb_workspaces import workspaces

    return workspaces.Workspace(
        entity=entity,
        project=project,
        name=name,
        sections=[
            workspaces.Section(name=title, panels=[_draw(panel) for panel in panels], is_open=True)
            for title, panels in SECTIONS.items()
        ],
        settings=workspaces.WorkspaceSettings(x_axis=STEP),
        runset_settings=workspaces.RunsetSettings(groupby=[workspaces.Metric("Group")]),
    )


def _draw(panel: Panel) -> Any:
    from wandb_workspaces.reports import v2 as reports

    match panel.kind:
        case "bars":
            return reports.BarPlot(title=panel.key, metrics=[panel.key])
        case "curve":
            return reports.LinePlot(title=panel.key, x=STEP, y=[panel.key])
        case "curves matching":
            title = panel.key.strip("^$").replace(".+", "*")
            return reports.LinePlot(title=title, x=STEP, metric_regex=panel.key)
        case "table":
            return reports.WeavePanelSummaryTable(table_name=panel.key)
        case "pictures":
            return reports.MediaBrowser(media_keys=[panel.key])
