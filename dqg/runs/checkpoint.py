"""The checkpoint format: tensors and plain values only, so that loading one runs no code.

`state_dict` holds the weights under `network.`, as Lightning saves them, and `dqg` holds the
format version, config and vocabulary. Training adds its own state to `last.ckpt`.
"""

import errno
import pickle
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from dqg.config.settings import Settings
from dqg.errors import DqgError
from dqg.files import replacing

FORMAT_VERSION = 1
BEST = Path("checkpoints", "best.ckpt")
LAST = Path("checkpoints", "last.ckpt")

# What zipfile and torch raise, depending on which bytes are wrong.
SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    pickle.UnpicklingError,
    EOFError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
)


class Damaged(DqgError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path}: damaged, or not a dqg checkpoint")


class Checkpoint(NamedTuple):
    config: dict[str, Any]
    vocabulary: dict[str, Any]
    weights: dict[str, Tensor]


def header(settings: Settings, vocabulary: dict[str, Any]) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "config": settings.model_dump(mode="json"),
        "vocabulary": vocabulary,
    }


def write(
    path: Path, settings: Settings, vocabulary: dict[str, Any], network: torch.nn.Module
) -> None:
    named = network.state_dict(prefix="network.", keep_vars=True)
    on_cpu = {w: w.detach().cpu() for w in named.values()}  # Tied weights are stored once.
    weights = {name: on_cpu[w] for name, w in named.items()}
    save({"dqg": header(settings, vocabulary), "state_dict": weights}, path)


def read(run: str | Path) -> Checkpoint:
    """Read a checkpoint file, or a run folder's best."""
    path = Path(run).expanduser()
    if not (path / BEST).exists() and (inner := min(path.glob(f"*/{BEST}"), default=None)):
        raise DqgError(f"{path} is a folder of runs: name one, such as {inner.parents[1]}")
    stored = load(path / BEST if path.is_dir() else path)
    return Checkpoint(
        stored["dqg"]["config"],
        stored["dqg"]["vocabulary"],
        {name.removeprefix("network."): weight for name, weight in stored["state_dict"].items()},
    )


def save(stored: dict[str, Any], path: Path) -> None:
    with replacing(path) as scratch, scratch.open("wb") as file:
        try:
            torch.save(stored, file)
        except RuntimeError as error:  # After a failed write, torch fails again in closing.
            raise error.__context__ or error from None


def load(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise DqgError(f"{path}: no such checkpoint")
    try:
        with zipfile.ZipFile(path) as archive:  # torch writes checksums, but never reads them.
            if archive.testzip():
                raise Damaged(path)
        stored = torch.load(path, map_location="cpu", weights_only=True)
        version = stored["dqg"]["format_version"]
    except SIGNS_OF_DAMAGE as error:
        raise Damaged(path) from error
    except OSError as error:
        if error.errno == errno.EINVAL:  # A damaged offset points outside the file.
            raise Damaged(path) from error
        raise  # The disk's fault: the checkpoint may be sound, and a run must not give it up.
    if version != FORMAT_VERSION:
        raise DqgError(f"{path}: checkpoint format {version} needs a newer release of dqg")
    return stored
