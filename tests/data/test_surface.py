import pytest

from dqg.data.rows import to_graphs
from dqg.data.store import GraphStore
from dqg.data.surface import write_question
from dqg.data.text_batch import collate_text
from dqg.data.vocabulary import Vocabulary

TRAINING_QUESTIONS = [
    "In what league did the band's singer play?",
    "Which Premier League club isn't in the United States, and which Premier League club is?",
    "Which states of the United States are American?",
    'Who wrote the song "home" (1999) for a well-known film?',
    "Was it $5 or 10% of 'that'? It was. Who said so?",
]


@pytest.fixture(scope="module")
def rewrite(build_rows, tmp_path_factory):
    """Pass a question through the lower-cased ids that a decoder would write."""
    path = tmp_path_factory.mktemp("surface") / "train.arrow"
    GraphStore.write(path, [build_rows(*(("Text.", "x", q) for q in TRAINING_QUESTIONS))])
    vocabulary = Vocabulary.count(
        GraphStore(path), max_words=1000, source_min_count=1, target_min_count=1
    )

    def run(context, question):
        rows = build_rows((context, "x", question.lower()))
        source, ids = collate_text(rows, vocabulary)
        graph = to_graphs(rows)[0]
        pieces = write_question(
            ids[0, :-1].tolist(), source.extended[0].tolist(), graph, vocabulary
        )
        assert len(pieces) == len(graph.question_tokens)
        return "".join(pieces)

    return run


@pytest.mark.parametrize(
    ("context", "question"),
    [
        ("Danny DeVito joined NASA.", "Did Danny DeVito play for NASA?"),
        ("iTunes is a shop.", "iTunes is in which states?"),
        ("Ann plays in the Rugby League.", "In what league did Ann play?"),
        ("Ann plays in the Rugby League.", "Who is in the Rugby League?"),
        ("The singer left.", "Who is the singer?"),
        ("Ann is a singer.", "Is Ann in the United States?"),
        ("Ann is a singer.", "Isn't Ann's band American?"),
        ("Ann is a singer.", "Is Ann well-known (in 1999), or $5, or 10%?"),
        ("Ann is a singer.", "Ann is a singer. Which band did Ann play in?"),
        ('Ann sang "The Long Road" twice.', 'Who wrote "The Long Road", the song?'),
        ("Ann sang Long Road twice.", "Who wrote 'Long Road' for Ann?"),
        ("The Rovers won.", "Who is the Rovers' singer?"),
        ("The score was 3 - 1 in Saint-Malo.", "Was it 3 - 1 in Saint-Malo?"),
        ("Łukasz Żal filmed “Ida” in Łódź.", "Who is Łukasz Żal of “Ida”?"),
    ],
)
def test_a_question_comes_back_as_a_person_wrote_it(rewrite, context, question):
    assert rewrite(context, question) == question
