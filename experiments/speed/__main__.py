"""python -m experiments.speed [DATA]"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import torch
import typer
from typer import Argument, Option

from experiments.speed import results
from experiments.speed.bench import NAMES, Bench
from experiments.speed.workload import Workload


def main(
    data: Annotated[
        Path | None, Argument(exists=True, help="Holds formats/sg-dqg and hotpot-mini.")
    ] = None,
    rows: Annotated[str, Option(help="Which to time, with commas between.")] = ",".join(NAMES),
    examples: Annotated[int, Option(min=2, help="Use fewer, for a trial.")] = Workload.examples,
    repeats: Annotated[int, Option(min=1, help="The best of these counts.")] = Workload.repeats,
    tune_allocator: Annotated[bool, Option(help="Keep freed memory, as commands do.")] = True,
    fp32: Annotated[bool, Option(help="Time fp32 beside the default precision.")] = True,
    output: Path = Path("outputs/bench.json"),
) -> None:
    """Time dqg beside its peers and this machine's limit, on a GPU if there is one."""
    names = rows.split(",")
    if unknown := set(names) - set(NAMES):
        raise typer.BadParameter(f"no row {min(unknown)}; choose from {', '.join(NAMES)}")
    if not data:
        print("No DATA was given, so these are timings of the synthetic sample.")
    device = "cuda" if torch.cuda.is_available() else "cpu"
    conditions = {
        "data": "real" if data else "sample",
        "max_examples": examples,
        "repeats": repeats,
        "device": device,
        "threads": torch.get_num_threads(),
        "tuned_allocator": tune_allocator,
    }
    found: list[results.Row] = []
    with TemporaryDirectory() as scratch:
        work = Workload(data, Path(scratch), device, examples, repeats)
        bench = Bench(work, tune_allocator, fp32)
        for name in names:
            print(f"Timing {name}", flush=True)
            found += bench.rows(name)
            results.write(found, conditions, output)
    results.show(found, conditions)


if __name__ == "__main__":
    typer.run(main)
