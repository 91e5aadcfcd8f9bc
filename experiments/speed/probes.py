"""All probes, beside a full forward pass for each. Neither side's time includes the tables."""

import torch

from dqg.analysis.frozen import fixed_subset
from dqg.analysis.node_probes import node_probes
from dqg.analysis.probing import BATCH_SIZE, Probing
from experiments.speed.clock import best_seconds
from experiments.speed.results import Row, at_least
from experiments.speed.workload import Workload

EXAMPLES = 64
TARGET = 5


def time_probes(work: Workload) -> Row:
    model, rows = work.model(), fixed_subset(work.store, EXAMPLES)
    frozen, settings = model.frozen(), model.settings.analysis
    batches = list(frozen.batches(rows, BATCH_SIZE))
    passes = [
        (batch, change)
        for batch in batches
        for _, _, change in node_probes(frozen, batch, settings.seed)
    ]
    probings = [Probing(frozen, rows[:2], settings)]  # to warm up

    def probe() -> None:
        probings.append(Probing(frozen, rows, settings))

    @torch.no_grad()
    def run_node_probes_in_full() -> None:
        for batch, change in passes:
            frozen.network(batch, change)

    ours, sampled = best_seconds(probe, run_node_probes_in_full, repeats=work.repeats)
    # A full pass costs the same whatever the probe, so the node probes stand for all.
    of_nodes, labels = len(probings[-1].nodes), len(probings[-1].edges.edges)
    probes = 1 + of_nodes + labels * (1 + settings.control_draws)
    timed = len(passes) // len(batches)
    theirs = sampled * probes / timed
    return at_least(
        TARGET,
        "probes",
        theirs / ours,
        "times the rate of full passes",
        examples_per_second=len(rows) / ours,
        peer_examples_per_second=len(rows) / theirs,
        examples=len(rows),
        probes=probes,
        peer_probes_timed=timed,
    )
