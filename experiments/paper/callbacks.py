"""What the study's runs do beyond an ordinary run."""

import math
from pathlib import Path
from typing import Any

import pandas as pd
from pytorch_lightning import Callback, LightningModule, Trainer

from dqg.data.batch import Batch
from dqg.data.vocabulary import PAD
from dqg.report.tables import write_table
from dqg.training.hardware import gather

LOSSES = "losses"


class KeepLastWeights(Callback):
    """Has each validation replace `best.ckpt`, so that all arms are scored after the same steps."""

    def on_validation_start(self, trainer: Trainer, module: LightningModule) -> None:
        if trainer.state.fn == "fit":
            trainer.checkpoint_callback.progress.best_score = -math.inf  # type: ignore[union-attr]


class ExampleLosses(Callback):
    """Writes the loss of each test example's gold question, for intervals over examples."""

    def on_test_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.rows: list[tuple[str, float, int]] = []

    def on_test_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Batch, *_: Any
    ) -> None:
        if len(batch.positions) and module.settings.generates:  # type: ignore[union-attr]
            losses = -module(batch).likelihood.log_probability.sum(1)
            words = (batch.question != PAD).sum(1)
            ids = batch.rows["id"].to_pylist()
            self.rows += zip(ids, losses.tolist(), words.tolist(), strict=True)

    def on_test_end(self, trainer: Trainer, module: LightningModule) -> None:
        rows = sorted(row for own in gather(trainer, self.rows) for row in own)
        if rows and trainer.is_global_zero:
            table = pd.DataFrame(rows, columns=["id", "loss", "words"])
            write_table(Path(trainer.default_root_dir, f"{LOSSES}.csv"), table)
