"""python -m experiments.speed.breadth [DATA] [--run RUN] [--asker RUN]"""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import torch
import typer
from typer import Argument, Option

from experiments.speed import results
from experiments.speed.breadth.calls import time_asking_calls, time_calls
from experiments.speed.breadth.commands import (
    time_asking,
    time_commands,
    time_growth,
    time_training,
    time_waiting,
)
from experiments.speed.breadth.inputs import Inputs
from experiments.speed.breadth.scale import time_scale
from experiments.speed.isolation import isolated

PARTS = ["waiting", "growth", "commands", "calls", "asking", "asking_calls", "scale"]


def main(
    data: Annotated[
        Path | None, Argument(exists=True, help="Holds hotpot-mini and formats.")
    ] = None,
    run: Annotated[Path | None, Option(exists=True, help="A trained joint run.")] = None,
    asker: Annotated[
        Path | None, Option(exists=True, help="A T5 or BART that follows plans.")
    ] = None,
    parts: Annotated[str, Option(help="Which to time, with commas between.")] = ",".join(PARTS),
    examples: Annotated[int, Option(min=10, help="In the large input.")] = 1000,
    training_examples: Annotated[int, Option(min=1, help="For `scale`.")] = 90_000,
    steps: Annotated[int, Option(min=1, help="In each epoch of `scale`.")] = 15,
    output: Path = Path("outputs/breadth.json"),
) -> None:
    """Time every command and Python call once, on small and large inputs."""
    chosen = parts.split(",")
    if unknown := set(chosen) - set(PARTS):
        raise typer.BadParameter(f"no part {min(unknown)}; choose from {', '.join(PARTS)}")
    if not data:
        print("No DATA was given, so these are timings of the synthetic sample.")
    if not run:
        print("No --run was given. An untrained model's questions, and times, are not typical.")
    if not asker:
        print("No --asker was given, so plans, the fast mode and `dqg ask` are not timed.")
        chosen = [part for part in chosen if not part.startswith("asking")]
    conditions = {
        "data": "real" if data else "sample",
        "model": "trained" if run else "untrained",
        "threads": torch.get_num_threads(),
    }
    found: list[results.Row] = []
    with TemporaryDirectory() as scratch:
        inputs, untrained = Inputs.gather(data, Path(scratch), examples), Path(scratch, "run")
        if "commands" in chosen or (not run and {"waiting", "growth", "calls"} & set(chosen)):
            found.append(time_training(inputs, untrained))
        timers: dict[str, Callable[[], Iterable[results.Row]]] = {
            "waiting": partial(time_waiting, inputs, run or untrained),
            "growth": partial(time_growth, inputs, run or untrained),
            "commands": partial(time_commands, inputs, run or untrained),
            "calls": partial(isolated, partial(time_calls, inputs, run or untrained), False),
            "scale": partial(time_scale, inputs, training_examples, steps),
        }
        if asker:
            timers["asking"] = partial(time_asking, inputs, asker)
            timers["asking_calls"] = partial(
                isolated, partial(time_asking_calls, inputs, asker), False
            )
        for part in chosen:
            print(f"Timing {part}", flush=True)
            for row in timers[part]():
                found.append(row)
                results.write(found, conditions, output)
    results.show(found, conditions)


if __name__ == "__main__":
    typer.run(main)
