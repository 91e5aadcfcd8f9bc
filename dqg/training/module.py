"""The LightningModule: one step of training or scoring, and what an epoch logs."""

import logging
import math
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities import move_data_to_device
from torch import Tensor

from dqg.api import Model
from dqg.data.batch import Batch
from dqg.errors import Diverged
from dqg.metrics.questions import score_questions
from dqg.model.loss import loss_terms
from dqg.model.network import Output
from dqg.model.questions import as_questions
from dqg.runs import checkpoint
from dqg.training.optimizer import Adam, clip_gradients
from dqg.training.tally import Counted, Tally

log = logging.getLogger(__name__)

Line = dict[str, Any]  # of predictions.jsonl


class QuestionModule(LightningModule):
    """A batch without `positions` only keeps a process in step, and counts for nothing."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.bundle, self.network, self.settings = model, model.network, model.settings
        self.tally = Tally(self.settings, training=True)
        self._scored: dict[tuple[int, ...], tuple[Counted, list[Line]]] = {}  # by positions
        # Of the split that was scored last:
        self.scores: dict[str, float] = {}
        self.predictions: list[Line] = []

    @property
    def valid_score(self) -> float:
        return self.scores[self.settings.monitor.removeprefix("val/")]

    def on_train_batch_start(self, batch: Batch, index: int) -> None:
        # Each step has its own seed, so a resumed run drops out what an unbroken one would.
        place = [self.settings.seed, self.current_epoch, index, self.global_rank]
        seed = int(np.random.SeedSequence(place).generate_state(1)[0])
        # Seeding all devices takes milliseconds, even where there are none.
        (torch.default_generator if self.device.type == "cpu" else torch).manual_seed(seed)

    def training_step(self, batch: Batch) -> Tensor:
        counted, real = self._count(self.network(batch), batch), len(batch.positions) > 0
        if real:
            self.tally.add(counted)
        totals = torch.stack([self.tally.weights[n] * t for n, (t, _) in counted.terms.items()])
        counts = torch.stack([count for _, count in counted.terms.values()]).float() * real
        # DDP averages gradients, so dividing by the mean count weighs every token and node alike.
        return (totals * real / self.trainer.strategy.reduce(counts, reduce_op="mean")).sum()

    def on_train_epoch_end(self) -> None:
        figures = self.tally.close()
        self._log_epoch("train", figures)
        scored = f" | valid {summarise(self.scores)}" if self.scores else ""
        log.info(f"epoch {self.current_epoch + 1}: train {summarise(figures)}{scored}")
        self.scores = {}

    def validation_step(self, batch: Batch) -> None:
        if not len(batch.positions):
            return
        # In fp32, so that neither the batch nor the training precision changes a question.
        with torch.autocast(self.device.type, enabled=False):
            output = self.network(batch)
            lines = batch.rows.select(["id", "context", "answer", "question"]).to_pylist()
            if output.memory:
                found = self.network.backbone.generate(output.memory, self.settings.search)
                questions = as_questions(found, batch, self.bundle.vocabulary, self.settings.search)
                for line, (best,) in zip(lines, questions, strict=True):
                    line.update(prediction=best.text, score=best.score)
        if output.selection is not None:
            per_example = output.selection.sigmoid().split(batch.graphs.ptr.diff().tolist())
            for line, probabilities in zip(lines, per_example, strict=True):
                line["selection"] = [round(p, 4) for p in probabilities.tolist()]
        counted = move_data_to_device(self._count(output, batch), "cpu")
        self._scored[tuple(batch.positions.tolist())] = counted, lines

    def test_step(self, batch: Batch) -> None:
        self.validation_step(batch)

    def on_validation_epoch_end(self) -> None:
        self._finish_scoring("val")

    def on_test_epoch_end(self) -> None:
        self._finish_scoring("test")

    def _count(self, output: Output, batch: Batch) -> Counted:
        terms = {
            n: term for n, term in loss_terms(output, batch).items() if n in self.tally.weights
        }
        return Counted(terms, output.selection, batch.graphs.relevant)

    def _finish_scoring(self, stage: str) -> None:
        batches = {key: batch for part in self._gather(self._scored) for key, batch in part.items()}
        self._scored = {}
        tally, lines = Tally(self.settings, training=False), dict[int, Line]()
        for positions in sorted(batches):
            tally.add(batches[positions][0])
            lines.update(zip(positions, batches[positions][1], strict=True))
        self.scores, self.predictions = tally.close(), [lines[at] for at in sorted(lines)]
        if self.settings.generates:
            self.scores |= score_questions(
                [line["prediction"] for line in self.predictions],
                [line["question"] for line in self.predictions],
                meteor=False,  # Its start-up would slow every epoch.
            )
        self._log_epoch(stage, self.scores)

    def _log_epoch(self, stage: str, figures: dict[str, float]) -> None:
        if not math.isfinite(figures["loss"]):
            raise Diverged
        # Lightning's own step count drifts when a run is resumed.
        when = {"step": float(self.global_step), "epoch": float(self.current_epoch)}
        self.log_dict(when | {f"{stage}/{name}": value for name, value in figures.items()})

    def _gather(self, ours: Any) -> list[Any]:
        """Every process's value, in the order of their ranks."""
        every = [ours] * self.trainer.world_size
        if len(every) > 1:
            torch.distributed.all_gather_object(every, ours)
        return every

    def configure_optimizers(self) -> Adam:
        fused = self.trainer.precision != "16-mixed"  # Fused, it would unscale after the clipping.
        rates = self.settings.optimizer
        pretrained = set(self.network.backbone.pretrained_parameters())
        trained = [weight for weight in self.parameters() if weight.requires_grad]
        new, old = ([w for w in trained if (w in pretrained) == side] for side in (False, True))
        groups = [
            {"params": new, "lr": rates.lr},
            {"params": old, "lr": rates.pretrained_lr or rates.lr},
        ]
        return Adam([group for group in groups if group["params"]], fused=fused)

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: Any = None, gradient_clip_algorithm: Any = None
    ) -> None:
        # Lightning's own takes neither sparse gradients nor, in mixed precision, a fused optimiser.
        if gradient_clip_val:
            clip_gradients(self.parameters(), gradient_clip_val, gradient_clip_algorithm == "value")

    def on_save_checkpoint(self, stored: dict[str, Any]) -> None:
        stored["dqg"] = checkpoint.header(self.settings, self.bundle.vocabulary.to_dict())
        stored["tallies"] = self._gather(self.tally.sums())

    def on_load_checkpoint(self, stored: dict[str, Any]) -> None:
        # By turns, as the number of devices may have changed.
        for sums in stored["tallies"][self.global_rank :: self.trainer.world_size]:
            self.tally.add_sums(sums)


def summarise(scores: dict[str, float]) -> str:
    shown = ("loss", "selection_acc", "selection_f1", "selection_ap", "bleu4")
    return ", ".join(f"{name} {scores[name]:.2f}" for name in shown if name in scores)
