"""The LightningModule: what a step of training, scoring or prediction does."""

import logging
from collections.abc import Collection
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from pytorch_lightning import Callback, LightningModule
from pytorch_lightning.callbacks import WeightAveraging
from pytorch_lightning.utilities import move_data_to_device
from torch import Tensor
from torch.optim import Optimizer
from torch.utils.checkpoint import checkpoint as recomputed

from dqg.api import Model
from dqg.config.settings import Settings
from dqg.config.trust import refuse_untrusted, stored_settings
from dqg.data.batch import Batch
from dqg.data.overlap import store_hashes
from dqg.data.sampling import WORDS_PER_PASS
from dqg.data.splits import training_hashes
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.model.building import build_network, check_network
from dqg.model.intervention import Intervention
from dqg.model.loss import loss_terms, loss_weights
from dqg.model.network import Output
from dqg.runs import checkpoint
from dqg.runs.checkpoint_migrations import migrate_checkpoint
from dqg.training.averaging import keep_scored_weights, restore_average
from dqg.training.checkpoints import use_safe_files
from dqg.training.data import GraphDataModule
from dqg.training.default_callbacks import default_callbacks
from dqg.training.epoch_scores import BatchSums, EpochScores, split_scores, summarise
from dqg.training.gold_plans import with_gold_plans
from dqg.training.hardware import check_slurm, check_trainer, gather
from dqg.training.initial_weights import load_initial_weights
from dqg.training.loaders import Parts, check_loader, parts_of, refuse_other_input
from dqg.training.loggers import log_figures
from dqg.training.optimizer import build_optimizer, clip_gradients, gradient_norm, named_rates
from dqg.training.predictions import Line, predict
from dqg.training.schedule import Schedule, build_schedule

log = logging.getLogger(__name__)


