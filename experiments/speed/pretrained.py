"""T5 and BART with the graph, beside plain transformers on the same batches."""

from typing import Any, cast
from unittest.mock import patch

import torch

from dqg.api import Model
from dqg.config.composing import compose
from dqg.data.batch import Batch
from dqg.data.subwords import SubwordSource
from dqg.data.vocabulary import END, PAD
from dqg.model.pretrained import PretrainedBackbone
from dqg.training.initial_weights import initial_vocabulary
from dqg.training.loaders import parts_of
from dqg.training.module import QuestionModule
from experiments.speed.clock import best_seconds
from experiments.speed.results import Row, at_least
from experiments.speed.search import STEPS
from experiments.speed.training import FP32, epoch_seconds
from experiments.speed.workload import Workload, WorkloadData

SHARE_OF_PLAIN = 0.85
EXAMPLES = {"cpu": 32, "cuda": 300}
IGNORED = -100  # transformers' label for padding


def time_pretrained(work: Workload, *overrides: str) -> list[Row]:
    from transformers import AutoModelForSeq2SeqLM

    settings = compose(*overrides, f"search.max_length={STEPS - 1}")
    module = QuestionModule(settings, initial_vocabulary(settings, work.store)).to(work.device)
    family, name = (settings.backbone[key] for key in ("family", "name"))
    plain = AutoModelForSeq2SeqLM.from_pretrained(name).to(work.device)
    data = WorkloadData(module.as_model(), work.store)
    generation = _time_generation(work, module.as_model(), plain, data)
    training = _time_training(work, module, plain, data)
    times = {"generation": (FP32, generation), "training": (module.trainer.precision, training)}
    return [
        at_least(
            SHARE_OF_PLAIN,
            f"{family}_{job}",
            theirs / own,
            "times plain transformers",
            model=name,
            precision=precision,
            examples_per_second=len(work.store) / own,
            peer_examples_per_second=len(work.store) / theirs,
        )
        for job, (precision, (own, theirs)) in times.items()
    ]


def _time_training(
    work: Workload, module: QuestionModule, plain: Any, data: WorkloadData
) -> list[float]:
    """Ours is the whole step, with batching; the peer is handed its tensors."""
    batches = [
        [_plain_inputs(module.as_model(), part.to(work.device)) for part in parts_of(batch)]
        for batch in data.train_dataloader()
    ]
    ours = epoch_seconds(work, module, data)
    optimizer = torch.optim.Adam(plain.train().parameters(), lr=1e-5, fused=True)
    mixed = module.trainer.precision != FP32

    def epoch() -> None:
        for parts in batches:
            with torch.autocast(work.device, torch.bfloat16, enabled=mixed):
                loss = torch.stack([plain(**inputs).loss for inputs in parts]).mean()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

    return [ours, *best_seconds(epoch, repeats=1 + work.repeats)]


def _time_generation(work: Workload, ours: Model, plain: Any, data: WorkloadData) -> list[float]:
    """Neither side may end a question early, so both take all STEPS."""
    batches = [batch.to(work.device) for batch in data.val_dataloader()]
    inputs = [_plain_inputs(ours, batch) for batch in batches]
    search = {"num_beams": ours.settings.search.beams, "no_repeat_ngram_size": 0}

    ids = cast(PretrainedBackbone, ours.network.eval().backbone).ids

    def with_graph() -> None:
        for batch in batches:
            ours.write(ours.collate(batch.rows).to(work.device))

    def without() -> None:
        for each in inputs:
            source = {key: each[key] for key in ("input_ids", "attention_mask")}
            plain.generate(**source, **search, min_new_tokens=STEPS, max_new_tokens=STEPS)

    never_written = torch.cat([ids.unwritten, ids.unwritten.new_tensor([END])])
    with patch.object(ids, "unwritten", never_written):
        return best_seconds(with_graph, without, repeats=work.repeats)


def _plain_inputs(model: Model, batch: Batch) -> dict[str, Any]:
    ids = cast(PretrainedBackbone, model.network.backbone).ids
    source, question = cast(SubwordSource, batch.source).subwords, batch.question
    labels = ids(question).masked_fill(question == PAD, IGNORED)
    return {
        "input_ids": ids(source),
        "attention_mask": source != PAD,
        "labels": torch.cat([ids.opening[1:].expand(len(batch), -1), labels], dim=1),
    }
