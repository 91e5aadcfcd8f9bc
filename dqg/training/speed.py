"""Logging how fast training runs, and in how much memory."""

import resource
import sys
import time
from typing import Any

from pytorch_lightning import Callback, LightningModule, Trainer

from dqg.data.batch import Batch


class Speed(Callback):
    """Times whole steps, with their batching and the optimiser, and leaves out validation."""

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.on_train_epoch_start(trainer, module)  # A resumed epoch has no start of its own.

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.examples, self.seconds, self.since = 0, 0.0, time.perf_counter()

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Batch, index: int
    ) -> None:
        now = time.perf_counter()
        self.examples += len(batch.positions)
        self.seconds, self.since = self.seconds + now - self.since, now

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.since = time.perf_counter()

    def on_train_epoch_end(self, trainer: Trainer, module: LightningModule) -> None:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        module.log(
            "speed/examples_per_second",
            self.examples / self.seconds,
            sync_dist=True,
            reduce_fx="sum",
        )
        module.log("speed/peak_memory_gib", peak / 2 ** (30 if sys.platform == "darwin" else 20))
