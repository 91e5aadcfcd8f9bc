"""Checkpoints from format 1 to today's: their weights, and the state of an interrupted training."""

import json
from typing import Any

import torch

from dqg.runs.migrations import Stored, migrate_config
from dqg.runs.names import FORMAT_VERSION
from dqg.runs.weights_format_1 import migrate_weights

# Adam knows a weight by its position. These took the place of those under `recurrence`.
DECODER = "network.backbone.decoder."
DECODER_LOOP = (
    *("cell.weight_ih", "cell.weight_hh", "cell.bias_ih", "cell.bias_hh", "attention.coverage"),
    *("attention.key.weight", "attention.key.bias", "attention.query.weight"),
    *("attention.energy.weight", "cue_weights.weight"),
)


def migrate_checkpoint(stored: Stored) -> Stored:
    """Changes `stored`, which Lightning's hooks need, and returns it."""
    header = stored["dqg"]
    if header["format_version"] > 1:
        return stored
    header.update(
        format_version=FORMAT_VERSION,
        config=migrate_config(header["config"]),
        splits={},
        trained_on=None,
    )
    if pretrained := header["vocabulary"].get("pretrained"):  # It may hold the model's path.
        architecture = json.loads(pretrained["architecture"]) | {"_name_or_path": ""}
        pretrained["architecture"] = json.dumps(architecture)
    if "progress" in stored:
        _migrate_training_state(stored)
    stored["state_dict"] = _renamed(stored["state_dict"])
    return stored


def _migrate_training_state(stored: Stored) -> None:
    (optimizer,), callbacks = stored["optimizer_states"], stored["callbacks"]
    progress, plateau = stored["progress"], callbacks.pop("Plateau")
    stored["GraphDataModule"] = {"epoch": progress["epoch"], "batch": progress["batch"]}
    stored["epoch_scores"] = [
        {name.replace("selection.", "selection.selection_"): sums for name, sums in own.items()}
        for own in stored.pop("tallies")
    ]

    groups = optimizer["param_groups"]
    for group, name in zip(groups, ("new", "pretrained"), strict=False):
        group.update({"name": name} if len(groups) > 1 else {})
    for state in optimizer["state"].values():
        if "touched" in state:
            _make_dense(state, groups[0]["betas"][1])
    if any(name.startswith(f"{DECODER}recurrence.") for name in stored["state_dict"]):
        _rename_moments(optimizer, stored["state_dict"])
    rates = [group["lr"] for group in groups]
    stored["lr_schedulers"] = [
        {"steps": stored["global_step"], "rates": rates, "inner": {"best": plateau["best"]}}
    ]

    callbacks["Patience"] = {
        "wait_count": plateau["waited"],
        "best_score": torch.tensor(plateau["best"]),
        "patience": stored["dqg"]["config"]["patience"],
        "stopped_epoch": 0,
        "stopping_reason": 3 if plateau["stopping"] else 0,  # Lightning's "patience exhausted"
    }
    if averaging := callbacks.get("WeightAverage"):
        stored["average"] = _renamed(_by_name(averaging["average"], stored["state_dict"]))
        stored["averaging_state"] = {"n_averaged": torch.tensor(averaging["updates"])}
        callbacks["WeightAverage"] = {"latest_update_step": averaging["updates"]}


def _make_dense(state: Stored, decay: float) -> None:
    """On a CPU, format 1 updated only the touched rows of an embedding table, with no momentum."""
    idle_steps = state["step"] - state.pop("touched")
    state["exp_avg_sq"] = state["exp_avg_sq"] * decay**idle_steps
    state["exp_avg"] = state["exp_avg_sq"] * 0


def _rename_moments(optimizer: Stored, weights: Stored) -> None:
    """With the GRU backbone, all weights are in one group."""
    states = [optimizer["state"][position] for position in sorted(optimizer["state"])]
    first, second = (
        _renamed(_by_name([state[key] for state in states], weights, fill=False))
        for key in ("exp_avg", "exp_avg_sq")
    )
    optimizer["state"] = {
        position: {"step": states[0]["step"].clone(), "exp_avg": first[n], "exp_avg_sq": second[n]}
        for position, n in enumerate(first)
    }
    optimizer["param_groups"][0]["params"] = list(optimizer["state"])


def _by_name(tensors: list[Any], weights: Stored, fill: bool = True) -> Stored:
    """Name one tensor per parameter after a state dict, which also has buffers and tied copies.
    With `fill` those are in the result too."""
    waiting, named, by_address = tensors[::-1], {}, {}
    for name, weight in weights.items():
        is_parameter = waiting and waiting[-1].shape == weight.shape and "running_" not in name
        if is_parameter and weight.data_ptr() not in by_address:
            named[name] = by_address[weight.data_ptr()] = waiting.pop()
        elif fill:
            named[name] = by_address.get(weight.data_ptr(), weight)
    return named


def _renamed(named: Stored) -> Stored:
    """In the order that the network has them in."""
    bare = {name.removeprefix("network."): tensor for name, tensor in named.items()}
    renamed = {f"network.{name}": tensor for name, tensor in migrate_weights(bare).items()}
    loop = [DECODER + name for name in DECODER_LOOP]
    order = (each for name in named for each in ([name] if name in renamed else loop))
    return {name: renamed[name] for name in order if name in renamed}
