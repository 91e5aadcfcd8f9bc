"""A run's settings in the words of the command line."""

from pathlib import PurePath
from typing import Any

import pandas as pd

from dqg.report.page.blocks import Folded, Section, Table
from dqg.report.page.results import Results

MAIN = ("model", "heads", "backbone", "graph", "task", "edges", "labels", "data")
SHORT_KEYS = {
    "model.attention": "model",
    "model.attention.heads": "heads",
    "backbone.family": "backbone",
}
SHORT_VALUES = {
    "TypedAttention": "original",
    "MultiHeadAttention": "multihead",
    "MeanAttention": "ggnn",
    "torch_geometric.nn.GATv2Conv": "gatv2",
    "torch_geometric.nn.RGCNConv": "rgcn",
    "GRUBackbone": "gru",
    "DependencyGraphBuilder": "dp",
    "RoleGraphBuilder": "srl",
    "Sample": "sample",
    "HotpotQA": "hotpotqa",
    "Files": "files",
}


def settings_of(run: Results) -> dict[str, str]:
    """Flat, with the main ones first."""
    flat = {SHORT_KEYS.get(key, key): value for key, value in _flatten(run.config).items()}
    if flat.get("model") == "null":
        flat["model"] = "no_graph"
    return {key: flat[key] for key in MAIN if key in flat} | flat


def without_folders(value: str) -> str:
    """Reports get passed around, and should not tell where their author keeps files."""
    path = PurePath(value)
    return "/".join(["…", *path.parts[1:][-2:]]) if path.is_absolute() else value


def summary(settings: dict[str, str]) -> list[str]:
    return [f"{key}={without_folders(settings[key])}" for key in (*MAIN, "seed") if key in settings]


def section(run: Results) -> Section:
    facts = {f"{split} examples": f"{part['examples']:,}" for split, part in run.data.items()}
    if parameters := run.metrics.get("model/parameters"):
        facts["parameters"] = f"{parameters:,.0f}"
    if commit := run.record.get("commit"):
        facts["commit"] = commit[:10] + " with changes" * commit.endswith("-dirty")
    rows = [(key, without_folders(value)) for key, value in settings_of(run).items()]
    table = Table("Settings", pd.DataFrame(rows, columns=["setting", "value"]))
    intro = "; ".join(f"{name}: {value}" for name, value in facts.items())
    return Section("Setup", intro[:1].upper() + intro[1:], [Folded("All settings", [table])])


def _flatten(config: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat = {}
    for key, value in config.items():
        if key == "_target_" and isinstance(value, str):
            name = value.rpartition(".")[2] if value.startswith("dqg.") else value
            flat[prefix.removesuffix(".")] = SHORT_VALUES.get(name, name)
        elif key == "_target_":
            flat[prefix.removesuffix(".")] = _typed(value)
        elif isinstance(value, dict):
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = _typed(value)
    return flat


def _typed(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_typed, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return "null" if value is None else str(value)
