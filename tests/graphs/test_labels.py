from dqg.graphs.example import Passage
from dqg.graphs.labels import content_stems
from dqg.graphs.tokenizer import tokenize

PASSAGES = "Anna Berg founded the Elm Theatre in Oslo.", "The Elm Theatre stages comedies."


def marked(graph, flag):
    return [graph.text(node) for node in graph.nodes if getattr(node, flag)]


def test_tokenize_keeps_case_and_drops_what_is_invisible():
    assert tokenize(" Who\u200b  wrote\n\xa0Ham\xadlet?\ud800") == ["Who", "wrote", "Hamlet", "?"]


def test_content_stems():
    assert content_stems(tokenize("Who founded the first theatres in May?")) == {
        "found",
        "first",
        "theatr",
        "may",
    }


def test_flags_and_labels(dp_graph):
    graph = dp_graph(*PASSAGES, answer="Oslo", question="Where did Berg stage a comedy?")
    assert marked(graph, "in_answer") == ["in Oslo"]
    assert marked(graph, "relevant") == ["Anna Berg", "stages", "comedies"]
    assert marked(graph, "relevant_released") == [
        "Anna Berg",
        "the Elm Theatre",
        "The Elm Theatre",
        "stages",
        "comedies",
    ]


def test_a_title_takes_no_label_from_the_text(dp_graph):
    text, question = "Anna Maria Berg founded a theatre.", "What did Annie Berg found?"
    assert marked(dp_graph(text, question=question), "relevant") == ["Anna Maria Berg", "founded"]
    same = dp_graph(Passage(text, "Berg"), question=question)
    assert marked(same, "relevant") == ["Anna Maria Berg", "founded"]
    more = dp_graph(Passage(text, "Annie Berg"), question=question)
    assert marked(more, "relevant") == ["Annie Berg", "Anna Maria Berg", "founded"]
