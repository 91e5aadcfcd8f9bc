"""Probes of the edge labels (Goh et al., 2021, Tables 3 and 4), with a control for frequency.

The control removes, from each example, as many links at random as the probe does.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from dqg.analysis.budget import EDGES_PER_EXAMPLE, within_budget
from dqg.analysis.copies import copy_examples, copy_items
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.hashed_random import rank_within, uniform
from dqg.analysis.links import Links
from dqg.analysis.outcomes import Judge, Outcome, observe
from dqg.data.batch import Batch
from dqg.data.graph_batch import EdgeSetting, Graphs, among, collate_graphs
from dqg.data.subwords import SubwordSource
from dqg.model.intervention import Intervention
from dqg.model.network import Reading

SUBWORDS_PER_PASS = 2048
COPIES_PER_PASS = 64
PROBE = -1  # in place of a control's draw


class EdgeProbes:
    """Gathers, batch by batch, what each removal changes. Unaffected examples are not rerun."""

    def __init__(
        self,
        frozen: FrozenModel,
        judge: Judge,
        draws: int,
        seed: int,
        generate: bool,
        labels: Collection[int] | None = None,
    ) -> None:
        self.frozen, self.judge, self.draws, self.seed = frozen, judge, draws, seed
        self.generate, self.labels = generate, labels
        # Per label, how many links and how many edges each example has.
        self.links, self.edges = (
            defaultdict[int, np.ndarray](lambda: np.zeros(len(judge.rows), int)) for _ in range(2)
        )
        # Two labels with equally many links in an example can use the same random removals there.
        # So a probe's key is (PROBE, label), and a control's is (draw, number of links). Each
        # outcome is filled in only for the examples that need it.
        self.changed = defaultdict[tuple[int, int], Outcome](lambda: judge.blank(generate))

    def add(self, batch: Batch, reading: Reading) -> None:
        graphs = batch.graphs
        # Under `complement`, links leave the parsed graph. The model then gets the full graph, with
        # weight 0 on the parsed edges that remain.
        if complement := self.frozen.collate.edges == "complement":
            graphs = self._with_edges(batch, "parsed")
            batch = replace(batch, graphs=self._with_edges(batch, "full"))
        if not graphs.num_edges:
            return
        links = Links.of(graphs)
        seeds = batch.seeds[links.example]
        # Each draw puts an example's links in a random order, and its controls remove the first.
        places = [
            rank_within(links.example, uniform(self.seed, seeds, draw, links.number))
            for draw in range(self.draws)
        ]
        by_draw = torch.stack([*places, links.label])  # The row PROBE holds the labels.

        if not (found := self._count(batch, links)):
            return
        for jobs in _in_passes(self._jobs(batch, found), batch):
            examples, draws, values = jobs.T
            copies = copy_examples(batch, reading, examples)
            copy, edge = copy_items(graphs.batch[graphs.edge_index[0]], examples, len(batch))
            draw, value = draws[copy], values[copy]
            label_or_place = by_draw[draw, links.of_edge[edge]]
            kept = torch.where(draw == PROBE, label_or_place != value, label_or_place >= value)
            if complement:
                full = copies.batch.graphs
                parsed = graphs.edge_index[:, edge] + (full.ptr[:-1] - graphs.ptr[examples])[copy]
                kept = ~among(full.edge_index, parsed[:, kept], full.num_nodes)
            change = Intervention(edge_weight=kept.float())
            seen = observe(self.frozen, copies.batch, copies.reading, change, self.generate)
            self._record(copies.batch, jobs[:, 1:].cpu().numpy(), seen)

    def outcome(self, label: int, draw: int, baseline: Outcome) -> Outcome:
        """All examples without the label's links or, for a control's draw, without as many."""
        outcome, counts = baseline.copy(), self.links[label]
        for count in np.unique(counts[counts > 0]):
            where = counts == count, (counts == count)[self.judge.example]
            outcome.put(*where, self.changed[draw, label if draw == PROBE else count].pick(*where))
        return outcome

    def _with_edges(self, batch: Batch, edges: EdgeSetting) -> Graphs:
        collate = self.frozen.collate
        graphs = collate_graphs(batch.rows, collate.vocabulary, edges, collate.labels)
        return graphs.to(self.frozen.device)

    def _count(self, batch: Batch, links: Links) -> set[tuple[int, int]]:
        """Count the links of the labels to probe, and return which example has which label."""
        found = set()
        each = zip(links.example.tolist(), links.label.tolist(), links.edges.tolist(), strict=True)
        for example, label, edges in each:
            if self.labels is None or label in self.labels:
                self.links[label][batch.positions[example]] += 1
                self.edges[label][batch.positions[example]] += edges
                found.add((example, label))
        return found

    def _jobs(self, batch: Batch, found: set[tuple[int, int]]) -> Tensor:
        """Rows of (example, PROBE, label) and of (example, draw, links to remove), with questions
        of like length together."""
        jobs, words = set(), batch.question.count_nonzero(dim=1).tolist()
        for example, label in found:
            jobs.add((example, PROBE, label))
            count = int(self.links[label][batch.positions[example]])
            jobs.update((example, draw, count) for draw in range(self.draws))
        ordered = sorted(jobs, key=lambda job: (words[job[0]], job))
        return torch.tensor(ordered, device=self.frozen.device)

    def _record(self, copies: Batch, keys: np.ndarray, seen: Outcome) -> None:
        nodes, copy = self.judge.nodes_of(copies), copies.graphs.batch.cpu().numpy()
        for key in set(map(tuple, keys.tolist())):
            chosen = (keys == key).all(axis=1)
            values = seen.pick(chosen, chosen[copy])
            self.changed[key].put(copies.positions[chosen], nodes[chosen[copy]], values)


def _in_passes(jobs: Tensor, batch: Batch) -> Iterator[Tensor]:
    """Groups of jobs whose copies fit in memory together."""
    graphs = batch.graphs
    edges = graphs.batch[graphs.edge_index[0]].bincount(minlength=len(batch))
    # Batches are small when their passages are long, so a small batch allows fewer copies.
    copies = min(COPIES_PER_PASS, 4 * len(batch))
    if isinstance(batch.source, SubwordSource):  # Its decoder holds all logits at once.
        copies = min(copies, max(1, SUBWORDS_PER_PASS // batch.question.size(1)))
    for group in jobs.split(copies):
        costs = edges[group[:, 0]].cpu().numpy()
        yield from (group[run] for run in within_budget(costs, COPIES_PER_PASS * EDGES_PER_EXAMPLE))
