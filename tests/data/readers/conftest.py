import gzip
import json
from pathlib import Path

import pytest

from dqg.data.readers import ReadOptions, read_examples


@pytest.fixture
def write(tmp_path):
    """Write bytes, text, or records as JSON Lines. The default name says nothing of the format."""

    def write(content, name="data"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write


@pytest.fixture
def read(write):
    def read(content, need_question=False, **options):
        path = content if isinstance(content, Path) else write(content)
        return list(read_examples(path, ReadOptions(**options), need_question=need_question))

    return read


@pytest.fixture
def formats(real_data):
    return real_data / "formats"
