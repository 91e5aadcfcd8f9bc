"""The fast mode's output layer, which scores only the subwords that a question is likely to need.

They are the common subwords, and those of the example's own text (Jean et al., 2015, Section 3.2).
"""

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from dqg.data.subwords import SHIFT, subwords_of
from dqg.data.vocabulary import PAD, START, Vocabulary
from dqg.model.kernels.int8 import Int8Product
from dqg.model.pretrained.decoder import Decoder

QUESTION_WORDS = 2500  # the commonest words of the training questions
OPENING_WORDS = 200  # Of those, this many may also open a question, with a capital.
FIRST_SUBWORDS = 1500  # T5's and BART's tokenisers list the commonest subwords of English first.
MARK_LENGTH = 2  # Punctuation of up to this many characters, such as '"?', counts as common.
# One in this many of the other subwords is listed too. Each then stands for the unlisted ones
# around it, so that probabilities stay near those of the whole vocabulary.
SAMPLED = 24
MOST_ALIKE = 0.002  # A sampled subword that is likelier than this says no more about the others.


class Shortlist:
    def __init__(self, decoder: Decoder, vocabulary: Vocabulary) -> None:
        assert vocabulary.pretrained
        self.tokenizer, self.ids = subwords_of(vocabulary.pretrained).tokenizer, decoder.ids
        self.weight, bias = decoder.output_layer()
        self.bias = torch.zeros(len(self.weight)) if bias is None else bias

        words = vocabulary.spellings[SHIFT:][:QUESTION_WORDS]
        openings = [word.capitalize() for word in words[:OPENING_WORDS]]
        marks = [
            id + SHIFT
            for token, id in self.tokenizer.get_vocab().items()
            if len(token) <= MARK_LENGTH + 1 and _is_mark(self.tokenizer.decode([id]))
        ]
        unwritten = set(self.ids.unwritten.tolist())
        common = {*range(SHIFT + FIRST_SUBWORDS), *marks, *self._spell(openings, words)}
        written = set(range(len(self.ids.own))) - unwritten
        sample = sorted(written - common)[::SAMPLED]
        # dqg's special ids sort first, so that search finds END in its usual place.
        listed = sorted(written & common) + sample
        self.common, self.not_own = torch.tensor(listed), {*listed, *unwritten}
        self.sample = slice(len(listed) - len(sample), len(listed))
        weight, bias = self.rows(self.common)
        # In T5, START stands for the same subword as PAD, which must not count twice.
        self.common_logits = Int8Product(weight, bias.masked_fill(self.common == START, -torch.inf))

    def own(self, subwords: Tensor, words: list[str]) -> Tensor:
        """What one example adds: its source's subwords, each of its words as it is spelt after a
        space, and its names as they are spelt at the start of a question or in lower case."""
        names = [word for word in words if word[0].isupper()]
        found = {*subwords.tolist(), *self._spell(names, [*words, *map(str.lower, names)])}
        return torch.tensor(sorted(found - self.not_own), dtype=torch.long)

    def rows(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The output layer's weights and biases for these ids."""
        own = self.ids(ids)
        return self.weight[own], self.bias[own]

    def _spell(self, without_space: list[str], after_space: list[str]) -> list[int]:
        text = "\n".join(without_space) + " " + " ".join(after_space)
        return [id + SHIFT for id in self.tokenizer.encode(text, add_special_tokens=False).ids]


class OutputLayer:
    """A shortlist for each of B examples. Search chooses places in these lists, in place of ids."""

    def __init__(self, shortlist: Shortlist, own: list[Tensor]) -> None:
        padded = pad_sequence(own, batch_first=True, padding_value=PAD)
        self.ids = torch.cat([shortlist.common.expand(len(own), -1), padded], dim=1)
        self.common_logits, self.sample = shortlist.common_logits, shortlist.sample
        self.weight, bias = shortlist.rows(padded)
        self.bias = bias.masked_fill(padded == PAD, -torch.inf)

    def probabilities(self, states: Tensor) -> Tensor:
        """From the decoder's states [B, K, size], the probability of each place."""
        own = torch.baddbmm(self.bias.unsqueeze(1), states, self.weight.mT)
        listed = torch.cat([self.common_logits(states), own], dim=2).softmax(2)
        unlisted = listed[..., self.sample].clamp(max=MOST_ALIKE).sum(2, keepdim=True)
        return listed.div_(1 + (SAMPLED - 1) * unlisted)

    def keep(self, examples: Tensor) -> None:
        self.ids, self.weight, self.bias = (
            part[examples] for part in (self.ids, self.weight, self.bias)
        )


def _is_mark(text: str) -> bool:
    return len(text.strip()) <= MARK_LENGTH and not any(map(str.isalnum, text))
