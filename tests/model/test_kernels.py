"""Each kernel against the torch operation that it stands in for."""

from contextlib import nullcontext

import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.testing import assert_close

from dqg.model import kernels
from dqg.model.loss import loss_terms

OPS = kernels.Functional()
LOOSE = {"atol": 1e-4, "rtol": 1e-4}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def random(*shapes):
    return [torch.randn(shape, requires_grad=True) for shape in shapes]


def assert_same_with_gradients(actual, expected, given, **tolerance):
    assert_close(actual, expected, **tolerance)
    slope = torch.randint_like(expected, -1, 2)
    wanted = torch.autograd.grad(expected, given, slope)
    for _ in range(2):  # A backward pass must leave intact what was saved for it.
        found = torch.autograd.grad(actual, given, slope, retain_graph=True)
        assert_close(found, wanted, **tolerance)


@pytest.mark.parametrize("layout", ["plain", "transposed", "sliced"])
def test_a_large_linear_layer(layout):
    weight = {
        "plain": torch.randn(140, 130),
        "transposed": torch.randn(130, 140).T,
        "sliced": torch.randn(200, 150)[10:150, 20:],
    }[layout].requires_grad_()
    input, bias = random((6, 50, 130), (140,))
    given = input, weight, bias
    assert_same_with_gradients(OPS.linear(*given), F.linear(*given), given, **LOOSE)


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("steps", [1, 70])
def test_products_in_a_loop(steps, frozen):
    """The number of rows changes, one result is dropped, and the weight has a use outside too."""
    first, weight, bias, values = random((3, 2, 200), (200, 200), (200,), (3, 200, 200))
    weight.requires_grad_(not frozen)

    def run(linear, bmm, hint):
        state, outputs = first, [weight.mean().view(1)]
        with hint():
            for step in range(steps):
                linear(state, weight)
                state = state[:, :1] if step == 3 else state
                state = (bmm(linear(state, weight, bias).tanh(), values) / 300).tanh()
                outputs.append(state.flatten())
        return torch.cat(outputs)

    actual, expected = run(OPS.linear, OPS.bmm, kernels.loop), run(F.linear, torch.bmm, nullcontext)
    given = [first, bias, values] + [weight] * (not frozen)
    torch.autograd.grad(actual.sum(), first, retain_graph=True)  # A partial pass leaves no trace.
    assert_same_with_gradients(actual, expected, given, **LOOSE)
    with torch.no_grad():
        assert_close(run(OPS.linear, OPS.bmm, kernels.loop), expected, **LOOSE)


@pytest.mark.parametrize("size", [4, 128])
def test_gru_and_its_cell(size):
    gru, cell = kernels.GRU(5, size, batch_first=True), kernels.GRUCell(5, size)
    input, row, hidden = random((3, 7, 5), (3, 5), (3, size))
    sides = (
        torch.cat([*states, *last]) for states, last in (gru(input), nn.GRU.forward(gru, input))
    )
    assert_same_with_gradients(*sides, [input, *gru.parameters()], **LOOSE)
    sides = cell(row, hidden), nn.GRUCell.forward(cell, row, hidden)
    assert_same_with_gradients(*sides, [row, hidden, *cell.parameters()], **LOOSE)


def assert_cross_entropy_is_torchs(given, target, mixed=False, **tolerance):
    input, weight, bias = given
    with torch.autocast("cpu", enabled=mixed):
        actual = OPS.linear_cross_entropy(input, weight, target, linear_bias=bias, ignore_index=0)
    expected = F.cross_entropy(F.linear(*given), target, ignore_index=0, reduction="none")
    assert_same_with_gradients(actual, expected, given, **tolerance)


@pytest.mark.parametrize("mixed", [False, True])
def test_cross_entropy_in_chunks(monkeypatch, mixed):
    monkeypatch.setattr("dqg.model.kernels.cross_entropy._LOGITS_PER_CHUNK", 40)
    given = random((12, 6), (10, 6), (10,))
    target = torch.where(
        torch.arange(12) % 2 == 0, F.linear(*given).argmax(1), torch.arange(12) % 3
    )
    assert_cross_entropy_is_torchs(
        given, target, mixed, **{"atol": 0.1, "rtol": 0.03} if mixed else {}
    )


@pytest.mark.parametrize("rows", [1, 20, 300])  # One is ignored. Many have the weight rearranged.
def test_cross_entropy_of_a_large_layer(rows):
    given = random((rows, 32), (2000, 32), (2000,))
    assert_cross_entropy_is_torchs(given, torch.arange(rows), **LOOSE)


@pytest.mark.parametrize("offset", [-300, 0, 300])
def test_cross_entropy_takes_logits_of_any_size(offset):
    given = [*random((10, 2), (10, 2)), (torch.linspace(-200, 0, 10) + offset).requires_grad_()]
    assert_cross_entropy_is_torchs(given, torch.arange(10), **LOOSE)


@pytest.mark.parametrize("size", [20, 1984, 2003])
def test_topk(size):
    rows = torch.rand(4, 3, size)
    rows[0, 1, -3:] += 1  # after the last whole block, if there is such a rest
    rows[1, 2, 5:15] += 1  # all in one block
    assert_close(OPS.topk(rows, 10), tuple(torch.topk(rows, 10)))


@pytest.mark.parametrize("backbone", ["gru", "bart"])
def test_the_switch_turns_off_all_kernels_of_one_network(
    make_model, pretrained, stores, monkeypatch, backbone
):
    fast, plain = (
        make_model(*pretrained.get(backbone, []), f"kernels={on}") for on in (True, False)
    )
    batch = fast.collate(stores["valid"].take(range(3)))

    def results(model):
        terms = loss_terms(model.network(batch), batch)
        sum(total / count for total, count in terms.values()).backward()
        found = model.network.generate(batch, model.settings.search)
        return terms, [weight.grad for weight in model.network.parameters()], found.scores

    expected = results(fast)
    for name, value in list(vars(kernels.modules).items()):
        home = getattr(value, "__module__", "")
        if home.startswith("dqg.model.kernels.") and home != kernels.modules.__name__:
            monkeypatch.setattr(kernels.modules, name, None)
    assert_close(results(plain), expected, **LOOSE)
    with pytest.raises(TypeError, match="not callable"):
        results(fast)
