"""Our linear layer and dropout against what they replace."""

import pytest
import torch
from torch.testing import assert_close

from dqg.model.dropout import Dropout
from dqg.model.linear import linear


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


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_dropout_drops_its_share_and_keeps_the_mean(share):
    torch.manual_seed(0)
    dropout, ones = Dropout(share), torch.ones(50_001, 4)
    dropped = dropout(ones)
    assert_close((dropped == 0).float().mean(0), torch.full((4,), share), atol=0.01, rtol=0)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert torch.equal(dropout.eval()(ones), ones)
