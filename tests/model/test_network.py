"""What must hold for every model: dqg's own, torch-geometric's layers and users' layers."""

from dataclasses import replace
from itertools import product

import pytest
import torch
from scipy.sparse import coo_array
from scipy.sparse.csgraph import shortest_path
from torch.testing import assert_close

import dqg
from dqg.config.composing import CONF
from dqg.data.readers import parse_example
from dqg.model.intervention import Intervention
from dqg.model.loss import loss_terms

SHIPPED = sorted(f"model={path.stem}" for path in (CONF / "model").glob("*.yaml"))
OTHERS = [
    "tests.user_layers.PerEdge",
    "tests.user_layers.LoopsFirst",
    "torch_geometric.nn.SAGEConv",
]
MODELS = SHIPPED + [f"model.attention._target_={target}" for target in OTHERS]
GRAPH_MODELS = [name for name in MODELS if name != "model=no_graph"]
VARIANTS = ["task=selection", "task=generation", "experiment=paper"]
EDGES = ["parsed", "none", "full", "shuffled", "complement"]


def loss(model, batch):
    return sum(total / count for total, count in loss_terms(model.network(batch), batch).values())


def test_parameter_differences_are_those_of_table_10(make_model):
    original, heads4, heads8 = (
        sum(w.numel() for w in make_model(f"experiment={name}", small=False).network.parameters())
        for name in ("original", "heads4", "heads8")
    )
    assert (heads4 - original, heads8 - heads4) == (1_976_826, 3_158_016)


@pytest.mark.parametrize(
    ("name", "variant"),
    [*product(MODELS, ["task=joint"]), *product(["model=original", "model=no_graph"], VARIANTS)],
)
def test_contract(make_model, stores, tmp_path, name, variant):
    """Gradients reach each parameter; it overfits a batch; it saves and loads."""
    model = make_model(name, variant, "vocabulary.target_min_count=1")
    batch = model.collate(stores["train"].take([0, 1]))
    loss(model, batch).backward()
    starved = [n for n, w in model.network.named_parameters() if w.grad is None or not w.grad.any()]
    assert not starved

    optimizer = torch.optim.Adam(model.network.parameters(), lr=0.01, betas=(0.9, 0.9), fused=True)
    for _ in range(300):
        optimizer.zero_grad()
        terms = loss_terms(model.network(batch), batch)
        misfit = sum(total for term, (total, _) in terms.items() if term != "coverage")
        if misfit < 0.6:  # Below log 2, every token and node is likelier right than wrong.
            break
        misfit.backward()
        optimizer.step()

    model.save(tmp_path / "model.ckpt")
    loaded = dqg.load(tmp_path / "model.ckpt", trust=["tests"] if "tests." in name else [])
    assert loss(loaded, batch) == loss(model, batch)
    if model.settings.selects:
        assert torch.equal(loaded.network(batch).selection > 0, batch.graphs.relevant)
    if model.settings.generates:
        greedy = model.settings.search.model_copy(
            update={"beams": 1, "max_length": 30, "block_ngrams": 0}
        )
        written = loaded.network.generate(batch, greedy).tokens[:, 0]
        assert torch.equal(written[:, : batch.question.size(1)], batch.question)


@pytest.mark.parametrize("name", GRAPH_MODELS)
def test_a_node_sees_three_hops_and_no_more(make_model, stores, name):
    model = make_model(name)
    batch = model.collate(stores["train"].take([0, 1]))
    graphs, count = batch.graphs, batch.graphs.num_nodes
    links = coo_array(
        (torch.ones(graphs.num_edges), graphs.edge_index.int().numpy()), (count, count)
    )
    hops = torch.tensor(shortest_path(links.tocsr(), directed=False))
    assert ((hops > 3) & hops.isfinite()).any()

    nodes = model.network.read(batch).nodes.detach().requires_grad_()
    states = model.network.graph_encoder(nodes, graphs).states
    for node in range(count):
        (gradient,) = torch.autograd.grad(states[node].sum(), nodes, retain_graph=True)
        assert torch.equal(gradient.ne(0).any(dim=1), hops[node] <= 3)


