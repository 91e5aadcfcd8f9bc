"""The rules on settings, in one table: when each is read, and when it may change."""

from collections.abc import Callable, Iterable
from enum import Enum, auto
from fnmatch import fnmatchcase
from typing import NamedTuple

from dqg.config.nested import flatten
from dqg.config.section import Component
from dqg.config.settings import Settings
from dqg.errors import DqgError


class Kind(Enum):
    # Typing it is an error where the rule applies. An experiment's file may still set it, as one
    # file serves many models.
    UNREAD = auto()
    REFUSED = auto()  # It is an error where the rule applies, whoever has set it.
    NEEDS_GROUP = auto()  # It exists only with the group's value that the rule names.
    NEEDS_SWEEP = auto()  # It is read only under -m.
    OPEN = auto()  # It needs no + in front, though no file lists it.
    FREE_ON_RESUME = auto()  # A run goes on with another value.
    FREE_ONCE_TRAINED = auto()  # A trained model can be used with another value.


class Rule(NamedTuple):
    kind: Kind
    keys: str  # patterns, with spaces between them
    reason: str = ""
    applies: Callable[[Settings], object] = lambda _: True


def _is(component: Component | None, name: str) -> bool:
    return fnmatchcase(str((component or {}).get("_target_")), f"*.{name}")


def _pretrained(settings: Settings) -> bool:
    return _is(settings.backbone, "PretrainedBackbone")


def _layer_has_own_dropout(settings: Settings) -> bool:
    """A torch-geometric layer gets dqg's only if its file passes it on, as gatv2.yaml does."""
    layer = settings.model.attention or {}
    is_pygs = str(layer.get("_target_")).startswith("torch_geometric.")
    return is_pygs and layer.get("dropout") != settings.nodes.attention_dropout


def _has_callback(name: str) -> Callable[[Settings], bool]:
    return lambda settings: any(_is(callback, name) for callback in settings.callbacks.values())


def _unread(keys: str, cause: str, applies: Callable[[Settings], object]) -> Rule:
    return Rule(Kind.UNREAD, keys, cause, applies)


