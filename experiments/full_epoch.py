"""python -m experiments.full_epoch [DATA]: one epoch of HotpotQA's size, with the default model."""

import json
import tempfile
from pathlib import Path
from typing import Annotated

import torch
import typer

import dqg
from dqg.allocator import keep_freed_memory
from dqg.data.store import GraphStore
from dqg.training import GraphDataModule, QuestionModule, Speed
from dqg.training.fitting import trainer_for
from dqg.training.hardware import best_precision, describe_hardware
from experiments.paper.sweeps import data_overrides
from experiments.speed.breadth.enlarging import varied

EXAMPLES, TARGET_SECONDS = 90_447, 60  # The target is for an H100.


def time_epoch(data_folder: Path | None, device: str, examples: int) -> dict[str, object]:
    """The training examples are copies of those in the folder, or of the sample's shorter ones."""
    settings = dqg.compose(*data_overrides(str(data_folder or "sample")), "test=false")
    data = GraphDataModule(settings)
    options = {"accelerator": device, "precision": best_precision(device), "max_epochs": 1}
    options |= {"limit_val_batches": 0, "logger": False, "enable_checkpointing": False}
    trainer = trainer_for(settings.trainer | options, callbacks=[Speed()])
    with tempfile.TemporaryDirectory() as scratch:
        GraphStore.write(
            path := Path(scratch, "train.arrow"), varied(data.training_store, examples)
        )
        data.training_store = GraphStore(path)
        trainer.fit(QuestionModule(settings, data.vocabulary), data)
    rate = float(trainer.callback_metrics["speed/examples_per_second"])
    return {
        "hardware": describe_hardware(trainer),
        "data": "real" if data_folder else "synthetic, and shorter than HotpotQA's",
        "examples": len(data.training_store),
        "seconds": round(examples / rate, 1),
        "target_seconds_on_an_h100": TARGET_SECONDS,
    }


def main(
    data: Annotated[Path | None, typer.Argument(help="Holds hotpot-mini.")] = None,
    device: str = "cuda",
    examples: int = EXAMPLES,
) -> None:
    if device == "cuda" and not torch.cuda.is_available():
        print("No epoch was timed, as there is no GPU.")
        return
    keep_freed_memory()
    print(json.dumps(time_epoch(data, device, examples), indent=2))


if __name__ == "__main__":
    typer.run(main)
