"""Whatever a file holds, reading gives examples or one-line messages, and loses nothing."""

import csv
import io
import json

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from dqg.data.readers import Notice, json_stream
from dqg.errors import DqgError
from dqg.graphs.example import Example

quick = settings(
    max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
KEYS = ["id", "context", "answer", "question", "title", "text", "roles", "verb", "arguments"]
KEYS += ["supporting_facts", "sentences", "paragraphs", "paragraph_text", "answers", "data"]

any_text = st.text(st.characters(exclude_categories=[]), max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)
records = st.builds(
    lambda changes: {"context": "Ada ran.", "answer": "Ada"} | changes,
    st.dictionaries(st.sampled_from(KEYS), values, max_size=3),
)
prose = st.text("ab é\0\t\n\"',;\\😀", max_size=12).map(lambda text: f'"{text}.')


def assert_printable_line(message):
    assert message.encode() and len(message.splitlines()) == 1


@quick
@given(st.lists(records, min_size=1, max_size=3), st.booleans())
def test_each_json_record_gives_exactly_one_result(read, records, as_list):
    items = read(json.dumps(records) if as_list else records)
    assert sum(not isinstance(item, Notice) for item in items) == len(records)
    for item in items:
        if isinstance(item, Example):
            assert item.answer.encode() and any(each.text.encode() for each in item.passages)
        else:
            assert_printable_line(item.message)


@quick
@given(
    st.sampled_from([b"", b"[", b'{"data": [{"paragraphs": [', b"context,answer\n", b"\x1f\x8b"]),
    st.binary(max_size=30) | st.text('{}[]",:\n\\a1', max_size=30).map(str.encode),
)
def test_any_bytes_give_results_or_a_one_line_error(read, start, rest):
    try:
        messages = [item.message for item in read(start + rest) if not isinstance(item, Example)]
    except DqgError as error:
        messages = [str(error)]
    for message in messages:
        assert_printable_line(message)


@quick
@given(st.lists(st.tuples(prose, prose), min_size=1, max_size=3), st.sampled_from(",;\t"))
def test_tables_round_trip(read, rows, delimiter):
    # In TSV, a cell with both can look like two rows with stray quotes, which are refused.
    assume(delimiter != "\t" or not any({"\t", "\n"} <= set(c) for row in rows for c in row))
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("context", "answer"), *rows])
    assert [(item.passages[0].text, item.answer) for item in read(file.getvalue())] == rows


@quick
@given(st.lists(records, max_size=3), st.sampled_from([None, 1]), st.integers(1, 9))
def test_the_json_stream_does_not_depend_on_where_its_buffer_ends(records, indent, chunk):
    text = json.dumps(records, indent=indent)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "CHUNK", chunk)
        stream = json_stream.JsonStream(io.StringIO(text), "file")
        assert [stream.value() for _ in stream.items()] == json_stream.DECODER.decode(text)
    assert stream.line == text.count("\n") + 1
