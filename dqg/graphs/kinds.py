"""The built-in graph builders by name, for callers that have no config."""

from dqg.config.components import instantiate
from dqg.config.section import Component
from dqg.errors import DqgError
from dqg.graphs.builder import GraphBuilder
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.roles import RoleGraphBuilder

_BUILDERS: dict[str, type[GraphBuilder]] = {"dp": DependencyGraphBuilder, "srl": RoleGraphBuilder}


def make_builder(kind: str, parser: str | None = None) -> GraphBuilder:
    if kind not in _BUILDERS:
        raise DqgError(f"graph={kind}: use {' or '.join(_BUILDERS)}")
    builder = _BUILDERS[kind]
    return builder(parser) if parser else builder()


def builder_from(settings: Component) -> GraphBuilder:
    """The builder that the `graph` settings describe."""
    return instantiate("graph", settings, GraphBuilder)
