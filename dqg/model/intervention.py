"""The one way to interfere with the model. Probes and explainers are values of it."""

from dataclasses import dataclass, replace

from torch import Tensor

from dqg.data.text_batch import WORD_FEATURES, Source, WordFeature

_BY_WORD = ("word_weight", "word_features", "word_feature_mask")


@dataclass(frozen=True)
class Intervention:
    # [N, 3] ids to embed in place of the nodes' own. A node's real type still picks its matrix.
    features: Tensor | None = None
    # [N, 3] or [3]: factors on the embeddings of type, in-answer flag and tag.
    feature_mask: Tensor | None = None
    # [E] factors inside the attention softmax: 1 changes nothing, and 0 deletes the edge.
    edge_weight: Tensor | None = None
    # [layers, 2 directions, ...]. For K heads, [K] factors on their outputs. For type matrices,
    # [3, 3]: row t holds the share of each matrix in the messages that nodes of type t send.
    relation_mask: Tensor | None = None

    # `Network.read` applies the rest, so they alone need another pass of the encoder.
    # [B, S] factors on each source word's embedding, or on its subwords': 0 occludes the word.
    word_weight: Tensor | None = None
    # [B, S, F] ids to embed in place of the source's own, in the order of WORD_FEATURES.
    word_features: Tensor | None = None
    # [B, S, F] or [F]: factors on the embeddings of the word features.
    word_feature_mask: Tensor | None = None

    def of(self, examples: Tensor) -> "Intervention":
        """For a pass of the encoder over only these examples of the batch."""
        by_word = {name: getattr(self, name) for name in _BY_WORD}
        return replace(
            self,
            **{name: t[examples] for name, t in by_word.items() if t is not None and t.ndim > 1},
        )

    def word_feature(self, source: Source, name: WordFeature) -> tuple[Tensor, Tensor | float]:
        """The ids [B, S] to embed for one word feature, and the factor on their embeddings."""
        column, mask = WORD_FEATURES.index(name), self.word_feature_mask
        ids = source.features if self.word_features is None else self.word_features
        return ids[..., column], 1.0 if mask is None else mask[..., column, None]
