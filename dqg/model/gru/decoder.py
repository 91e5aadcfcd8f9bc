"""The question decoder of Pan et al. (2020): a GRU cell that attends to the source's words.

    memory_s = [encoder state of word s; mean state of the nodes that contain it]
    h_0 = tanh(W [document summary; answer])
    h_t = GRU([embedding of word t - 1; c_{t-1}], h_{t-1})      input feeding (Luong et al., 2015)
    a_t = attention(h_t, memory, mean of a_1..a_{t-1})           attention.py
    c_t = sum_s a_ts memory_s
    p_t = readout([embedding of word t - 1; h_t; c_t], a_t)      readout.py

Training and search both call `Decoder.step`. Shapes: B examples, K hypotheses for each (1 in
training), S source words and T question words. Words are extended ids (data/text_batch.py).
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dqg.data.vocabulary import PAD, START, UNKNOWN
from dqg.model import kernels
from dqg.model.backbone import Likelihood, Memory, Trace
from dqg.model.gru.attention import DecoderAttention
from dqg.model.gru.cues import CUES, next_cues
from dqg.model.gru.embedding import WordEmbedding
from dqg.model.gru.readout import TINY, Readout


class Encoded(NamedTuple):
    """The source as the decoder reads it. All steps and hypotheses of an example share it."""

    memory: Tensor  # [B, S, memory_size]
    keys: Tensor  # [B, S, ...] the attention's projection of the memory
    padding: Tensor  # [B, 1, S] minus infinity on padding, else zero
    words: Tensor  # [B, S] vocabulary ids
    extended: Tensor  # [B, S] the id that copying each word writes


class State(NamedTuple):
    hidden: Tensor  # [B, K, size]
    context: Tensor  # [B, K, memory_size]
    attention: Tensor  # [B, K, S] of the last step
    coverage: Tensor  # [B, K, S] the mean attention of all steps so far
    cues: Tensor  # [B, K, S, 3]


class Decoder(nn.Module):
    """Its methods are given the encoder's embeddings as `table`, for `tie_embeddings`."""

    def __init__(
        self,
        attention: DecoderAttention,
        target_size: int,
        embedding_size: int,
        word_size: int,
        node_size: int,
        size: int,
        tied: bool,
        copy_cues: bool,
        dropout: float,
        readout_dropout: float,
    ) -> None:
        super().__init__()
        self.target_size, memory_size = target_size, word_size + node_size
        self.embedding = None if tied else WordEmbedding(target_size, embedding_size)
        self.dropout = nn.Dropout(dropout)
        self.first_state = kernels.Linear(word_size + embedding_size, size)
        self.cell = kernels.GRUCell(embedding_size + memory_size, size)
        self.attention = attention
        self.cue_weights = kernels.Linear(size, CUES, bias=False) if copy_cues else None
        self.readout = Readout(
            embedding_size + size + memory_size,
            embedding_size if tied else size // 2,
            target_size,
            tied,
            readout_dropout,
        )
        self.ops = kernels.Functional()

    def start(self, memory: Memory) -> tuple[Encoded, State]:
        source, document = memory.source, memory.document
        fused = document.words
        if memory.nodes is not None:
            fused = torch.cat([fused, memory.nodes.to(fused.dtype)], dim=2)
        padding = torch.where(source.mask, 0.0, -torch.inf).unsqueeze(1)
        encoded = Encoded(fused, self.attention.keys(fused), padding, source.words, source.extended)

        hidden = self.first_state(torch.cat([document.summary, document.for_decoder], dim=1)).tanh()
        context, attention = torch.zeros_like(fused[:, :1]), torch.zeros_like(padding)
        cues = padding.new_zeros(*padding.shape, CUES, dtype=torch.bool)
        return encoded, State(hidden.unsqueeze(1), context, attention, attention, cues)

    def step(
        self, position: int, word: Tensor, embedded: Tensor, state: State, source: Encoded
    ) -> State:
        """Read the last word [B, K] and its embedding, with `position` words written so far."""
        inputs = torch.cat([embedded, state.context], dim=2)
        hidden = self.cell(inputs.flatten(0, 1), state.hidden.flatten(0, 1)).view_as(state.hidden)

        bias, cues = source.padding, state.cues
        if self.cue_weights:
            cues = next_cues(cues, matches=word.unsqueeze(2) == source.extended.unsqueeze(1))
            bias = bias + (self.cue_weights(hidden).unsqueeze(2) * cues).sum(3)
        attention = self.attention(hidden, source.keys, state.coverage, bias)
        context = self.ops.bmm(attention, source.memory)
        coverage = (position * state.coverage + attention) / (position + 1)
        return State(hidden, context, attention, coverage, cues)

    def embed(self, words: Tensor, source: Encoded, table: WordEmbedding) -> Tensor:
        """A word that can only be copied gets the encoder's embedding, if they are tied."""
        copied = words >= self.target_size
        if self.embedding:
            return self.dropout(self.embedding(words.masked_fill(copied, UNKNOWN)))
        as_read = source.words.gather(1, (words - self.target_size).clamp(min=0))
        return self.dropout(table(as_read.where(copied, words)))

    def read_out(self, embedded: Tensor, state: State) -> tuple[Tensor, Tensor]:
        return self.readout(torch.cat([embedded, state.hidden, state.context], dim=2))

    def forward(
        self, memory: Memory, question: Tensor, table: WordEmbedding, smoothing: bool = False
    ) -> tuple[Likelihood, Trace]:
        """Teacher forcing: each step reads the previous word of the given question [B, T]."""
        source, state = self.start(memory)
        previous = F.pad(question[:, :-1], (1, 0), value=START)
        embedded, states = self.embed(previous, source, table), []
        inputs = zip(previous.split(1, dim=1), embedded.split(1, dim=1), strict=True)
        with kernels.loop():
            for position, (word, embedding) in enumerate(inputs):
                state = self.step(position, word, embedding, state, source)
                states.append(state)
        # The T steps now take the place of the K hypotheses.
        steps = State(*(torch.cat(parts, dim=1) for parts in zip(*states, strict=True)))

        pooled, gate = self.read_out(embedded, steps)
        on_word = (steps.attention * (question.unsqueeze(2) == source.extended.unsqueeze(1))).sum(2)
        generated, copied = self.readout.log_terms(pooled, gate, table.weight, on_word, question)
        log_probability = torch.stack([generated, copied]).logsumexp(0)
        # The coverage loss of See et al. (2017, Eq. 12), with the mean in place of their sum.
        earlier = F.pad(steps.coverage[:, :-1], (0, 0, 1, 0))
        overlap = torch.minimum(steps.attention, earlier).sum(2)

        present, mean = question != PAD, None
        if smoothing:
            layer = self.readout.extended_layer(table.weight, source.words.size(1))
            every = self.readout.distribution(pooled, gate, layer, steps.attention, source.extended)
            mean = every[..., : self.target_size].clamp(min=TINY).log().mean(2) * present
        return (
            Likelihood(log_probability * present, overlap * present, mean),
            Trace(steps.attention * present.unsqueeze(2), (copied - generated).sigmoid() * present),
        )


class DecoderStepper:
    """The decoder as beam search drives it."""

    def __init__(self, decoder: Decoder, memory: Memory, table: WordEmbedding) -> None:
        self.decoder, self.table, self.position = decoder, table, 0
        self.source, self.state = decoder.start(memory)
        self.layer = decoder.readout.extended_layer(table.weight, self.source.words.size(1))

    def step(self, previous: Tensor) -> Tensor:
        decoder, source = self.decoder, self.source
        embedded = decoder.embed(previous, source, self.table)
        self.state = state = decoder.step(self.position, previous, embedded, self.state, source)
        self.position += 1
        return decoder.readout.distribution(
            *decoder.read_out(embedded, state), self.layer, state.attention, source.extended
        )

    def follow(self, parents: Tensor) -> None:
        examples = torch.arange(len(parents), device=parents.device).unsqueeze(1)
        self.state = State(*(part[examples, parents] for part in self.state))

    def keep(self, examples: Tensor) -> None:
        self.state = State(*(part[examples] for part in self.state))
        self.source = Encoded(*(part[examples] for part in self.source))
