"""The LightningModule: one step of training or scoring, and what an epoch logs."""

import logging
import math
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from dqg.data.batch import Batch
from dqg.errors import DqgError
from dqg.inference import checkpoint
from dqg.inference.model import Model
from dqg.metrics.questions import score_questions
from dqg.model.questions import as_questions
from dqg.training.optimizer import Adam, clip_gradients
from dqg.training.tally import Tally

log = logging.getLogger(__name__)


class QuestionModule(LightningModule):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self.bundle, self.network, self.settings = model, model.network, model.settings
        self.training_tally = Tally(self.settings, ranked=False)
        self.scoring_tally = Tally(self.settings, ranked=True)
        self._predicted: dict[int, dict[str, Any]] = {}
        # Of the split that was scored last:
        self.scores: dict[str, float] = {}
        self.predictions: list[dict[str, Any]] = []

    def training_step(self, batch: Batch) -> Tensor:
        return self.training_tally(self.network(batch), batch)

    def on_train_epoch_end(self) -> None:
        figures = self.training_tally.close()
        self._log_epoch("train", figures)
        scored = f" | valid {summarise(self.scores)}" if self.scores else ""
        log.info(f"epoch {self.current_epoch + 1}: train {summarise(figures)}{scored}")
        self.scores = {}

    def validation_step(self, batch: Batch) -> None:
        # In fp32, so that neither the batch nor the training precision changes a question.
        with torch.autocast(self.device.type, enabled=False):
            output = self.network(batch)
            self.scoring_tally(output, batch)
            lines = batch.rows.select(["id", "context", "answer", "question"]).to_pylist()
            if output.memory:
                found = self.network.backbone.generate(output.memory, self.settings.search)
                questions = as_questions(found, batch, self.bundle.vocabulary)
                for line, (best,) in zip(lines, questions, strict=True):
                    line.update(prediction=best.text, score=best.score)
        if output.selection is not None:
            per_example = output.selection.sigmoid().split(batch.graphs.ptr.diff().tolist())
            for line, probabilities in zip(lines, per_example, strict=True):
                line["selection"] = [round(p, 4) for p in probabilities.tolist()]
        self._predicted.update(zip(batch.positions, lines, strict=True))

    def test_step(self, batch: Batch) -> None:
        self.validation_step(batch)

    def on_validation_epoch_end(self) -> None:
        self._finish_scoring("val")

    def on_test_epoch_end(self) -> None:
        self._finish_scoring("test")

    def _finish_scoring(self, stage: str) -> None:
        self.predictions = [line for _, line in sorted(self._predicted.items())]
        self._predicted.clear()
        self.scores = self.scoring_tally.close()
        if self.settings.generates:
            self.scores |= score_questions(
                [line["prediction"] for line in self.predictions],
                [line["question"] for line in self.predictions],
                meteor=self.trainer.state.fn != "fit",  # Its start-up would slow every epoch.
            )
        self._log_epoch(stage, self.scores)

    def _log_epoch(self, stage: str, figures: dict[str, float]) -> None:
        if not math.isfinite(figures["loss"]):
            raise DqgError(f"the {stage} loss is not finite; try a lower optimizer.lr")
        self.log_dict({f"{stage}/{name}": value for name, value in figures.items()})

    def configure_optimizers(self) -> Any:
        settings = self.settings.optimizer
        fused = self.trainer.precision != "16-mixed"  # Fused, it would unscale after the clipping.
        optimizer = Adam(self.parameters(), lr=settings.lr, fused=fused)
        if settings.plateau_decay == 1:
            return optimizer
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
            optimizer, "max", settings.plateau_decay, patience=0
        )
        schedule = {
            "scheduler": plateau,
            "monitor": self.settings.monitor,
            "frequency": self.trainer.check_val_every_n_epoch or 1,
            "strict": False,  # trainer.max_steps can end an epoch before it is scored.
        }
        return {"optimizer": optimizer, "lr_scheduler": schedule}

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: Any = None, gradient_clip_algorithm: Any = None
    ) -> None:
        # Lightning's own takes neither sparse gradients nor, in mixed precision, a fused optimiser.
        if gradient_clip_val:
            clip_gradients(self.parameters(), gradient_clip_val, gradient_clip_algorithm == "value")

    def on_save_checkpoint(self, stored: dict[str, Any]) -> None:
        stored["dqg"] = checkpoint.header(self.settings, self.bundle.vocabulary)


def summarise(scores: dict[str, float]) -> str:
    shown = ("loss", "selection_acc", "selection_f1", "bleu4")
    return ", ".join(f"{name} {scores[name]:.2f}" for name in shown if name in scores)
