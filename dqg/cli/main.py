"""The `dqg` command. Each subcommand imports its libraries when it runs, so help is instant."""

import io
import logging
import sys
import warnings
from typing import Any

import typer

from dqg.allocator import keep_freed_memory
from dqg.cli.dashboard import dashboard
from dqg.cli.generate import generate
from dqg.cli.graph import graph
from dqg.cli.report import report
from dqg.cli.score import score
from dqg.errors import DqgError

app = typer.Typer(
    help="Generate multi-hop questions with a graph neural network, and see why.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

# For each kind of Hydra command: its config, and the keys that need no + in front.
_HYDRA = {
    "training": ("config", r"(trainer|analysis)\.[\w.]+"),
    # All but the two groups and Hydra's own: the other settings are in the checkpoint.
    "trained": ("trained", r"(?!(data|graph)=|hydra)[\w.]+"),
}


def _add_hydra_command(module: str, name: str, summary: str) -> None:
    def command(context: typer.Context) -> None:
        from dqg.cli.composing import run_jobs

        config_name, open_keys = _HYDRA[module]
        run_jobs(f"{module}.{name}", config_name, context.args, open_keys)

    leave_to_hydra = {"allow_extra_args": True, "ignore_unknown_options": True}
    app.command(name, help=summary, add_help_option=False, context_settings=leave_to_hydra)(command)


_add_hydra_command("training", "train", "Train a model, and score its best checkpoint.")
_add_hydra_command("training", "prepare", "Only build the graph cache.")
_add_hydra_command("trained", "evaluate", "Score checkpoint=RUN on split=test.")
_add_hydra_command(
    "trained", "probe", "Measure what checkpoint=RUN loses without a feature or edge."
)
_add_hydra_command("trained", "explain", "Find the edges behind the predictions of checkpoint=RUN.")
app.command()(generate)
app.command()(graph)
app.command()(score)
app.command()(report)
app.command()(dashboard)


def set_up_process() -> None:
    logging.basicConfig(format="%(message)s", level=logging.WARNING)
    for ours in ("dqg", "hydra"):
        logging.getLogger(ours).setLevel(logging.INFO)
    warnings.formatwarning = _one_line
    if isinstance(sys.stdout, io.TextIOWrapper):  # JSON is UTF-8, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8")
    keep_freed_memory()


def _one_line(message: Warning | str, *_: Any, **__: Any) -> str:
    return f"Warning: {message}\n"


def main(arguments: list[str] | None = None) -> None:
    set_up_process()
    try:
        app(arguments, prog_name="dqg")
    except (DqgError, OSError) as error:
        sys.exit(f"dqg: {error}")
