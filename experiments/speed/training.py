"""Whole training steps, with batching and the optimiser, under the Trainer that users run."""

from typing import NamedTuple

import numpy as np
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.loggers import CSVLogger

from dqg.api import Model
from dqg.training.data import GraphData
from dqg.training.module import QuestionModule
from dqg.training.speed import Speed
from dqg.training.trainer import make_trainer
from experiments.speed.clock import now, peak_gib
from experiments.speed.operations import training_operations
from experiments.speed.workload import Workload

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
    return Throughput(
        len(store) / epoch_seconds(work, model),
        training_operations(model, store.take(np.arange(len(store)))),
        model.settings.trainer["precision"],
        peak_gib(),
    )


def epoch_seconds(work: Workload, model: Model) -> float:
    """The best epoch after the first, which warms up."""
    store, epochs = work.store, EpochTimes()
    model.network.train()
    options = {"max_epochs": 1 + work.repeats, "limit_val_batches": 0, "enable_progress_bar": False}
    trainer = make_trainer(
        model.settings.trainer | options,
        callbacks=[Speed(), epochs],
        logger=CSVLogger(work.scratch),
    )
    trainer.fit(QuestionModule(model), GraphData(model, {"train": store, "valid": store}))
    return min(epochs.seconds[1:])
