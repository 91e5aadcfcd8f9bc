"""The question decoder: teacher-forced for training, and step by step for search."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from dqg.data.text_batch import Source
from dqg.data.vocabulary import PAD, START, UNKNOWN
from dqg.model.backbone import Likelihood, Memory, Trace
from dqg.model.gru.embedding import WordEmbedding
from dqg.model.gru.readout import Readout
from dqg.model.gru.recurrence import Attended, Loop, Recurrence, Weights
from dqg.model.gru.unrolled import unrolled
from dqg.model.kernels import Linear
from dqg.model.search import Next

COPY_CUES = 3


class Decoder(nn.Module):
    """Its methods take the encoder's embedding table, which it uses if embeddings are tied."""

    def __init__(
        self,
        target_size: int,
        embedding_size: int,
        word_size: int,
        node_size: int,
        size: int,
        attention_size: int,
        tied: bool,
        copy_cues: bool,
        dropout: float,
        readout_dropout: float,
    ) -> None:
        super().__init__()
        self.target_size, self.cues = target_size, COPY_CUES if copy_cues else 0
        self.embedding = None if tied else WordEmbedding(target_size, embedding_size)
        self.dropout = nn.Dropout(dropout)
        self.first_state = Linear(word_size + embedding_size, size)
        memory_size = word_size + node_size
        self.recurrence = Recurrence(embedding_size, memory_size, size, attention_size, self.cues)
        self.readout = Readout(
            embedding_size + size + memory_size,
            embedding_size if tied else size // 2,
            target_size,
            tied,
            readout_dropout,
        )

    def forward(
        self, memory: Memory, question: Tensor, table: WordEmbedding
    ) -> tuple[Likelihood, Trace]:
        source, present = memory.source, question != PAD
        previous = pad(question[:, :-1], (1, 0), value=START)
        words = self.dropout(self.embed(previous, source, table))
        projected = self.recurrence.from_word(words)
        matches = question.unsqueeze(2) == source.extended.unsqueeze(1)  # [B, T, S]
        cues = self.copy_cues(matches, projected.dtype)[:, :-1]

        hidden, context, attention = unrolled(projected, cues, *self.start(memory))

        steps = torch.arange(question.size(1), device=question.device).clamp(min=1).unsqueeze(1)
        earlier = pad(attention.cumsum(1)[:, :-1], (0, 0, 1, 0)) / steps
        coverage = torch.minimum(attention, earlier).sum(2) * present

        # A CPU skips the padding. A GPU would have to stop and say where it is.
        slots = torch.arange(question.numel(), device=question.device)
        slots = slots[present.flatten()] if question.is_cpu else slots
        inputs = torch.cat([words.to(hidden.dtype), hidden, context], dim=2)
        inputs, copyable, gold = (
            part.flatten(0, 1).index_select(0, slots)
            for part in (inputs, (attention * matches).sum(2), question)
        )
        scores, copied = (
            part.new_zeros(question.numel()).index_copy(0, slots, part).view_as(question) * present
            for part in self.readout.log_probability(inputs, table.weight, copyable, gold)
        )
        return Likelihood(scores, coverage), Trace(attention * present.unsqueeze(2), copied)

    def start(self, memory: Memory) -> tuple[Tensor, Attended, Weights]:
        """The first hidden state, and what the loop keeps to."""
        document = memory.document
        hidden = self.first_state(torch.cat([document.summary, document.for_decoder], dim=1)).tanh()
        fused = document.words
        if memory.nodes is not None:
            fused = torch.cat([fused, memory.nodes.to(fused.dtype)], dim=2)
        return hidden, *self.recurrence.prepare(fused, memory.source.mask)

    def embed(self, extended: Tensor, source: Source, table: WordEmbedding) -> Tensor:
        copied = extended >= self.target_size
        if self.embedding:
            return self.embedding(extended.masked_fill(copied, UNKNOWN))
        # A beam wider than the choice of words also holds ids that only fill up a block.
        places = (extended - self.target_size).clamp(0, source.words.size(1) - 1)
        as_read = source.words.gather(1, places)
        return table(as_read.where(copied, extended))

    def copy_cues(self, matches: Tensor, dtype: torch.dtype) -> Tensor:
        """Where copying would go on, before each of T words and after the last: [B, T + 1, S, c].

        `matches` [B, T, S] says where each written word occurs in the source. A source word is
        cued if it follows the last word, if it follows the last two, and if it has been written.
        """
        if not self.cues:
            return matches.new_zeros(
                len(matches), matches.size(1) + 1, matches.size(2), 0, dtype=dtype
            )
        last = pad(matches, (0, 0, 1, 0))
        follows = pad(last[..., :-1], (1, 0))
        follows_two = follows & pad(follows[:, :-1, :-1], (1, 0, 1, 0))
        return torch.stack([follows, follows_two, last.cummax(1).values], dim=3).to(dtype)


class DecoderStepper:
    """The decoder as beam search drives it."""

    def __init__(self, decoder: Decoder, memory: Memory, table: WordEmbedding) -> None:
        self.decoder, self.source, self.table = decoder, memory.source, table
        self.loop = Loop(*decoder.start(memory))
        self.layer = decoder.readout.extended_layer(table.weight, memory.source.words.size(1))
        self.written = memory.source.words.new_zeros(len(memory.source.words), 1, 0)

    def step(self, previous: Tensor) -> Next:
        decoder, source = self.decoder, self.source
        self.written = torch.cat([self.written, previous.unsqueeze(2)], dim=2)
        words = decoder.embed(previous, source, self.table)
        projected = decoder.recurrence.from_word(words)
        matches = self.written.unsqueeze(3) == source.extended[:, None, None]
        cues = decoder.copy_cues(matches.flatten(0, 1), projected.dtype)[:, -1]
        self.loop.step(projected, cues.unflatten(0, previous.shape))
        state = self.loop.state
        inputs = torch.cat([words.to(state.hidden.dtype), state.hidden, state.context], dim=2)
        return decoder.readout.distribution(inputs, self.layer, state.attention, source.extended)

    def follow(self, parents: Tensor) -> None:
        examples = torch.arange(len(parents), device=parents.device).unsqueeze(1)
        self.loop.follow(examples, parents)
        self.written = self.written[examples, parents]

    def keep(self, examples: Tensor) -> None:
        self.loop.keep(examples)
        self.written = self.written[examples]
        self.source = Source(**{name: ids[examples] for name, ids in vars(self.source).items()})
