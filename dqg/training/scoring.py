"""Scoring a trained model on a whole split: the end of a run, and `dqg evaluate`."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

from pytorch_lightning import Trainer

from dqg.data.sources import Split
from dqg.errors import DqgError
from dqg.metrics.content import score_content
from dqg.metrics.meteor import meteor, why_no_meteor
from dqg.metrics.questions import TOKENIZER, scoring_corpus
from dqg.training.data import GraphDataModule
from dqg.training.epoch_scores import summarise
from dqg.training.module import QuestionModule

log = logging.getLogger(__name__)

STAGES: dict[Split, str] = {"train": "train", "valid": "val", "test": "test"}


class Scored(NamedTuple):
    scores: dict[str, float]
    predictions: list[dict[str, Any]]


def score_split(
    trainer: Trainer,
    module: QuestionModule,
    data: GraphDataModule,
    split: Split,
    ckpt_path: Path | None = None,
) -> Scored:
    """On every example, whatever limits the Trainer had for training."""
    trainer.limit_val_batches = trainer.limit_test_batches = 1.0
    trainer.overfit_batches = 0
    loop = trainer.validate if split == "valid" else trainer.test
    loop(module, datamodule=data, ckpt_path=ckpt_path, verbose=False)
    return Scored(module.scores, module.predictions)


def final_metrics(
    module: QuestionModule, data: GraphDataModule, split: Split, scored: Scored
) -> dict[str, float]:
    """The split's part of `metrics.json`, with the scores that validation goes without."""
    scores, lines = dict(scored.scores), scored.predictions
    log.info(f"{split}: {summarise(scores)}" + (f" (tokens: {TOKENIZER})" * ("bleu4" in scores)))
    if module.settings.generates:
        scores |= _meteor(lines)
        scores |= score_content(
            [line["prediction"] for line in lines],
            [line["answer"] for line in lines],
            [[passage["text"] for passage in line["context"]] for line in lines],
        )
    if spelt := data.spelling(split, data.unseen(split, module.trained_on), module.vocabulary):
        scores["unspellable"] = 100 * float((spelt.unknown > 0).mean())
    metrics = {f"{STAGES[split]}/{name}": value for name, value in scores.items()}
    metrics["model/parameters"] = sum(weight.numel() for weight in module.parameters())
    return metrics


def _meteor(lines: list[dict[str, Any]]) -> dict[str, float]:
    """METEOR where it is installed. A broken Java must not cost a run its other scores."""
    if why_no_meteor():
        return {}
    predictions, gold = ([line[key] for line in lines] for key in ("prediction", "question"))
    try:
        return {"meteor": meteor(scoring_corpus(predictions), scoring_corpus(gold)).score}
    except DqgError as error:
        log.warning(error)
        return {}
