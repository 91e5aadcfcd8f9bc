"""`dqg train` and `dqg prepare`.

A run has three stages: fitting, scoring the best checkpoint, and analysis. Each leaves its result
in the run folder, and the same command skips those that are there.
"""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager

import torch.distributed
from pytorch_lightning import Trainer

from dqg.analysis.explainers import find_explainer
from dqg.analysis.frozen import fixed_subset
from dqg.api import Model
from dqg.cli.analysing import explain, open_study, probe
from dqg.cli.continuing import continued_settings, record_for
from dqg.cli.jobs import Job
from dqg.cli.results import end_with_report, write_results
from dqg.config.composing import checked
from dqg.config.settings import Settings
from dqg.data.sources import Split
from dqg.data.splits import training_hashes
from dqg.data.store import GraphStore
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.model.building import check_network
from dqg.runs import checkpoint, names
from dqg.runs.folder import RunFolder
from dqg.runs.record import RunRecord, new_id
from dqg.training import Explaining, GraphDataModule, Probing
from dqg.training.analysis_callbacks import AnalysisCallback
from dqg.training.fitting import build_trainer, fit
from dqg.training.loggers import MetricsLogger, RunInfo
from dqg.training.scoring import Scored, final_metrics, score_split
from dqg.training.wandb_logger import WandbLogger

log = logging.getLogger(__name__)

QUESTIONS_SHOWN = 5


def train(job: Job) -> float | None:
    """Return the valid score that picked the checkpoint, from the first process."""
    folder = RunFolder(job.folder)
    earlier = folder.record()
    settings = continued_settings(checked_settings(job), job.overrides, folder, earlier)
    config = settings.model_dump(mode="json")
    run = RunInfo(job.folder, earlier.id if earlier else new_id(), job.name, job.sweep, config)
    trainer = build_trainer(settings, run)
    if not trainer.is_global_zero:
        logging.getLogger("dqg").setLevel(logging.ERROR)

    data = GraphDataModule(settings)
    record = record_for(run, data, folder, earlier)
    if not trainer.is_global_zero:  # Only the first process writes files and analyses.
        if not folder.has(names.METRICS):
            _fit_and_score(trainer, data, folder)
        return None
    if record.finished:
        log.info("This run has finished already. `dqg probe` and `dqg explain` analyse it afresh.")
    else:
        with _writing(trainer, folder, record, settings, new=earlier is None):
            # Once scored it never trains again, so the scores stay those of best.ckpt.
            if not folder.has(names.METRICS):
                _fit_and_score(trainer, data, folder)
            _analyse(data, folder, trainer.strategy.root_device)

    if settings.generates and not job.sweep:
        for line in folder.read_lines(names.PREDICTIONS)[:QUESTIONS_SHOWN]:
            print(f"\nanswer:    {line['answer']}")
            print(f"gold:      {line['question']}\ngenerated: {line['prediction']}")
    print(f"\nThe run is in {job.folder}", flush=True)
    return json.loads((job.folder / names.METRICS).read_bytes())[settings.monitor]


def prepare(job: Job) -> None:
    data = GraphDataModule(checked_settings(job))
    log.info(f"The graphs are in {data.training_store.path.parent}")


def checked_settings(job: Job) -> Settings:
    """Refuse a misspelt setting before the graphs are built, not when its turn comes."""
    settings = checked(job.config, job.overrides)
    check_network(settings)
    for name in (settings.analysis.explainer, *settings.analysis.explainers):
        find_explainer(name)
    if settings.init_from and not (job.folder / names.LAST).exists():
        checkpoint.read(settings.init_from)
    return settings


@contextmanager
def _writing(
    trainer: Trainer, folder: RunFolder, record: RunRecord, settings: Settings, new: bool
) -> Iterator[None]:
    wandb = [logger for logger in trainer.loggers if isinstance(logger, WandbLogger)]
    with folder.locked(new):
        if not new and (changes := record.note_changes()):
            log.warning(f"Resuming with other software, which may change the result: {changes}")
        folder.write_json(names.RECORD, record.model_dump())
        folder.write_config(settings)
        try:
            yield
            record.finished = True
            folder.write_json(names.RECORD, record.model_dump())
        finally:
            for logger in wandb:
                logger.close(succeeded=record.finished)


def _fit_and_score(trainer: Trainer, data: GraphDataModule, folder: RunFolder) -> None:
    if trainer.is_global_zero:
        folder.write_json(names.DATA, data.describe(data.hashes))
    module, progress = fit(trainer, data, folder.path)
    # The curves end with training. W&B takes the final scores from metrics.json.
    trainer.loggers = [
        each for each in trainer.loggers if not isinstance(each, MetricsLogger | WandbLogger)
    ]
    # The analysis has its own stage, so that its failure cannot cost the scores.
    trainer.callbacks = [c for c in trainer.callbacks if not isinstance(c, AnalysisCallback)]
    log.info(f"Scoring the best checkpoint, from epoch {progress.best_epoch}")
    scored: dict[Split, Scored] = {}
    for split in data.open_for_training()[1:]:
        known = split == "valid" and _best_validation(folder, data.unseen(split, module.trained_on))
        scored[split] = known or score_split(trainer, module, data, split, folder.path / names.BEST)
    if torch.distributed.is_initialized():
        trainer.strategy.barrier()  # The others must be done with the files that come next.
        torch.distributed.destroy_process_group()
    if not trainer.is_global_zero:
        return
    metrics: dict[str, float] = {
        "train/best_epoch": progress.best_epoch,
        "train/epochs": progress.epoch,
    }
    for split, results in scored.items():
        metrics |= final_metrics(module, data, split, results)
    if "test" in scored:
        folder.write_lines(names.VALID_PREDICTIONS, scored["valid"].predictions)
    folder.write_json(names.DATA, data.describe(module.trained_on))
    store = data.unseen(split, module.trained_on)
    write_results(folder, data.settings, store, results.predictions, dict(sorted(metrics.items())))
    (folder.path / names.BEST_VALIDATION).unlink(missing_ok=True)


def _best_validation(folder: RunFolder, valid: GraphStore) -> Scored | None:
    """What the best weights scored in training, if that validation took in every example."""
    if folder.has(names.BEST_VALIDATION):
        scored = Scored(**json.loads((folder.path / names.BEST_VALIDATION).read_bytes()))
        if len(scored.predictions) == len(valid):
            return scored
    return None


def _analyse(data: GraphDataModule, folder: RunFolder, device: torch.device) -> None:
    """It ends with the report, which a failed analysis doesn't prevent."""
    settings, best = data.settings, checkpoint.read(folder.path)
    trained_on = training_hashes(best, settings)
    store, failure = data.unseen(data.open_for_training()[-1], trained_on), None
    if settings.analysis.mode != "off":
        model = Model.from_weights(settings, Vocabulary.from_dict(best.vocabulary), best.weights)
        model.trained_on = trained_on
        try:
            _study(model.to(device), store, folder)
        except Exception as error:
            log.debug("The analysis failed", exc_info=True)
            failure = error
    end_with_report(folder.path, settings, fixed_subset(store, None))
    if failure:
        raise DqgError(
            f"the model and its scores are in {folder.path}, but its analysis failed: {failure!r}"
        ) from failure


def _study(model: Model, store: GraphStore, folder: RunFolder) -> None:
    if model.settings.analysis.mode == "quick":
        for callback in (Probing(), Explaining()):
            callback.write(model, store, folder.path)
    else:
        probe(study := open_study(model, store), folder)
        explain(study, folder, folder.read_lines(names.PREDICTIONS))
