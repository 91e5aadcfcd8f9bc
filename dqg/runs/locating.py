"""From what a user gives as a run to its checkpoint file, on this disk or the Hugging Face Hub.

Only an address that starts with `hf://` makes dqg fetch a model that is new to this machine. A bare
`runs/bart` may be a mistyped path, and anyone can make a repository of that name.
"""

import logging
import re
from pathlib import Path
from typing import NamedTuple

from dqg.errors import DqgError
from dqg.runs.names import BEST

log = logging.getLogger(__name__)

SCHEME = re.compile(r"hf:/+")  # pathlib turns the two slashes into one.
ADDRESS = re.compile(
    r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>refs/pr/\d+|[^/]+))?(/(?P<inside>.+))?",
    re.ASCII,
)


class Located(NamedTuple):
    file: Path
    source: str  # names the same model from anywhere: an absolute path, or an address with a commit


class HubRun(NamedTuple):
    repository: str
    revision: str | None  # a branch, a tag or a commit; None for the main branch
    inside: str | None  # a checkpoint file or a run's folder; None if the repository is the run

    @property
    def file(self) -> str:
        inside = Path(self.inside or "")
        return (inside if inside.suffix == ".ckpt" else inside / BEST).as_posix()

    def __str__(self) -> str:
        revision = f"@{self.revision}" if self.revision else ""
        return f"hf://{self.repository}{revision}" + (f"/{self.inside}" if self.inside else "")


def locate(run: str | Path) -> Located:
    """A run on the Hub is downloaded into the Hub's cache, unless that has it already."""
    found = find_run(run)
    if isinstance(found, HubRun):
        return _download(found)
    return Located(found, str(Path(run).expanduser().absolute()))


def find_run(run: str | Path) -> Path | HubRun:
    """The checkpoint file or the address that `run` names. This needs neither torch nor a network,
    so a command can call it first, to refuse a mistyped run at once."""
    path = Path(run).expanduser()
    text = path.as_posix()
    if scheme := SCHEME.match(text):
        if address := ADDRESS.fullmatch(text, scheme.end()):
            return HubRun(**address.groupdict())
        raise DqgError(f"{run}: write a run on the Hub as hf://OWNER/NAME[@REVISION][/FILE]")
    if not (path / BEST).exists() and (inner := min(path.glob(f"*/{BEST}"), default=None)):
        raise DqgError(f"{path} is a folder of runs: name one, such as {inner.parents[1]}")
    if (file := path / BEST if path.is_dir() else path).is_file():
        return file

    # OWNER/NAME alone is taken for a repository only if the user has downloaded that before.
    address = ADDRESS.fullmatch(text)
    if not address or address["inside"] or path.suffix == ".ckpt" or Path(path.parts[0]).exists():
        raise DqgError(f"{file}: no such checkpoint")
    if _is_cached(on_hub := HubRun(**address.groupdict())):
        return on_hub
    raise DqgError(
        f"{file}: no such checkpoint. For a repository on the Hugging Face Hub, write {on_hub}"
    )


def _is_cached(run: HubRun) -> bool:
    from huggingface_hub import try_to_load_from_cache  # slow to import

    return isinstance(try_to_load_from_cache(run.repository, run.file, revision=run.revision), str)


def _download(run: HubRun) -> Located:
    from huggingface_hub import hf_hub_download

    try:
        file = Path(hf_hub_download(run.repository, run.file, revision=run.revision))
    except Exception as error:  # The types differ with the version and its HTTP library.
        raise DqgError(f"{run}: {_why_not(run, error)}") from error
    # The cache keeps each file at snapshots/COMMIT/FILE.
    pinned = run._replace(revision=file.parents[run.file.count("/")].name)
    log.info(f"Reading {pinned}")
    return Located(file, str(pinned))


def _why_not(run: HubRun, error: Exception) -> str:
    from huggingface_hub import errors

    match error:
        case errors.GatedRepoError():
            return "the repository is gated: ask for access on its page, and run `hf auth login`"
        case errors.RepositoryNotFoundError():
            return "the Hub has no such repository, or it is private and needs `hf auth login`"
        case errors.RevisionNotFoundError():
            return f"the repository has no branch, tag or commit {run.revision or 'main'}"
        case errors.LocalEntryNotFoundError():
            return "it is not in the cache, and the Hub is out of reach or HF_HUB_OFFLINE is set"
        case errors.EntryNotFoundError():
            example = run._replace(inside="NAME.ckpt")
            return f"the repository has no {run.file}; name its checkpoint, as in {example}"
    return " ".join(str(error).split()) or type(error).__name__
