"""The fast mode beside CTranslate2's int8, on one core: the same subwords, beams and steps.

dqg's time includes batching, tokenising and the graph; the peer is handed its subwords.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np
import pyarrow as pa
import torch

from dqg.api import Model
from dqg.config.composing import compose
from dqg.data.rows import lengths
from dqg.data.subwords import subwords_of
from dqg.data.vocabulary import END
from dqg.errors import DqgError
from dqg.model.pretrained import PretrainedBackbone
from dqg.training.initial_weights import initial_vocabulary
from dqg.training.module import QuestionModule
from experiments.speed.clock import best_seconds
from experiments.speed.results import Row, at_least
from experiments.speed.search import STEPS
from experiments.speed.workload import Workload

PEER_BATCHES = (16, 32)  # The faster one counts.
SINGLE_EVERY = 4  # One at a time is slow, so it is timed on every fourth example by length.
IMPOSSIBLE = -1e4  # a logit that keeps END out of the beam


def time_fast_mode(work: Workload, *overrides: str) -> list[Row]:
    import ctranslate2

    torch.set_num_threads(1)
    model = _endless_model(work, overrides)
    rows = work.store.take(np.arange(len(work.store)))
    rows = rows.take(np.argsort(-lengths(rows["tokens"])))  # The peer sorts by length too.
    folder = str(work.scratch / "ctranslate2")
    converter = ctranslate2.converters.TransformersConverter(model.settings.backbone["name"])
    converter.convert(folder, quantization="int8", force=True)
    translate = partial(
        ctranslate2.Translator(folder, compute_type="int8", intra_threads=1).translate_batch,
        beam_size=model.settings.search.beams,
        min_decoding_length=STEPS,
        max_decoding_length=STEPS,
    )
    sources = _sources(model, rows)

    def write(rows: pa.RecordBatch) -> None:
        if any(len(best.ids) != STEPS - 1 for (best,) in model.write(model.collate(rows))):
            raise RuntimeError(f"a question ended before step {STEPS}, so dqg would seem too fast")

    def best(*sides: Callable[[], object]) -> list[float]:
        # On one thread, CPU time is the wall clock's time less whatever else the machine runs.
        return best_seconds(*sides, repeats=work.repeats, clock=time.process_time)

    write(rows)  # The first call rounds the weights.
    peers = (partial(translate, sources, max_batch_size=size) for size in PEER_BATCHES)
    together, *peer_together = best(partial(write, rows), *peers)
    chosen = range(len(rows))[SINGLE_EVERY // 2 - 1 :: SINGLE_EVERY]
    singles = [
        best(partial(write, rows[at : at + 1]), partial(translate, [sources[at]])) for at in chosen
    ]
    times = {
        "fast_in_batches": (len(rows), together, min(peer_together)),
        "fast_one_at_a_time": (len(singles), *np.sum(singles, axis=0)),
    }
    return [
        at_least(
            1,
            name,
            theirs / own,
            "times CTranslate2's int8",
            model=model.settings.backbone["name"],
            examples_per_second=count / own,
            peer_examples_per_second=count / theirs,
            cores=1,
        )
        for name, (count, own, theirs) in times.items()
    ]


@torch.no_grad()
def _endless_model(work: Workload, overrides: tuple[str, ...]) -> Model:
    settings = compose(*overrides, f"search.max_length={STEPS - 1}")
    model = QuestionModule(settings, initial_vocabulary(settings, work.store)).as_model()
    if reason := model.fast_mode.why_not:
        raise DqgError(f"the fast mode {reason}")
    decoder = cast(PretrainedBackbone, model.network.eval().backbone).decoder
    decoder.model.final_logits_bias[0, decoder.ids.own[END]] = IMPOSSIBLE
    model.fast = True
    return model


def _sources(model: Model, rows: pa.RecordBatch) -> list[list[str]]:
    assert model.vocabulary.pretrained
    subwords = subwords_of(model.vocabulary.pretrained)
    ids = cast(PretrainedBackbone, model.network.backbone).ids
    own = (ids(torch.tensor(example.source)).tolist() for example in subwords.spell(rows))
    return [[str(subwords.tokenizer.id_to_token(id)) for id in source] for source in own]
