"""Probes of the edge labels (Goh et al., 2021, Tables 3 and 4), with a control for frequency.

The control removes, from each example, as many links at random as the probe does.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from dqg.analysis.chance import rank_within, uniform
from dqg.analysis.copies import copy_examples, copy_items
from dqg.analysis.links import Links
from dqg.analysis.outcomes import Judge, Outcome, observe
from dqg.analysis.subject import Subject
from dqg.data.batch import Batch
from dqg.data.graph_batch import among, collate_graphs
from dqg.model.intervention import Intervention
from dqg.model.network import Reading

COPIES_PER_PASS = 64
PROBE = -1  # in place of a control's draw


class EdgeProbes:
    """Gathers, batch by batch, what each removal changes. Unaffected examples are not rerun."""

    def __init__(
        self, subject: Subject, judge: Judge, draws: int, seed: int, generate: bool
    ) -> None:
        self.subject, self.judge, self.draws, self.seed = subject, judge, draws, seed
        self.generate = generate
        # Per label, how many links and how many edges each example has.
        self.links, self.edges = (
            defaultdict[int, np.ndarray](lambda: np.zeros(len(judge.rows), int)) for _ in range(2)
        )
        # Labels with as many links in an example share its controls. So the key is
        # (PROBE, label) or (draw, number of links), and the outcome is set where it was needed.
        self.changed = defaultdict[tuple[int, int], Outcome](lambda: judge.blank(generate))

    def add(self, batch: Batch, reading: Reading) -> None:
        # Under `complement`, remove from the parsed graph, and weigh the full graph's edges.
        graphs, collate = batch.graphs, self.subject.collate
        if complement := collate.edges == "complement":
            graphs, full = (
                collate_graphs(batch.rows, collate.vocabulary, edges, collate.labels).to(
                    self.subject.device
                )
                for edges in ("parsed", "full")
            )
            batch = replace(batch, graphs=full)
        if not graphs.num_edges:
            return
        links = Links.of(graphs)
        seeds = batch.seeds[links.example]
        places = [
            rank_within(links.example, uniform(self.seed, seeds, draw, links.number))
            for draw in range(self.draws)
        ]
        by_draw = torch.stack([*places, links.label])  # The row PROBE holds the labels.
        size = max(1, min(COPIES_PER_PASS, 4 * len(batch)))  # Small batches have long passages.

        for jobs in self._jobs(batch, links).split(size):
            examples, draws, values = jobs.T
            copies = copy_examples(batch, reading, examples)
            copy, edge = copy_items(graphs.batch[graphs.edge_index[0]], examples, len(batch))
            key = by_draw[draws[copy], links.of_edge[edge]]
            kept = torch.where(draws[copy] == PROBE, key != values[copy], key >= values[copy])
            if complement:
                made = copies.batch.graphs
                parsed = graphs.edge_index[:, edge] + (made.ptr[:-1] - graphs.ptr[examples])[copy]
                kept = ~among(made.edge_index, parsed[:, kept], made.num_nodes)
            change = Intervention(edge_weight=kept.float())
            seen = observe(self.subject, copies.batch, copies.reading, change, self.generate)
            self._record(copies.batch, jobs[:, 1:].cpu().numpy(), seen)

    def outcome(self, label: int, draw: int, baseline: Outcome) -> Outcome:
        """All examples without the label's links or, for a control's draw, without as many."""
        outcome, counts = baseline.copy(), self.links[label]
        for count in np.unique(counts[counts > 0]):
            where = counts == count, (counts == count)[self.judge.example]
            outcome.put(*where, self.changed[draw, label if draw == PROBE else count].pick(*where))
        return outcome

    def _jobs(self, batch: Batch, links: Links) -> Tensor:
        """Rows of (example, PROBE, label) and (example, draw, links to remove)."""
        pairs = torch.stack([links.example, links.label], dim=1)
        pairs, inverse, counts = pairs.unique(dim=0, return_inverse=True, return_counts=True)
        edges = inverse.bincount(links.edges).long()
        for (example, label), *sizes in zip(
            pairs.tolist(), counts.tolist(), edges.tolist(), strict=True
        ):
            position = batch.positions[example]
            self.links[label][position], self.edges[label][position] = sizes
        example, label = pairs.T
        jobs = [
            torch.stack(
                [example, torch.full_like(example, draw), label if draw == PROBE else counts], 1
            )
            for draw in range(PROBE, self.draws)
        ]
        jobs = torch.cat(jobs).unique(dim=0)
        return jobs[batch.question.count_nonzero(dim=1)[jobs[:, 0]].argsort(stable=True)]

    def _record(self, copies: Batch, keys: np.ndarray, seen: Outcome) -> None:
        nodes, copy = self.judge.nodes_of(copies), copies.graphs.batch.cpu().numpy()
        for key in set(map(tuple, keys.tolist())):
            chosen = (keys == key).all(axis=1)
            values = seen.pick(chosen, chosen[copy])
            self.changed[key].put(copies.positions[chosen], nodes[chosen[copy]], values)
