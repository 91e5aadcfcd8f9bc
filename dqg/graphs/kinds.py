"""The built-in graph builders by name, for callers that have no config."""

import inspect

from dqg.config.components import check, instantiate
from dqg.config.section import Component
from dqg.errors import DqgError
from dqg.graphs.builder import GraphBuilder, Order, Pronouns
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.roles import RoleGraphBuilder

_BUILDERS: dict[str, type[GraphBuilder]] = {"dp": DependencyGraphBuilder, "srl": RoleGraphBuilder}


def make_builder(
    kind: str, parser: str | None = None, pronouns: Pronouns = "edge", order: Order = "chain"
) -> GraphBuilder:
    if kind not in _BUILDERS:
        raise DqgError(f"graph={kind}: use {' or '.join(_BUILDERS)}")
    return _BUILDERS[kind](parser or "en_core_web_sm", pronouns, order)


def builder_from(settings: Component) -> GraphBuilder:
    """The builder that the `graph` settings describe.

    Every builder has `pronouns` and `order`, even one whose `__init__` does not take them.
    """
    reading = {key: settings[key] for key in ("pronouns", "order") if key in settings}
    own = {key: value for key, value in settings.items() if key not in reading}
    taken = inspect.signature(check("graph", own, GraphBuilder)[0]).parameters
    own |= {key: value for key, value in reading.items() if key in taken}
    builder = instantiate("graph", own, GraphBuilder)
    builder.set_reading(
        reading.get("pronouns", builder.pronouns), reading.get("order", builder.order)
    )
    return builder
