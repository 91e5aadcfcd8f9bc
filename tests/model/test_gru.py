"""The GRU backbone against torch's own layers and a loop-written decoder."""

from copy import deepcopy
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from dqg.data.readers import parse_example
from dqg.data.vocabulary import END, START, UNKNOWN
from dqg.errors import DqgError
from dqg.model.building import check_network
from dqg.model.gru import AdditiveAttention
from dqg.model.gru.bidirectional import BidirectionalGRU
from dqg.model.gru.cues import next_cues
from dqg.model.gru.decoder import DecoderStepper
from dqg.model.kernels import use_kernels

CONTEXT = ["Zorbia is a film by Ada Quill.", "Ada Quill was born in Fenwick, as was Zorbia."]
QUESTION = "Where was the xylophonist of Zorbia is a film born?"
BACKBONES = [[], ["experiment=paper"]]


def example_batch(model):
    examples = [
        parse_example(CONTEXT, "Fenwick", QUESTION),
        parse_example("A film.", "yes", "Is it?"),
    ]
    return next(model.batches(examples))


@pytest.mark.parametrize("kernels", [True, False])
def test_encoder_and_its_gradients_are_a_bidirectional_grus(kernels):
    torch.manual_seed(0)
    ours, reference = BidirectionalGRU(5, 8), nn.GRU(5, 4, bidirectional=True)
    use_kernels(ours, kernels)
    leftward = {f"{name}_reverse": w for name, w in ours.leftward.state_dict().items()}
    reference.load_state_dict(ours.rightward.state_dict() | leftward)
    inputs, lengths = torch.randn(4, 7, 5, requires_grad=True), torch.tensor([3, 7, 1, 6])

    states, summary = ours(inputs, lengths)
    actual = torch.cat([states[torch.arange(7) < lengths[:, None]], summary])
    alone = [reference(row[:length]) for row, length in zip(inputs, lengths, strict=True)]
    expected = torch.cat([*(each for each, _ in alone), *(final.view(1, -1) for _, final in alone)])
    assert_close(actual, expected)
    slope = torch.randn_like(actual)
    assert_close(
        torch.autograd.grad(actual, [inputs, *ours.parameters()], slope),
        torch.autograd.grad(expected, [inputs, *reference.parameters()], slope),
    )


def test_cudnn_is_kept_from_what_it_cannot_do(monkeypatch):
    """There is no GPU here, so this looks at the settings under which a GRU is called."""
    gru, seen, flattened = BidirectionalGRU(2, 2), [], []
    gru.leftward.register_forward_pre_hook(
        lambda *_: seen.append((torch.backends.cudnn.enabled, torch.is_autocast_enabled("cuda")))
    )
    torch.set_autocast_enabled("cuda", True)
    try:
        for training, gradients in [(True, True), (False, False), (False, True)]:
            with torch.set_grad_enabled(gradients):
                gru.train(training)(torch.ones(1, 1, 2), torch.tensor([1]))
    finally:
        torch.set_autocast_enabled("cuda", False)
    assert seen == [(True, False), (True, False), (False, False)]
    monkeypatch.setattr(nn.GRU, "flatten_parameters", lambda self: flattened.append(self))
    copy = deepcopy(gru)
    assert flattened == [copy.rightward, copy.leftward]


@pytest.mark.parametrize("gate", [-200.0, 200.0])
def test_a_saturated_copy_gate_still_gives_a_distribution(make_model, gate):
    model = make_model()
    backbone, memory = model.network.backbone, model.network(example_batch(model)).memory
    with torch.no_grad():
        backbone.decoder.readout.copy_gate.bias.fill_(gate)
        stepper = DecoderStepper(backbone.decoder, memory, backbone.encoder.embedding)
        assert_close(stepper.step(torch.full((2, 1), START)).sum(2), torch.ones(2, 1))


@pytest.mark.parametrize("overrides", BACKBONES, ids=str)
def test_distribution_sums_to_one_and_matches_training(make_model, overrides):
    model = make_model(*overrides)
    batch, backbone = example_batch(model), model.network.backbone
    gold = batch.question[0]
    assert UNKNOWN in gold and gold.max() >= model.vocabulary.target_size

    output = model.network(batch)
    stepper = DecoderStepper(backbone.decoder, output.memory, backbone.encoder.embedding)
    previous = torch.full((2, 1), START)
    for step, words in enumerate(batch.question.T):
        distribution = stepper.step(previous)[:, 0].log()
        assert_close(distribution.exp().sum(1), torch.ones(2))
        assert_close(distribution[0, words[0]], output.likelihood.log_probability[0, step])
        previous = words.unsqueeze(1)


