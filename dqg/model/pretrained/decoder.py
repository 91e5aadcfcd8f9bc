"""A pretrained decoder that also reads the graph, through gates that start closed."""

from typing import Any, cast

import torch
from torch import Tensor, nn

from dqg.data.subwords import SubwordSource
from dqg.data.vocabulary import PAD
from dqg.model.backbone import Likelihood, Memory
from dqg.model.kernels.linear import Linear, product_type
from dqg.model.pretrained.alignment import attention_on_words, to_subwords
from dqg.model.pretrained.ids import ModelIds
from dqg.model.search import Next

# In a short fine-tuning, Adam moves a weight by about 0.01, which would leave these all but shut.
GATE_SCALE, BIAS_SCALE = 20, 100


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

    def forward(self, memory: Memory, question: Tensor) -> Likelihood:
        gold, opening = self.ids(question), self.ids.opening.expand(len(question), -1)
        inputs = torch.cat([opening, gold[:, :-1]], dim=1)
        logits = self.run(inputs, *self.read(memory), use_cache=False).logits
        # Scoring the opening too, and dropping it after, spares a copy of the logits.
        targets = torch.cat([opening[:, 1:], gold], dim=1)
        losses = nn.functional.cross_entropy(
            logits.flatten(0, 1), targets.flatten(), reduction="none"
        )
        log_probability = -losses.view_as(targets)[:, -gold.size(1) :] * (question != PAD)
        return Likelihood(log_probability, torch.zeros_like(log_probability))

    def attention(self, memory: Memory, question: Tensor) -> Tensor:
        """[B, T, S] cross-attention on the source's words: the mean over heads and layers."""
        opening = self.ids.opening.expand(len(question), -1)
        inputs = torch.cat([opening, self.ids(question[:, :-1])], dim=1)
        layers: list[Tensor] = []
        self.run(inputs, *self.read(memory), use_cache=False, cross_attention=layers)
        mean = torch.cat(layers, dim=1).float().mean(1)[:, -question.size(1) :]
        on_words = attention_on_words(mean, cast(SubwordSource, memory.source))
        return on_words * (question != PAD).unsqueeze(2)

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

    def run(self, inputs: Tensor, states: Tensor, bias: Tensor, **caching: Any) -> Any:
        return self.model(
            decoder_input_ids=inputs, encoder_outputs=(states,), attention_mask=bias, **caching
        )


class DecoderStepper:
    """Steps through transformers' cache of keys and values, for `beam_search`."""

    def __init__(self, decoder: Decoder, memory: Memory) -> None:
        self.decoder, self.beams = decoder, 1
        self.states, self.bias = decoder.read(memory)
        self.cache: Any = None

    def step(self, previous: Tensor) -> Next:
        ids = self.decoder.ids
        inputs = ids(previous).view(-1, 1) if self.cache else ids.opening.expand(len(previous), -1)
        output = self.decoder.run(inputs, self.states, self.bias, cache=self.cache, use_cache=True)
        self.cache = output.cache
        return Next(ids.probabilities(output.logits[:, -1]).unflatten(0, previous.shape))

    def follow(self, parents: Tensor) -> None:
        rows = self._rows(torch.arange(len(parents), device=parents.device), parents)
        if parents.size(1) == self.beams:  # All beams of an example read the same source.
            self.cache.self_attention_cache.reorder_cache(rows)
        else:
            self._take(rows)
        self.beams = parents.size(1)

    def keep(self, examples: Tensor) -> None:
        self._take(self._rows(examples, torch.arange(self.beams, device=examples.device)))

    def _rows(self, examples: Tensor, beams: Tensor) -> Tensor:
        return (examples.unsqueeze(1) * self.beams + beams).flatten()

    def _take(self, rows: Tensor) -> None:
        self.cache.reorder_cache(rows)
        # The states' keys and values are cached by now, so only their shape is still read.
        self.states, self.bias = self.states[:1].expand(len(rows), -1, -1), self.bias[rows]
