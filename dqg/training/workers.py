"""The processes that cut batches for a GPU."""

import multiprocessing
import os
import signal
from functools import cache, partial
from multiprocessing.util import Finalize
from typing import Any

import loky

from dqg.signals import STOP_SIGNALS

# A CPU cuts its batches itself, in a few percent of a step. A GPU must not wait for that.
WORKERS = {"cuda": 2}


def worker_options(device: str) -> dict[str, Any]:
    """For a DataLoader."""
    # Training itself needs one of the cores that this process may use.
    if not (workers := min(WORKERS.get(device, 0), loky.cpu_count() - 1)):
        return {}
    start = partial(_outlast_signals, _exiting(os.getpid()))
    return {"num_workers": workers, "worker_init_fn": start, "pin_memory": device == "cuda"}


@cache
def _exiting(process: int) -> Any:
    """A flag that this process sets as it exits, just before it sends its workers SIGTERM."""
    flag = multiprocessing.RawValue("b", False)
    Finalize(None, setattr, (flag, "value", True), exitpriority=0)
    return flag


def _outlast_signals(exiting: Any, worker: int) -> None:
    """A signal to the whole job must not kill the workers while training is about to save.
    But they must obey when their own parent exits, or it would wait for them for ever."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: exiting.value and os._exit(0))
