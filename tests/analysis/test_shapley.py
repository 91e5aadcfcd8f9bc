from itertools import permutations

import torch
from torch.testing import assert_close

from dqg.analysis.explainers import BUILT_IN, Shapley
from dqg.analysis.targets import Targets


class Game(Targets):
    """One prediction that needs link 2 and either of links 0 and 1. Link 3 does nothing."""

    number = link = torch.arange(4)
    owner = torch.zeros(4, dtype=torch.long)
    example = node = seeds = torch.zeros(1, dtype=torch.long)
    attention_flow = None

    def log_probability(self, weights):
        return (0.1 + 0.6 * weights[:2].max() * weights[2]).log().view(1)

    def without_each(self):
        return self.log_probabilities(1 - torch.eye(4)).flatten()


def exact(targets):
    """Of a single target: the mean, over every order, of what each link adds."""
    orders = torch.tensor(list(permutations(range(len(targets.link)))))
    sets = [(orders < orders[:, [n]]) for n in range(orders.size(1))]
    gains = []
    for n, earlier in enumerate(sets):
        distinct, counts = earlier.float().unique(dim=0, return_counts=True)
        joined = distinct.index_fill(1, torch.tensor(n), 1)
        without, including = (targets.log_probabilities(w).exp()[:, 0] for w in (distinct, joined))
        gains.append((including - without) @ counts.float() / len(orders))
    return torch.stack(gains)


def test_links_that_replace_each_other_share_the_credit_that_deletion_denies_them():
    by_hand = torch.tensor([0.1, 0.1, 0.4, 0])
    assert_close(exact(Game()), by_hand)
    assert_close(Shapley(400).explain(Game(), 0).links, by_hand, atol=0.02, rtol=0)
    assert_close(BUILT_IN["deletion"]().explain(Game(), 0).links, torch.tensor([0, 0, 0.6, 0]))


def test_samples_approach_the_exact_values_of_a_real_model(make_view, rows, rebuild):
    def five_edges(position, graph):
        graph.edges = [edge for edge in graph.edges if edge.label != "SIMILAR"][:5]

    view = make_view("question")
    (targets,) = view.targets(view.frozen.collate(rebuild(rows[:1], five_edges)))
    found, expected = Shapley(32).explain(targets, 0).links, exact(targets)
    assert_close(found, expected, atol=0.1 * float(expected.abs().max()), rtol=0)


def test_each_nodes_values_add_up_to_the_graphs_effect(make_view, rows):
    view = make_view("original")
    (targets,) = view.targets(view.frozen.collate(rows[:2]))
    whole, none = (targets.log_probability(targets.ones() * w).exp() for w in (1, 0))
    assert_close(targets.total(Shapley(1).explain(targets, 0).links), whole - none)
