"""Interventions on the words, and the decoder's trace, for every backbone."""

from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close

from dqg.data.text_batch import WORD_FEATURES
from dqg.data.vocabulary import PAD
from dqg.model.intervention import Intervention

TRIPLES = [
    (["Zorbia is a film by Ada Quill.", "Ada Quill lives in Fenwick."], "Fenwick", "Is Zorbia it?"),
    (["Gorm is a river."], "Gorm", "Which river is named in the long passage?"),
]


@pytest.fixture(scope="module", params=["gru", "t5", "bart"])
def case(request, make_model, pretrained, build_rows):
    model = make_model(*pretrained.get(request.param, []), "backbone.word_features=[answer,tag]")
    for name, weight in model.network.named_parameters():
        if name.startswith("backbone.features."):  # A pretrained backbone's start at zero.
            weight.data[1:].normal_(std=1e-3)
    return model.network, model.collate(build_rows(*TRIPLES))


def scores(network, batch, **fields):
    return network(batch, Intervention(**fields)).likelihood.log_probability


def test_weights_of_one_change_nothing_and_have_gradients(case):
    network, batch = case
    weight = torch.ones(batch.source.words.shape, requires_grad=True)
    found = scores(network, batch, word_weight=weight, word_feature_mask=torch.ones(7))
    assert_close(found, scores(network, batch))
    (gradient,) = torch.autograd.grad(found.sum(), weight)
    assert torch.equal(gradient != 0, batch.source.mask)


def test_an_occluded_word_could_be_any_word(case):
    network, batch = case
    weight, other = torch.ones(batch.source.words.shape), batch.source.changed(torch.clone)
    weight[0, 3] = 0
    other.words[0, 3] += 1
    if hasattr(other, "subwords"):
        other.subwords[0, slice(*other.spans[0, 3])] += 1
    batches = batch, replace(batch, source=other)
    occluded = [network.read(b, Intervention(word_weight=weight)).nodes for b in batches]
    assert_close(*occluded)
    assert not torch.allclose(*(network.read(b).nodes for b in batches))


def test_word_features_can_be_replaced_or_masked(case):
    network, batch = case
    tag, features = WORD_FEATURES.index("tag"), batch.source.features.clone()
    features[..., tag] = features[..., tag].roll(1, dims=1)
    edited = replace(batch, source=replace(batch.source, features=features))
    assert_close(scores(network, batch, word_features=features), scores(network, edited))
    assert not torch.equal(scores(network, batch), scores(network, edited))
    mask = torch.ones(7).index_fill(0, torch.tensor(tag), 0)
    assert_close(
        scores(network, batch, word_feature_mask=mask),
        scores(network, edited, word_feature_mask=mask.expand_as(features)),
    )


def test_trace_is_attention_on_the_words(case):
    network, batch = case
    attention, copied = network.backbone.trace(network(batch).memory, batch.question)
    written = batch.question != PAD
    assert torch.equal(attention > 0, written[:, :, None] & batch.source.mask[:, None])
    if hasattr(batch.source, "subwords"):
        assert copied is None and attention.sum(2).max() < 1
        return
    assert_close(attention.sum(2), written.float())
    in_source = (batch.question[:, :, None] == batch.source.extended[:, None]).any(2) & written
    only_copied = batch.question >= network.backbone.decoder.target_size
    assert only_copied.any() and (copied[only_copied] == 1).all()
    assert torch.equal(copied > 1e-9, in_source) and (copied[~only_copied] < 1).all()
