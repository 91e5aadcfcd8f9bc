"""Lists and objects that a file holds as text, which must not be mistaken for prose.

pandas writes them in Python's spelling, or in NumPy's if the frame came from Parquet or `datasets`.
"""

import ast
import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from dqg.data.readers.json_stream import DECODER
from dqg.data.readers.limits import TOO_DEEP, is_too_deep
from dqg.data.readers.options import ReadOptions
from dqg.data.readers.records import Fields, Record, RecordError, fold_keys

CONTEXT_COLUMNS = ("context", "paragraphs")
NESTED_COLUMNS = (*CONTEXT_COLUMNS, "answer", "answers", "question", "supporting_facts")
STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
CALL = r"(?:array|list|np\.\w+)\("
NUMBER = r"-?(?:0|[1-9]\d*+)(?:\.\d*+)?"
NESTED_VALUE = re.compile(
    rf"""
    \[\s*\] | (?: \[\s*[\[{{"'] | \{{\s*["'] ) .* [\]}}]   # a list or an object
    | \(\s*{STRING}\s*, .* \)                              # a tuple of texts
    | \[{NUMBER}(?:[,\s]+{NUMBER})*\] | \({NUMBER},(?:\s*{NUMBER},?)*+\)
    # No prose begins in these ways, so they count even if the end of the cell was cut off.
    | [\[(]\s* (?: [\[{{(]\s*{STRING}\s*[,:] | {STRING}\s*,\s*["'] | {CALL} ) .*
    | [\[(]\s* (?:None|null|nan) [,\s]+ ["'{{] .*
    """,
    re.DOTALL | re.VERBOSE,
)
# NumPy puts no commas between items, and Python would join two such strings into one.
ITEM_END = re.compile(rf"""({STRING}|[\])}}\w])(\s++(?=[\[{{("'\w.-]))?|["'].*""", re.DOTALL)
BRACKET_OR_STRING = re.compile(rf"""[][(){{}}]|(?<!\w)(?:{STRING}|["'].*)""", re.DOTALL)


def table_record(place: str, cells: Iterable[tuple[str, Any]], options: ReadOptions) -> Record:
    return _with_lists(Record(place, fold_keys(cells)), options)


def json_record(record: Record, options: ReadOptions) -> Record:
    """A frame that was read from CSV and saved as JSON still has its lists as text.

    Without a context, as in a file of predictions, nothing could show that an answer is no list.
    """
    has_context = any(options.renamed.get(name, name) in record.fields for name in CONTEXT_COLUMNS)
    return _with_lists(record, options) if has_context and not record.error else record


def single_values(fields: Fields) -> tuple[Fields, str]:
    """The fields with the question and the answer out of their lists, and the flaw, if any.

    Of several answers the first is taken, as with SQuAD's.
    """
    question, answers = fields.get("question"), fields.get("answer")
    if isinstance(question, list) and len(question) == 1:
        fields = fields | {"question": question[0]}
    if not isinstance(answers, list):
        return fields, ""
    several = any(answer != answers[0] for answer in answers)
    flaw = f"answer lists {len(answers)} answers, and the first was taken" if several else ""
    return fields | {"answer": next(iter(answers), None)}, flaw


def _with_lists(record: Record, options: ReadOptions) -> Record:
    fields = dict(record.fields)
    contexts = [options.renamed.get(name, name) for name in CONTEXT_COLUMNS]
    for ours in NESTED_COLUMNS:
        cell = fields.get(name := options.renamed.get(ours, ours))
        if not (isinstance(cell, str) and _is_nested(cell := cell.strip())):
            continue
        if ours == "answer" and _quotes(list(map(fields.get, contexts)), cell):
            continue  # The passage says "[0, 1]" too.
        try:
            fields[name] = _parse(cell)
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            problem = "looks like a list, but is not a whole one in JSON, Python or NumPy"
            return replace(record, error=RecordError(f"{problem}; use json.dumps", name))
        if is_too_deep(fields):
            return replace(record, error=RecordError(TOO_DEEP))
    return replace(record, fields=fields)


def _is_nested(cell: str) -> bool:
    """Prose may open with a bracket too, but goes on after it closes."""
    if not NESTED_VALUE.fullmatch(cell):
        return False
    depth = 0
    for found in BRACKET_OR_STRING.finditer(cell):
        depth += (found[0] in "[({") - (found[0] in "])}")
        if depth == 0:
            return found.end() == len(cell)
    return True


def _quotes(context: Any, text: str) -> bool:
    if isinstance(context, (dict, list)):
        parts = context.values() if isinstance(context, dict) else context
        return any(_quotes(part, text) for part in parts)
    return isinstance(context, str) and text in context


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
