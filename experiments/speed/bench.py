"""The benchmark's rows and their targets. Each measurement has a process of its own."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import torch

from dqg.errors import DqgError
from experiments.speed.clock import matmul_rate
from experiments.speed.explainers import time_model_explainer, time_stand_in_explainer
from experiments.speed.fast_mode import time_fast_mode
from experiments.speed.graph_building import time_graph_building
from experiments.speed.isolation import isolated
from experiments.speed.pretrained import EXAMPLES, time_pretrained
from experiments.speed.probes import time_probes
from experiments.speed.results import Row, at_most
from experiments.speed.search import time_search
from experiments.speed.training import FP32, Throughput, time_training
from experiments.speed.words import time_words
from experiments.speed.workload import Workload

MEMORY_GIB, EIGHT_HEADS_GROWTH = 1.6, 1.2
HOTPOTQA_EXAMPLES, H100_EPOCH_SECONDS = 90_447, 60

Timer = Callable[..., Throughput]

BESIDE_LIMIT: dict[str, tuple[Timer, str]] = {
    "joint_training": (time_training, "task=joint"),
    "selector_training": (time_training, "task=selection"),
    "beam_search": (time_search, "task=joint"),
}
BESIDE_PEER = {
    "graph_building": time_graph_building,
    "explainer_stand_in": time_stand_in_explainer,
    "explainer_model": time_model_explainer,
    "probes": time_probes,
    "words": time_words,
}
PRETRAINED = {
    "t5": (time_pretrained, "backbone=t5"),
    "bart": (time_pretrained, "backbone=bart"),
    "fast": (time_fast_mode, "backbone=bart"),
}
NAMES = [*BESIDE_LIMIT, "memory", *BESIDE_PEER, *PRETRAINED]


class Bench:
    def __init__(self, work: Workload, tune_allocator: bool, with_fp32: bool) -> None:
        self.work, self.tune_allocator, self.with_fp32 = work, tune_allocator, with_fp32
        self._measured: dict[tuple[Timer, tuple[str, ...]], Throughput] = {}

    def rows(self, name: str) -> Iterator[Row]:
        if name in BESIDE_PEER:
            yield isolated(partial(BESIDE_PEER[name], self.work), self.tune_allocator)
        elif name in PRETRAINED:
            yield from self._pretrained(name)
        elif name == "memory":
            yield from self._memory()
        else:
            yield from self._beside_limit(name, *BESIDE_LIMIT[name])
        if name == "joint_training" and self.work.device == "cuda":
            yield self._gpu_epoch()

    def _beside_limit(self, name: str, timer: Timer, task: str) -> Iterator[Row]:
        """With the kernels and without. Their targets are ratios to SG-DQG, which is not here."""
        before = matmul_rate(self.work.device, torch.float32)
        default = self._throughput(timer, task)
        fp32 = default.examples_per_second if default.precision == FP32 else None
        if fp32 is None and self.with_fp32:
            fp32 = self._throughput(timer, task, f"trainer.precision={FP32}").examples_per_second
        # The better of two, as a busy moment would lower the limit.
        rate = max(before, matmul_rate(self.work.device, torch.float32))
        limit = rate / default.operations

        def row(name: str, timed: Throughput, **details: float | None) -> Row:
            value = timed.examples_per_second
            shared = {"precision": timed.precision, "share_of_limit": value / limit}
            return Row(name, value, "examples/s", details=shared | details)

        yield row(
            name,
            default,
            fp32_value=fp32,
            fp32_share_of_limit=fp32 and fp32 / limit,
            fp32_limit=limit,
            gflop_per_example=default.operations / 1e9,
            fp32_gflops=rate / 1e9,
            bf16_gflops=matmul_rate(self.work.device, torch.bfloat16) / 1e9,
        )
        if self.work.device == "cpu":  # The kernels do nothing elsewhere.
            yield row(f"{name}_no_kernels", self._throughput(timer, task, "kernels=false"))

    def _pretrained(self, name: str) -> list[Row]:
        (timer, backbone), device = PRETRAINED[name], "cpu" if name == "fast" else self.work.device
        few = replace(self.work, examples=min(self.work.examples, EXAMPLES[device]))
        try:
            return isolated(partial(timer, few, backbone), self.tune_allocator)
        except DqgError as error:  # Without the Hub, the other rows still count.
            print(f"No {name} rows: {error}")
            return []

    def _memory(self) -> Iterator[Row]:
        original = self._throughput(time_training, "task=joint")
        heads = self._throughput(time_training, "task=joint", "model=multihead", "heads=8")
        yield at_most(MEMORY_GIB, "memory", original.peak_gib, "GiB", precision=original.precision)
        yield at_most(
            EIGHT_HEADS_GROWTH,
            "memory_8_heads",
            heads.peak_gib / original.peak_gib,
            "times the original's",
            gib=heads.peak_gib,
            examples_per_second=heads.examples_per_second,
        )

    def _gpu_epoch(self) -> Row:
        joint = self._throughput(time_training, "task=joint")
        return at_most(
            H100_EPOCH_SECONDS,
            "gpu_epoch",
            HOTPOTQA_EXAMPLES / joint.examples_per_second,
            "s",
            gpu=torch.cuda.get_device_name(),
            note=f"for {HOTPOTQA_EXAMPLES} examples at the measured rate; the target is an H100's",
        )

    def _throughput(self, timer: Timer, *overrides: str) -> Throughput:
        if (timer, overrides) not in self._measured:
            measure = partial(timer, self.work, *overrides)
            self._measured[timer, overrides] = isolated(measure, self.tune_allocator)
        return self._measured[timer, overrides]
