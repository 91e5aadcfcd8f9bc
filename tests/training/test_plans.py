"""Training with plans: who sees the marks, and that a seed alone decides them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from dqg.data.plans import with_plans
from dqg.data.rows import to_graphs
from dqg.graphs.labels import content_stems
from dqg.training.gold_plans import with_gold_plans

PLANS = "plans.share=0.5"


@pytest.fixture(scope="module", params=["gru", "bart", "t5"])
def model(request, make_model, pretrained):
    """With a mark that is not zero, as after training."""
    model = make_model(PLANS, *pretrained.get(request.param, []))
    (mark,) = (w for name, w in model.network.named_parameters() if name.endswith("plan_mark"))
    torch.nn.init.normal_(mark, std=0.1)
    return model


def test_a_plan_reaches_its_own_question_and_never_the_selector(model, stores):
    rows = stores["valid"].take([0, 1, 2])
    plain = model.network(model.collate(rows))
    planned = model.network(model.collate(with_plans(rows, [[0, 2], [], [1]])))
    assert torch.equal(planned.selection, plain.selection)
    assert torch.equal(planned.memory.nodes, plain.memory.nodes)
    moved = (planned.likelihood.log_probability - plain.likelihood.log_probability).abs().amax(1)
    assert (moved > 1e-5).tolist() == [True, False, True]
    alone = model.network(model.collate(with_plans(rows[2:], [[1]]))).likelihood.log_probability
    torch.testing.assert_close(alone.sum(), planned.likelihood.log_probability[2].sum())


def test_the_mark_has_a_gradient_in_a_batch_without_plans(model, stores):
    """DDP stops if a weight has none."""
    batch = model.collate(stores["valid"].take([0, 1]))
    (mark,) = (w for name, w in model.network.named_parameters() if name.endswith("plan_mark"))
    (gradient,) = torch.autograd.grad(model.network(batch).likelihood.log_probability.sum(), mark)
    assert not gradient.any()
