"""Running a function on chunks of work in other processes, within the machine's limits.

loky starts fresh interpreters on every system and doesn't import the user's script in them, so the
script needs no `__main__` guard. Classes that the script defines are sent along with the work.
"""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from multiprocessing import resource_tracker
from pathlib import Path
from typing import TypeVar

import loky
import psutil

from dqg.errors import DqgError
from dqg.signals import STOP_SIGNALS

MAX_WORKERS = 8
MEMORY_PER_WORKER = 2**30  # A worker with the small parser takes about half of this.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")

Chunk = TypeVar("Chunk")
Result = TypeVar("Result")


def worker_limit() -> int:
    """How many workers fit. loky's count of cores respects affinity and a container's quota."""
    memory = min([psutil.virtual_memory().available, *_cgroup_memory_limits()])
    return max(1, min(MAX_WORKERS, loky.cpu_count(), memory // MEMORY_PER_WORKER))


def map_chunks(
    function: Callable[[Chunk], Result], chunks: Iterable[Chunk], workers: int
) -> Generator[Result, None, None]:
    """The results in order. Closing the generator, or an exception in it, kills the workers."""
    if workers < 2:
        yield from map(function, chunks)
        return
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_follow_parent, initargs=(os.getpid(),), env=ONE_THREAD
    )
    try:
        pending: deque[Future[Result]] = deque()  # `pool.map` would read all the input at once.
        for chunk in chunks:
            with _stop_signals_delayed():
                pending.append(pool.submit(function, chunk))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        yield from (job.result() for job in pending)
    except loky.process_executor.TerminatedWorkerError as error:
        raise DqgError(
            f"one of {workers} worker processes was killed, probably for lack of memory; "
            "set the environment variable LOKY_MAX_CPU_COUNT=1 to do without them"
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _cgroup_memory_limits() -> Iterator[int]:
    """The limits that a container or SLURM sets on Linux. psutil reports only the host's memory."""
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        group = Path(line.split(":", 2)[2].lstrip("/"))
        for folder in (group, *group.parents):
            for file in (folder / "memory.max", "memory" / folder / "memory.limit_in_bytes"):
                with suppress(OSError, ValueError):  # The file is absent, or says "max".
                    yield int((CGROUPS / file).read_text())


@contextmanager
def _stop_signals_delayed() -> Iterator[None]:
    """A worker that starts in this block inherits the mask, so Ctrl-C can't break its start-up."""
    if not hasattr(signal, "pthread_sigmask"):  # Windows
        yield
        return
    resource_tracker.ensure_running()  # Starting it later would clear the mask.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C and SIGTERM to the parent, and end with it if it is killed outright."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)

    def end_with_parent() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
