"""`through=` and `distinct=`, from Python and from the command line."""

import json
import math

import pytest
import torch

import dqg
from dqg.analysis.named_plans import named_plans
from dqg.data.plans import phrases_used
from dqg.errors import DqgError
from dqg.model.distinct import distinct_questions
from dqg.model.questions import Question

CONTEXT = [
    {
        "title": "Ada Reed",
        "text": "Ada Reed is a Danish chemist. She founded Norvia in 1990 with 2 pupils.",
    },
    {"title": "Norvia", "text": "Norvia is a shipping company in Oslo that builds ferries."},
]
FLAGS = [
    f"--{flag}={p[key]}" for p in CONTEXT for flag, key in (("title",) * 2, ("context", "text"))
]
FLAGS += ["--answer=Oslo"]


@pytest.fixture(scope="module")
def model(make_model):
    model = make_model("plans.share=0.5", "search.max_length=5")
    torch.nn.init.normal_(model.network.backbone.encoder.plan_mark, std=3)
    return model


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    model.save(path := tmp_path_factory.mktemp("steered") / "model.ckpt")
    return path


@pytest.fixture(scope="module")
def graph():
    return dqg.build_graph(CONTEXT, "Oslo")


def test_nodes_are_named_by_text_or_number(graph):
    def named(*names):
        return [graph.nodes[number] for number in named_plans([graph], [names])[0]]

    assert list(map(graph.text, named("FERRIES"))) == ["ferries"]
    assert "1990" in graph.text(*named("1990")) and "pupils" in graph.text(*named("2"))
    assert named(3) == [graph.nodes[3]]
    assert sorted(map(graph.text, named("builds ferries"))) == ["builds", "ferries"]
    (repeated,) = named("Ada Reed")
    assert not graph.title_mask[repeated.tokens[0]]
    for name, message in [("Bergen", "matches 0 nodes"), ("an", "give a number"), (99, "0 nodes")]:
        with pytest.raises(DqgError, match=f"through: .*{message}"):
            named(name)


def test_a_phrase_is_used_if_all_its_content_words_are(graph):
    plan = [named_plans([graph], [name])[0].pop() for name in ("Danish chemist", "ferries")]
    assert phrases_used("Which Danish chemist's firm built a ferry?", graph, plan) == [True, True]
    assert phrases_used("Which chemist built ferries?", graph, plan) == [False, True]


def test_each_example_has_its_own_plan(model):
    plans = [None, "ferries", ["ferries", "chemist"], []]
    together = model.generate([CONTEXT] * 4, ["Oslo"] * 4, through=plans)
    for plan, question in zip(plans, together, strict=True):
        alone = model.generate(CONTEXT, "Oslo", through=plan)
        assert (alone.text, alone.score) == (question.text, pytest.approx(question.score, abs=1e-4))
    assert [len(question.through) for question in together] == [0, 1, 2, 0]
    assert len({round(question.score, 4) for question in together}) == 3
    with pytest.raises(DqgError, match="2 answers need a list of as many entries in through"):
        model.generate([CONTEXT] * 2, ["Oslo"] * 2, through="ferries")


def test_distinct_questions_differ_and_keep_the_named_phrase(model):
    questions = model.generate(CONTEXT, "Oslo", distinct=3, through="ferries")
    assert len({q.text for q in questions}) == len({q.through for q in questions}) == 3
    assert all("ferries" in question.through for question in questions)
    with pytest.raises(DqgError, match="not both"):
        model.generate(CONTEXT, "Oslo", n_best=2, distinct=2)


def test_analysis_is_of_the_steered_question(model):
    plan = ["Ada Reed", "ferries"]
    plain, steered = (model.generate(CONTEXT, "Oslo", through=each) for each in (None, plan))
    assert abs(plain.score - steered.score) > 1e-3
    contrast = model.what_if(CONTEXT, "Oslo", occlude="Danish", through=plan)
    assert contrast.question_before == steered.text
    why = model.explain(CONTEXT, "Oslo", explainer="occlusion", through=plan)
    assert why.question == steered.text
    assert math.log(why.probability) == pytest.approx(steered.score, abs=1e-4)


def test_a_model_without_plans_says_so(make_model):
    model = make_model()
    for steering in ({"through": "ferries"}, {"distinct": 2}):
        with pytest.raises(DqgError, match=r"trained without plans.*plans\.share"):
            model.generate(CONTEXT, "Oslo", **steering)
    with pytest.raises(DqgError, match="trained without plans"):
        model.explain(CONTEXT, "Oslo", through="ferries")


def test_the_command_gives_what_python_gives(model, saved, run_dqg, capsys):
    assert run_dqg("generate", saved, *FLAGS, "--through=ferries", "--through=chemist") == 0
    question = model.generate(CONTEXT, "Oslo", through=["ferries", "chemist"])
    assert capsys.readouterr().out == f"{question.text}\t{question.score:.3f}\n"
    assert run_dqg("generate", saved, *FLAGS, "--distinct=3", "--json") == 0
    listed = json.loads(capsys.readouterr().out)["distinct"]
    assert [(each["prediction"], tuple(each["through"])) for each in listed] == [
        (each.text, each.through) for each in model.generate(CONTEXT, "Oslo", distinct=3)
    ]


def test_a_record_that_lacks_the_phrase_gets_an_error_line(saved, run_dqg, capsys, tmp_path):
    records = [{"context": context, "answer": "Norvia"} for context in (CONTEXT[:1], CONTEXT)]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert run_dqg("generate", saved, tmp_path / "in.jsonl", "--through=ferries") == 1
    lacking, whole = map(json.loads, capsys.readouterr().out.splitlines())
    assert "'ferries' matches 0 nodes" in lacking["error"] and whole["through"] == ["ferries"]


def test_the_command_takes_digits_as_a_number_only_where_that_is_plain(
    saved, graph, run_dqg, capsys
):
    flags = ["--through=3", "--through=#2", "--through=1990", "--json"]
    assert run_dqg("generate", saved, *FLAGS, *flags) == 0
    second, third, year = json.loads(capsys.readouterr().out)["through"]
    assert [second, third] == list(map(graph.text, graph.nodes[2:4])) and "1990" in year
    assert "write '#2' for the node" in run_dqg("generate", saved, *FLAGS, "--through=2")


def test_a_number_is_refused_where_only_some_sentences_are_read(model):
    long = [{"text": " ".join(f"Mill {n} burnt down." for n in range(6))}, *CONTEXT]
    assert model.generate(long, "Oslo", through="ferries").read
    with pytest.raises(DqgError, match="example 1: this context is long"):
        model.generate([CONTEXT, long], ["Oslo"] * 2, through=[3, 3])


def test_too_few_chains_give_fewer_questions_and_a_warning(model, caplog):
    assert len(model.generate("Norvia is in Oslo.", "Oslo", distinct=5)) < 5
    assert "too few different chains" in caplog.text


def test_of_a_plans_beams_the_one_least_like_earlier_questions_is_taken():
    first, alike, other = (
        Question(text, score, [])
        for text, score in [
            ("Where is the firm that Ada Reed founded?", -1.0),
            ("Where is the firm that Ada Reed started?", -1.1),
            ("Which city has a builder of ferries?", -2.0),
        ]
    )
    assert distinct_questions([[first], [first], [alike, other]]) == [first, other]


def test_a_plan_that_names_the_answer_gets_a_warning(model, caplog):
    model.generate(CONTEXT, "Oslo", through="ferries")
    assert "give it away" not in caplog.text
    model.generate(CONTEXT, "Oslo", through="Oslo")
    assert "give it away" in caplog.text
