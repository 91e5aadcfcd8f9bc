"""Examples from the files that people already have.

A container (JSON, CSV, Parquet) cuts a file into records. A layout (plain, HotpotQA, MuSiQue,
SQuAD, SG-DQG) turns a record into an example. The content decides both.
"""

from dqg.data.readers.options import Context, ReadOptions
from dqg.data.readers.reading import files_read, parse_example, read_examples
from dqg.data.readers.records import BadRecord, Notice

__all__ = [
    "BadRecord",
    "Context",
    "Notice",
    "ReadOptions",
    "files_read",
    "parse_example",
    "read_examples",
]
