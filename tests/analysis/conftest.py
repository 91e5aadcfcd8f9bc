import pytest
import torch

from dqg.analysis.explaining import View
from dqg.analysis.frozen import fixed_subset
from dqg.analysis.stand_in import StandIn
from dqg.analysis.study import Study
from dqg.config.analysis import AnalysisSettings
from dqg.data.rows import to_graphs, to_rows
from dqg.graphs.example import Example, Passage

MODELS = {
    "original": ["model=original"],
    "multihead": ["model=multihead", "heads=2"],
    "ggnn": ["model=ggnn"],
}


@pytest.fixture(scope="session")
def rows(stores):
    return fixed_subset(stores["train"], 6)  # so that the model knows all their labels


@pytest.fixture(scope="session")
def make_frozen(make_model, rows):
    """Untrained, with weights large enough for edges to matter; it selects half the nodes."""

    @torch.no_grad()
    def make(*overrides):
        frozen = make_model(*overrides).frozen()
        network = frozen.network
        if network.graph_encoder:
            for weight in network.graph_encoder.parameters():
                weight *= 2.5
        if network.selector:
            network.selector.weight *= 4
            logits = network(frozen.collate(rows)).selection.sort().values
            network.selector.bias -= logits[len(logits) // 2 :][:2].mean()
        return frozen

    return make


@pytest.fixture(scope="session")
def make_view(make_frozen):
    """The selection of one of MODELS, a `question` or the `stand_in`."""

    def make(kind):
        if kind in MODELS:
            return View("selection", make_frozen(*MODELS[kind], "task=selection"))
        frozen = make_frozen("search.max_length=6")
        if kind == "question":
            return View(kind, frozen)
        stand_in = StandIn((3, 2, len(frozen.collate.vocabulary.tags)))
        return View(kind, frozen, stand_in.requires_grad_(False))

    return make


@pytest.fixture(scope="session")
def make_study(rows):
    def make(frozen, rows=rows, training_rows=None, **settings):
        brief = {"resamples": 40, "gnnexplainer": {"steps": 2}}
        return Study(frozen, rows, AnalysisSettings(**brief | settings), training_rows)

    return make


@pytest.fixture(scope="session")
def rebuild():
    """The rows, after `change(position, graph)` has altered each graph in place."""

    def rebuild(rows, change):
        graphs, examples = to_graphs(rows), []
        for position, (graph, row) in enumerate(zip(graphs, rows.to_pylist(), strict=True)):
            change(position, graph)
            passages = tuple(Passage(**passage) for passage in row["context"])
            examples.append(Example(row["id"], passages, row["answer"], row["question"]))
        return to_rows(examples, graphs)

    return rebuild
