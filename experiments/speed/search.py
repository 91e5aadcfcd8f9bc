"""Beam search for a fixed number of steps, with batching and encoding."""

from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from dqg.api import Model
from dqg.data.batch import Batch
from dqg.data.vocabulary import END
from dqg.training.data import GraphData
from experiments.speed.clock import best_seconds, peak_gib
from experiments.speed.operations import search_operations
from experiments.speed.training import FP32, Throughput
from experiments.speed.workload import Workload

STEPS = 20  # The last one writes END.
UNLIKELY = -20.0  # a logit that keeps a choice out of the beam, and its score finite


class SeenTypes(TorchFunctionMode):
    """Finds the precision that search really runs in, which need not be that of training."""

    def __init__(self) -> None:
        self.types: set[torch.dtype] = set()

    def __torch_function__(self, call: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = call(*args, **kwargs or {})
        if isinstance(result, torch.Tensor):
            self.types.add(result.dtype)
        return result


def time_search(work: Workload, *overrides: str) -> Throughput:
    model, store = endless_model(work, *overrides), work.store
    batches = GraphData(model, {"valid": store}).scoring_loader("valid")

    def write_all() -> None:
        for batch in batches:
            model.write(batch.to(model.device), n_best=1)

    first = next(iter(batches)).to(model.device)
    _check_length(model, first)
    with SeenTypes() as seen:  # This warms up, too.
        model.write(first, n_best=1)
    mixed = seen.types & {torch.bfloat16, torch.float16}
    (taken,) = best_seconds(write_all, repeats=work.repeats)
    return Throughput(
        len(store) / taken,
        search_operations(model, store.take(np.arange(len(store)))),
        model.settings.trainer["precision"] if mixed else FP32,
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
