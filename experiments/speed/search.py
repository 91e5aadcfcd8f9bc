"""Beam search for a fixed number of steps, with batching and encoding. It is always in fp32."""

import numpy as np
import torch

from dqg.api import Model
from dqg.data.batch import Batch
from dqg.data.vocabulary import END
from experiments.speed.clock import best_seconds, peak_gib
from experiments.speed.operations import search_operations
from experiments.speed.training import FP32, Throughput
from experiments.speed.workload import Workload, WorkloadData

STEPS = 20  # The last one writes END.
UNLIKELY = -20.0  # a logit that keeps a choice out of the beam, and its score finite


def time_search(work: Workload, *overrides: str) -> Throughput:
    model, store = endless_model(work, *overrides), work.store
    batches = WorkloadData(model, store).val_dataloader()

    def write_all() -> None:
        for batch in batches:
            model.write(batch.to(model.device), n_best=1)

    _check_length(model, next(iter(batches)).to(model.device))  # This warms up, too.
    (taken,) = best_seconds(write_all, repeats=work.repeats)
    return Throughput(
        len(store) / taken,
        search_operations(model, store.take(np.arange(len(store)))),
        FP32,
        peak_gib(),
    )


@torch.no_grad()
def endless_model(work: Workload, *overrides: str) -> Model:
    """One that neither copies nor ends a question before it must."""
    model = work.model(f"search.max_length={STEPS - 1}", *overrides)
    readout = model.network.get_submodule("backbone.decoder.readout")
    readout.get_parameter("bias")[END] = UNLIKELY
    readout.get_parameter("copy_gate.bias").fill_(UNLIKELY)
    return model


@torch.inference_mode()
def _check_length(model: Model, batch: Batch) -> None:
    found = model.network.generate(batch, model.settings.search)
    if not (found.tokens[..., STEPS - 1] == END).all():
        raise RuntimeError(f"a beam ended before step {STEPS}, so search would seem too fast")
