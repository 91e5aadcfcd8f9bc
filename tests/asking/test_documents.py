import json

import pytest

from dqg.asking.corpus import Corpus
from dqg.asking.documents import read_documents
from dqg.asking.formats import HIDDEN
from dqg.asking.summary import Summary
from dqg.errors import DqgError

SENTENCE = "Renée Reed founded Norvia Bank in 1990."


def pdf(*lines):
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    stream = f"BT /F 12 Tf 14 TL 50 700 Td {shown} ET"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents 4 0 R "
        "/Resources << /Font << /F 5 0 R >> >> >>",
        f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode("cp1252")


def read(path, **options):
    summary = Summary()
    return list(read_documents(path, summary, **options)), summary


def evidence(folder):
    """The title, and the place and the text of the fact about Norvia Bank."""
    documents, _ = read(folder)
    fact = Corpus(documents, "en_core_web_sm").mentions["norvia bank"][0].fact
    assert (fact.subject.text, fact.relation.words) == ("Renée Reed", "founded")
    content = documents[0].content
    return content.title, fact.start, content.text[fact.start : fact.end]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_offsets_count_the_characters_of_a_text_file_as_they_are(tmp_path, encoding):
    wrapped = SENTENCE.replace(" Bank", "\r\n  Bank")
    text = f"Banks\r\n\r\nIt was a cold year.\t {wrapped}  It grew.\r\n"
    (tmp_path / "a.TXT").write_bytes(text.encode(encoding))
    assert evidence(tmp_path) == ("Banks", text.index("Renée"), wrapped)


def test_decomposed_accents_keep_their_offsets(tmp_path):
    written = SENTENCE.replace("é", "e\u0301")
    (tmp_path / "a.txt").write_text(f"The cafe\u0301 closed. {written}", "utf-8")
    assert evidence(tmp_path) == ("", 18, written)
    assert "Renée" in read(tmp_path)[0][0].content.prose.replace(HIDDEN, "")


def test_markdown_is_read_as_it_is_shown_and_quoted_as_it_is_written(tmp_path):
    written = '**Renée Reed** founded [Norvia\n> Bank](b_(1).html "Helix Bank") in&nbsp;1990.'
    code = "```\nBen Hale sold Norvia Bank.\n```"
    text = f"---\ntitle: 'Banks'\n---\n{code}\n\n> ![A bank](a.png) {written}\n"
    (tmp_path / "a.md").write_text(text, "utf-8")
    assert evidence(tmp_path) == ("Banks", text.index("**"), written)


def test_a_page_gives_its_prose_only(tmp_path):
    page = """<?xml version="1.0" encoding="utf-8"?><html><head><title>Site</title></head><body>
        <nav><h1>Blog</h1>Ben Hale sold Norvia Bank.</nav>
        <script>x = 1</script><h1>Banks</h1>
        <div>Menu</div><p>Ren&eacute;e <b>Reed</b> founded<br>Norvia Bank in 1990.</p>"""
    (tmp_path / "a.html").write_text(page)
    assert evidence(tmp_path) == ("Banks", len("Banks\n\nMenu\n\n"), SENTENCE)


def test_a_pdf_gives_its_text_with_broken_words_made_whole(tmp_path):
    lines = "Renée Reed foun-", "ded Norvia Bank in 1990. It is well-", "known, very well-known."
    (tmp_path / "a.pdf").write_bytes(pdf(*lines))
    assert evidence(tmp_path) == ("", 0, SENTENCE)
    assert read(tmp_path)[0][0].content.text.count("well-known") == 2


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("ada_reed.txt", "Ada Reed is a banker.", "Ada Reed"),
        ("notes.txt", "Notes are due.", ""),
        ("doc_17.txt", "Ada Reed is a banker.", ""),
        ("a.txt", "A bank opens\nAda Reed has opened a bank in the north of Oslo.", "A bank opens"),
        ("a.txt", "On Monday the banker Ada\nReed opened a bank in Oslo.", ""),
    ],
)
def test_a_title_comes_from_the_first_line_or_the_name(tmp_path, name, text, title):
    (tmp_path / name).write_text(text)
    assert read(tmp_path)[0][0].content.title == title


def test_an_unreadable_file_is_named_and_the_rest_are_read(folder, caplog):
    bad = {"cut.pdf": pdf("Text")[:60], "scan.pdf": pdf(), "program.txt": b"\x7fELF\0\0\1"}
    for name, content in (bad | {"empty.html": b"", "a.png": b"", ".hidden.txt": b"a"}).items():
        (folder / name).write_bytes(content)
    (folder / "gone.txt").symlink_to(folder / "nowhere")
    documents, summary = read(folder)
    sources = [document.source for document in documents]
    assert sources == ["empty.html", "hale.html", "reed.txt", "firms/norvia.md"]
    assert (summary.documents, len(summary.unreadable), summary.other_files) == (4, 4, {".png": 1})
    assert all(name in caplog.text for name in [*bad, "gone.txt", "OCR"])


def test_a_folder_of_which_nothing_can_be_read_is_refused(tmp_path):
    (tmp_path / "scan.pdf").write_bytes(pdf())
    with pytest.raises(DqgError, match="none of its documents"):
        read_documents(tmp_path, Summary())


def test_a_data_file_of_any_layout_needs_no_answers(tmp_path):
    records = [
        {"id": "plain", "title": "A", "context": "One."},
        {"_id": "hotpot", "context": [["A", ["One."]], ["B", ["Two.", " Three."]]]},
        {"id": "squad", "context": "Four.", "answers": [], "is_impossible": True},
        {"id": "bad", "context": 5},
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    documents, summary = read(tmp_path / "a.jsonl")
    assert [(each.record, each.content.title, each.content.text) for each in documents] == [
        ("plain", "A", "One."),
        ("hotpot", "B", "Two. Three."),
        ("squad", "", "Four."),
    ]
    assert "line 4" in summary.unreadable[0]


def test_a_table_may_call_its_column_something_else(tmp_path):
    (tmp_path / "a.csv").write_text("title;text\nA;One.\n")
    (document,), _ = read(tmp_path / "a.csv", columns={"context": "text"})
    assert (document.source, document.content.title, document.content.text) == (
        "a.csv",
        "A",
        "One.",
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [("absent", "no such folder"), ("reed.txt", "give the folder"), ("empty", "has no .txt")],
)
def test_what_holds_no_documents_is_refused(folder, name, message):
    (folder / "empty").mkdir()
    with pytest.raises(DqgError, match=message):
        read(folder / name)
