"""The same records, saved in the ways that people save them."""

import csv
import datetime
import gzip
import io
import json
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dqg.data.readers import BadRecord, Notice, read_examples
from dqg.data.readers.limits import RECORD_CHARACTERS
from dqg.data.readers.opening import SAMPLE_CHARACTERS
from dqg.errors import DqgError
from dqg.graphs.example import Example, Passage

ROWS = [
    {"id": "a", "context": 'Zoë said "hi", twice;\nthen left.', "answer": "NA", "question": "Who?"},
    {"id": "b", "context": '"Blue" sold 1,250.', "answer": "007", "question": "How many?"},
    {"id": "c", "context": "It opened.", "answer": "01/02/2024", "question": "None"},
]
EXAMPLES = [Example(r["id"], (Passage(r["context"]),), r["answer"], r["question"]) for r in ROWS]
LINE = json.dumps(ROWS[2]) + "\n"


def table(delimiter):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(ROWS[0]), delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(ROWS)
    return text.getvalue()


def parquet(columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


FILES = {
    "lines": "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS),
    "list": json.dumps(ROWS),
    "indented list": json.dumps(ROWS, indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped": json.dumps({"version": 1, "data": ROWS, "more": {}}, ensure_ascii=False),
    "indented and wrapped": json.dumps({"Data": ROWS}, indent=2),
    "commas": table(","),
    "semicolons": table(";"),
    "tabs": table("\t"),
}
SAVINGS = {
    "clean": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16, big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "cp1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "case": lambda text: text.replace("context", "Context").replace("answer", "ANSWER").encode(),
    "empty lines": lambda text: f"\n \n{text}\n\n".encode(),
    "title": lambda text: f"My questions, 2024\n\n{text}".encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("file", FILES)
def test_every_saving_gives_the_same_examples(read, file, saving):
    items = read(SAVINGS[saving](FILES[file]))
    assert [item for item in items if not isinstance(item, Notice)] == EXAMPLES


def test_the_encoding_is_found_after_any_amount_of_ascii(read):
    row = json.dumps(ROWS[0], ensure_ascii=False)
    assert read(((LINE + " " * 1_000 + "\n") * 300 + row).encode("cp1252"))[-1] == EXAMPLES[0]


@pytest.mark.parametrize("shift", range(4))
def test_a_character_that_the_sample_cuts_in_two_is_still_utf8(read, shift):
    start = '{"answer": "a", "context": "'
    text = "a" * (SAMPLE_CHARACTERS - len(start) - shift) + "’ 😀"
    assert read(f'{start}{text}"}}')[0].passages[0].text == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("start", ["ID3", "OTTO", "<meta charset=latin1>", "\0\x1b$B"])
def test_how_a_line_begins_does_not_decide_the_encoding(read, start, encoding):
    text = f"{start} is Zoë’s name. " + "It is. " * 50 + "End."
    assert read(f"context,answer\n{text},a\n".encode(encoding))[0].passages[0].text == text


def test_a_stray_byte_spoils_its_record_of_a_utf8_file(read):
    good, bad = read("context,answer\nZoë’s ran.,a\n".encode() + b"Ren\xe9 ran.,a\n")
    assert good.passages[0].text == "Zoë’s ran."
    assert "line 3: context has a stray byte" in bad.message and "after 'Ren'" in bad.message


@pytest.mark.parametrize("rest", ["Zoë", "it’s", "A.,a\n" * 30_000 + "é"], ids=len)
def test_a_file_that_may_be_damaged_utf8_is_not_taken_for_cp1252(read, rest):
    with pytest.raises(DqgError, match="line 2: a stray byte in UTF-8"):
        read(b"context,answer\nRen\xe9 ran.,a\n" + f"{rest},a\n".encode())


@pytest.mark.parametrize("text", ["Москва", "서울", "القاهرة", "שלום", "Ștefan Țepeș", "長野"])
def test_utf8_of_any_script_is_known_after_a_stray_byte(read, text):
    bad, good = read(b"context,answer\nRen\xe9 ran.,a\n" + f"{text},a\n".encode())
    assert "line 2: context has a stray byte" in bad.message and good.passages[0].text == text


def test_files_in_two_encodings_that_were_joined_are_refused(read):
    with pytest.raises(DqgError, match="line 2: a stray byte in UTF-8"):
        read(b"context,answer\n" + b"Ren\xe9,a\n" * 90 + "Zoë,a\n".encode() * 10)


@pytest.mark.parametrize("first", ["JOSÉ’S", "café…”", "Gauß’ law", "JOSÉ’s «\xa0été\xa0» – €5"])
def test_cp1252_whose_bytes_could_partly_be_utf8_is_read(read, first):
    examples = read(f"context,answer\n{first},a\nMalmö café,a\n".encode("cp1252"))
    assert [example.passages[0].text for example in examples] == [first, "Malmö café"]


def test_a_title_above_json_is_reported(read):
    notice, example = read("Export\n" + LINE)
    assert isinstance(notice, Notice) and "'Export'" in notice.message
    assert example == EXAMPLES[2]


@pytest.mark.parametrize("broken", [LINE[:30], LINE[30:-1], "[1, 2]", '"text"', '{"a": 1,}'])
def test_a_broken_line_spoils_only_itself_even_the_first(read, broken):
    items = read(f"{broken}\n{LINE}\n{broken}\n{LINE}")
    assert [type(item) for item in items] == [BadRecord, Example, BadRecord, Example]
    assert "line 1" in items[0].message and "line 4" in items[2].message


def test_a_fault_in_a_list_names_record_and_line(read):
    items = read(json.dumps([ROWS[0], {"context": "A."}], indent=1))
    assert "record 2 (line 8): answer is missing" in items[1].message


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no records"),
        ("[]", "holds no records"),
        ("context,answer\n", "holds no records"),
        ("passage,answer\na,b\n", "begins 'passage,answer'.*columns context, answer"),
        (LINE.encode("utf-16")[:-1], "utf-16 text is damaged"),
        (LINE.encode("utf-16-le"), "save it as CSV or JSON in UTF-8"),
        (f'{{"data": [{LINE}]}}\n```', "line 3: .*text after its closing brace"),
        (LINE.encode("utf-32"), "save it .*in UTF-8"),
        (b"\xd0\xcf\x11\xe0 and so on", "save it as .xlsx"),
        (b"PK\x03\x04 and no more", "not an .xlsx workbook"),
        (f'{{"data": [\n{LINE},\n{{"a": oops}}]}}', "line 4: not valid JSON .*oops"),
        (f"[\n{LINE},\n{LINE}", "line 5: not valid JSON .*the end of the file"),
        (f'[\n{LINE},\n{{"a": oops}}]', "line 4: not valid JSON .*oops"),
        ('context,answer\n"open,a\nb,c\n', "line 2: a quote is opened and not closed"),
        (gzip.compress(LINE.encode() * 99)[:-20], "gzip file is damaged"),
        (b"PAR1 and no more", "Parquet file is damaged"),
    ],
    ids=range(16),
)
def test_a_fault_of_the_whole_file_is_raised(read, content, message):
    with pytest.raises(DqgError, match=message):
        read(content)


def test_a_missing_file_and_a_folder_are_refused(read, tmp_path):
    with pytest.raises(DqgError, match="absent: No such file"):
        read(tmp_path / "absent")
    with pytest.raises(DqgError, match="a folder that `save_to_disk` wrote"):
        read(tmp_path)


def test_ragged_rows_are_bad_and_empty_rows_are_no_records(read):
    long, short, quoted, good = read('context,answer,id\nA, b,c,\n,,\nA\n"A" b,c,d\nA,b,\n')
    assert "line 2: the header has 3 cells and this row 4" in long.message
    assert "line 4: the header has 3 cells and this row 1" in short.message
    assert "line 5: a quoted cell" in quoted.message
    assert good == Example("4", (Passage("A"),), "b")


def test_tsv_written_without_quoting_keeps_its_quotes(read):
    [example] = read('context\tanswer\n"Blue" is a "song".\tBlue\n')
    assert example.passages[0].text == '"Blue" is a "song".'


def test_stray_quotes_in_tsv_do_not_merge_the_rows_between_them(read):
    rows = 'context\tanswer\nA.\tx\nB.\t"Blue\n\nC.\ty\nD.\t12"\n'
    with pytest.raises(DqgError, match="line 3: a quote joins 4 lines"):
        read(rows)
    [example] = read('context\tanswer\n"A table\nof\ttwo lines"\tx\n')
    assert example.passages[0].text == "A table\nof\ttwo lines"


def test_a_record_with_a_list_called_data_is_no_wrapper(read):
    [example] = read([{"data": [ROWS[0]]} | ROWS[2]])
    assert (example.id, example.columns) == ("c", {"data": [ROWS[0]]})


def test_table_columns_can_be_renamed(read):
    columns = {"context": "text", "answer": "A"}
    expected = [Example("1", (Passage("It is.", "T"),), "x")]
    assert read("Title,Text,a\nT,It is.,x\n", columns=columns) == expected
    assert read(parquet({"title": ["T"], "Text": ["It is."], "a": ["x"]}), columns=columns) == (
        expected
    )


@pytest.mark.parametrize(
    ("value", "answer"), [(7, "7"), (1.5, "1.5"), (datetime.date(2024, 1, 31), "2024-01-31")]
)
def test_typed_parquet_answers_become_text(read, value, answer):
    good, missing = read(gzip.compress(parquet({"context": ["A.", "B."], "answer": [value, None]})))
    assert good.answer == answer
    assert "record 2: answer is empty" in missing.message


@pytest.mark.parametrize("depth", [60, 100_000])
def test_deep_nesting_is_refused(read, depth):
    bad, good = read(f'{{"extra": {"[" * depth}{"]" * depth}}}\n{LINE}')
    assert "limit of 50 levels" in bad.message and good == EXAMPLES[2]


def test_an_oversized_record_is_refused(read):
    record = json.dumps({"context": "a" * RECORD_CHARACTERS, "answer": "a"})
    limit = "limit of 10,000,000 characters"
    bad, good = read(f"{record}\n{LINE}")
    assert limit in bad.message and good == EXAMPLES[2]
    for content in (f"[{record}]", f"context,answer\n{'a' * RECORD_CHARACTERS},a\n"):
        with pytest.raises(DqgError, match=limit):
            read(content)


@pytest.mark.parametrize(
    "form",
    ["{lines}", "[{items}]", '{{"data": [{items}]}}', '{{"data": [{{"paragraphs": [{items}]}}]}}'],
)
def test_memory_does_not_grow_with_the_file(write, form):
    record = {"context": "word" * 2_000, "answer": "a", "qas": [{"answers": [{"text": "a"}]}]}
    records = [json.dumps(record)] * 1_000
    path = write(form.format(lines="\n".join(records), items=",".join(records)))
    tracemalloc.start()
    count = sum(isinstance(item, Example) for item in read_examples(path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1_000
    assert peak < path.stat().st_size / 3
