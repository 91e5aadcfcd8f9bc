"""Whole training steps, with batching and the optimiser, under the Trainer that users run."""

from typing import NamedTuple

import numpy as np
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.loggers import CSVLogger

from dqg.training.fitting import trainer_for
from dqg.training.hardware import best_precision
from dqg.training.module import QuestionModule
from dqg.training.speed import Speed
from experiments.speed.clock import now, peak_gib
from experiments.speed.operations import training_operations
from experiments.speed.workload import Workload, WorkloadData

FP32 = "32-true"


class Throughput(NamedTuple):
    examples_per_second: float
    operations: float  # per example
    precision: str
    peak_gib: float


class EpochTimes(Callback):
    def __init__(self) -> None:
        self.seconds: list[float] = []

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.start = now()

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.seconds.append(now() - self.start)


def time_training(work: Workload, *overrides: str) -> Throughput:
    model, store = work.model(*overrides), work.store
    operations = training_operations(model, store.take(np.arange(len(store))))
    module, data = QuestionModule(model.settings, model.vocabulary), WorkloadData(model, store)
    del model  # The module has its own weights, and a second set would count towards the peak.
    seconds = epoch_seconds(work, module, data)
    return Throughput(len(store) / seconds, operations, module.trainer.precision, peak_gib())


def epoch_seconds(work: Workload, module: QuestionModule, data: WorkloadData) -> float:
    """The best epoch after the first, which warms up."""
    epochs = EpochTimes()
    options = module.settings.trainer | {
        "accelerator": work.device,
        "max_epochs": 1 + work.repeats,
        "limit_val_batches": 0,
        "enable_progress_bar": False,
        "enable_checkpointing": False,
    }
    if options.get("precision", "auto") == "auto":
        options["precision"] = best_precision(work.device)
    trainer = trainer_for(options, callbacks=[Speed(), epochs], logger=CSVLogger(work.scratch))
    trainer.fit(module.train(), data)
    return min(epochs.seconds[1:])