def test_decoder_and_its_gradients_match_a_plain_loop(make_model):
    model = make_model("experiment=paper")
    batch, decoder = example_batch(model), model.network.backbone.decoder
    output = model.network(batch)
    document, layers, size = output.memory.document, decoder.attention, decoder.target_size
    memory = torch.cat([document.words, output.memory.nodes], dim=2)[0]

    hidden = decoder.first_state(torch.cat([document.summary[0], document.for_decoder[0]])).tanh()
    context, previous = torch.zeros(memory.size(1)), START
    attentions, log_probabilities, overlaps = [], [], []
    for word in batch.question[0].tolist():
        embedded = decoder.embedding.weight[previous if previous < size else UNKNOWN]
        hidden = nn.GRUCell.forward(decoder.cell, torch.cat([embedded, context]), hidden)
        coverage = torch.stack(attentions).mean(0) if attentions else torch.zeros(len(memory))
        energy = layers.key(memory) + layers.query(hidden) + layers.coverage * coverage[:, None]
        attention = layers.energy(energy.tanh())[:, 0].softmax(0)
        context = attention @ memory
        inputs = torch.cat([embedded, hidden, context])
        pooled = decoder.readout.maxout(inputs).view(2, -1).max(0).values
        generated = (decoder.readout.vocabulary(pooled) + decoder.readout.bias).softmax(0)
        gate = decoder.readout.copy_gate(inputs).sigmoid()[0]
        copied = attention[batch.source.extended[0] == word].sum()
        probability = gate * copied + (1 - gate) * (generated[word] if word < size else 0)
        log_probabilities.append(probability.log())
        overlaps.append(torch.minimum(attention, coverage).sum())
        attentions.append(attention)
        previous = word

    expected = torch.stack([torch.stack(log_probabilities), torch.stack(overlaps)])
    actual = torch.stack(output.likelihood[:2])[:, 0]
    assert_close(actual, expected)
    weights = [w for name, w in model.network.named_parameters() if "selector" not in name]
    gradients = [
        torch.autograd.grad(x.sum(), weights, retain_graph=True) for x in (actual, expected)
    ]
    assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_copy_cues_point_at_the_words_that_continue_a_phrase():
    source, cues = torch.tensor([[[5, 6, 7, 6, 8]]]), torch.zeros(1, 1, 5, 3, dtype=torch.bool)
    for word in (5, 6):
        cues = next_cues(cues, source == word)
    assert cues[0, 0].T.tolist() == [[0, 0, 1, 0, 1], [0, 0, 1, 0, 0], [1, 1, 0, 1, 0]]


class EditedAttention(AdditiveAttention):
    """Another temperature and another score, as a student might try."""

    def __init__(self, query_size, memory_size, size, temperature: float):
        super().__init__(query_size, memory_size, size)
        self.temperature = temperature

    def forward(self, query, keys, coverage, bias):
        scores = self.score(query, keys, coverage) + (3 * coverage).sin()
        return torch.softmax((scores + bias) / self.temperature, dim=-1)


EDITED = [f"backbone.attention._target_={__name__}.EditedAttention"]
DOT_PRODUCT = ["backbone.attention._target_=dqg.model.gru.DotProductAttention"]


@pytest.mark.parametrize(
    "choice", [[*EDITED, "+backbone.attention.temperature=0.5"], DOT_PRODUCT], ids=["edited", "dot"]
)
def test_gradients_of_another_attention_match_finite_differences(make_model, monkeypatch, choice):
    monkeypatch.setattr("dqg.model.kernels.products._MIN_REUSED", 0)  # as at the real sizes
    model = make_model(*choice)
    batch, backbone = example_batch(model), model.network.backbone
    with torch.no_grad():
        memory = model.network(batch).memory
    usual = make_model().network(batch).likelihood.log_probability
    assert not torch.allclose(backbone.likelihood(memory, batch.question)[0], usual)
    backbone.double()
    document = memory.document._make(part.double().requires_grad_() for part in memory.document)
    memory = memory._replace(document=document)

    def loss(*_):  # gradcheck changes the tensors in place.
        return torch.stack(backbone.likelihood(memory, batch.question, smoothing=True)).sum(2)

    given = (*document, *backbone.decoder.parameters())
    assert torch.autograd.gradcheck(loss, given, atol=1e-7, rtol=1e-5, fast_mode=True)


def test_without_kernels_the_loss_has_second_derivatives(make_model):
    model = make_model("kernels=false")
    weight = model.network.backbone.decoder.cell.weight_hh
    batch, direction = example_batch(model), torch.randn_like(weight)

    def slope():
        loss = model.network(batch).likelihood.log_probability.sum()
        return (torch.autograd.grad(loss, weight, create_graph=True)[0] * direction).sum()

    curvature = (torch.autograd.grad(slope(), weight)[0] * direction).sum()
    weight.data += 1e-4 * direction
    above = slope()
    weight.data -= 2e-4 * direction
    assert_close(curvature, (above - slope()) / 2e-4, atol=0.02, rtol=0.02)


def test_a_wrong_attention_is_refused_before_the_data_is_read(make_settings):
    with pytest.raises(DqgError, match=r"nothing reads the setting 'backbone\.attention\.heads'"):
        check_network(make_settings("+backbone.attention.heads=2"))
    with pytest.raises(DqgError, match="not a subclass of DecoderAttention"):
        check_network(make_settings("backbone.attention._target_=torch.nn.Linear"))


@pytest.mark.parametrize("overrides", BACKBONES, ids=str)
def test_beam_scores_are_teacher_forced_scores(make_model, stores, overrides):
    model = make_model(*overrides, "search.length_penalty=0.7")
    model.network.backbone.decoder.readout.bias.data[END] = 4  # Lengths then vary.
    batch = model.collate(stores["valid"].take(range(6)))
    tokens, scores = model.network.generate(batch, model.settings.search)
    for beam in range(model.settings.search.beams):
        forced = model.network(replace(batch, question=tokens[:, beam])).likelihood
        lengths = tokens[:, beam].count_nonzero(dim=1)
        assert_close(forced.log_probability.sum(1) / lengths**0.7, scores[:, beam])