@pytest.mark.parametrize(
    "overrides",
    [[name] for name in MODELS] + [[f"edges={edges}"] for edges in EDGES[1:]],
    ids=str,
)
def test_an_example_does_not_depend_on_its_batch(make_model, stores, overrides):
    model = make_model(*overrides)
    network, search = model.network, model.settings.search
    batch = model.collate(stores["valid"].take(range(5)))
    together, found = network(batch), network.generate(batch, search)
    for index in range(5):
        single = model.collate(stores["valid"].take([index]))
        alone, length = network(single), single.question.size(1)
        assert_close(alone.selection, together.selection[batch.graphs.batch == index])
        for ours, theirs in zip(alone.likelihood[:2], together.likelihood[:2], strict=True):
            assert_close(ours[0], theirs[index, :length])
        tokens, scores = network.generate(single, search)
        assert_close(scores[0], found.scores[index])
        assert torch.equal(tokens[0], found.tokens[index])


@pytest.mark.parametrize("edges", EDGES)
def test_no_input_depends_on_the_gold_question(make_model, edges):
    model = make_model(f"edges={edges}")
    context = ["Zorbia is a film by Ada Quill.", "Ada Quill is a director. She lives in Fenwick."]
    questions = ["Where does the director of Zorbia live?", "What did Gorm of Yal eat?", None]
    first, *others = (
        next(model.batches([parse_example(context, "Fenwick", question)])) for question in questions
    )
    for other in others:
        assert_close(vars(other.source), vars(first.source))
        assert not torch.equal(other.graphs.relevant, first.graphs.relevant)
        inputs = set(first.graphs.keys()) - {"relevant"}
        assert_close({k: other.graphs[k] for k in inputs}, {k: first.graphs[k] for k in inputs})
        assert torch.equal(model.network(other).selection, model.network(first).selection)


@pytest.mark.parametrize("name", GRAPH_MODELS)
def test_weight_one_changes_nothing_and_weight_zero_deletes(make_model, stores, name):
    model = make_model(name)
    batch = model.collate(stores["valid"].take(range(4)))
    plain = model.network(batch)
    ones = Intervention(edge_weight=torch.ones(batch.graphs.num_edges), feature_mask=torch.ones(3))
    assert torch.equal(model.network(batch, ones).selection, plain.selection)

    kept = torch.arange(batch.graphs.num_edges) % 3 > 0
    fewer = batch.graphs.clone()
    fewer.edge_index, fewer.edge_label = fewer.edge_index[:, kept], fewer.edge_label[kept]
    rebuilt = model.network(replace(batch, graphs=fewer))
    masked = model.network(batch, Intervention(edge_weight=kept.float()))
    assert_close(masked.selection, rebuilt.selection)
    assert_close(masked.likelihood, rebuilt.likelihood)
    assert not torch.allclose(masked.selection, plain.selection)


def test_without_a_graph_the_decoder_reads_no_node_features(make_model, stores):
    model = make_model("model=no_graph")
    batch = model.collate(stores["valid"].take(range(4)))
    plain = model.network(batch)
    masked = model.network(batch, Intervention(feature_mask=torch.zeros(3)))
    assert torch.equal(masked.likelihood.log_probability, plain.likelihood.log_probability)
    assert not torch.allclose(masked.selection, plain.selection)


@pytest.mark.parametrize("name", MODELS)
def test_mixed_precision_stays_near_full_precision(make_model, stores, name):
    model = make_model(name)
    batch = model.collate(stores["valid"].take(range(4)))
    with torch.autocast("cpu", torch.bfloat16):
        mixed = loss(model, batch)
    mixed.backward()
    assert_close(mixed, loss(model, batch), rtol=0.01, atol=0)
    assert all(weight.grad.isfinite().all() for weight in model.network.parameters())
