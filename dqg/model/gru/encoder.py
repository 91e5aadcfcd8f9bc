"""The document encoder of Pan et al. (2020), with word features as in Zhou et al. (2017).

    x_s = [embedding of word s; embeddings of its features]        h_1..h_S = BiGRU(x_1..x_S)

A plan adds one learnt vector to the embeddings of its words. The two final states are the
document's summary, and the answer is the mean of its embeddings.
"""

import torch
from torch import nn

from dqg.data.text_batch import Source, WordFeature
from dqg.data.vocabulary import PAD, UNKNOWN
from dqg.model.backbone import Document
from dqg.model.gru.bidirectional import BidirectionalGRU
from dqg.model.gru.embedding import WordEmbedding
from dqg.model.intervention import Intervention

FEATURE_SIZE = 16
# The plan's mark starts at zero. With this factor it grows to the size of a word's embedding
# within some dozens of steps.
PLAN_SCALE = 10


class Encoder(nn.Module):
    plan_mark: nn.Parameter  # only in a model that is trained with plans

    def __init__(
        self,
        words: int,
        features: dict[WordFeature, int],
        embedding_size: int,
        size: int,
        dropout: float,
        word_dropout: float,
    ) -> None:
        super().__init__()
        self.embedding = WordEmbedding(words, embedding_size)
        self.feature_names = list(features)
        self.features = nn.ModuleDict(
            {name: nn.Embedding(values, FEATURE_SIZE) for name, values in features.items()}
        )
        self.gru = BidirectionalGRU(embedding_size + len(features) * FEATURE_SIZE, size)
        self.dropout, self.word_dropout = nn.Dropout(dropout), word_dropout

    def forward(self, source: Source, intervention: Intervention) -> Document:
        words = source.words
        if self.training and self.word_dropout:
            dropped = torch.rand(words.shape, device=words.device) < self.word_dropout
            words = words.masked_fill(dropped, UNKNOWN)
        # One lookup for both, because each lookup makes a gradient the size of the whole table.
        embedded = self.embedding(torch.cat([words, source.answer], dim=1))
        text, answer = embedded.split([words.size(1), source.answer.size(1)], dim=1)

        if intervention.word_weight is not None:
            text = text * intervention.word_weight.unsqueeze(2)
        inputs = [self.dropout(text)]
        if source.planned is not None:
            inputs[0] = inputs[0] + PLAN_SCALE * source.planned.unsqueeze(2) * self.plan_mark
        for name in self.feature_names:
            ids, factor = intervention.word_feature(source, name)
            inputs.append(self.features[name](ids) * factor)
        states, summary = self.gru(torch.cat(inputs, dim=2), source.mask.sum(1))

        present = (source.answer != PAD).unsqueeze(2)
        answer = (answer * present).sum(1) / present.sum(1).clamp(min=1)
        return Document(self.dropout(states), summary, answer)
