"""The sparse update and clipping against torch's dense ones."""

from copy import deepcopy

import torch
from torch import nn
from torch.testing import assert_close

from dqg.training.optimizer import Adam, clip_gradients


def test_sparse_tables_get_adam_without_momentum_and_the_rest_plain_adam():
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Embedding(30, 4, sparse=True), nn.Linear(4, 1))
    dense = deepcopy(ours)
    dense[0].sparse = False
    optimizer = Adam(ours.parameters(), lr=0.05, betas=(0.9, 0.9), fused=True)
    groups = [
        {"params": dense[0].parameters(), "betas": (0.0, 0.9)},
        {"params": dense[1].parameters(), "betas": (0.9, 0.9)},
    ]
    reference = torch.optim.Adam(groups, lr=0.05)
    for step in range(25):
        words = torch.randint(30, (6,))
        for model in (ours, dense):
            model.zero_grad()
            (model(words) - 1).square().sum().backward()
        clip_gradients(ours.parameters(), 8.0, by_value=False)
        nn.utils.clip_grad_norm_(dense.parameters(), 8.0)
        optimizer.step()
        reference.step()
        if step == 10:
            optimizer.load_state_dict(deepcopy(optimizer.state_dict()))
    assert_close(ours.state_dict(), dense.state_dict(), atol=1e-4, rtol=1e-4)
