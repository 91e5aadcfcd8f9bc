"""What every process of a command sets up for itself: its log, its warnings and its memory."""

import atexit
import gc
import io
import logging
import sys
import warnings
from typing import Any

from dqg.allocator import keep_freed_memory

# Parts of Lightning's warnings about things that dqg sees to itself.
NEEDLESS_ADVICE = (
    "many workers",
    "LeafSpec",
    "sync_dist",
    "dataloader is not resumable",
    "smaller than the logging interval",
    "GPU available but not used",
)


def set_up_process() -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    for ours in ("dqg", "hydra"):
        logging.getLogger(ours).setLevel(logging.INFO)
    warnings.formatwarning = _one_line
    if isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8")
    keep_freed_memory()
    # torch and the libraries around it make a million lasting objects. By default Python searches
    # them all for garbage many times while they are imported, and again at exit.
    gc.set_threshold(10_000, 10, 100)
    atexit.register(gc.freeze)


def quiet_lightning() -> None:
    """Call it after importing Lightning, which sets its own log levels."""
    for library in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(library).setLevel(logging.WARNING)
    for advice in NEEDLESS_ADVICE:
        warnings.filterwarnings("ignore", f".*{advice}")


def _one_line(message: Warning | str, *_: Any, **__: Any) -> str:
    return f"Warning: {message}\n"
