"""A pretrained decoder that also reads the graph, through gates that start closed."""

from typing import Any, cast

import torch
from torch import Tensor, nn

from dqg.data.subwords import SubwordSource
from dqg.data.vocabulary import PAD
from dqg.model.backbone import Likelihood, Memory
from dqg.model.kernels import Functional, Linear
from dqg.model.kernels.onednn import product_type
from dqg.model.pretrained.alignment import attention_on_words, to_subwords
from dqg.model.pretrained.ids import ModelIds

# The gate and the focus are multiplied by these. In a short fine-tuning Adam moves a weight by only
# about 0.01, so without them both would stay too near zero to have any effect.
GATE_SCALE, BIAS_SCALE = 20, 100
IGNORED = -100  # a target that counts for nothing


class Decoder(nn.Module):
    """memory = encoder state + tanh(gate) * W(node state), and optionally, for each head,
    attention score += focus * (probability that the subword's nodes are selected)."""

    def __init__(self, model: Any, ids: ModelIds, node_size: int, selector_bias: bool) -> None:
        """`model` is transformers' whole model, less its encoder."""
        super().__init__()
        self.model, self.ids = model, ids
        size, heads = model.config.d_model, model.config.num_attention_heads
        heads = getattr(model.config, "decoder_attention_heads", heads)
        self.project = Linear(node_size, size, bias=False) if node_size else None
        self.gate = nn.Parameter(torch.zeros(size)) if node_size else None
        self.focus = nn.Parameter(torch.zeros(heads, 1, 1)) if selector_bias else None
        self.ops = Functional()
        self.output_scale = size**-0.5 if getattr(model.config, "scale_decoder_outputs", 0) else 1

    def forward(self, memory: Memory, question: Tensor, smoothing: bool = False) -> Likelihood:
        """The output layer is applied here, so that the kernel never holds all logits at once."""
        states, present = self.teacher_forced(memory, question), question != PAD
        weight, bias = self.output_layer()
        targets = self.ids(question).masked_fill(~present, IGNORED).flatten()
        losses = self.ops.linear_cross_entropy(
            states.flatten(0, 1), weight, targets, linear_bias=bias, ignore_index=IGNORED
        ).view_as(question)
        mean = None
        if smoothing:
            logits = self.ops.linear(states, weight, bias)
            mean = logits.float().log_softmax(2).mean(2) * present
        return Likelihood(-losses, torch.zeros_like(losses), mean)

    def attention(self, memory: Memory, question: Tensor) -> Tensor:
        """[B, T, S] cross-attention on the source's words: the mean over heads and layers."""
        layers: list[Tensor] = []
        self.teacher_forced(memory, question, cross_attention=layers)
        mean = torch.cat(layers, dim=1).float().mean(1)[:, -question.size(1) :]
        on_words = attention_on_words(mean, cast(SubwordSource, memory.source))
        return on_words * (question != PAD).unsqueeze(2)

    def teacher_forced(self, memory: Memory, question: Tensor, **options: Any) -> Tensor:
        """The states [B, T, size] from which each token of the question is predicted."""
        opening = self.ids.opening.expand(len(question), -1)
        inputs = torch.cat([opening, self.ids(question[:, :-1])], dim=1)
        output = self.run(inputs, *self.read(memory), use_cache=False, **options)
        return output[0][:, -question.size(1) :]

    def read(self, memory: Memory) -> tuple[Tensor, Tensor]:
        """The states [B, L, size] to attend to, and what is added to the scores [B, H, 1, L]."""
        source, states = cast(SubwordSource, memory.source), memory.document.for_decoder
        if self.project and self.gate is not None and memory.nodes is not None:
            nodes = self.project(to_subwords(memory.nodes, source))
            states = states + torch.tanh(GATE_SCALE * self.gate) * nodes
        bias = states.new_zeros(len(states), 1, 1, states.size(1))
        if self.focus is not None and memory.selection is not None:
            bias = BIAS_SCALE * self.focus * to_subwords(memory.selection, source).mT.unsqueeze(1)
        padding = (source.subwords == PAD)[:, None, None]
        return states, bias.to(product_type(states)).masked_fill(padding, -torch.inf)

    def run(
        self, inputs: Tensor, states: Tensor, bias: Tensor, **options: Any
    ) -> tuple[Tensor, Any]:
        """The input of the output layer, and the cache of keys and values if one is used."""
        output = self.model.get_decoder()(
            input_ids=inputs, encoder_hidden_states=states, encoder_attention_mask=bias, **options
        )
        return output.last_hidden_state * self.output_scale, output.get("cache")

    def output_layer(self) -> tuple[Tensor, Tensor | None]:
        """Its weight, and its bias, which only BART has."""
        bias = getattr(self.model, "final_logits_bias", None)
        return self.model.lm_head.weight, None if bias is None else bias[0]


class DecoderStepper:
    """Steps through transformers' cache of keys and values, for `beam_search`.

    The cache has a row per beam for the question so far, but only one per example for the source.
    """

    def __init__(self, decoder: Decoder, memory: Memory) -> None:
        self.decoder, self.beams, self.started = decoder, 1, False
        self.states, self.bias = decoder.read(memory)
        self.cache: Any = None

    def step(self, previous: Tensor) -> Tensor:
        decoder = self.decoder
        logits = decoder.ops.linear(self.advance(previous), *decoder.output_layer())
        return decoder.ids.probabilities(logits)

    def advance(self, previous: Tensor, **options: Any) -> Tensor:
        """Read the last subwords [B, K], and return the input of the output layer [B, K, size]."""
        ids = self.decoder.ids
        opening = ids.opening.expand(len(previous), -1)
        inputs, self.started = ids(previous).view(-1, 1) if self.started else opening, True
        output, self.cache = self.decoder.run(
            inputs, self.states, self.bias, cache=self.cache, use_cache=True, **options
        )
        return output[:, -1].unflatten(0, previous.shape)

    def follow(self, parents: Tensor) -> None:
        self._take_beams(torch.arange(len(parents), device=parents.device), parents)
        self.beams = parents.size(1)

    def keep(self, examples: Tensor) -> None:
        self._take_beams(examples, torch.arange(self.beams, device=examples.device))
        self.cache.cross_attention_cache.reorder_cache(examples)
        # The states' keys and values are cached by now, so only their shape is still read.
        self.states, self.bias = self.states[: len(examples)], self.bias[examples]

    def _take_beams(self, examples: Tensor, beams: Tensor) -> None:
        rows = (examples.unsqueeze(1) * self.beams + beams).flatten()
        self.cache.self_attention_cache.reorder_cache(rows)
