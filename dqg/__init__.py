"""Multi-hop question generation with a graph neural network that shows what it uses."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dqg.errors import DqgError

# The functions import torch and spaCy when they are called, so that `import dqg` is instant.
if TYPE_CHECKING:
    from dqg.api import Model
    from dqg.config.settings import Settings
    from dqg.graphs.builder import Order, Pronouns
    from dqg.graphs.graph import SemanticGraph

__all__ = ["DqgError", "build_graph", "compose", "load"]
__version__ = "0.1.0"


def compose(*overrides: str, config_dir: str | Path | None = None) -> "Settings":
    """The settings of `python train.py OVERRIDES`. `config_dir` holds your own YAML files."""
    from dqg.config import composing

    return composing.compose(*overrides, config_dir=config_dir)


def load(
    run: str | Path,
    *,
    device: str = "cpu",
    parser: str | None = None,
    trust: Collection[str] = (),
    **overrides: Any,
) -> "Model":
    """Load a run folder's best checkpoint, or a checkpoint file.

    `parser` replaces the run's spaCy pipeline, and `trust` names packages besides dqg whose
    classes the checkpoint may use. Other keywords change settings: `search={"beams": 10}`.
    """
    from dqg.api import Model

    if parser:
        overrides["graph"] = {**overrides.get("graph", {}), "parser": parser}
    return Model.load(run, overrides, trust).to(device)


def build_graph(
    context: str | Sequence[str | dict[str, Any]],
    answer: str,
    question: str | None = None,
    *,
    graph: str = "dp",
    parser: str | None = None,
    pronouns: "Pronouns" = "edge",
    order: "Order" = "chain",
) -> "SemanticGraph":
    """The graph of one example. With its gold `question`, the relevant nodes are marked."""
    from dqg.data.readers import parse_example
    from dqg.graphs.kinds import make_builder

    builder = make_builder(graph, parser, pronouns, order)
    return builder.build([parse_example(context, answer, question)])[0]
