"""The `dqg` command. Each subcommand imports its libraries when it runs, so help is instant."""

import sys
from typing import Annotated

import typer

import dqg
from dqg.cli.ask import ask
from dqg.cli.dashboard import dashboard
from dqg.cli.generate import generate
from dqg.cli.graph import graph
from dqg.cli.process import set_up_process
from dqg.cli.report import report
from dqg.cli.score import score
from dqg.errors import DqgError
from dqg.signals import exit_on_signals

app = typer.Typer(
    help="Generate multi-hop questions with a graph neural network, and see why.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"dqg {dqg.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Only to declare the option."""


def _add_hydra_command(module: str, name: str, summary: str) -> None:
    def command(context: typer.Context) -> None:
        from dqg.cli.hydra_jobs import run_jobs

        run_jobs(f"{module}.{name}", "config" if module == "train" else module, context.args)

    leave_to_hydra = {"allow_extra_args": True, "ignore_unknown_options": True}
    app.command(name, help=summary, add_help_option=False, context_settings=leave_to_hydra)(command)


_add_hydra_command("train", "train", "Train a model, and score its best checkpoint.")
_add_hydra_command("train", "prepare", "Only build the graph cache.")
_add_hydra_command("trained", "evaluate", "Score checkpoint=RUN on split=test.")
_add_hydra_command(
    "trained", "probe", "Measure what checkpoint=RUN loses without a feature or edge."
)
_add_hydra_command("trained", "explain", "Find the edges behind the predictions of checkpoint=RUN.")
app.command()(generate)
app.command()(ask)
app.command()(graph)
app.command()(score)
app.command()(report)
app.command()(dashboard)


def main(arguments: list[str] | None = None) -> None:
    set_up_process()
    try:
        with exit_on_signals():
            app(arguments, prog_name="dqg")
    except (DqgError, OSError) as error:
        sys.exit(f"dqg: {error}")
