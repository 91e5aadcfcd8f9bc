"""T5 and BART as backbones, against transformers' own passes."""

import json
import shutil
from dataclasses import replace

import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import dqg
from dqg.config.composing import CONF
from dqg.data.vocabulary import PAD
from dqg.errors import DqgError
from dqg.model.loss import loss_terms
from dqg.runs import checkpoint
from tests.tiny_transformers import save_tiny

MODELS = sorted(path.stem for path in (CONF / "model").glob("*.yaml"))
EXTRAS = ["backbone.word_features=[answer,bridge]", "backbone.selector_bias=true"]
TRIPLES = [
    (["Zorbia is a film by Ada Quill.", "Ada Quill lives in Fenwick."], "Fenwick", "Where is it?"),
    (["Gorm is a river."], "Gorm", "Which river is named in the long passage?"),
]

pytestmark = pytest.mark.parametrize("family", ["t5", "bart"])


def loss(model, batch):
    return sum(total / count for total, count in loss_terms(model.network(batch), batch).values())


def plain(model, folder=None):
    """transformers' own model, and its inputs for TRIPLES."""
    name = folder or model.settings.backbone["name"]
    tokenizer = AutoTokenizer.from_pretrained(name)
    texts = [f" {answer}</s> {'</s> '.join(passages)}" for passages, answer, _ in TRIPLES]
    inputs = tokenizer(texts, padding=True, return_tensors="pt")
    return AutoModelForSeq2SeqLM.from_pretrained(name), tokenizer, inputs


@torch.no_grad()
def open_gates(model):
    for name, weight in model.network.backbone.named_parameters():
        if name.startswith(("features.", "decoder.gate", "decoder.focus")):
            weight.normal_(std=1e-4 if name.startswith("features.") else 0.03)
    return model


@torch.no_grad()
def assert_likelihood_is_the_librarys(model, rows, folder=None):
    theirs, tokenizer, inputs = plain(model, folder)
    labels = tokenizer([question for *_, question in TRIPLES], padding=True, return_tensors="pt")
    scores = theirs(**inputs, labels=labels.input_ids).logits.log_softmax(2)
    expected = scores.gather(2, labels.input_ids.unsqueeze(2)).squeeze(2) * labels.attention_mask
    ours = model.network(model.collate(rows)).likelihood.log_probability
    forced = model.settings.backbone["family"] == "bart"  # Its <s> is given, not predicted.
    assert_close(ours, expected[:, forced:], atol=1e-4, rtol=1e-4)


def test_an_untrained_graph_leaves_the_model_as_it_was(make_model, pretrained, build_rows, family):
    rows = build_rows(*TRIPLES)
    bare = make_model(*pretrained[family], "model=no_graph", "task=generation")
    full = make_model(*pretrained[family], *EXTRAS)
    assert_likelihood_is_the_librarys(bare, rows)
    batch, search = bare.collate(rows), bare.settings.search
    assert_close(full.network(batch).likelihood, bare.network(batch).likelihood, atol=0, rtol=0)
    found = [model.network.generate(batch, search) for model in (full, bare)]
    assert_close(*found, atol=0, rtol=0)
    assert not torch.equal(*(m.network(batch).likelihood[0] for m in (open_gates(full), bare)))


@pytest.mark.parametrize("beams", [1, 3])
def test_search_finds_what_the_library_generates(make_model, pretrained, build_rows, family, beams):
    model = make_model(*pretrained[family], f"search.beams={beams}", "search.max_length=7")
    theirs, tokenizer, inputs = plain(model)
    start = theirs.config.decoder_start_token_id
    opening = [start, tokenizer.bos_token_id] if family == "bart" else [start]
    unwritten = {*tokenizer.all_special_ids, *range(len(tokenizer), theirs.config.vocab_size)}
    expected = theirs.generate(
        **inputs,
        decoder_input_ids=torch.tensor([opening] * len(TRIPLES)),
        num_beams=beams,
        num_return_sequences=beams,
        max_new_tokens=7,
        suppress_tokens=sorted(unwritten),
        forced_eos_token_id=None,
    )
    found = model.write(model.collate(build_rows(*TRIPLES)), n_best=beams)
    texts = tokenizer.batch_decode(expected, skip_special_tokens=True)
    # We score the closing token too, which may change the order.
    for questions, first in zip(found, (0, beams), strict=True):
        wanted = sorted(text.strip().rstrip("�") for text in texts[first : first + beams])
        assert sorted(question.text.strip().rstrip("�") for question in questions) == wanted


def test_the_trace_is_the_librarys_cross_attention(make_model, pretrained, build_rows, family):
    model = make_model(*pretrained[family])
    (theirs, tokenizer, inputs), batch = plain(model), model.collate(build_rows(*TRIPLES))
    theirs.set_attn_implementation("eager")
    labels = tokenizer([question for *_, question in TRIPLES], padding=True, return_tensors="pt")
    layers = theirs(**inputs, labels=labels.input_ids, output_attentions=True).cross_attentions
    mean = torch.stack(layers).mean((0, 2))[1, family == "bart" :]  # the longer question's
    spans = batch.source.spans[1][batch.source.mask[1]].tolist()
    expected = torch.stack([mean[:, start:end].sum(1) for start, end in spans], dim=1)
    trace = model.network.backbone.trace(model.network(batch).memory, batch.question)
    assert_close(trace.attention[1, :, : len(spans)], expected)


