"""`dqg report`: one HTML page for a run, several runs or a sweep."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from dqg.errors import DqgError
from dqg.runs.names import REPORT


def report(
    runs: Annotated[
        list[Path],
        Argument(
            help="Run or sweep folders; the first run is the baseline. "
            "A folder of `dqg explain` adds its explanations to its run's examples."
        ),
    ],
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="The file to write.",
            show_default=f"{REPORT} in the folder; comparison.html here for several",
        ),
    ] = None,
    max_mb: Annotated[
        float, Option(min=0, max=500, help="Leave examples out to stay under this size.")
    ] = 5,
    names: Annotated[
        list[str] | None,
        Option(
            "--name",
            metavar="'NAME: SETTINGS'",
            help="Name a group of runs, as in 'Ours: model=multihead heads=8'. Repeat it for more.",
        ),
    ] = None,
) -> None:
    """Write one HTML page for a run, several runs or a sweep."""
    # Imported here, so that `dqg --help` doesn't wait for them.
    from dqg.report.page.merging import only_explains
    from dqg.report.page.render import write_report

    if output and (output.is_dir() or output.suffix.lower() not in (".html", ".htm")):
        raise DqgError(f"--output {output}: name a file that ends in .html")
    shown = [folder for folder in runs if not only_explains(folder)] or runs
    output = output or (shown[0] / REPORT if len(shown) == 1 else Path("comparison.html"))
    write_report(runs, output, max_mb, names or ())
    print(output)
