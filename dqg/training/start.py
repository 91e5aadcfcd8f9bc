"""The model that training starts from: random, pretrained, or an earlier run's."""

import logging

from dqg.api import Model
from dqg.config.settings import Settings
from dqg.data.store import GraphStore
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.model.building import build_network, download
from dqg.runs import checkpoint

log = logging.getLogger(__name__)

_BY_TASK = ("selector.", "backbone.decoder.")  # the parts that one of two stages may lack


def starting_model(settings: Settings, train: GraphStore) -> Model:
    if settings.init_from:
        return _continued(settings, settings.init_from)
    counted = Vocabulary.count(train, **settings.vocabulary.model_dump())
    vocabulary, weights = download(settings, counted)
    network = build_network(settings, vocabulary)
    if vocabulary.pretrained:
        network.backbone.load_state_dict(weights, strict=False)
    else:
        words, generated = len(vocabulary.words), vocabulary.target_size
        log.info(f"{words:,} words, of which {generated:,} can be generated")
    if settings.vectors:
        share = network.backbone.use_vectors(settings.vectors)
        log.info(f"{share:.0%} of them start from the vectors of {settings.vectors}")
    return Model(settings, vocabulary, network)


def _continued(settings: Settings, run: str) -> Model:
    """Take the run's vocabulary and weights. Only a selector or a decoder may be new or left."""
    config, stored, weights = checkpoint.read(run)
    vocabulary = Vocabulary.from_dict(stored)
    for key in ("family", "name", "max_input"):  # The vocabulary has settled these.
        if (theirs := config["backbone"].get(key)) != settings.backbone.get(key):
            raise DqgError(f"init_from={run} has another backbone: its {key} is {theirs}")
    network = build_network(settings, vocabulary)
    if settings.generates and config["task"] == "selection":  # for the new decoder
        network.backbone.load_state_dict(download(settings, vocabulary)[1], strict=False)
    if settings.vectors:  # For a new decoder's own embeddings; the run's replace the rest.
        network.backbone.use_vectors(settings.vectors)
    ours = network.state_dict()
    for name in sorted(ours.keys() | weights.keys()):
        part = next((part for part in _BY_TASK if name.startswith(part)), "")
        in_both = all(any(key.startswith(part) for key in side) for side in (ours, weights))
        fits = name in ours and name in weights and ours[name].shape == weights[name].shape
        if in_both and not fits:
            raise DqgError(f"init_from={run} has other model settings: its {name} doesn't fit")
    network.load_state_dict(weights, strict=False)
    log.info(f"Starting from the vocabulary and weights of {run}")
    return Model(settings, vocabulary, network)
