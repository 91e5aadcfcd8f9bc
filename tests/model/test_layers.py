"""Our linear layer and dropout against what they replace."""

import pytest
import torch
from torch.testing import assert_close

from dqg.model.kernels.linear import linear, reused_linears, with_round_rows


@pytest.mark.parametrize("layout", ["plain", "transposed", "sliced"])
def test_a_large_linear_layer_and_its_gradients_are_torchs(layout):
    torch.manual_seed(0)
    inputs, bias = torch.randn(6, 50, 130), torch.randn(140)
    weight = {
        "plain": torch.randn(140, 130),
        "transposed": torch.randn(130, 140).T,
        "sliced": torch.randn(200, 150)[10:150, 20:],
    }[layout]
    given = [part.requires_grad_() for part in (inputs, weight, bias)]
    actual, expected = linear(*given), torch.nn.functional.linear(*given)
    assert_close(actual, expected, atol=1e-4, rtol=1e-5)
    slope = torch.randn_like(actual)
    gradients = (torch.autograd.grad(side, given, slope) for side in (actual, expected))
    assert_close(*gradients, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("rows", [(), (0,), (64,), (3, 47)])
def test_rounding_the_rows_changes_no_value_or_gradient(rows):
    torch.manual_seed(0)
    shapes = (*rows, 20), (30, 20), (30,)
    given = [torch.randint(-2, 3, shape).bfloat16().requires_grad_() for shape in shapes]  # exact
    actual, expected = linear(*given), torch.nn.functional.linear(*given)
    assert_close(actual, expected)
    slope = torch.randint_like(actual, -1, 2)
    assert_close(*(torch.autograd.grad(side, given, slope) for side in (actual, expected)))


def test_rounded_row_counts_are_few_and_near():
    counts = {n: len(with_round_rows(torch.zeros(n, 1).bfloat16())) for n in range(257, 1025)}
    assert len(set(counts.values())) == 16
    assert all(n <= rounded < 1.125 * n for n, rounded in counts.items())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_reused_layers_take_any_number_of_rows(dtype):
    torch.manual_seed(0)
    weights, biases = (torch.randint(-2, 3, s).to(dtype) for s in ((2, 1100, 130), (2, 1100)))
    layers, transposed = reused_linears(weights, biases), reused_linears(weights.mT)
    for rows in (1, 7, 100):
        inputs, outputs = (torch.randint(-1, 2, (2, rows, n)).to(dtype) for n in (130, 1100))
        assert_close(layers(inputs), inputs @ weights.mT + biases.unsqueeze(1))
        assert_close(transposed(outputs), outputs @ weights)
