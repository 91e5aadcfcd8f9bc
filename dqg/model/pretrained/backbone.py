"""A pretrained encoder and decoder from transformers, as one backbone."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import torch
from pydantic import PositiveInt
from torch import Tensor, nn
from torch.nn.functional import embedding

from dqg.config.decoding import SearchSettings
from dqg.config.section import Probability
from dqg.data.subwords import SubwordSource, subwords_of
from dqg.data.text_batch import Source, WordFeature, feature_sizes
from dqg.data.vocabulary import PAD, Vocabulary
from dqg.errors import DqgError
from dqg.model.backbone import Backbone, Document, Likelihood, Memory, Trace
from dqg.model.guided_search import guided_search
from dqg.model.intervention import Intervention
from dqg.model.kernels.onednn import product_type
from dqg.model.pretrained.alignment import subword_factors, to_subwords, to_words
from dqg.model.pretrained.decoder import Decoder, DecoderStepper
from dqg.model.pretrained.ids import ModelIds
from dqg.model.pretrained.loading import FamilyName, download, rebuild
from dqg.model.search import Hypotheses

# The embeddings of word features are multiplied by this, so that within an epoch they can grow to
# the size of the model's own embeddings, whose numbers are about 0.07 in BART and 23 in T5.
FEATURE_SCALE: dict[FamilyName, float] = {"bart": 7, "t5": 2300}


class PretrainedBackbone(Backbone):
    """conf/backbone/pretrained.yaml explains the settings.

    All that dqg adds starts at zero, so that training starts from just the pretrained model.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        node_size: int,
        generates: bool,
        *,
        family: FamilyName,
        name: str,
        max_input: PositiveInt | None,
        word_features: list[WordFeature],
        selector_bias: bool,
        dropout: Probability | None,
        frozen: bool,
        gradient_checkpointing: bool,
    ) -> None:
        super().__init__()
        assert vocabulary.pretrained, "`download` adds the model's config and tokeniser"
        model = rebuild(family, vocabulary.pretrained, dropout).requires_grad_(not frozen)
        if gradient_checkpointing:
            model.activation_checkpointing_enable()
            # That call also hooks the embeddings, and analysis needs a model without hooks.
            model.disable_input_require_grads()
        self.word_size, self.limit = model.config.d_model, vocabulary.pretrained.limit
        self.word_features, self.feature_scale = word_features, FEATURE_SCALE[family]
        self.reads_selection, sizes = selector_bias, feature_sizes(vocabulary)
        self.features = nn.ParameterDict(
            {feature: torch.zeros(sizes[feature], self.word_size) for feature in word_features}
        )
        self.ids = ModelIds(subwords_of(vocabulary.pretrained), model.config)
        self.encoder = _take_encoder(model)
        if generates:
            self.decoder = Decoder(model, self.ids, node_size, selector_bias)

    @classmethod
    def download(
        cls, vocabulary: Vocabulary, settings: dict[str, Any]
    ) -> tuple[Vocabulary, dict[str, Tensor]]:
        record, model = download(settings["family"], settings["name"], settings["max_input"])
        weights = _take_encoder(model).state_dict(prefix="encoder.")
        weights |= model.state_dict(prefix="decoder.model.")
        return replace(vocabulary, pretrained=record), weights

    def pretrained_parameters(self) -> Iterator[nn.Parameter]:
        yield from self.encoder.parameters()
        if hasattr(self, "decoder"):
            yield from self.decoder.model.parameters()

    def add_plan_mark(self) -> None:
        self.plan_mark = nn.Parameter(torch.zeros(self.word_size))

    def encode(self, source: Source, intervention: Intervention) -> Document:
        source = cast(SubwordSource, source)
        inputs, present = (
            self.encoder.embed_tokens(self.ids(source.subwords)),
            source.subwords != PAD,
        )
        if intervention.word_weight is not None:
            inputs = inputs * subword_factors(intervention.word_weight, source).unsqueeze(2)
        marks = []
        for name in self.word_features:
            ids, factor = intervention.word_feature(source, name)
            # Row 0 stays zero, so that an unmarked word is read as it was in pretraining.
            marks.append(embedding(ids, self.features[name], padding_idx=0) * factor)
        if source.planned is not None:
            marks.append(source.planned.unsqueeze(2) * self.plan_mark)
        if marks:
            inputs = inputs + self.feature_scale * to_subwords(torch.stack(marks).sum(0), source)
        # The mask holds scores to add. Given booleans, transformers would make a GPU wait.
        mask = torch.where(present, 0.0, -torch.inf)[:, None, None].to(product_type(inputs))
        states = self.encoder(inputs_embeds=inputs, attention_mask=mask).last_hidden_state
        summary = (states * present.unsqueeze(2)).sum(1) / present.sum(1, keepdim=True)
        return Document(to_words(states, source), summary, states)

    def likelihood(self, memory: Memory, question: Tensor, smoothing: bool = False) -> Likelihood:
        return self.decoder(memory, question, smoothing)

    def trace(self, memory: Memory, question: Tensor) -> Trace:
        return Trace(self.decoder.attention(memory, question), copied=None)

    @torch.no_grad()
    def generate(self, memory: Memory, settings: SearchSettings) -> Hypotheses:
        self.check_length(settings)
        stepper = DecoderStepper(self.decoder, memory)
        return guided_search(stepper, memory.source, settings, self.decoder.ops.topk)

    def check_length(self, settings: SearchSettings) -> None:
        if settings.max_length + len(self.ids.opening) > self.limit:
            raise DqgError(f"search.max_length={settings.max_length} is past the model's length")


def _take_encoder(model: Any) -> Any:
    """Remove the encoder from the model and return it, so that the two can be kept apart."""
    encoder, model.base_model.encoder = model.get_encoder(), None
    return encoder
