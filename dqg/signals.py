"""Ending with 128 plus the signal's number when told to stop, as shells and schedulers expect."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# submitit warns of a time limit with SIGUSR2, which Windows lacks.
STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGUSR2") if hasattr(signal, name)
]


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Raise SystemExit at a signal that has no other handler. Lightning would otherwise turn
    SIGTERM into status 0 and Ctrl-C into status 1."""
    received: list[int] = []

    def stop(number: int, _: object) -> None:
        received.append(number)
        # Only a second Ctrl-C cuts short the cleaning up after the first signal.
        if not isinstance(sys.exception(), SystemExit) or received.count(signal.SIGINT) > 1:
            raise SystemExit(128 + received[0])

    in_main = threading.current_thread() is threading.main_thread()
    earlier = {number: signal.getsignal(number) for number in STOP_SIGNALS if in_main}
    free = [
        n for n, old in earlier.items() if old is signal.default_int_handler or not callable(old)
    ]
    try:
        for number in free:
            signal.signal(number, stop)
        yield
    finally:
        for number in free:
            signal.signal(number, earlier[number])
        if received:  # A library may have swallowed the exit, or made another error of it.
            raise SystemExit(128 + received[0])
