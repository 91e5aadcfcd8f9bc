import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import Dataset, DatasetDict
from huggingface_hub import constants as hub_settings
from hydra import compose, initialize_config_dir
from hydra.utils import instantiate

from dqg.data.readers import Notice
from dqg.data.sources import Files, HotpotQA, Sample, hotpotqa
from dqg.errors import DqgError
from dqg.graphs.example import Example

CONF = Path(__file__).parents[2] / "conf"
SPLITS = ("train", "valid", "test")


def plain(number, passage=None):
    context = f"Passage {number if passage is None else passage}."
    return {"id": str(number), "context": context, "answer": "a", "question": "Q?"}


def hotpot(number, sentences=(0,)):
    return plain(number) | {
        "context": {"title": ["T", "U"], "sentences": [[f"Fact {number}."], ["Noise."]]},
        "supporting_facts": {"title": ["T"] * len(sentences), "sent_id": list(sentences)},
    }


def ids(source, split):
    return [item.id for item in source.examples(split) if isinstance(item, Example)]


@pytest.fixture
def write(tmp_path):
    def write(records, name="train.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return str(tmp_path / name)

    return write


def configured(name, *overrides):
    with initialize_config_dir(str(CONF), version_base=None):
        return instantiate(compose(f"data/{name}", overrides=list(overrides)).data)


def test_the_configs_hold_the_classes_defaults():
    assert configured("sample") == Sample()
    assert configured("hotpotqa") == HotpotQA()
    files = configured("files", "data.train=2024")
    assert files == Files(train="2024", columns=files.columns)


def test_a_column_is_renamed_without_a_plus(write):
    path = write([{"passage": "A.", "answer": "a", "question": "Q?"}])
    source = configured("files", f"data.test='{path}'", "data.columns.context=passage")
    assert ids(source, "test") == ["1"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"train": "a", "vaild": "b"}, "data.vaild is not a setting"),
        ({"train": "a", "context": "all"}, "data.context='all'"),
        ({"train": "a", "valid_share": 10}, "data.valid_share=10"),
        ({"train": "a", "columns": {"contxt": "b"}}, "not 'contxt'"),
        ({}, "needs a file"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(DqgError, match=message):
        Files(**settings)


def test_the_sample_has_three_disjoint_splits():
    splits = [ids(Sample(), split) for split in SPLITS]
    assert len(set().union(*splits)) == sum(map(len, splits))


@pytest.mark.parametrize(
    ("given", "sizes"),
    [
        (["train"], {"train": 80, "valid": 10, "test": 10}),
        (["train", "valid"], {"train": 100, "valid": 100}),
        (["train", "test"], {"train": 90, "valid": 10, "test": 100}),
        (["test"], {"test": 100}),
    ],
)
def test_which_splits_there_are(write, given, sizes):
    source = Files(**dict.fromkeys(given, write(map(plain, range(100)))))
    assert {split: len(ids(source, split)) for split in SPLITS if source.has(split)} == sizes
    assert set(filter(source.is_drawn, SPLITS)) == set(sizes) - set(given)
    for absent in set(SPLITS) - set(sizes):
        with pytest.raises(DqgError, match=f"no {absent} split"):
            source.fingerprint(absent)


def test_a_drawn_split_keeps_equal_passages_together_in_any_order(write):
    records = [plain(number, passage=number % 25) for number in range(100)]
    source = Files(train=write(records))
    passages = [{int(id) % 25 for id in ids(source, split)} for split in SPLITS]
    assert sum(map(len, passages)) == len(set().union(*passages)) == 25
    assert ids(Files(train=write(records[::-1], "b")), "test") == ids(source, "test")[::-1]
    assert ids(Files(train=source.train, split_seed=1), "test") != ids(source, "test")


def test_a_drawn_split_is_the_same_for_either_context(write):
    path = write(map(hotpot, range(50)))
    assert ids(Files(train=path), "test") == ids(Files(train=path, context="paragraphs"), "test")


def test_records_without_supporting_facts_are_drawn_by_their_paragraphs(write):
    path = write(hotpot(n, sentences=()) | {"context": [["T", [f"{n % 10}."]]]} for n in range(40))
    source = Files(train=path, context="paragraphs")
    passages = [{int(id) % 10 for id in ids(source, split)} for split in SPLITS]
    assert [len(found) for found in passages] == [8, 1, 1]


def test_a_tiny_file_fills_every_split_or_is_refused(write):
    source = Files(train=write(map(plain, range(3))))
    assert [len(ids(source, split)) for split in SPLITS] == [1, 1, 1]
    with pytest.raises(DqgError, match="too few groups"):
        ids(Files(train=write(map(plain, range(2)))), "train")


def chained(number, length):
    """Each record shares one passage with the next, in chains of the given length."""
    chain = number // length
    return plain(number) | {"context": [f"{chain}: {number}.", f"{chain}:  {number + 1}."]}


def test_records_that_a_chain_of_passages_connects_stay_together_in_any_order(write):
    records = [chained(number, 4) for number in range(120)]
    source = Files(train=write(records))
    chains = [{int(id) // 4 for id in ids(source, split)} for split in SPLITS]
    assert [len(each) for each in chains] == [24, 3, 3]
    mixed = Files(train=write(records[1::2] + records[::2], "b"))
    assert all(set(ids(mixed, split)) == set(ids(source, split)) for split in SPLITS)


def test_different_sentences_of_one_paragraph_stay_together_but_distractors_tie_nothing(write):
    def record(number):
        sentences = [[f"One {number // 2}.", f"Two {number // 2}."], ["Noise."]]
        context = {"title": ["T", "U"], "sentences": sentences}
        return hotpot(number, sentences=[number % 2]) | {"context": context}

    source = Files(train=write(map(record, range(100))))
    assert [len({int(id) // 2 for id in ids(source, split)}) for split in SPLITS] == [40, 5, 5]


@pytest.mark.parametrize("seed", range(5))
def test_large_groups_stay_in_train(write, seed):
    records = [*(chained(number, 35) for number in range(70)), *map(plain, range(70, 100))]
    source = Files(train=write(records), split_seed=seed)
    assert [len(ids(source, split)) for split in SPLITS] == [80, 10, 10]


def test_a_few_large_groups_give_each_split_one(write):
    source = Files(train=write(chained(number, 10) for number in range(30)))
    assert [len(ids(source, split)) for split in SPLITS] == [10, 10, 10]


def test_shares_that_cannot_be_met_are_refused(write):
    records = [*(chained(number, 96) for number in range(96)), *map(plain, range(96, 100))]
    with pytest.raises(DqgError, match=r"96 of .* 100 records .* leaves 4 for valid where 10"):
        ids(Files(train=write(records)), "train")


def test_splitting_by_context_gives_the_draw_of_stored_runs(write):
    path = write([*(chained(number, 4) for number in range(30)), hotpot(30), hotpot(31, ())])
    source = Files(train=path, split_by="context", split_seed=3, context="paragraphs")
    assert [ids(source, "valid"), ids(source, "test")] == [
        ["14", "17", "31"],
        ["10", "20", "21"],
    ]  # by dqg 0.1.0


def test_a_saved_dataset_dict_brings_its_own_splits(tmp_path):
    numbers = {"train": range(20), "validation": [20], "test": [21]}
    splits = {name: Dataset.from_list([*map(plain, each)]) for name, each in numbers.items()}
    DatasetDict(splits).save_to_disk(tmp_path / "all")
    source = Files(train=tmp_path / "all")
    assert [len(ids(source, split)) for split in SPLITS] == [20, 1, 1]
    assert ids(Files(test=tmp_path / "all"), "test") == ids(source, "test") == ["21"]
    assert len({source.fingerprint(split) for split in SPLITS}) == 3
    assert len(ids(Files(train=tmp_path / "all/train"), "train")) == 16


@pytest.mark.parametrize(("given", "split"), [("train", "test"), ("valid", "valid")])
def test_a_missing_file_names_its_setting(given, split):
    with pytest.raises(DqgError, match=f"^moved.jsonl: no such file; .* data.{given}=FILE$"):
        Files(**{given: "moved.jsonl"}).fingerprint(split)


def test_a_split_leaves_the_other_files_unread(write, tmp_path):
    source = Files(train=write(map(plain, range(20))), test=tmp_path / "absent")
    assert source.fingerprint("train") != source.fingerprint("valid")
    assert len(ids(source, "train") + ids(source, "valid")) == 20


def test_the_fingerprint_follows_content_and_settings_but_not_the_name(write):
    records = [plain(number) for number in range(5)]
    path = write(records)
    sources = [
        Files(train=path),
        Files(train=path, split_seed=1),
        Files(train=path, valid_share=0.2),
        Files(train=path, split_by="context"),
        Files(train=path, context="paragraphs"),
        Files(train=path, columns={"answer": "id"}),
        Files(train=path, skip_unanswerable=True),
        Files(test=path),
        Files(train=write(records[1:], "shorter")),
    ]
    assert len({source.fingerprint("test") for source in sources}) == len(sources)
    assert Files(train=write(records, "copy")).fingerprint("test") == sources[0].fingerprint("test")


@pytest.mark.parametrize("split", SPLITS)
def test_a_bad_record_stops_every_split(write, split):
    path = write([*map(plain, range(9)), plain(9) | {"question": None}])
    for source in (Files(train=path), Files(train=path, valid=path, test=path)):
        with pytest.raises(DqgError, match="line 10: question is missing"):
            ids(source, split)


def test_unsupported_records_leave_scored_splits_only_on_request(write):
    path = write([hotpot(0, sentences=(0, 9)), hotpot(1, sentences=(9,))])
    files = {"train": path, "valid": path}
    flawed, kept, left_out = Files(**files).examples("train")
    assert isinstance(flawed, Notice) and isinstance(kept, Example)
    assert isinstance(left_out, Notice) and left_out.message.endswith("left out of train")

    with pytest.raises(DqgError, match=r"context=paragraphs.*data\.skip_unanswerable=true"):
        ids(Files(**files), "valid")
    *_, listed = Files(**files, skip_unanswerable=True).examples("valid")
    assert listed.message.endswith("left out of valid")
    assert ids(Files(**files, context="paragraphs"), "valid") == ["0", "1"]


def test_notices_follow_their_records_into_a_drawn_split(write):
    source = Files(train=write(hotpot(number, sentences=(0, 9)) for number in range(20)))
    items = list(source.examples("valid"))
    assert [notice.id for notice in items[::2]] == ids(source, "valid")


@pytest.fixture
def hub_snapshot(tmp_path, monkeypatch):
    """The pinned revision's folder in an empty Hub cache, with the network switched off."""
    monkeypatch.setattr(hub_settings, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub_settings, "HF_HUB_OFFLINE", True)
    snapshot = tmp_path / "datasets--hotpotqa--hotpot_qa/snapshots" / hotpotqa.REVISION
    (snapshot / "distractor").mkdir(parents=True)
    return snapshot


def test_full_dev_draws_valid_from_both_shards_without_the_test_file(hub_snapshot):
    for name, start in zip(hotpotqa.FILES["train"], (0, 100), strict=True):
        records = [hotpot(number) for number in range(start, start + 100)]
        pq.write_table(pa.Table.from_pylist(records), hub_snapshot / name)
    source = HotpotQA(full_dev=True, split_by="context")
    train, valid = ids(source, "train"), ids(source, "valid")
    assert sorted(map(int, train + valid)) == list(range(200))
    assert len(valid) == 10
    assert valid[:2] == ["11", "16"]  # published numbers rest on the draw staying the same
    with pytest.raises(DqgError, match=r"^could not download distractor/validation[^\n]*$"):
        source.fingerprint("test")


def test_hotpotqa_reads_real_rows_as_its_test_split(hub_snapshot, real_data):
    shutil.copy(real_data / "formats/hotpot_hub.parquet", hub_snapshot / hotpotqa.FILES["test"][0])
    assert len(ids(HotpotQA(full_dev=True), "test")) == 100


def test_hotpotqa_validates_on_the_tuning_rows_and_tests_on_the_others(hub_snapshot):
    tuned = hotpotqa.VALID_IDS.read_text().split()[:3]
    dev = [hotpot(id) for id in ["x", tuned[0], "y", *tuned[1:]]]
    shards = {"train": [[hotpot(0), hotpot(1)], [hotpot(2)]], "test": [dev]}
    for split, names in hotpotqa.FILES.items():
        for name, records in zip(names, shards[split], strict=True):
            pq.write_table(pa.Table.from_pylist(records), hub_snapshot / name)
    default, papers = HotpotQA(), HotpotQA(full_dev=True)
    assert [ids(default, split) for split in SPLITS] == [["0", "1", "2"], tuned, ["x", "y"]]
    assert [len(ids(papers, split)) for split in SPLITS] == [2, 1, 5]
    assert len({each.fingerprint(split) for each in (default, papers) for split in SPLITS}) == 6


def test_the_shipped_ids_are_those_of_the_tuning_files(real_data):
    files = [real_data / f"hotpot-mini/{name}.jsonl" for name in ("valid", "paragraphs")]
    tuned = [id for file in files for id in ids(Files(test=file), "test")]
    assert hotpotqa.VALID_IDS.read_text().split() == sorted(tuned) and len(set(tuned)) == 1_300
