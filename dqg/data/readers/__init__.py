"""Examples from the files that people already have.

A container (JSON, CSV, Excel, Arrow) cuts a file into records. A layout (plain, HotpotQA,
MuSiQue, SQuAD, SG-DQG) turns a record into an example. The content decides both.
"""

from dqg.data.readers.options import Context, ReadOptions
from dqg.data.readers.reading import (
    files_read,
    is_dataset,
    parse_example,
    read_examples,
    read_records,
)
from dqg.data.readers.records import BadRecord, Notice

__all__ = [
    "BadRecord",
    "Context",
    "Notice",
    "ReadOptions",
    "files_read",
    "is_dataset",
    "parse_example",
    "read_examples",
    "read_records",
]
