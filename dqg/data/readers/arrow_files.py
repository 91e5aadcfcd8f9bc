"""Records from Parquet files, and from the folders that `save_to_disk` of `datasets` writes."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dqg.data.readers.cells import table_record
from dqg.data.readers.opening import open_bytes
from dqg.data.readers.options import ReadOptions
from dqg.data.readers.records import Record
from dqg.errors import DqgError

PARQUET_MAGIC = b"PAR1"
BATCH = 64
DATASET_INDEX, SPLITS_INDEX = "state.json", "dataset_dict.json"


def arrow_records(path: Path, options: ReadOptions) -> Iterator[Record]:
    import pyarrow as pa  # slow to import, and most files do without it

    is_folder, number = path.is_dir(), 0
    for part in dataset_files(path) if is_folder else [path]:
        with open_bytes(part) as file:
            try:
                for batch in pa.ipc.open_stream(file) if is_folder else _parquet_batches(file):
                    for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                        number += 1
                        cells = zip(batch.schema.names, row, strict=True)
                        yield table_record(f"record {number}", cells, options)
            except (pa.ArrowException, OSError, ValueError) as error:
                kind, reason = "Arrow" if is_folder else "Parquet", " ".join(str(error).split())
                raise DqgError(f"{part}: the {kind} file is damaged ({reason})") from error


def dataset_splits(path: Path) -> dict[str, Path]:
    """The folders of a saved `DatasetDict`, by split. Any other path has none."""
    index = path / SPLITS_INDEX
    return {name: path / name for name in _listed(index, "splits")} if index.is_file() else {}


def dataset_files(folder: Path) -> list[Path]:
    """The shards of a saved `Dataset`, or of a `DatasetDict` that has only one split."""
    splits = dataset_splits(folder)
    if len(splits) > 1:
        raise DqgError(
            f"{folder} has the splits {', '.join(splits)}; "
            f"name the folder of one, such as {[*splits.values()][-1]}"
        )
    folder = next(iter(splits.values()), folder)
    if not (folder / DATASET_INDEX).is_file():
        raise DqgError(f"{folder}: expected a file, or a folder that `save_to_disk` wrote")
    return [folder / name for name in _listed(folder / DATASET_INDEX, "_data_files", "filename")]


def _parquet_batches(file: Any) -> Iterator[Any]:
    import pyarrow.parquet as pq

    table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    return table.iter_batches(BATCH, use_threads=False)


def _listed(index: Path, key: str, item_key: str | None = None) -> list[str]:
    with open_bytes(index) as file:
        try:
            return [str(item[item_key] if item_key else item) for item in json.load(file)[key]]
        except (ValueError, LookupError, TypeError) as error:
            raise DqgError(f"{index}: the file is damaged ({error!r})") from error
