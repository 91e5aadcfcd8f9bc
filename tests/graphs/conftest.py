import pytest

from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.example import Example, Passage
from dqg.graphs.roles import RoleGraphBuilder


def graph_maker(builder):
    def make(*passages, answer="yes", question=None):
        passages = tuple(p if isinstance(p, Passage) else Passage(p) for p in passages)
        return builder.build([Example("test", passages, answer, question)])[0]

    return make


BUILDERS = {
    "dp": DependencyGraphBuilder(),
    "srl": RoleGraphBuilder(),
    "dp-paper": DependencyGraphBuilder(pronouns="replace", order="given"),
}


@pytest.fixture(scope="session", params=BUILDERS)
def any_builder(request):
    return BUILDERS[request.param]


@pytest.fixture(scope="session")
def any_graph(any_builder):
    return graph_maker(any_builder)


@pytest.fixture(scope="session")
def dp_graph():
    return graph_maker(DependencyGraphBuilder())


@pytest.fixture(scope="session")
def replaced_graph():
    return graph_maker(DependencyGraphBuilder(pronouns="replace", order="given"))


@pytest.fixture(scope="session")
def srl_graph():
    return graph_maker(RoleGraphBuilder())


@pytest.fixture(scope="session")
def links():
    """A graph's edges as (phrase, label, phrase)."""

    def read(graph):
        texts = [graph.text(node) for node in graph.nodes]
        return {(texts[edge.source], edge.label, texts[edge.target]) for edge in graph.edges}

    return read
