"""`Model.study` reads its files as `dqg probe` and `dqg explain` do."""

import json
from pathlib import Path

import pytest

import dqg

RUN = Path(__file__).parents[1] / "runs" / "stored" / "format-1" / "finished"
SUPPORTED = {
    "_id": "supported",
    "context": [["Norvia", ["Norvia is in Oslo."]], ["Zorbia", ["Zorbia is a film."]]],
    "supporting_facts": [["Norvia", 0]],
    "question": "Where is Norvia?",
    "answer": "Oslo",
}
UNANSWERABLE = SUPPORTED | {"_id": "unanswerable", "supporting_facts": [["Absent", 0]]}


@pytest.fixture
def save(tmp_path):
    def save(name, *records):
        (tmp_path / name).write_text(json.dumps(records))
        return tmp_path / name

    return save


@pytest.mark.parametrize(("context", "passages"), [("supporting", 1), ("paragraphs", 2)])
def test_a_study_reads_the_passages_that_the_run_read(context, passages, save):
    file = save("valid.json", SUPPORTED)
    study = dqg.load(RUN, data={"context": context}).study(file, train=file)
    for rows in (study.rows, study.training_rows()):
        assert len(rows["context"][0]) == passages


def test_the_stand_in_is_fitted_without_unanswerable_records(save):
    train = save("train.json", SUPPORTED, UNANSWERABLE)
    study = dqg.load(RUN).study(save("valid.json", SUPPORTED), train=train)
    assert study.training_rows()["id"].to_pylist() == ["supported"]


def test_the_advice_about_unanswerable_records_can_be_followed(save):
    file = save("valid.json", SUPPORTED, UNANSWERABLE)
    with pytest.raises(dqg.DqgError, match="skip_unanswerable"):
        dqg.load(RUN).study(file)
    study = dqg.load(RUN, data={"skip_unanswerable": True}).study(file)
    assert study.rows["id"].to_pylist() == ["supported"]
