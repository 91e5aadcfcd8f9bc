"""Training on as many examples as HotpotQA has: the warm start, and whether memory grows."""

import time
from collections.abc import Iterator
from functools import partial

from dqg.config.composing import compose
from dqg.data.splits import open_splits
from dqg.data.store import GraphStore
from dqg.graphs.kinds import make_builder
from experiments.speed.breadth.enlarging import EnlargedCache
from experiments.speed.breadth.inputs import Inputs
from experiments.speed.breadth.watching import Step, watch_training
from experiments.speed.isolation import isolated
from experiments.speed.results import Row, at_most
from experiments.speed.workload import files

FIRST_STEP_SECONDS = 15
NO_GROWTH = 1.1  # Memory also follows the longest batch so far, which is a matter of chance.
EPOCHS = 3
# Both sizes of data fill this vocabulary, so they train models of one size.
VOCABULARY = ["max_words=10000", "source_min_count=1", "target_min_count=1"]


def time_scale(inputs: Inputs, examples: int, steps: int) -> Iterator[Row]:
    """Each epoch is cut to `steps` steps."""
    settings = compose(*files(train=inputs.train, valid=inputs.few))
    original = open_splits(settings, "train")["train"]
    _, small = _train(inputs, original, len(original), steps)
    launched, large = _train(inputs, original, examples, steps)
    if len(large) != EPOCHS * steps:
        raise RuntimeError(f"training took {len(large)} steps, not {EPOCHS} epochs of {steps}")
    yield at_most(
        FIRST_STEP_SECONDS,
        f"dqg train, to the end of the first step, {examples} examples",
        large[0].finished - launched,
        "s",
    )
    yield at_most(
        NO_GROWTH,
        f"memory, {examples} examples over {len(original)}",
        _most(large) / _most(small),
        "times",
        own_gib=[_most(small), _most(large)],
        peak_gib_with_mapped_files=[small[-1].peak_gib, large[-1].peak_gib],
    )
    by_epoch = [_most(large[start : start + steps]) for start in range(0, len(large), steps)]
    yield at_most(
        NO_GROWTH,
        "memory, the last epoch over the second",  # The first comes before any validation.
        by_epoch[-1] / by_epoch[1],
        "times",
        own_gib=by_epoch,
        steps_per_epoch=steps,
    )


def _train(inputs: Inputs, original: GraphStore, size: int, steps: int) -> tuple[float, list[Step]]:
    """When a run with a warm cache was launched, and its steps."""
    folder = inputs.scratch / f"scale-{size}"
    folder.mkdir(exist_ok=True)
    cache = EnlargedCache(folder / "cache", folder / "train.jsonl", make_builder("dp"))
    cache.fill(original, size)
    data = [*files(train=cache.file, valid=inputs.few), f"cache_dir='{cache.folder}'"]
    open_splits(compose(*data), "valid")
    arguments = [
        *data,
        *(f"vocabulary.{setting}" for setting in VOCABULARY),
        f"trainer.max_epochs={EPOCHS}",
        f"trainer.limit_train_batches={steps}",
        "analysis=off",
        f"hydra.run.dir='{folder / 'run'}'",
    ]
    return time.time(), isolated(partial(watch_training, arguments))


def _most(steps: list[Step]) -> float:
    return max(step.own_gib for step in steps)
