"""A record's other columns, such as HotpotQA's `level`, as values that strict JSON can hold."""

import math
import re
from collections.abc import Collection, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from dqg.data.readers.records import CONFLICT, Fields, Number

SURROGATE = re.compile("[\ud800-\udfff]")
# What pandas calls its row index in CSV, in Parquet, and in a CSV file that it has read back.
ROW_INDEX = re.compile(r"|__index_level_\d+__|unnamed: \d+")
LONGEST_NUMBER = 100  # Python refuses to convert integers with thousands of digits.


def other_columns(fields: Fields, consumed: Collection[str]) -> dict[str, Any]:
    """The columns that the layout has not read, less the row index that pandas wrote."""
    return {
        _json_value(name): _trimmed(_json_value(value))
        for name, value in fields.items()
        if name not in consumed and not ROW_INDEX.fullmatch(name)
    }


def _trimmed(value: Any) -> Any:
    """So that "hard " and "hard" are one group of scores, and so are an empty cell and null."""
    return (value.strip() or None) if isinstance(value, str) else value


def _json_value(value: Any) -> Any:
    if isinstance(value, Number) and len(value) <= LONGEST_NUMBER:
        value = int(value) if value.lstrip("-").isdigit() else float(value)
    if value is CONFLICT or (isinstance(value, float) and not math.isfinite(value)):
        return None
    if isinstance(value, str):
        return SURROGATE.sub("\N{REPLACEMENT CHARACTER}", str(value))
    if isinstance(value, Mapping):
        return {_json_value(str(key)): _json_value(each) for key, each in value.items()}
    if isinstance(value, (list, tuple)):
        return [_json_value(each) for each in value]
    return to_jsonable_python(value, bytes_mode="base64", fallback=str)
