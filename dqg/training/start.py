"""The model that training starts from: random, with word vectors, or an earlier run's."""

import logging

from dqg.data.store import GraphStore
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.inference import checkpoint
from dqg.inference.assembly import assemble
from dqg.inference.model import Model
from dqg.inference.settings import Settings

log = logging.getLogger(__name__)

_BY_TASK = ("selector.", "backbone.decoder.")  # the parts that one of two stages may lack


def starting_model(settings: Settings, train: GraphStore) -> Model:
    if settings.init_from:
        return _continued(settings, settings.init_from)
    vocabulary = Vocabulary.count(train, **settings.vocabulary.model_dump())
    network = assemble(settings, vocabulary)
    log.info(
        f"{len(vocabulary.words):,} words, of which {vocabulary.target_size:,} can be generated"
    )
    if settings.vectors:
        share = network.backbone.use_vectors(settings.vectors)
        log.info(f"{share:.0%} of them start from the vectors of {settings.vectors}")
    return Model(settings, vocabulary, network)


def _continued(settings: Settings, run: str) -> Model:
    """Take the run's vocabulary and weights. Only a selector or a decoder may be new or left."""
    _, vocabulary, weights = checkpoint.read(run)
    network = assemble(settings, vocabulary)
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
