"""The names of a class's arguments, read from its source without importing it.

Importing torch and Lightning takes seconds, and a misspelt setting should not wait for that.
"""

import ast
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

# A class from elsewhere may get its arguments in ways that its source doesn't show.
READABLE = ("dqg", "torch", "pytorch_lightning")
WITHOUT_ARGUMENTS = ("ABC", "BaseModel")  # base classes


def argument_names(target: str) -> set[str] | None:
    """Those of `package.module.Class`, or None if it takes any name or its source doesn't say."""
    module, _, name = target.rpartition(".")
    if module.partition(".")[0] not in READABLE or not (file := _source_of(module)):
        return None
    package = module if file.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.ClassDef) and node.name == name:
            return _of_class(node, module)
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    origin = resolve_name("." * node.level + (node.module or ""), package)
                    return argument_names(f"{origin}.{alias.name}") if origin != module else None
    return None


def _of_class(node: ast.ClassDef, module: str) -> set[str] | None:
    names, bases = set(), set(map(ast.unparse, node.bases))
    for member in node.body:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            if (taken := member.args).kwarg and "BaseModel" in bases:
                continue  # It passes its keywords on to pydantic, which takes the fields.
            return None if taken.kwarg else {each.arg for each in taken.args[1:] + taken.kwonlyargs}
        if isinstance(member, ast.AnnAssign):  # a field of a dataclass or a pydantic model
            names.add(ast.unparse(member.target))
    for base in bases.difference(WITHOUT_ARGUMENTS):
        if (inherited := argument_names(f"{module}.{base}")) is None:
            return None
        names |= inherited
    return names


def _source_of(module: str) -> Path | None:
    """`find_spec` would import the packages above the module."""
    top, *inner = module.split(".")
    spec = find_spec(top)
    for name in inner:
        folders = spec.submodule_search_locations if spec else None
        spec = PathFinder.find_spec(name, folders) if folders else None
    return Path(spec.origin) if spec and spec.origin and spec.origin.endswith(".py") else None
