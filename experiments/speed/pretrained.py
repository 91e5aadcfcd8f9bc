"""T5 and BART with the graph, beside plain transformers on the same batches."""

from typing import Any, cast

import torch
from torch import Tensor

from dqg.api import Model
from dqg.data.batch import Batch
from dqg.data.subwords import SubwordSource
from dqg.data.vocabulary import PAD
from dqg.model.pretrained import PretrainedBackbone
from dqg.training.data import GraphData
from dqg.training.start import starting_model
from experiments.speed.clock import best_seconds
from experiments.speed.results import Row, at_least
from experiments.speed.search import STEPS
from experiments.speed.training import FP32, epoch_seconds
from experiments.speed.workload import Workload, compose_settings

SHARE_OF_PLAIN = 0.85
EXAMPLES = {"cpu": 32, "cuda": 300}
IGNORED = -100  # transformers' label for padding


def time_pretrained(work: Workload, *overrides: str) -> list[Row]:
    from transformers import AutoModelForSeq2SeqLM

    fixed = f"trainer.accelerator={work.device}", f"search.max_length={STEPS - 1}"
    ours = starting_model(compose_settings(*overrides, *fixed), work.store).to(work.device)
    family, name = (ours.settings.backbone[key] for key in ("family", "name"))
    plain = AutoModelForSeq2SeqLM.from_pretrained(name).to(work.device)
    data = GraphData(ours, {"train": work.store})
    precision = ours.settings.trainer["precision"]
    times = {
        "generation": (FP32, _time_generation(work, ours, plain, data)),
        "training": (precision, _time_training(work, ours, plain, data)),
    }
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


def _time_training(work: Workload, ours: Model, plain: Any, data: GraphData) -> list[float]:
    """Ours is the whole step, with batching; the peer is handed its tensors."""
    batches = [_plain_inputs(ours, batch.to(work.device)) for batch in data.train_dataloader()]
    optimizer = torch.optim.Adam(plain.train().parameters(), lr=1e-5, fused=True)
    mixed = ours.settings.trainer["precision"] != FP32

    def epoch() -> None:
        for inputs in batches:
            with torch.autocast(work.device, torch.bfloat16, enabled=mixed):
                loss = plain(**inputs).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

    return [epoch_seconds(work, ours), *best_seconds(epoch, repeats=1 + work.repeats)]


def _time_generation(work: Workload, ours: Model, plain: Any, data: GraphData) -> list[float]:
    """Neither side may end a question early, so both take all STEPS."""
    batches = [batch.to(work.device) for batch in data.scoring_loader("train")]
    inputs = [_plain_inputs(ours, batch) for batch in batches]
    search = {"num_beams": ours.settings.search.beams, "no_repeat_ngram_size": 0}

    def never_end(module: Any, inputs: Any, logits: Tensor) -> None:
        logits[..., plain.config.eos_token_id] = -torch.inf

    def with_graph() -> None:
        for batch in batches:
            ours.write(ours.collate(batch.rows).to(work.device))

    def without() -> None:
        for each in inputs:
            source = {key: each[key] for key in ("input_ids", "attention_mask")}
            plain.generate(**source, **search, min_new_tokens=STEPS, max_new_tokens=STEPS)

    head = ours.network.eval().get_submodule("backbone.decoder.model.lm_head")
    with head.register_forward_hook(never_end):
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
