import json
import os
import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from dqg.data import cache
from dqg.data.cache import GraphCache
from dqg.data.describing import describe
from dqg.data.overlap import store_hashes, without_trained
from dqg.data.readers import read_examples
from dqg.data.rows import content_seed, to_graphs
from dqg.data.sources import Files
from dqg.errors import DqgError
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.roles import RoleGraphBuilder


def record(name, **changes):
    fields = {
        "context": f"{name} lives in Oslo.",
        "answer": "Oslo",
        "question": f"Where is {name}?",
    }
    return fields | changes


@pytest.fixture
def save(tmp_path):
    def write(name, *records):
        (tmp_path / name).write_text("".join(json.dumps(each) + "\n" for each in records))
        return tmp_path / name

    return write


@pytest.fixture
def prepare(tmp_path):
    def run(builder=None, folder="cache", **files):
        graphs = GraphCache(tmp_path / folder, Files(**files), builder or DependencyGraphBuilder())
        return graphs.prepare(files)

    return run


@pytest.fixture
def built(monkeypatch):
    """The ids of all examples whose graphs get built."""
    ids, build = [], DependencyGraphBuilder.build

    def spy(self, examples):
        ids.extend(example.id for example in examples)
        return build(self, examples)

    monkeypatch.setattr(DependencyGraphBuilder, "build", spy)
    return ids


def test_graphs_are_built_once_whatever_the_files_name_or_age(save, prepare, built, tmp_path):
    path = save("a.jsonl", record("Ann"), record("Bo"))
    first = prepare(test=path)["test"]
    copy = shutil.copy(path, tmp_path / "b.jsonl")
    os.utime(copy, (0, 0))
    assert prepare(test=copy)["test"].path == first.path
    assert built == ["1", "2"]


def test_a_file_that_changes_during_the_build_is_not_kept_as_its_old_self(
    save, prepare, monkeypatch
):
    path, survey = save("a.jsonl", record("Ann")), GraphCache._survey

    def edit_first(*arguments):
        save("a.jsonl", record("Eva"))
        return survey(*arguments)

    with monkeypatch.context() as patch, pytest.raises(DqgError, match="changed while"):
        patch.setattr(GraphCache, "_survey", edit_first)
        prepare(test=path)
    save("a.jsonl", record("Ann"))
    assert prepare(test=path)["test"].table["tokens"][0][0].as_py() == "Ann"


def test_an_edit_that_keeps_size_and_time_is_noticed(save, prepare):
    path = save("a.jsonl", record("Ann"))
    before = path.stat()
    prepare(test=path)
    save("a.jsonl", record("Eva"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert prepare(test=path)["test"].table["tokens"][0][0].as_py() == "Eva"


def test_the_builder_its_settings_and_the_parser_are_in_the_key(save, prepare, monkeypatch):
    path = save("a.jsonl", record("Ann"))
    adjusted = DependencyGraphBuilder()
    adjusted.setting = 1
    paths = [prepare(builder, test=path)["test"].path for builder in (None, adjusted)]
    paths.append(prepare(RoleGraphBuilder(), test=path)["test"].path)
    monkeypatch.setattr("dqg.graphs.builder.parser_version", lambda parser: "99")
    paths.append(prepare(test=path)["test"].path)
    assert len(set(paths)) == 4


def test_workers_build_what_one_process_builds(files, prepare, stores, built, monkeypatch):
    monkeypatch.setattr(cache, "CHUNK", 2)
    monkeypatch.setattr(cache, "EXAMPLES_PER_WORKER", 2)
    monkeypatch.setattr(cache, "worker_limit", lambda: 2)
    parallel = prepare(valid=files["valid"])["valid"]
    assert not built  # in this process
    assert parallel.table.equals(stores["valid"].table)
    wanted = [12, 0, 5, 4, 5]  # across its chunks
    assert parallel.take(wanted).to_pylist() == parallel.table.take(wanted).to_pylist()


@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_truncated_file_is_rebuilt(save, prepare, share):
    path = save("a.jsonl", record("Ann"))
    store = prepare(test=path)["test"]
    rows, whole = store.table.to_pylist(), store.path.read_bytes()
    store.path.write_bytes(whole[: int(share * len(whole))])
    assert prepare(test=path)["test"].table.to_pylist() == rows


def test_a_changed_word_in_the_file_is_noticed(save, prepare):
    path = save("a.jsonl", record("Ann"))
    store = prepare(test=path)["test"]
    rows = store.table.to_pylist()
    store.path.write_bytes(store.path.read_bytes().replace(b"Ann", b"Bob"))
    assert prepare(test=path)["test"].table.to_pylist() == rows


def test_a_failed_build_leaves_no_graphs_behind(save, prepare, monkeypatch, tmp_path):
    monkeypatch.setattr(DependencyGraphBuilder, "build", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        prepare(test=save("a.jsonl", record("Ann")))
    assert {file.suffix for file in (tmp_path / "cache").iterdir()} <= {".lock"}


def test_a_bad_test_record_stops_before_any_graph_is_built(save, prepare, built, files):
    bad = save("b.jsonl", record("Bo"), record("Cy", answer=None))
    with pytest.raises(DqgError, match=r"b\.jsonl, line 2: answer"):
        prepare(train=save("a.jsonl", record("Ann")), valid=files["valid"], test=bad)
    assert not built


def test_rows_give_back_the_examples_and_their_graphs(files, stores):
    examples = list(read_examples(Path(files["valid"])))
    rows = pickle.loads(pickle.dumps(stores["valid"])).take(range(len(examples)))
    assert to_graphs(rows) == DependencyGraphBuilder().build(examples)
    assert rows.select(["id", "answer", "question"]).to_pylist() == [
        {"id": each.id, "answer": each.answer, "question": each.question} for each in examples
    ]


def test_the_seed_follows_the_input_and_not_the_question(files):
    example = next(read_examples(Path(files["valid"])))
    assert content_seed(example) == content_seed(replace(example, id="x", question="Why?"))
    assert content_seed(example) != content_seed(replace(example, answer="Other"))


def test_repeated_ids_are_numbered_and_reported(save, prepare, caplog):
    path = save("a.jsonl", *(record("Ann", id=id) for id in ["a", "a#2", "a", "b", "a", "a#3"]))
    stores = prepare(test=path)
    assert stores["test"].table["id"].to_pylist() == ["a", "a#2", "a#3", "b", "a#4", "a#3#2"]
    assert len(describe(stores)["test"]["flaws"]) == 3
    assert "the id 'a' is repeated" in caplog.text


def test_examples_that_are_also_in_train_are_left_out(save, prepare, caplog):
    test = save(
        "b.jsonl",
        record("Ann", id="same input", question="Which city is it?"),
        record("Bo", id="same question", question="WHERE is Ann?"),
        record("Ann", id="other answer", answer="Ann"),
        record("Cy", id="new"),
    )
    train = save("a.jsonl", record("Ann"))
    stores = prepare(train=train, valid=test, test=test)
    unseen = without_trained(stores["test"], "test", store_hashes(stores["train"]))
    assert unseen.left_out_ids == ["same input", "same question"]
    assert unseen.take([1, 0])["id"].to_pylist() == ["new", "other answer"]
    assert "test: leaving out 2 of 4 examples" in caplog.text