class QuestionModule(LightningModule):
    """The network with its loss, optimiser, schedule, early stopping and weight averaging.

    All of them follow the settings under any Trainer.
    """

    _has_stored_weights = False

    def __init__(self, settings: Settings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        self.splits: dict[str, str] = {}  # the hash of each split of its data
        self.trained_on: np.ndarray | None = None  # the hashes of its training examples
        self.training_nodes: float | None = None  # the mean size of their graphs
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(settings.seed)
            self.network = build_network(settings, vocabulary)
            if not self._has_stored_weights:
                self.trained_on = load_initial_weights(self.network, settings, vocabulary)
        self.loss_weights = loss_weights(settings)
        self.epoch_scores = EpochScores(self.loss_weights)
        self._step_sums: list[Tensor] = []  # of each batch since the optimiser's last step
        self._scored: dict[tuple[int, ...], tuple[BatchSums, list[Line]]] = {}  # by positions
        # Of the split that was scored last:
        self.scores: dict[str, float] = {}
        self.predictions: list[Line] = []

    def forward(self, batch: Batch, intervention: Intervention | None = None) -> Output:
        return self.network(batch, intervention)

    def as_model(self) -> Model:
        """What `dqg.load` returns, on this module's own weights."""
        model = Model(
            self.settings, self.vocabulary, self.network, training_nodes=self.training_nodes
        )
        model.trained_on = self.trained_on
        return model

    def setup(self, stage: str) -> None:
        check_trainer(self.trainer)
        use_safe_files(self.trainer)
        if stage == "fit":
            check_slurm(self.trainer)
            check_network(self.settings)
        if stage == "fit" and isinstance(data := self.trainer.datamodule, GraphDataModule):
            self.note_training_data(data)

    def note_training_data(self, data: GraphDataModule) -> None:
        self.splits, self.trained_on = data.content_hashes, _union(self.trained_on, data.hashes)

    # Training

    def on_fit_start(self) -> None:
        for logger in self.loggers if self.trainer.enable_autolog_hparams else []:
            logger.log_hyperparams(self.settings.model_dump(mode="json"))

    def on_train_start(self) -> None:
        maker = check_loader(self.trainer.train_dataloader, self.settings, self.vocabulary)
        self.trained_on = _union(self.trained_on, store_hashes(maker.store))
        self.training_nodes = float(maker.store.lengths("nodes").mean())

    def on_train_batch_start(self, batch: Parts, batch_idx: int) -> None:
        # Each step has its own seed, so a resumed run drops out what an unbroken one would.
        place = [self.settings.seed, self.current_epoch, batch_idx, self.global_rank]
        seed = int(np.random.SeedSequence(place).generate_state(1)[0])
        # Seeding all devices takes milliseconds, even where there are none.
        (torch.default_generator if self.device.type == "cpu" else torch).manual_seed(seed)
        # This is the only place where a plan is made from the gold question, so no score sees one.
        for part in parts_of(batch) if self.settings.follows_plans else []:
            how = self.settings.plans.share, self.settings.seed, self.current_epoch
            part.source = with_gold_plans(part, self.vocabulary, *how).source

    def training_step(self, batch: Parts, batch_idx: int = 0) -> Tensor:
        parts = parts_of(batch)
        if sum(part.source.words.numel() for part in parts) <= WORDS_PER_PASS:
            counted = [self._sums(self(part), part) for part in parts]
        else:  # Only one part's activations are in memory at a time, at the cost of a second pass.
            counted = [
                recomputed(self._pass, part, part.question, use_reentrant=False) for part in parts
            ]
        # A process with no example of its own gets a filler, so that it joins in DDP's exchange.
        is_real = len(parts[0].positions) > 0
        for sums in counted * is_real:
            self.epoch_scores.add(sums)
        totals, counts = both = torch.stack([sums.terms for sums in counted]).sum(0) * is_real
        self._step_sums.append(both.detach())
        # DDP averages gradients, so dividing by the mean count weighs every token and node alike.
        means = totals / self.trainer.strategy.reduce(counts.detach().clone(), reduce_op="mean")
        weighted = [w * mean for w, mean in zip(self.loss_weights.values(), means, strict=True)]
        return torch.stack(weighted).sum()

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        step, every = self.global_step + 1, self.trainer.log_every_n_steps
        sums, self._step_sums = self._step_sums, []
        if sums and every and step % every == 0:
            totals, counts = self.trainer.strategy.reduce(torch.stack(sums).sum(0), reduce_op="sum")
            losses = self.epoch_scores.losses(totals, counts)
            figures = {f"train/{name}_step": value for name, value in losses.items()}
            figures["train/grad_norm"] = float(gradient_norm(self.parameters()))
            self.log("loss", losses["loss"], prog_bar=True, logger=False)
            log_figures(self, figures | named_rates(optimizer), step)

    def configure_gradient_clipping(
        self, optimizer: Any, gradient_clip_val: Any = None, gradient_clip_algorithm: Any = None
    ) -> None:
        # Lightning's own refuses a fused optimiser in mixed precision.
        if gradient_clip_val is None:
            gradient_clip_val = self.settings.trainer.get("gradient_clip_val")
        if gradient_clip_val:
            clip_gradients(self.parameters(), gradient_clip_val, gradient_clip_algorithm == "value")

    def optimizer_step(self, *arguments: Any, **keywords: Any) -> None:
        super().optimizer_step(*arguments, **keywords)
        self.zero_grad()  # Lightning would keep the gradients through the next forward pass.

    def on_train_epoch_end(self) -> None:
        figures = self.epoch_scores.close()
        log_figures(self, {f"train/{name}": value for name, value in figures.items()})
        if self.trainer.is_global_zero:
            scored = f" | valid {summarise(self.scores)}" if self.scores else ""
            log.info(f"epoch {self.current_epoch + 1}: train {summarise(figures)}{scored}")
        self.scores = {}

    def configure_optimizers(self) -> Any:
        optimizer = build_optimizer(self.network, self.settings, self.trainer.precision)
        schedule = build_schedule(optimizer, self.settings, self.trainer)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": schedule, "interval": "step"}}

    def configure_callbacks(self) -> list[Callback]:
        return default_callbacks(self.settings, self.trainer)

    @property
    def lr(self) -> float:
        """Lightning's learning-rate finder sets this."""
        return self.settings.optimizer.lr

    @lr.setter
    def lr(self, rate: float) -> None:
        self.settings = self.settings.changed({"optimizer": {"lr": rate}})

    # Scoring and predicting, in fp32 so that neither batch nor hardware changes a question

    def validation_step(self, batch: Batch, batch_idx: int = 0) -> None:
        if len(batch.positions):
            with torch.autocast(self.device.type, enabled=False):
                output = self(batch)
                sums = move_data_to_device(self._sums(output, batch), "cpu")
                lines = predict(self.as_model(), batch, output.selection, output.memory)
            self._scored[tuple(batch.positions.tolist())] = sums, lines

    def test_step(self, batch: Batch, batch_idx: int = 0) -> None:
        self.validation_step(batch, batch_idx)

    def predict_step(self, batch: Parts, batch_idx: int = 0) -> list[Line]:
        """The batch's lines of `predictions.jsonl`."""
        lines: dict[int, Line] = {}
        with torch.autocast(self.device.type, enabled=False):
            for part in parts_of(batch):
                selection, memory = self.network.reason(part, self.network.read(part))
                found = predict(self.as_model(), part, selection, memory)
                lines.update(zip(part.positions, found, strict=False))  # A filler has no position.
        return [lines[position] for position in sorted(lines)]

    def on_validation_start(self) -> None:
        self._start_scoring(self.trainer.val_dataloaders)

    def on_test_start(self) -> None:
        self._start_scoring(self.trainer.test_dataloaders)

    def on_predict_start(self) -> None:
        check_loader(self.trainer.predict_dataloaders, self.settings, self.vocabulary)

    def on_validation_epoch_end(self) -> None:
        self._finish_scoring("val")
        if self.trainer.sanity_checking:
            self.scores = {}
        elif self.trainer.state.fn == "fit" and isinstance(own := self.lr_schedulers(), Schedule):
            own.after_validation(self.valid_score)

    def on_test_epoch_end(self) -> None:
        self._finish_scoring("test")

    @property
    def valid_score(self) -> float:
        return self.scores[self.settings.monitor.removeprefix("val/")]

    def _pass(self, batch: Batch, _on_device: Tensor) -> BatchSums:
        """The tensor tells torch on which device dropout must be repeated."""
        return self._sums(self(batch), batch)

    def _sums(self, output: Output, batch: Batch) -> BatchSums:
        terms = loss_terms(output, batch)
        pairs = [torch.stack([part.float() for part in terms[name]]) for name in self.loss_weights]
        return BatchSums(torch.stack(pairs, dim=1), output.selection, batch.graphs.relevant)

    def _start_scoring(self, loader: object) -> None:
        check_loader(loader, self.settings, self.vocabulary, self.trained_on)
        self._scored = {}  # An earlier loop may have been stopped halfway.

    def _finish_scoring(self, stage: str) -> None:
        every = gather(self.trainer, self._scored)
        batches = {positions: batch for own in every for positions, batch in own.items()}
        self._scored, lines = {}, dict[int, Line]()
        for positions, (_, found) in batches.items():
            lines.update(zip(positions, found, strict=True))
        self.predictions = [lines[position] for position in sorted(lines)]
        sums = [batches[positions][0] for positions in sorted(batches)]
        self.scores = split_scores(self.epoch_scores, sums, self.predictions)
        log_figures(self, {f"{stage}/{name}": value for name, value in self.scores.items()})

    # Checkpoints

    def on_save_checkpoint(self, stored: dict[str, Any]) -> None:
        vocabulary = self.vocabulary.to_dict()
        stored["dqg"] = checkpoint.header(
            self.settings, vocabulary, self.splits, self.trained_on, self.training_nodes
        )
        if "optimizer_states" in stored:
            stored["epoch_scores"] = gather(self.trainer, self.epoch_scores.sums())
        else:
            keep_scored_weights(self.trainer, stored)

    def on_load_checkpoint(self, stored: dict[str, Any]) -> None:
        found = checkpoint.unpack(migrate_checkpoint(stored), Path(self.trainer.ckpt_path or ""))
        if found.vocabulary != self.vocabulary.to_dict():
            raise DqgError(
                "the checkpoint has another vocabulary than this module: "
                "use QuestionModule.load_from_checkpoint"
            )
        refuse_other_input("checkpoint", found.config, self.settings)
        self.training_nodes = found.training_nodes
        if self.trainer.state.fn != "fit":
            self.splits, self.trained_on = found.splits, training_hashes(found, self.settings)
            return
        self.trained_on = _union(self.trained_on, found.trained_on)
        if any(isinstance(callback, WeightAveraging) for callback in self.trainer.callbacks):
            restore_average(stored)
        self.epoch_scores.reset()
        # The number of processes may have changed, so each takes every nth of the saved sums.
        for sums in stored.get("epoch_scores", [])[self.global_rank :: self.trainer.world_size]:
            self.epoch_scores.add_sums(sums)

    @classmethod
    def load_from_checkpoint(  # type: ignore[override]
        cls,
        checkpoint_path: str | Path,
        map_location: torch.device | str | None = None,
        *,
        strict: bool = True,
        weights_only: bool = True,
        trust: Collection[str] = (),
        **keywords: Any,
    ) -> Self:
        """As safe as `dqg.load`, whatever `weights_only` says. A keyword that names a setting
        changes it, as there; any other goes to a subclass's constructor."""
        stored = checkpoint.read(checkpoint_path)
        changes = {key: keywords.pop(key) for key in keywords.keys() & Settings.model_fields}
        refuse_untrusted(stored.config, trust, "optimizer", "scheduler")
        settings = stored_settings(stored.config, changes, trust)
        module = cls.for_stored_weights(
            settings, Vocabulary.from_dict(stored.vocabulary), **keywords
        )
        module.load_state_dict(stored.state_dict, strict=strict)
        module.splits, module.trained_on = stored.splits, training_hashes(stored, settings)
        module.training_nodes = stored.training_nodes
        return module.to(map_location or "cpu")

    @classmethod
    def for_stored_weights(
        cls, settings: Settings, vocabulary: Vocabulary, **keywords: Any
    ) -> Self:
        """A module that skips downloads, word vectors and `init_from`, as a checkpoint follows."""
        module = cls.__new__(cls)
        module._has_stored_weights = True  # set this way, so that a subclass needn't pass it on
        module.__init__(settings, vocabulary, **keywords)  # type: ignore[misc]
        return module


def _union(*hashes: np.ndarray | None) -> np.ndarray | None:
    known = [each.ravel() for each in hashes if each is not None]
    return np.unique(np.concatenate(known)) if known else None
