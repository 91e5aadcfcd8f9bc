"""Multi-hop question generation with a graph neural network that shows what it uses."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dqg.asking import READER
from dqg.errors import DqgError

# The functions import torch and spaCy when they are called, so that `import dqg` is instant.
if TYPE_CHECKING:
    from dqg.api import Model
    from dqg.asking.pipeline import Questions
    from dqg.config.settings import Settings
    from dqg.graphs.builder import Order, Pronouns
    from dqg.graphs.graph import SemanticGraph

__all__ = ["DqgError", "ask", "build_graph", "compose", "load"]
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
    fast: bool = False,
    **overrides: Any,
) -> "Model":
    """Load a run folder's best checkpoint, a checkpoint file, or the Hub's `hf://OWNER/NAME`.

    `parser` replaces the run's spaCy pipeline, and `trust` names packages besides dqg whose
    classes the checkpoint may use. `fast` writes questions in int8, for T5 and BART on a CPU. Other
    keywords change settings: `search={"beams": 10}`.
    """
    from dqg.runs.locating import find_run

    find_run(run)  # A mistyped name is refused before torch is imported, which takes seconds.
    from dqg.api import Model

    if parser:
        overrides["graph"] = {**overrides.get("graph", {}), "parser": parser}
    model = Model.load(run, overrides, trust).to(device)
    model.fast = fast
    return model


def ask(
    run: "str | Path | Model",
    folder: str | Path,
    *,
    count: int | None = None,
    filter: bool = True,
    seed: int = 0,
    reader: str | Callable[[str, str], str] = READER,
    columns: Mapping[str, str] | None = None,
    **loading: Any,
) -> "Questions":
    """Multi-hop questions for a folder of documents or a data file, as `dqg ask` prints them.

    The result is an iterator of dictionaries, with a `summary`. `run` is a model, or what `load`
    takes, with its keywords; `fast` is then on where it applies. `reader` checks the answers: an
    extractive Hugging Face model, or a function from a question and a context to the answer.
    """
    from dqg.asking.documents import read_documents
    from dqg.asking.summary import Summary

    if count is not None and count < 1:
        raise DqgError(f"count must be at least 1, not {count}")
    summary = Summary(count)
    documents = read_documents(Path(folder).expanduser(), summary, columns)
    if isinstance(run, str | Path):
        run = load(run, **loading)
        run.fast = loading.get("fast", True) and run.fast_mode.why_not is None
    elif loading:
        raise DqgError(f"{', '.join(loading)}: give that to dqg.load, which made the model")

    from dqg.asking.pipeline import Questions

    return Questions(run, reader, documents, summary, seed, filter)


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
