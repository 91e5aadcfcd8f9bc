import json

import pytest
from torch.utils.flop_counter import FlopCounterMode

from dqg.data.store import GraphStore
from dqg.data.vocabulary import END
from dqg.model.loss import loss_terms
from experiments.speed import bench
from experiments.speed.__main__ import main
from experiments.speed.breadth.enlarging import varied
from experiments.speed.fast_mode import time_fast_mode
from experiments.speed.operations import search_operations, training_operations
from experiments.speed.pretrained import time_pretrained
from experiments.speed.search import STEPS, endless_model
from experiments.speed.training import Throughput
from experiments.speed.workload import SOURCE_WORDS, TARGET_WORDS, Workload

FP32 = "trainer.precision=32-true"
PLAIN = "kernels=false"  # torch cannot count the kernels' operations.


@pytest.fixture
def work(stores, tmp_path, monkeypatch):
    monkeypatch.setattr(Workload, "store", stores["train"])
    return Workload(None, tmp_path)


def test_padding_keeps_the_real_words(work):
    vocabulary = work.model().vocabulary
    assert len(set(vocabulary.words)) == SOURCE_WORDS
    assert vocabulary.target_size == TARGET_WORDS
    assert vocabulary.words.index("?") < TARGET_WORDS


# The network may multiply each node by all three types' matrices, where the count allows for one.
@pytest.mark.parametrize(("task", "margin"), [("joint", 0.1), ("selection", 0.2)])
def test_training_operations_agree_with_torchs_count(work, task, margin):
    model, rows = work.model(f"task={task}", PLAIN), work.store.take([0])
    batch = model.collate(rows)
    with FlopCounterMode(display=False) as counter:
        sum(total for total, _ in loss_terms(model.network(batch), batch).values()).backward()
    assert training_operations(model, rows) == pytest.approx(counter.get_total_flops(), rel=margin)


def test_search_takes_all_its_steps_and_the_operations_counted(work):
    model, rows = endless_model(work, PLAIN), work.store.take([0])
    model.network.requires_grad_(False)
    with FlopCounterMode(display=False) as counter:
        found = model.network.generate(model.collate(rows), model.settings.search)
    assert (found.tokens[..., STEPS - 1] == END).all()
    assert search_operations(model, rows) == pytest.approx(counter.get_total_flops(), rel=0.05)


def test_bench_json_holds_each_row_to_its_target(tmp_path, monkeypatch, capsys):
    def throughput(self, timer, *overrides):
        rate, precision = (60.0, "32-true") if FP32 in overrides else (80.0, "bf16-mixed")
        rate /= 2 if PLAIN in overrides else 1
        return Throughput(rate, 2e9, precision, 2.0 if "heads=8" in overrides else 1.5)

    monkeypatch.setattr(bench.Bench, "_throughput", throughput)
    monkeypatch.setattr(bench, "matmul_rate", lambda *_: 200e9)
    main(rows="beam_search,memory", output=tmp_path / "bench.json")

    rows = json.loads((tmp_path / "bench.json").read_text())
    assert [[row[key] for key in ("name", "value", "target", "met")] for row in rows] == [
        ["beam_search", 80, None, None],
        ["beam_search_no_kernels", 40, None, None],
        ["memory", 1.5, 1.6, True],
        ["memory_8_heads", 2 / 1.5, 1.2, False],
    ]
    assert (rows[0]["share_of_limit"], rows[0]["fp32_share_of_limit"]) == (0.8, 0.6)
    assert {row["data"] for row in rows} == {"sample"}
    assert "synthetic sample" in capsys.readouterr().out


def test_a_pretrained_model_is_timed_beside_the_plain_one(
    pretrained, stores, tmp_path, monkeypatch
):
    GraphStore.write(tmp_path / "few", [stores["train"].take([0, 1])])
    monkeypatch.setattr(Workload, "store", GraphStore(tmp_path / "few"))
    rows = time_pretrained(Workload(None, tmp_path, repeats=1), *pretrained["bart"], FP32)
    assert [row.name for row in rows] == ["bart_generation", "bart_training"]
    for row in rows:
        rates = row.details["examples_per_second"], row.details["peer_examples_per_second"]
        assert row.value == pytest.approx(rates[0] / rates[1])


@pytest.mark.slow
def test_the_fast_mode_is_timed_beside_ctranslate2(pretrained, stores, tmp_path, monkeypatch):
    GraphStore.write(tmp_path / "few", [stores["train"].take([0, 1])])
    monkeypatch.setattr(Workload, "store", GraphStore(tmp_path / "few"))
    # The converter reads this, which bart-base's config has and the tiny model's lacks.
    monkeypatch.setattr("transformers.BartConfig.normalize_before", False, raising=False)
    rows = time_fast_mode(Workload(None, tmp_path, repeats=1), *pretrained["bart"])
    assert [row.name for row in rows] == ["fast_in_batches", "fast_one_at_a_time"]
    for row in rows:
        rates = row.details["examples_per_second"], row.details["peer_examples_per_second"]
        assert row.value == pytest.approx(rates[0] / rates[1])


def test_varied_rows_are_distinct_and_keep_their_graphs(stores):
    size = len(stores["train"])
    rows = [row for part in varied(stores["train"], 2 * size + 5) for row in part.to_pylist()]
    assert len({row["id"] for row in rows}) == len(rows) == 2 * size + 5
    first, copy = rows[0], rows[size]
    assert first["tokens"] != copy["tokens"]
    assert (len(first["tokens"]), first["nodes"]) == (len(copy["tokens"]), copy["nodes"])
