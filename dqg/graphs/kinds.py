"""The built-in graph builders by name, for callers that have no config."""

import importlib

from dqg.errors import DqgError
from dqg.graphs.builder import GraphBuilder

_BUILDERS = {"dp": ("dependency", "DependencyGraphBuilder"), "srl": ("roles", "RoleGraphBuilder")}


def make_builder(kind: str, parser: str | None = None) -> GraphBuilder:
    if kind not in _BUILDERS:
        raise DqgError(f"graph={kind}: use {' or '.join(_BUILDERS)}")
    module, name = _BUILDERS[kind]
    builder = getattr(importlib.import_module(f"dqg.graphs.{module}"), name)
    return builder(parser) if parser else builder()
