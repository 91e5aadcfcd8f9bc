"""The `dqg explain` command that the page shows for an example without an explanation."""

import re
import shlex
from pathlib import Path

from hydra.core.override_parser.types import Quote, QuotedString

from dqg.report.page.merging import EXPLAINED
from dqg.report.page.results import Results
from dqg.runs.names import REPORT


def ids_argument(id: str) -> str | None:
    """`ids=[ID]` as a word of a POSIX shell's command. None if a terminal would act on a character
    of the id, or if it is the text that OmegaConf always takes for a missing value."""
    return shlex.quote(f"ids=[{_literal(id)}]") if id.isprintable() and id != "???" else None


def explain_command(run: Results, page: Path, alone: bool) -> dict[str, str]:
    """The parts of the command for an example of this run. The browser adds the example's `ids`,
    and puts its number in `folder`. Paths are relative, as the page must not tell its author's."""
    home = page.resolve().parent
    inside = run.folder.is_relative_to(home)
    folder = run.folder.relative_to(home) if inside else Path()
    where = "this page's folder" if inside else f"the folder of {run.name}"
    text, checkpoint = f"To explain it, run this in {where}", folder.as_posix()
    if "checkpoint" in run.config:  # A folder of `dqg evaluate` holds no checkpoint.
        text += ", with the checkpoint and any other settings that dqg evaluate was given"
        checkpoint = "CHECKPOINT"
    own_page = alone and page.resolve() == run.folder / REPORT
    model = f"{_override('checkpoint', checkpoint)} {_override('split', run.split)}"
    return {
        "text": f"{text}, and then {'reload' if own_page else 'repeat your dqg report command'}:",
        "start": f"dqg explain {model}",
        "folder": _override("hydra.run.dir", f"{(folder / EXPLAINED).as_posix()}/NUMBER"),
        "end": "analysis.stand_in_examples=0" + " && dqg report ." * own_page,
    }


def _override(key: str, value: str) -> str:
    plain = re.fullmatch(r"\.|\w+(/\w+)+|train|valid|test|CHECKPOINT", value, re.ASCII)
    return shlex.quote(f"{key}={value if plain else _literal(value)}")


def _literal(text: str) -> str:
    """In Hydra's quotes, and with `${` escaped, which OmegaConf would otherwise look up."""
    escaped = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)
    return QuotedString(escaped, Quote.double).with_quotes()
