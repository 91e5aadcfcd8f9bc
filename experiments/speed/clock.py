"""Measuring time, memory and the machine's rate of matrix multiplication."""

import resource
import sys
import time
from collections.abc import Callable
from functools import partial

import torch

from dqg.model.kernels.products import linear

MATMUL_SECONDS = 1.0


def now() -> float:
    """The time at which all the work that was asked for is done, a GPU's included."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def seconds(work: Callable[[], object], clock: Callable[[], float] = now) -> float:
    start = clock()
    work()
    return clock() - start


def best_seconds(
    *sides: Callable[[], object], repeats: int, clock: Callable[[], float] = now
) -> list[float]:
    """Each side's best time. They take turns, so that a change in load falls on all of them."""
    rounds = [[seconds(work, clock) for work in sides] for _ in range(repeats)]
    return [min(times) for times in zip(*rounds, strict=True)]


def peak_gib() -> float:
    """The most resident memory that this process has held."""
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss / 2 ** (30 if sys.platform == "darwin" else 20)


def matmul_rate(device: str, dtype: torch.dtype) -> float:
    """Floating-point operations per second, in the best of a second's large products.

    Both torch's default product and dqg's are tried: the slower would set too low a limit.
    """
    size = 8192 if device == "cuda" else 1024
    left, right = torch.randn(2, size, size, device=device, dtype=dtype)
    times: list[float] = []
    while len(times) < 4 or sum(times) < MATMUL_SECONDS:
        times += [seconds(partial(product, left, right)) for product in (torch.mm, linear)]
    return 2 * size**3 / min(times)
