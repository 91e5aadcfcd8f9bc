"""The vocabulary and weights that training starts from: new, pretrained, or an earlier run's."""

import logging

import numpy as np

from dqg.config.settings import Settings
from dqg.data.splits import training_hashes
from dqg.data.store import GraphStore
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.model.building import download
from dqg.model.network import Network
from dqg.runs import checkpoint
from dqg.runs.paths import without_paths

log = logging.getLogger(__name__)

_BY_TASK = ("selector.", "backbone.decoder.")  # the parts that one of two stages may lack


def initial_vocabulary(settings: Settings, train: GraphStore) -> Vocabulary:
    if run := settings.init_from:
        first = checkpoint.read(run)
        theirs, ours = map(without_paths, (first.config["backbone"], settings.backbone))
        for key in ("family", "name", "max_input"):  # The vocabulary has settled these.
            if theirs.get(key) != ours.get(key):
                raise DqgError(
                    f"init_from={run} has another backbone: its {key} is {theirs.get(key)}"
                )
        return Vocabulary.from_dict(first.vocabulary)
    vocabulary, _ = download(settings, Vocabulary.count(train, **settings.vocabulary.model_dump()))
    if not vocabulary.pretrained:
        words, generated = len(vocabulary.words), vocabulary.target_size
        log.info(f"{words:,} words, of which {generated:,} can be generated")
    return vocabulary


def load_initial_weights(
    network: Network, settings: Settings, vocabulary: Vocabulary
) -> np.ndarray | None:
    """Return the hashes of the examples that these weights have been trained on by dqg."""
    first = checkpoint.read(settings.init_from) if settings.init_from else None
    # A first stage replaces these weights, except those of a decoder that it lacks.
    if not first or (settings.generates and first.config["task"] == "selection"):
        network.backbone.load_state_dict(download(settings, vocabulary)[1], strict=False)
    if settings.vectors:
        share = network.backbone.use_vectors(settings.vectors)
        log.info(f"{share:.0%} of the words start from the vectors of {settings.vectors}")
    if not first:
        return None
    ours, theirs = network.state_dict(), first.weights
    for name in sorted(ours.keys() | theirs.keys()):
        if name.endswith(".plan_mark"):  # Either run may be without plans; a new mark is zero.
            continue
        part = next((part for part in _BY_TASK if name.startswith(part)), "")
        in_both = all(any(key.startswith(part) for key in side) for side in (ours, theirs))
        fits = name in ours and name in theirs and ours[name].shape == theirs[name].shape
        if in_both and not fits:
            run = settings.init_from
            raise DqgError(f"init_from={run} has other model settings: its {name} doesn't fit")
    network.load_state_dict(theirs, strict=False)
    log.info(f"Starting from the vocabulary and weights of {first.source}")
    return training_hashes(first, settings)
