"""Label smoothing, against torch's."""

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from dqg.data.vocabulary import PAD, UNKNOWN
from dqg.model.loss import loss_terms, loss_weights


@pytest.mark.parametrize("backbone", ["gru", "t5", "bart"])
def test_label_smoothing_is_torchs_and_leaves_nll_the_likelihood(
    make_model, pretrained, stores, backbone
):
    usual = [*pretrained.get(backbone, []), "task=generation", "loss.coverage=null"]
    plain, model = make_model(*usual), make_model(*usual, "loss.label_smoothing=0.1")
    batch, decoder = model.collate(stores["valid"].take(range(3))), model.network.backbone.decoder
    assert "smoothing" not in loss_terms(plain.network(batch), batch) | loss_weights(plain.settings)
    assert_close(*(loss_terms(each.network(batch), batch)["nll"] for each in (plain, model)))

    if backbone == "gru":  # With nothing copied, its distribution is an ordinary softmax.
        decoder.readout.copy_gate.bias.data.fill_(-50)
        batch.question[batch.question >= decoder.target_size] = UNKNOWN
        pooled = []
        decoder.readout.register_forward_hook(lambda _, __, output: pooled.append(output[0]))
        output, targets = model.network(batch), batch.question
        table = model.network.backbone.encoder.embedding.weight
        logits = F.linear(pooled[0], table[: decoder.target_size], decoder.readout.bias)
    else:
        output, targets = model.network(batch), decoder.ids(batch.question)
        logits = decoder.model.lm_head(decoder.teacher_forced(output.memory, batch.question))
    present, terms = batch.question != PAD, loss_terms(output, batch)
    expected = F.cross_entropy(logits[present], targets[present], label_smoothing=0.1)
    weights = loss_weights(model.settings)
    actual = sum(weight * terms[name][0] / terms[name][1] for name, weight in weights.items())
    assert_close(actual, expected)
    given = list(decoder.parameters())
    gradients = (
        torch.autograd.grad(side, given, retain_graph=True, materialize_grads=True)
        for side in (actual, expected)
    )
    assert_close(*gradients, atol=1e-5, rtol=1e-4)
