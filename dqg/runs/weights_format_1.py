"""The weights of checkpoint format 1 under today's names."""

import torch
from torch import Tensor

_OLD, _NEW = "backbone.decoder.recurrence.", "backbone.decoder."
_RENAMED = {
    "from_word.bias": "cell.bias_ih",
    "from_hidden.weight": "cell.weight_hh",
    "from_hidden.bias": "cell.bias_hh",
    "key.weight": "attention.key.weight",
    "key.bias": "attention.key.bias",
    "coverage": "attention.coverage",
    "score.weight": "attention.energy.weight",
}


def migrate_weights(named: dict[str, Tensor]) -> dict[str, Tensor]:
    """Names are those of `Network.state_dict()`. Only the GRU decoder's loop has changed.

    It only renames, splits and joins, so it serves for Adam's moments and averaged weights too.
    """
    old = {name.removeprefix(_OLD): named[name] for name in named if name.startswith(_OLD)}
    kept = {name: tensor for name, tensor in named.items() if not name.startswith(_OLD)}
    if not old:
        return kept
    new = {name: old[former] for former, name in _RENAMED.items()}
    new["cell.weight_ih"] = torch.cat([old["from_word.weight"], old["from_context.weight"]], dim=1)
    # The rows of the copy cues' weights, if there were any, came after the query's.
    query, cues = old["query.weight"].tensor_split([len(old["coverage"])])
    new["attention.query.weight"] = query.clone()
    if len(cues):
        new["cue_weights.weight"] = cues.clone()
    return kept | {_NEW + name: tensor for name, tensor in new.items()}
