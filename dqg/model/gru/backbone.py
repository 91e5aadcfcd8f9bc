"""The GRU encoder and decoder, as one backbone."""

from typing import Annotated, Any

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from dqg.config.components import check, instantiate
from dqg.config.decoding import SearchSettings
from dqg.config.section import Component, Probability
from dqg.data.text_batch import Source, WordFeature, feature_sizes
from dqg.data.vectors import load_vectors
from dqg.data.vocabulary import Vocabulary
from dqg.model.backbone import Backbone, Document, Likelihood, Memory, Trace
from dqg.model.gru.attention import DecoderAttention
from dqg.model.gru.decoder import Decoder, DecoderStepper
from dqg.model.gru.embedding import DEVIATION
from dqg.model.gru.encoder import Encoder
from dqg.model.guided_search import guided_search
from dqg.model.intervention import Intervention
from dqg.model.search import Hypotheses

Even = Annotated[int, Field(gt=0, multiple_of=2)]
ADDITIVE: Component = {"_target_": "dqg.model.gru.AdditiveAttention"}


class GRUBackbone(Backbone):
    """conf/backbone/gru.yaml explains the settings."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        node_size: int,
        generates: bool,
        *,
        embedding_size: PositiveInt,
        encoder_size: Even,
        decoder_size: Even,
        attention_size: PositiveInt,
        word_features: list[WordFeature],
        tie_embeddings: bool,
        copy_cues: bool,
        dropout: Probability,
        word_dropout: Probability,
        readout_dropout: Probability,
        attention: Component = ADDITIVE,
    ) -> None:
        super().__init__()
        self.words, self.word_size = vocabulary.words, encoder_size
        self.word_features = word_features
        features = {name: feature_sizes(vocabulary)[name] for name in word_features}
        self.encoder = Encoder(
            len(self.words), features, embedding_size, encoder_size, dropout, word_dropout
        )
        if generates:
            self.decoder = Decoder(
                instantiate(
                    "backbone.attention",
                    attention,
                    DecoderAttention,
                    query_size=decoder_size,
                    memory_size=encoder_size + node_size,
                    size=attention_size,
                ),
                vocabulary.target_size,
                embedding_size,
                encoder_size,
                node_size,
                decoder_size,
                tie_embeddings,
                copy_cues,
                dropout,
                readout_dropout,
            )

    @classmethod
    def check_settings(cls, settings: dict[str, Any]) -> None:
        attention, given = (
            settings.get("attention", ADDITIVE),
            ("query_size", "memory_size", "size"),
        )
        check("backbone.attention", attention, DecoderAttention, given)

    def add_plan_mark(self) -> None:
        self.encoder.plan_mark = nn.Parameter(torch.zeros(self.encoder.embedding.embedding_dim))

    def encode(self, source: Source, intervention: Intervention) -> Document:
        return self.encoder(source, intervention)

    def likelihood(self, memory: Memory, question: Tensor, smoothing: bool = False) -> Likelihood:
        return self.decoder(memory, question, self.encoder.embedding, smoothing)[0]

    def trace(self, memory: Memory, question: Tensor) -> Trace:
        return self.decoder(memory, question, self.encoder.embedding)[1]

    @torch.no_grad()
    def generate(self, memory: Memory, settings: SearchSettings) -> Hypotheses:
        stepper = DecoderStepper(self.decoder, memory, self.encoder.embedding)
        return guided_search(stepper, memory.source, settings, self.decoder.ops.topk)

    @torch.no_grad()
    def use_vectors(self, source: str) -> float:
        table = self.encoder.embedding.weight
        found = load_vectors(source, self.words, table.size(1))
        vectors = torch.from_numpy(np.stack(list(found.values())))
        table[list(found)] = vectors * (DEVIATION / vectors.square().mean().sqrt())
        if hasattr(self, "decoder") and self.decoder.embedding:
            self.decoder.embedding.weight.copy_(table[: self.decoder.target_size])
        return len(found) / len(self.words)
