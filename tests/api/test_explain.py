"""Words, "why this and not that?" and "what would change it?", as a user asks for them."""

from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
import torch

from dqg.analysis.smallest_change import search
from dqg.data.readers import parse_example
from dqg.errors import DqgError
from dqg.report.picture import Weights

CONTEXT, ANSWER = ["Ada Reed founded Norvia in 1990.", "Norvia is a company in Oslo."], "Oslo"
THIS, THAT = "Where is Norvia?", "Who founded a company in 1990?"


@pytest.fixture(scope="module")
def model(make_sensitive):
    return make_sensitive()


def per_word(model, question, edges="parsed"):
    """The question's probability per word, by the path that training takes."""
    (batch,) = model.batches([parse_example(CONTEXT, ANSWER, question)])
    batch = replace(model.collate, edges=edges)(batch.rows)
    return model.network(batch).likelihood.log_probability.mean().exp().item()


def test_a_given_question_has_its_probability_and_the_graphs_effect(model):
    why = model.explain(CONTEXT, ANSWER, question=THIS)
    assert why.question == THIS and why.probability == pytest.approx(per_word(model, THIS), 1e-4)
    effect = per_word(model, THIS) - per_word(model, THIS, "none")
    assert type(why.graph_effect) is float and why.graph_effect == pytest.approx(effect, 1e-2)
    assert why.words["word"].tolist() == why.graph.tokens and why.words["weight"].dtype.kind == "f"


def test_this_rather_than_that_explains_the_first_ones_share(model):
    this, that = per_word(model, THIS), per_word(model, THAT)
    why = model.explain(CONTEXT, ANSWER, question=THIS, rather_than=THAT, explainer="occlusion")
    assert why.probability == pytest.approx(this / (this + that), 1e-4)
    assert (why.explainer, why.word_explainer) == ("deletion", "occlusion")
    assert f"rather than “{THAT}”" in why.title
    back = model.explain(CONTEXT, ANSWER, question=THAT, rather_than=THIS, explainer="occlusion")
    assert why.words["weight"].abs().max() > 1e-3
    np.testing.assert_allclose(back.words["weight"], -why.words["weight"], atol=1e-5)


def test_a_word_that_the_model_cannot_write_is_named(model, caplog):
    model.explain(CONTEXT, ANSWER, rather_than="Where is Xanadu?", explainer="random")
    assert "can't write every word of 'Where is Xanadu?'" in caplog.text


@pytest.mark.parametrize("setting", ["model=no_graph", "edges=none", "t5", "bart"])
def test_every_model_weighs_the_words_of_a_span_and_a_node(setting, make_sensitive, pretrained):
    model = make_sensitive(*pretrained.get(setting, [setting]))
    with torch.inference_mode():
        whole = model.explain(CONTEXT, ANSWER, question=THIS, explainer="deletion")
    part = model.explain(CONTEXT, ANSWER, question=THIS, span="norvia", explainer="deletion")
    node = model.explain(CONTEXT, ANSWER, node="founded", explainer="deletion")
    assert not np.allclose(whole.words["weight"], part.words["weight"], atol=0)
    assert node.words["weight"].abs().sum() > 0 and node.sources.empty and len(whole.sources)
    if setting not in pretrained:
        assert whole.links.empty and whole.graph_effect == node.graph_effect == 0
        assert "no edges" in whole._repr_svg_()


def test_the_picture_has_the_words_and_their_sources_as_text(model):
    why = model.explain(["Ada <b> $x$ founded Norvia."], "Ada", explainer="deletion")
    text = list(ElementTree.fromstring(why._repr_svg_()).itertext())
    assert {*why.graph.tokens, "Where the decoder attended", "copied"} <= set(text)


def test_a_negligible_weight_is_drawn_as_one(model):
    links = model.explain(CONTEXT, ANSWER, explainer="deletion").links.head(3)
    drawn = Weights(links.assign(weight=[0.005, -0.001, 0.0]), "deletion").strengths
    assert drawn.tolist() == pytest.approx([0.05, -0.01, 0])


def test_a_title_gives_the_probability_of_selection(model):
    why = model.explain(CONTEXT, ANSWER, node="founded", explainer="deletion")
    why = replace(why, selected=False, probability=0.89, graph_effect=0.09)
    assert why.title.splitlines() == [
        "Why is “founded” not selected?",
        "Probability of selection: 0.110; with no edges at all, 0.200",
    ]


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"question": THIS, "rather_than": THIS.lower()}, "both questions are"),
        ({"rather_than": THAT, "span": "who"}, "takes no span"),
        ({"rather_than": THAT, "node": 0}, "either a node or"),
        ({"rather_than": " "}, "question"),
        ({"word_explainer": "deletion"}, "no word explainer 'deletion'"),
    ],
)
def test_a_request_without_meaning_is_refused(model, asked, message):
    with pytest.raises(DqgError, match=message):
        model.explain(CONTEXT, ANSWER, **asked)


@pytest.mark.parametrize("by", ["edges", "words"])
def test_what_would_change_it_does_and_has_no_spare_member(by, make_sensitive):
    model, changed = make_sensitive("nodes.size=128"), 0
    for node in (None, *range(8)):
        found = model.what_would_change(CONTEXT, ANSWER, node=node, by=by)
        members = found.occluded["position"].tolist()
        if by == "edges":
            members = list({tuple(sorted(ends)) for ends in found.removed.iloc[:, :2].to_numpy()})

        def changes(members, node=node):
            again = model.what_if(
                CONTEXT, ANSWER, **{"cut" if by == "edges" else "occlude": members}
            )
            if node is None:
                return again.question_after != again.question_before
            return again.nodes.loc[node, ["selected_before", "selected_after"]].nunique() == 2

        if members:
            changed += 1
            assert changes(members) and found.changes[0] in found._repr_html_().replace(
                "&gt;", ">"
            ).replace("&lt;", "<")
            assert not any(
                changes(rest) for rest in combinations(members, len(members) - 1) if rest
            )
        else:
            assert "removing them all does not" in str(found)
    assert changed


@pytest.mark.parametrize("needed", [[7], [2, 9], [0, 3, 8, 10, 11], []])
def test_the_search_finds_members_that_do_nothing_alone(needed):
    class AllOrNothing:
        """Removing any candidate lowers the probability a little, but those needed the least."""

        candidate = torch.arange(12)

        def log_probability(self, sets):
            return -sets.float() @ torch.ones(12).index_fill(0, torch.tensor(needed).long(), 0)

        def changing(self, sets):
            return (row for row in sets if needed and row[needed].all())

    assert search(AllOrNothing(), 12).nonzero().flatten().tolist() == needed
