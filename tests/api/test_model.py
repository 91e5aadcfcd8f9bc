import json
import shutil

import pandas as pd
import pytest
import torch

import dqg
from dqg.runs.names import BEST

CONTEXT = ["Ada Reed founded Norvia in 1990.", "Norvia is a company in Oslo."]


@pytest.fixture(scope="module")
def model(trained, tmp_path_factory):
    return dqg.load(shutil.copy(trained / BEST, tmp_path_factory.mktemp("moved") / "lone.ckpt"))


def test_raw_text_gives_the_questions_that_the_run_scored(model, trained):
    lines = [json.loads(line) for line in (trained / "predictions.jsonl").read_text().splitlines()]
    table = pd.DataFrame(lines)[::-1]
    questions = model.generate(table["context"], table["answer"])
    assert [question.text for question in questions] == list(table["prediction"])
    assert [question.score for question in questions] == pytest.approx(
        list(table["score"]), abs=1e-4
    )
    assert str(model.generate(lines[3]["context"], lines[3]["answer"])) == lines[3]["prediction"]


@pytest.mark.parametrize("n", [1, 3, 12])
def test_the_n_best_differ_and_come_best_first(model, n):
    questions = model.generate(CONTEXT, "Oslo", n_best=n)
    assert len({question.text for question in questions}) == n
    assert questions == sorted(questions, key=lambda question: -question.score)
    assert model.generate([CONTEXT], ["Oslo"], n_best=n) == [questions]


def test_a_beam_may_be_wider_than_the_choice_of_first_words(make_model):
    model = make_model("vocabulary.target_min_count=100000", "search.max_length=3")
    assert len(model.generate("Norvia is in Oslo.", "Oslo", n_best=40)) == 40


def test_the_callers_mixed_precision_changes_no_question(model):
    with torch.autocast("cpu", torch.bfloat16):
        question = model.generate(CONTEXT, "Oslo")
    assert question == model.generate(CONTEXT, "Oslo")


def test_an_answer_that_the_passages_lack_is_named(model, caplog):
    model.generate([CONTEXT, CONTEXT], ["Oslo", "yes"])
    assert not caplog.text
    model.generate([CONTEXT, CONTEXT], ["Oslo", "Timbuktu"])
    assert "don't contain the answer 'Timbuktu'" in caplog.text


def test_a_folder_of_runs_is_told_from_a_run(trained, tmp_path):
    (tmp_path / "0").symlink_to(trained)
    with pytest.raises(dqg.DqgError, match=r"is a folder of runs: name one, such as .*0$"):
        dqg.load(tmp_path)


def test_no_examples_give_no_questions(model):
    assert model.generate([], []) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((CONTEXT, ["Oslo"]), "as many contexts"),
        ((None, ["Oslo"]), "as many contexts"),
        ((["Text.", " "], ["a", "b"]), "example 1: context"),
        ((CONTEXT, None), "answer"),
        ((CONTEXT, "Oslo", 0), "at least 1"),
    ],
)
def test_a_bad_call_is_named(model, arguments, message):
    with pytest.raises(dqg.DqgError, match=message):
        model.generate(*arguments)


def test_search_can_change_but_not_what_made_the_weights(trained):
    assert len(dqg.load(trained, search={"max_length": 2}).generate(CONTEXT, "Oslo").pieces) <= 2
    with pytest.raises(dqg.DqgError, match="'nodes' once a model is trained"):
        dqg.load(trained, nodes={"size": 8})


def test_loading_leaves_the_random_state_alone(trained):
    before = torch.get_rng_state()
    dqg.load(trained)
    assert torch.get_rng_state().equal(before)


def test_a_file_that_is_no_usable_checkpoint_is_named(trained, tmp_path):
    whole = (trained / BEST).read_bytes()
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty").touch()
    torch.save({"weight": torch.zeros(2)}, tmp_path / "foreign")
    for path in [*tmp_path.iterdir(), trained / "metrics.json", trained / "config.yaml"]:
        with pytest.raises(dqg.DqgError, match="not a dqg checkpoint"):
            dqg.load(path)
    torch.save({"dqg": {"format_version": 99}}, tmp_path / "newer")
    with pytest.raises(dqg.DqgError, match="newer release"):
        dqg.load(tmp_path / "newer")


def test_a_checkpoint_of_another_release_is_named_as_such(trained, tmp_path):
    other_setting, other_weight = torch.load(trained / BEST), torch.load(trained / BEST)
    other_setting["dqg"]["config"]["loss"]["novelty"] = 1.0
    other_weight["state_dict"].popitem()
    for stored in (other_setting, other_weight):
        torch.save(stored, tmp_path / "other.ckpt")
        with pytest.raises(dqg.DqgError, match="another release of dqg"):
            dqg.load(tmp_path / "other.ckpt")
