"""The fast mode, against the ordinary one."""

import json

import pytest
import torch
from torch.nn import functional as F
from torch.testing import assert_close

from dqg.data.vocabulary import PAD
from dqg.model.fast import mode, rounding, shortlist
from dqg.model.kernels import int8

pytestmark = pytest.mark.skipif(not int8.AVAILABLE, reason="int8 needs an x86 processor")
EXTRAS = ["backbone.selector_bias=true", "search.max_length=8", "search.beams=3"]


@pytest.fixture(scope="module")
def rows(stores):
    return stores["valid"].take(range(mode.READ_AT_ONCE + 2))


@pytest.fixture(scope="module", params=["t5", "bart"])
@torch.no_grad()
def model(request, make_model, pretrained, rows):
    """Its gates are open, so that the graph matters."""
    model = make_model(*pretrained[request.param], *EXTRAS)
    decoder = model.network.backbone.decoder
    for weight in (decoder.gate, decoder.focus):
        weight.normal_(std=0.03)
    return model


@pytest.fixture(autouse=True)
def tiny_layers_are_rounded_too(monkeypatch):
    monkeypatch.setattr(rounding, "MIN_WEIGHTS", 256)


def fast(model, rows):
    return mode.FastMode(model.network, model.collate).generate(
        model.collate(rows), model.settings.search
    )


@pytest.mark.parametrize("shape", [(3, 96), (2, 13, 96), (16, 1, 96)])
def test_the_int8_product_is_near_the_exact_one_and_treats_each_row_alone(shape):
    torch.manual_seed(0)
    weight, bias = torch.randn(40, 96), torch.randn(40)
    input = torch.randn(shape) * torch.logspace(-3, 3, shape[-2]).unsqueeze(1) + 2
    input[0] = 0
    product, exact = int8.Int8Product(weight, bias), F.linear(input, weight, bias)
    found = product(input)
    assert ((found - exact).norm(dim=-1) <= 0.03 * exact.norm(dim=-1)).all()
    assert torch.equal(found[-1:], product(input[-1:]))


def test_without_rounding_it_is_the_ordinary_search(model, rows, monkeypatch):
    """So the caches, the attention and the reading in parts are right."""

    def exact(weight, bias):
        return lambda input: F.linear(input, weight, bias)

    for module in (rounding, shortlist):
        monkeypatch.setattr(module, "Int8Product", exact)
    monkeypatch.setattr(shortlist, "MOST_ALIKE", 0)
    monkeypatch.setattr(torch.Tensor, "half", torch.Tensor.float)
    found = fast(model, rows)
    expected = model.network.generate(model.collate(rows), model.settings.search)
    assert torch.equal(found.tokens, expected.tokens)
    assert_close(found.scores, expected.scores, atol=0, rtol=0.02)  # It lacks unwritten ids.


def test_examples_that_end_leave_the_others_as_they_are(model, rows, monkeypatch):
    def third_step(stepper, *_):
        stepper.step(torch.zeros(len(rows), 1, dtype=torch.long))
        stepper.follow(torch.zeros(len(rows), 2, dtype=torch.long))
        stepper.step(torch.tensor([[9, 20]]).expand(len(rows), 2))
        stepper.follow(torch.tensor([[1, 0]]).expand(len(rows), 2))
        stepper.keep(kept)
        raise StopIteration(stepper.step(torch.tensor([[30, 40]]).expand(len(kept), 2)))

    monkeypatch.setattr(mode, "guided_search", third_step)
    found = []
    for kept in (torch.arange(len(rows)), torch.tensor([1, 4])):  # noqa: B007
        with pytest.raises(StopIteration) as stop:
            fast(model, rows)
        found.append(stop.value.value)
    assert_close(found[1], found[0][kept], atol=1e-6, rtol=0)


def test_a_question_does_not_depend_on_its_batch(model, rows):
    network = rounding.rounded_copy(model.network)
    with torch.no_grad():
        together = list(mode._read(network, model.collate(rows)))
        for at, parts in enumerate(together):
            (alone,) = mode._read(network, model.collate(rows[at : at + 1]))
            assert all(map(torch.equal, parts, alone))
    found, alone = fast(model, rows), fast(model, rows[3:4])
    assert torch.equal(found.tokens[3], alone.tokens[0])
    assert_close(found.scores[3], alone.scores[0], atol=1e-5, rtol=0)


def test_the_network_itself_stays_in_fp32(model, rows):
    before = model.write(model.collate(rows[:2]))
    fast(model, rows[:2])
    assert model.write(model.collate(rows[:2])) == before


def test_a_shortlist_can_spell_any_word_of_its_passage(model, build_rows, monkeypatch):
    for name in ("QUESTION_WORDS", "FIRST_SUBWORDS", "MARK_LENGTH"):
        monkeypatch.setattr(shortlist, name, 0)
    rows = build_rows(('Ada Quill directed "Zorbia".', "Ada Quill", "Quill directed Zorbia"))
    batch = model.collate(rows)
    listed = shortlist.Shortlist(model.network.backbone.decoder, model.vocabulary)
    own = listed.own(batch.source.subwords[0], rows["tokens"][0].as_py())
    ids = [*listed.common.tolist(), *own.tolist()]
    assert len(set(ids)) == len(ids) < len(listed.weight) / 4
    assert ids[0] == PAD and set(batch.question[0].tolist()) <= set(ids)


def test_the_gru_says_that_it_writes_its_ordinary_questions(
    run_dqg, trained, files, capsys, caplog
):
    outputs = []
    for flags in ([], ["--fast"]):
        assert run_dqg("generate", trained, files["test"], *flags) == 0
        outputs.append(list(map(json.loads, capsys.readouterr().out.splitlines())))
    assert outputs[0] == outputs[1]
    assert caplog.text.count("The fast mode is for T5 and BART") == 1
