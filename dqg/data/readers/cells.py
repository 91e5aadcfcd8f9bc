"""Lists and objects that a table holds as text, which must not be mistaken for prose.

pandas writes them in Python's spelling, or in NumPy's if the frame came from Parquet or `datasets`.
"""

import ast
import json
import re
from collections.abc import Iterable
from typing import Any

from dqg.data.readers.json_stream import DECODER
from dqg.data.readers.options import ReadOptions
from dqg.data.readers.records import Record, RecordError, fold_keys

NESTED_COLUMNS = ("context", "answer", "answers", "supporting_facts", "paragraphs")
STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
CALL = r"(?:array|list|np\.\w+)\("
NESTED_VALUE = re.compile(
    rf"""
    \[\s*\] | (?: \[\s*[\[{{"'] | \{{\s*["'] ) .* [\]}}]   # a list or an object
    | \(\s*{STRING}\s*, .* \)                              # a tuple of texts
    # No prose begins in these ways, so they count even if the end of the cell was cut off.
    | [\[(]\s* (?: [\[{{(]\s*{STRING}\s*[,:] | {STRING}\s*,\s*["'] | {CALL} ) .*
    | [\[(]\s* (?:None|null|nan) [,\s]+ ["'{{] .*
    """,
    re.DOTALL | re.VERBOSE,
)
# NumPy puts no commas between items, and Python would join two such strings into one.
ITEM_END = re.compile(rf"""({STRING}|[\])}}\w])(\s++(?=[\[{{("'\w.-]))?|["'].*""", re.DOTALL)


def table_record(place: str, cells: Iterable[tuple[str, Any]], options: ReadOptions) -> Record:
    fields = fold_keys(cells)
    for name in (options.renamed.get(ours, ours) for ours in NESTED_COLUMNS):
        cell = fields.get(name)
        if isinstance(cell, str) and NESTED_VALUE.fullmatch(cell.strip()):
            try:
                fields[name] = _parse(cell.strip())
            except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
                problem = "looks like a list, but is not a whole one in JSON, Python or NumPy"
                return Record(place, fields, RecordError(f"{problem}; use json.dumps", name))
    return Record(place, fields)


def _parse(cell: str) -> Any:
    try:
        return DECODER.decode(cell)
    except json.JSONDecodeError:
        with_commas = ITEM_END.sub(lambda item: f"{item[1]}," if item[2] else item[0], cell)
        return ast.literal_eval(_PlainValues().visit(ast.parse(with_commas, mode="eval")))


class _PlainValues(ast.NodeTransformer):
    """Rewrites tuples and NumPy's values as the literals that JSON has. Nothing is executed."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_numpy = re.fullmatch(CALL, f"{ast.unparse(node.func)}(") and len(node.args) == 1
        return self.visit(node.args[0]) if is_numpy else node

    def visit_Tuple(self, node: ast.Tuple) -> ast.AST:
        return ast.List([self.visit(item) for item in node.elts])

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(None) if node.id == "nan" else node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if node.value is Ellipsis:
            raise ValueError("NumPy left out the middle of a long array")
        return node
