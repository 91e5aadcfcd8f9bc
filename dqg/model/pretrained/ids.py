"""Between dqg's subword ids and the model's own."""

import torch
from torch import Tensor, nn

from dqg.data.subwords import SHIFT, Subwords
from dqg.data.vocabulary import END, PAD, START, UNKNOWN


class ModelIds(nn.Module):
    own: Tensor  # the model's id for each of dqg's
    unwritten: Tensor  # those of dqg's that stand for no text
    opening: Tensor  # what the decoder reads before a question's first subword

    def __init__(self, subwords: Subwords, config: object) -> None:
        super().__init__()
        settings = vars(config)
        own = torch.arange(-SHIFT, settings["vocab_size"])
        own[PAD], own[END] = settings["pad_token_id"], settings["eos_token_id"]
        own[START] = subwords.opening[0] if subwords.opening else own[PAD]
        own[UNKNOWN] = subwords.tokenizer.token_to_id("<unk>") or own[PAD]
        # The model's table may have more rows than the tokeniser has tokens, or fewer.
        rows = range(settings["vocab_size"])
        unwritten = [id for id in rows if id in subwords.special or id >= subwords.size]
        opening = [settings["decoder_start_token_id"], *subwords.opening]
        self.own = nn.Buffer(own, persistent=False)
        self.unwritten = nn.Buffer(torch.tensor(unwritten) + SHIFT, persistent=False)
        self.opening = nn.Buffer(torch.tensor(opening), persistent=False)

    def forward(self, ids: Tensor) -> Tensor:
        return self.own[ids]

    def probabilities(self, logits: Tensor) -> Tensor:
        """From the model's logits [..., V], the probability of each of dqg's ids."""
        ours = nn.functional.pad(logits.float().softmax(-1), (SHIFT, 0))
        ours[..., END] = ours[..., self.own[END] + SHIFT]
        return ours.index_fill_(-1, self.unwritten, 0)
