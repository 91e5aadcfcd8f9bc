"""Scoring a trained model on a whole split: the end of a run, and `dqg evaluate`."""

import logging
from typing import Any, NamedTuple

from pytorch_lightning import Callback

from dqg.api import Model
from dqg.data.sources import Split
from dqg.data.store import GraphStore
from dqg.errors import DqgError
from dqg.metrics.content import score_content
from dqg.metrics.meteor import meteor, why_no_meteor
from dqg.metrics.questions import TOKENIZER, scoring_corpus
from dqg.training.data import GraphData
from dqg.training.module import QuestionModule, summarise
from dqg.training.trainer import scoring_trainer

log = logging.getLogger(__name__)

STAGES: dict[Split, str] = {"train": "train", "valid": "val", "test": "test"}


class Scored(NamedTuple):
    metrics: dict[str, float]
    predictions: list[dict[str, Any]]


def score_split(
    model: Model, split: Split, store: GraphStore, callbacks: list[Callback] | None = None
) -> Scored:
    module = QuestionModule(model)
    data = GraphData(model, {split: store})
    loader = data.scoring_loader(split)
    trainer = scoring_trainer(model.settings.trainer, callbacks=callbacks)
    (trainer.validate if split == "valid" else trainer.test)(module, loader, verbose=False)
    scores, lines = module.scores, module.predictions
    log.info(f"{split}: {summarise(scores)}" + (f" (tokens: {TOKENIZER})" * ("bleu4" in scores)))
    if model.settings.generates:
        scores |= _meteor(lines)
        scores |= score_content(
            [line["prediction"] for line in lines],
            [line["answer"] for line in lines],
            [[passage["text"] for passage in line["context"]] for line in lines],
        )
    if spelt := data.spelling.get(split):
        scores["unspellable"] = 100 * float((spelt.unknown > 0).mean())
    metrics = {f"{STAGES[split]}/{name}": value for name, value in scores.items()}
    metrics["model/parameters"] = sum(weight.numel() for weight in model.network.parameters())
    return Scored(metrics, lines)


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