RULES = (
    _unread("optimizer.pretrained_lr", "backbone=gru", lambda s: _is(s.backbone, "GRUBackbone")),
    _unread("optimizer.pretrained_lr", "backbone.frozen", lambda s: s.backbone.get("frozen")),
    _unread("vocabulary.* loss.coverage", "T5 or BART", _pretrained),
    _unread("vocabulary.*", "init_from", lambda s: s.init_from),
    _unread(
        "search.* loss.coverage loss.label_smoothing backbone.decoder_size backbone.attention* "
        "backbone.tie_embeddings backbone.copy_cues backbone.readout_dropout "
        "backbone.selector_bias plans.*",
        "task=selection",
        lambda s: not s.generates,
    ),
    _unread("loss.selection", "task=generation", lambda s: not s.selects),
    _unread(
        "nodes.attention_dropout", "model=ggnn", lambda s: _is(s.model.attention, "MeanAttention")
    ),
    _unread("nodes.attention_dropout", "this layer", _layer_has_own_dropout),
    _unread("nodes.*dropout", "model=no_graph", lambda s: not s.model.layers),
    _unread(
        "nodes.*", "model=no_graph task=generation", lambda s: not (s.model.layers or s.selects)
    ),
    _unread("analysis.*", "analysis=off", lambda s: s.analysis.mode == "off"),
    _unread("data.*_share data.split_*", "data.valid", lambda s: s.data.get("valid")),
    _unread("data.split_by", "data.full_dev=false", lambda s: s.data.get("full_dev") is False),
    _unread("data.test_share", "data.test", lambda s: s.data.get("test")),
    _unread(
        "optimizer.plateau_decay optimizer.linear_decay",
        "another scheduler",
        lambda s: s.scheduler.get("_target_"),
    ),
    _unread("scheduler.[!_]*", "scheduler=default", lambda s: not s.scheduler.get("_target_")),
    _unread("patience", "your own EarlyStopping", _has_callback("EarlyStopping")),
    _unread("optimizer.average_decay", "your own averaging", _has_callback("*WeightAveraging")),
    Rule(
        Kind.REFUSED,
        "vectors",
        "T5 and BART have their own",
        lambda s: _pretrained(s) and s.vectors,
    ),
    Rule(
        Kind.REFUSED,
        "edges",
        "model=no_graph has no edges for edges={value} to change",
        lambda s: s.edges != "parsed" and not s.model.layers,
    ),
    Rule(
        Kind.REFUSED,
        "backbone.selector_bias",
        "it needs a selector, which task=generation lacks",
        lambda s: s.backbone["selector_bias"] and not s.selects,
    ),
    Rule(
        Kind.REFUSED,
        "backbone.frozen",
        "it leaves model=no_graph task=generation nothing to train",
        lambda s: (
            s.backbone["frozen"]
            and not (s.model.layers or s.selects or s.backbone.get("word_features"))
            and not s.follows_plans
        ),
    ),
    Rule(
        Kind.REFUSED,
        "trainer.limit_test_batches trainer.limit_predict_batches",
        "a run scores all of its test examples",
    ),
    Rule(
        Kind.REFUSED,
        "trainer.enable_checkpointing trainer.barebones",
        "the scores are those of the best checkpoint, which must be saved",
    ),
    Rule(
        Kind.REFUSED,
        "callbacks.*._target_",
        "StochasticWeightAveraging's average is never validated; use a WeightAveraging",
        _has_callback("StochasticWeightAveraging"),
    ),
    Rule(Kind.REFUSED, "trainer.callbacks", "use +callbacks.NAME._target_=CLASS"),
    Rule(Kind.REFUSED, "trainer.logger", "use logger=NAME or +logger.NAME._target_=CLASS"),
    Rule(Kind.NEEDS_GROUP, "heads", "model=multihead or model=gatv2"),
    Rule(Kind.NEEDS_GROUP, "data.train data.valid data.test", "data=files"),
    Rule(Kind.NEEDS_SWEEP, "launcher hydra/launcher hydra.sweep.dir"),
    Rule(Kind.OPEN, "trainer.* analysis.* optimizer.* scheduler.* logger.* callbacks.*"),
    Rule(
        Kind.FREE_ON_RESUME,
        "analysis analysis.* cache_dir checkpoint_minutes kernels launcher trainer.accelerator "
        "trainer.devices trainer.num_nodes trainer.strategy trainer.log_every_n_steps "
        "trainer.enable_progress_bar",
    ),
    Rule(
        Kind.FREE_ONCE_TRAINED,
        "data data.* graph graph.* edges labels search.* analysis.* cache_dir kernels "
        "long_input trainer.accelerator trainer.devices",
    ),
)


def rule_for(key: str, kind: Kind, settings: Settings | None = None) -> Rule | None:
    """The first rule of this kind on the key. With `settings`, it must also apply to them."""
    for rule in RULES:
        matches = rule.kind is kind and any(fnmatchcase(key, each) for each in rule.keys.split())
        if matches and (settings is None or rule.applies(settings)):
            return rule
    return None


def key_of(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def refuse_unread(settings: Settings, overrides: Iterable[str]) -> None:
    for key in map(key_of, overrides):
        if rule := rule_for(key, Kind.UNREAD, settings):
            raise DqgError(f"nothing reads the setting '{key}' with {rule.reason}")
    for key, value in flatten(settings.model_dump()).items():
        if rule := rule_for(key, Kind.REFUSED, settings):
            raise DqgError(f"nothing reads the setting '{key}': {rule.reason.format(value=value)}")


def refuse_fixed(keys: Iterable[str]) -> None:
    """Refuse a change to a setting that made a trained model's weights."""
    for key in keys:
        if not rule_for(key, Kind.FREE_ONCE_TRAINED):
            name = key if key.startswith("trainer.") else key.partition(".")[0]
            raise DqgError(f"nothing reads the setting '{name}' once a model is trained")
