"""Running a measurement in a fresh process, so that its memory and caches are its own."""

import logging
import multiprocessing
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from dqg.allocator import keep_freed_memory

Result = TypeVar("Result")


def isolated(measure: Callable[[], Result], tune_allocator: bool = True) -> Result:
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, _start_as_a_command, (tune_allocator,)) as process:
        return process.submit(measure).result()


def _start_as_a_command(tune_allocator: bool) -> None:
    multiprocessing.set_start_method(None, force=True)  # Or dqg's own workers would spawn too.
    logging.disable(logging.INFO)
    warnings.filterwarnings("ignore", module="pytorch_lightning")
    if tune_allocator:
        keep_freed_memory()
