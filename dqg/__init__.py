"""Multi-hop question generation with a graph neural network that shows what it uses."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dqg.errors import DqgError

# The functions import torch and spaCy when they are called, so that `import dqg` is instant.
if TYPE_CHECKING:
    from dqg.api import Model
    from dqg.graphs.graph import SemanticGraph

__all__ = ["DqgError", "build_graph", "load"]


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
) -> "SemanticGraph":
    """The graph of one example. With its gold `question`, the relevant nodes are marked."""
    from dqg.data.readers import parse_example
    from dqg.graphs.kinds import make_builder

    return make_builder(graph, parser).build([parse_example(context, answer, question)])[0]
