"""The checkpoint format: tensors and plain values only, so that loading one runs no code.

A checkpoint is one of Lightning's. Its `state_dict` holds the weights under `network.`, and `dqg`
holds the format version, config, vocabulary, and hashes of the data.
"""

import errno
import json
import pickle
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from dqg.config.settings import Settings
from dqg.errors import DqgError
from dqg.files import replacing
from dqg.runs.checkpoint_migrations import migrate_checkpoint
from dqg.runs.locating import locate
from dqg.runs.names import CHECKPOINTS, DATA, FORMAT_VERSION
from dqg.runs.paths import with_paths, without_paths
from dqg.runs.record import RunRecord

NETWORK = "network."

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
    state_dict: dict[str, Tensor]
    splits: dict[str, str]  # the hash of each split of the run's data
    trained_on: np.ndarray | None  # the hashes of its training examples; format 1 has none
    training_nodes: float | None = None  # the mean size of its training graphs, where known
    source: str = ""  # the run that `read` was given: an absolute path, or an address with a commit

    @property
    def weights(self) -> dict[str, Tensor]:
        """The network's."""
        named = self.state_dict.items()
        return {key.removeprefix(NETWORK): w for key, w in named if key.startswith(NETWORK)}


def header(
    settings: Settings,
    vocabulary: dict[str, Any],
    splits: dict[str, str],
    trained_on: np.ndarray | None,
    training_nodes: float | None = None,
) -> dict[str, Any]:
    # Loggers and callbacks belong to the Trainer, and their settings may name a person or a server.
    config = settings.model_dump(mode="json")
    config.update(logger={}, callbacks={}, cache_dir=None)
    return {
        "format_version": FORMAT_VERSION,
        "config": without_paths(config),
        "vocabulary": vocabulary,
        "splits": splits,
        "trained_on": None if trained_on is None else torch.from_numpy(trained_on),
        "training_nodes": training_nodes,
    }


def read(run: str | Path) -> Checkpoint:
    """Read a checkpoint file or a run folder's best, from this disk or the Hugging Face Hub."""
    file, source = locate(run)
    return unpack(load(file), file)._replace(source=source)


def unpack(stored: dict[str, Any], path: Path) -> Checkpoint:
    """What was loaded from `path`, with what its run's record adds if it lies in a run folder."""
    own, folder = stored["dqg"], path.resolve().parent
    config, splits, hashes = own["config"], own["splits"], own["trained_on"]
    with suppress(DqgError):  # The checkpoint may be sound though the record is damaged.
        if record := folder.name == CHECKPOINTS and RunRecord.read(folder.parent):
            config = with_paths(config, record.config, record.paths, folder.parent)
            splits = splits or record.data
    trained_on = None if hashes is None else hashes.numpy()
    nodes = own.get("training_nodes")
    if nodes is None and folder.name == CHECKPOINTS:  # Earlier checkpoints don't hold it.
        with suppress(OSError, ValueError, LookupError, TypeError):
            nodes = float(json.loads((folder.parent / DATA).read_bytes())["train"]["nodes"])
    return Checkpoint(config, own["vocabulary"], stored["state_dict"], splits, trained_on, nodes)


def save(stored: dict[str, Any], path: str | Path) -> None:
    """The weights go to the CPU, so that a plain `torch.load` opens them on any machine."""
    weights = stored["state_dict"]
    on_cpu = {(w.data_ptr(), w.shape): w.cpu() for w in weights.values()}  # Tied ones stay tied.
    stored = stored | {"state_dict": {n: on_cpu[w.data_ptr(), w.shape] for n, w in weights.items()}}
    with replacing(Path(path).expanduser()) as scratch, scratch.open("wb") as file:
        try:
            torch.save(stored, file)
        except RuntimeError as error:  # After a failed write, torch fails again in closing.
            raise error.__context__ or error from None


def load(path: Path) -> dict[str, Any]:
    """All that the file holds, in today's format."""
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
    if version not in range(1, FORMAT_VERSION + 1):
        raise DqgError(f"{path}: checkpoint format {version} needs a newer release of dqg")
    stored.setdefault("pytorch-lightning_version", "2.6.0")  # Lightning opens no file without it.
    return migrate_checkpoint(stored)
