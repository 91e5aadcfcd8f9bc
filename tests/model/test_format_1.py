"""From the same weights, the model gives the loss and gradients that format 1's code gave.

That code (commit 23160a3) had a hand-written backward pass for its decoder. The figures were
recorded with it, on a batch of made-up ids that no change to the graph rules can alter.
"""

from pathlib import Path

import numpy as np
import pytest
import torch

import dqg
from dqg.data.batch import Batch
from dqg.data.graph_batch import Graphs
from dqg.data.text_batch import Source
from dqg.data.vocabulary import END, PAD, UNKNOWN
from dqg.model.loss import loss_terms

RUN = Path(__file__).parents[1] / "runs" / "stored" / "format-1" / "finished"
RECORDED = {
    "nll": 20.19129,
    "coverage": 2.949149,
    "selection": 3.633348,
    "backbone.encoder |g|": 4.695819,
    "backbone.encoder g.w": -2.111346,
    "pooling |g|": 0.563293,
    "pooling g.w": 0.4157082,
    "graph_encoder |g|": 2.031472,
    "graph_encoder g.w": -1.67818,
    "selector |g|": 2.484158,
    "selector g.w": 1.204278,
    "backbone.decoder |g|": 8.022466,
    "backbone.decoder g.w": -1.41809,
}


def fixed_batch(target_size):
    """Two examples of unequal length, with a repeated phrase and a word that must be copied."""
    copied = target_size + 2
    words = torch.tensor([[5, 9, UNKNOWN, 12, 5, 9, 20], [7, 30, 11, 6, PAD, PAD, PAD]])
    features = torch.zeros(2, 7, 7, dtype=torch.long)
    features[0, 6, 0] = features[1, 1, 0] = 1
    answer = torch.tensor([[20, PAD], [30, 11]])
    source = Source(words, features, words.where(words != UNKNOWN, copied), answer)
    graphs = Graphs(
        features=torch.tensor([[0, 0, 2], [1, 0, 3], [2, 1, 4], [0, 1, 2], [1, 0, 5]]),
        relevant=torch.tensor([True, False, False, False, True]),
        batch=torch.tensor([0, 0, 0, 1, 1]),
        ptr=torch.tensor([0, 3, 5]),
        edge_index=torch.tensor([[0, 2, 3], [1, 1, 4]]),
        edge_label=torch.tensor([2, 3, 2]),
        member_node=torch.tensor([0, 0, 0, 1, 2, 2, 3, 3, 4]),
        member_word=torch.tensor([0, 1, 2, 3, 5, 6, 0, 1, 3]),
        num_nodes=5,
    )
    question = torch.tensor([[8, 5, 9, copied, 12, END], [UNKNOWN, 7, END, PAD, PAD, PAD]])
    return Batch(source, graphs, question, rows=None, positions=np.arange(2))


def figures(model):
    """The loss terms, and two sums over each part's gradient that no renaming changes."""
    batch = fixed_batch(model.vocabulary.target_size)
    terms = loss_terms(model.network(batch), batch)
    sum(total for total, _ in terms.values()).backward()
    found = {name: total.item() for name, (total, _) in terms.items()}
    for part in ("backbone.encoder", "pooling", "graph_encoder", "selector", "backbone.decoder"):
        weights = list(model.network.get_submodule(part).parameters())
        found[f"{part} |g|"] = sum(w.grad.square().sum() for w in weights).sqrt().item()
        found[f"{part} g.w"] = sum((w.grad * w).sum() for w in weights).item()
    return found


@pytest.mark.parametrize("kernels", [True, False])
def test_loss_and_gradients_are_those_of_format_1s_code(kernels):
    assert figures(dqg.load(RUN, kernels=kernels)) == pytest.approx(RECORDED, rel=1e-5, abs=1e-5)
