"""The GRU backbone against torch's own layers and a loop-written decoder."""

from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.testing import assert_close

from dqg.data.readers import parse_example
from dqg.data.vocabulary import END, START, UNKNOWN
from dqg.model.gru.bidirectional import BidirectionalGRU
from dqg.model.gru.decoder import DecoderStepper
from dqg.model.gru.vocabulary_loss import log_softmax_at

CONTEXT = ["Zorbia is a film by Ada Quill.", "Ada Quill was born in Fenwick, as was Zorbia."]
QUESTION = "Where was the xylophonist of Zorbia is a film born?"
BACKBONES = [[], ["experiment=paper"]]


def example_batch(model):
    examples = [
        parse_example(CONTEXT, "Fenwick", QUESTION),
        parse_example("A film.", "yes", "Is it?"),
    ]
    return next(model.batches(examples))


@pytest.mark.parametrize("way", ["packed", "padded"])
def test_encoder_and_its_gradients_are_a_bidirectional_grus(way):
    torch.manual_seed(0)
    ours, reference = BidirectionalGRU(5, 8), nn.GRU(5, 4, bidirectional=True)
    ours.packed = getattr(ours, way)
    leftward = {f"{name}_reverse": w for name, w in ours.leftward.state_dict().items()}
    reference.load_state_dict(ours.rightward.state_dict() | leftward)
    inputs, lengths = torch.randn(9, 5, requires_grad=True), torch.tensor([3, 6, 1, 6])
    rows = torch.randint(9, (4, 7))

    states, summary = ours(inputs, rows, lengths)
    actual = torch.cat([states[torch.arange(7) < lengths[:, None]], summary])
    alone = [reference(inputs[row[:length]]) for row, length in zip(rows, lengths, strict=True)]
    expected = torch.cat([*(each for each, _ in alone), *(final.view(1, -1) for _, final in alone)])
    assert_close(actual, expected)
    slope = torch.randn_like(actual)
    assert_close(
        torch.autograd.grad(actual, [inputs, *ours.parameters()], slope),
        torch.autograd.grad(expected, [inputs, *reference.parameters()], slope),
    )


@pytest.mark.parametrize("gate", [-200.0, 200.0])
def test_a_saturated_copy_gate_still_gives_a_distribution(make_model, gate):
    model = make_model()
    backbone, memory = model.network.backbone, model.network(example_batch(model)).memory
    with torch.no_grad():
        backbone.decoder.readout.copy_gate.bias.fill_(gate)
        stepper = DecoderStepper(backbone.decoder, memory, backbone.encoder.embedding)
        weights, log_scale = stepper.step(torch.full((2, 1), START))
    assert_close(weights.sum(2) * log_scale.exp(), torch.ones(2, 1))


@pytest.mark.parametrize("mixed", [False, True])  # In bf16 the rows are rounded up.
def test_chunked_vocabulary_loss_and_its_gradients_are_log_softmaxs(monkeypatch, mixed):
    monkeypatch.setattr("dqg.model.gru.vocabulary_loss.LOGITS_PER_CHUNK", 40)
    torch.manual_seed(0)
    given = [(2 * torch.randn(shape)).requires_grad_() for shape in ((9, 6), (10, 6), (10,))]
    logits = nn.functional.linear(*given)
    words = torch.where(torch.arange(9) % 2 == 0, logits.argmax(1), 3)
    with torch.autocast("cpu", enabled=mixed):
        actual, expected = log_softmax_at(*given, words), logits.log_softmax(1)[range(9), words]
    slope = torch.randn(9)
    sides = ([side, *torch.autograd.grad(side, given, slope)] for side in (actual, expected))
    assert_close(*sides, **{"atol": 0.1, "rtol": 0.03} if mixed else {})


@pytest.mark.parametrize("rows", [20, 300])  # With many, the weight is rearranged first.
def test_vocabulary_loss_of_a_large_layer_is_log_softmaxs(rows):
    torch.manual_seed(0)
    given, words = (
        [torch.randn(rows, 32), torch.randn(2000, 32) / 6, torch.randn(2000)],
        range(rows),
    )
    expected = nn.functional.linear(*given).log_softmax(1)[words, words]
    assert_close(log_softmax_at(*given, torch.tensor(words)), expected)


@pytest.mark.parametrize("offset", [-300, -29, 0, 25, 300])
def test_vocabulary_loss_takes_logits_of_any_size(offset):
    torch.manual_seed(0)
    given = [torch.randn(9, 2), torch.randn(10, 2), torch.linspace(-40, 0, 10) + offset]
    given, words = [part.requires_grad_() for part in given], torch.arange(1, 10)
    expected = nn.functional.linear(*given).log_softmax(1)[range(9), words]
    sides = log_softmax_at(*given, words), expected
    with_gradients = ([side, *torch.autograd.grad(side.sum(), given)] for side in sides)
    assert_close(*with_gradients, atol=1e-4, rtol=1e-4)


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
        with torch.no_grad():
            weights, log_scale = stepper.step(previous)
        distribution = weights[:, 0].log() + log_scale
        assert_close(distribution.exp().sum(1), torch.ones(2))
        assert_close(distribution[0, words[0]], output.likelihood.log_probability[0, step])
        previous = words.unsqueeze(1)


def test_decoder_and_its_gradients_match_a_plain_loop(make_model):
    model = make_model("experiment=paper")
    batch, decoder = example_batch(model), model.network.backbone.decoder
    output = model.network(batch)
    document, loop, size = output.memory.document, decoder.recurrence, decoder.target_size
    memory = torch.cat([document.words, output.memory.nodes], dim=2)[0]

    hidden = decoder.first_state(torch.cat([document.summary[0], document.for_decoder[0]])).tanh()
    context, previous = torch.zeros(memory.size(1)), START
    attentions, log_probabilities, overlaps = [], [], []
    for word in batch.question[0].tolist():
        embedded = decoder.embedding.weight[previous if previous < size else UNKNOWN]
        input_weight = torch.cat([loop.from_word.weight, loop.from_context.weight], dim=1)
        hidden = torch.gru_cell(
            torch.cat([embedded, context])[None],
            hidden[None],
            *(input_weight, loop.from_hidden.weight, loop.from_word.bias, loop.from_hidden.bias),
        )[0]
        coverage = torch.stack(attentions).mean(0) if attentions else torch.zeros(len(memory))
        energy = loop.key(memory) + loop.query(hidden) + loop.coverage * coverage[:, None]
        attention = loop.score(energy.tanh())[:, 0].softmax(0)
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
    actual = torch.stack(output.likelihood)[:, 0]
    assert_close(actual, expected)
    weights = [w for name, w in model.network.named_parameters() if "selector" not in name]
    gradients = [
        torch.autograd.grad(x.sum(), weights, retain_graph=True) for x in (actual, expected)
    ]
    assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_copy_cues_point_at_the_words_that_continue_a_phrase(make_model):
    source, written = torch.tensor([5, 6, 7, 6, 8]), torch.tensor([5, 6])
    matches = (written[:, None] == source)[None]
    cues = make_model().network.backbone.decoder.copy_cues(matches, torch.long)[0]
    assert not cues[0].any()
    assert cues[2].T.tolist() == [[0, 0, 1, 0, 1], [0, 0, 1, 0, 0], [1, 1, 0, 1, 0]]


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
