import pytest
import torch

from dqg.model.questions import as_questions
from dqg.model.search import Hypotheses

CONTEXT = ["Zorbia is a film by Ada Quill.", "Ada Quill lives in Fenwick, a town."]
BEAMS = ["Ada Quill lives in Fenwick?", "Ada Quill lives in?", "Zorbia film by lives in town?"]
SCORES = [-1.0, -1.25, -1.5]


@pytest.mark.parametrize(
    ("overrides", "order"),
    [
        ([], [0, 1, 2]),
        (["search.answer_penalty=0.3"], [1, 0, 2]),
        (["search.passages_bonus=0.3"], [0, 2, 1]),
        (["search.answer_penalty=1", "search.passages_bonus=0.3"], [2, 1, 0]),
    ],
    ids=str,
)
def test_reranking_changes_the_order_and_no_score(make_model, build_rows, overrides, order):
    model = make_model(*overrides)
    written = model.collate(build_rows(*((CONTEXT, "Fenwick", beam) for beam in BEAMS)))
    found = Hypotheses(written.question.unsqueeze(0), torch.tensor([SCORES]))
    batch, search = model.collate(written.rows.take([0])), model.settings.search
    (questions,) = as_questions(found, batch, model.vocabulary, search, n_best=3)
    assert [(q.text, q.score) for q in questions] == [(BEAMS[n], SCORES[n]) for n in order]
    assert as_questions(found, batch, model.vocabulary, search) == [questions[:1]]