def test_cached_search_scores_as_a_whole_pass_does_in_any_batch(
    make_model, pretrained, build_rows, family
):
    model = open_gates(make_model(*pretrained[family], *EXTRAS, "search.beams=3"))
    rows = build_rows(*TRIPLES, (["Yal is a town."], "town", "Yal?"))
    batch = model.collate(rows)
    optimizer = torch.optim.Adam(model.network.parameters(), lr=0.02, fused=True)
    for _ in range(40):  # until the examples finish at different steps
        optimizer.zero_grad()
        loss(model, batch).backward()
        optimizer.step()
    found = model.network.generate(batch, model.settings.search)
    lengths = (found.tokens != PAD).sum(2)
    assert len(set(lengths.amax(1).tolist())) > 1
    for beam in range(3):
        whole = model.network(replace(batch, question=found.tokens[:, beam])).likelihood
        assert_close(whole.log_probability.sum(1) / lengths[:, beam], found.scores[:, beam])
    alone = model.collate(rows.take([1]))
    assert torch.equal(model.network.generate(alone, model.settings.search)[0][0], found.tokens[1])


@pytest.mark.parametrize("task", ["joint", "selection", "generation"])
@pytest.mark.parametrize("name", MODELS)
def test_every_weight_learns_and_is_saved(
    make_model, pretrained, stores, tmp_path, family, name, task
):
    extras = EXTRAS if task == "joint" else EXTRAS[:1]
    model = open_gates(make_model(*pretrained[family], *extras, f"model={name}", f"task={task}"))
    batch = model.collate(stores["train"].take([0, 1]))
    loss(model, batch).backward()
    assert not [name for name, weight in model.network.named_parameters() if weight.grad is None]
    model.save(tmp_path / "model.ckpt")
    assert loss(dqg.load(tmp_path / "model.ckpt"), batch) == loss(model, batch)


@pytest.mark.parametrize("frozen", [False, True])
def test_gradient_checkpointing_changes_no_gradient(make_model, pretrained, stores, family, frozen):
    gradients, kept = [], []
    for checkpointing in (False, True):
        choice = [f"backbone.gradient_checkpointing={checkpointing}", f"backbone.frozen={frozen}"]
        model = open_gates(make_model(*pretrained[family], *EXTRAS, *choice))
        model.network.train()
        saved = []
        with torch.autograd.graph.saved_tensors_hooks(
            lambda tensor, saved=saved: saved.append(tensor.numel()) or tensor, lambda same: same
        ):
            loss(model, model.collate(stores["train"].take([0, 1]))).backward()
        gradients.append({name: weight.grad for name, weight in model.network.named_parameters()})
        kept.append(sum(saved))
    assert_close(*gradients)
    assert kept[1] < kept[0] / 2


def test_a_saved_model_needs_neither_its_source_nor_the_code_that_its_config_names(
    make_model, pretrained, stores, tmp_path, family
):
    source = shutil.copytree(pretrained[family][1].partition("=")[2], tmp_path / "source")
    model = make_model(f"backbone={family}", f"backbone.name={source}")
    model.save(path := tmp_path / "model.ckpt")
    shutil.rmtree(source)
    stored = checkpoint.load(path)
    record = stored["dqg"]["vocabulary"]["pretrained"]
    named = dict.fromkeys(["_attn_implementation_internal", "attn_implementation"], "a/kernel")
    record["architecture"] = json.dumps(json.loads(record["architecture"]) | named)
    checkpoint.save(stored, path)
    loaded, (context, answer, _) = dqg.load(path), TRIPLES[0]
    assert "a/kernel" not in vars(loaded.network.backbone.encoder.config).values()
    assert loaded.generate(context, answer) == model.generate(context, answer)


def test_a_model_with_an_output_layer_of_its_own(make_model, build_rows, tmp_path, family):
    """As T5 1.1 and Flan-T5 have."""
    changes = {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
    theirs = AutoModelForSeq2SeqLM.from_pretrained(save_tiny(family, tmp_path, **changes))
    theirs.lm_head.weight = torch.nn.Parameter(torch.randn_like(theirs.lm_head.weight))
    theirs.save_pretrained(tmp_path)
    make_model(f"backbone={family}", f"backbone.name={tmp_path}").save(tmp_path / "model.ckpt")
    loaded = dqg.load(tmp_path / "model.ckpt")
    assert_likelihood_is_the_librarys(loaded, build_rows(*TRIPLES), tmp_path)


def test_a_tokeniser_may_have_a_special_token_that_the_model_lacks(make_model, tmp_path, family):
    """As those of BARTs for summaries do."""
    tokenizer = AutoTokenizer.from_pretrained(save_tiny(family, tmp_path))
    tokenizer.add_tokens([f"<spare{n}>" for n in range(9)], special_tokens=True)
    tokenizer.save_pretrained(tmp_path)
    model = make_model(f"backbone={family}", f"backbone.name={tmp_path}", "search.max_length=2")
    assert model.generate(*TRIPLES[0][:2]).score < 0


def test_an_unusable_model_is_refused(make_model, pretrained, tmp_path, family):
    other = pretrained["t5" if family == "bart" else "bart"][1]
    with pytest.raises(DqgError, match=f"model, not {family}"):
        make_model(f"backbone={family}", other)
    with pytest.raises(DqgError, match="cannot be loaded"):
        make_model(f"backbone={family}", f"backbone.name={tmp_path}")
    for file in save_tiny(family, tmp_path).glob("tokenizer*"):
        file.unlink()
    with pytest.raises(DqgError, match="has no tokeniser"):
        make_model(f"backbone={family}", f"backbone.name={tmp_path}")
