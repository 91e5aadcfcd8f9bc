"""Settings that exist, but that the chosen model, task or data never looks at."""

from fnmatch import fnmatch

from dqg.config.settings import Settings
from dqg.errors import DqgError

DECODER = (
    "decoder_size",
    "attention_size",
    "tie_embeddings",
    "copy_cues",
    "readout_dropout",
    "selector_bias",
)


def refuse_unread(settings: Settings, overrides: list[str]) -> None:
    """Only typed settings are refused: an experiment's file may serve many models."""
    attention = (settings.model.attention or {}).get("_target_", "")
    backbone = settings.backbone.get("_target_", "")
    unread = {
        "backbone=gru": (backbone.endswith(".GRUBackbone"), ["optimizer.pretrained_lr"]),
        "T5 or BART": (backbone.endswith(".PretrainedBackbone"), ["vocabulary.*", "loss.coverage"]),
        "backbone.frozen": (settings.backbone.get("frozen"), ["optimizer.pretrained_lr"]),
        "task=selection": (
            not settings.generates,
            ["search.*", "loss.coverage", *(f"backbone.{key}" for key in DECODER)],
        ),
        "task=generation": (not settings.selects, ["loss.selection"]),
        "model=ggnn": (attention.endswith(".MeanAttention"), ["nodes.attention_dropout"]),
        "model=no_graph": (not attention, ["nodes.*dropout"]),
        "model=no_graph task=generation": (not (attention or settings.selects), ["nodes.*"]),
        "analysis=off": (settings.analysis.mode == "off", ["analysis.*"]),
        "init_from": (settings.init_from, ["vocabulary.*"]),
        "data.valid": (settings.data.get("valid"), ["data.*_share", "data.split_seed"]),
        "data.test": (settings.data.get("test"), ["data.test_share"]),
    }
    for key in (override.partition("=")[0] for override in overrides):
        for cause, (applies, patterns) in unread.items():
            if applies and any(fnmatch(key, pattern) for pattern in patterns):
                raise DqgError(f"nothing reads the setting '{key}' with {cause}")
