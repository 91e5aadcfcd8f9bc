"""The text, title and paragraphs of a .txt, .md, .html or .pdf file."""

import logging
import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import lxml.html
from lxml.etree import ParserError
from markdown_it import MarkdownIt
from markdown_it.token import Token

from dqg.data.readers.opening import STRAY_BYTE, open_bytes, open_text
from dqg.errors import DqgError
from dqg.graphs.markup import without_markup
from dqg.graphs.tokenizer import clean

# Stands in for each character of markup. Tokenising drops it, so offsets stay those of the file.
HIDDEN = "\N{ZERO WIDTH SPACE}"
MAX_CHARACTERS = 20_000_000
MAX_TITLE_WORDS = 16

LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)?")
LINE_ENDS_PARAGRAPH = re.compile(r"[.!?][\"'”’)]*\s*$")
FRONT_MATTER = re.compile(r"---[ \t]*\r?\n.*?\n(?:---|\.\.\.)[ \t]*\r?\n", re.DOTALL)
FRONT_TITLE = re.compile(r"""^title:\s*["']?(.+?)["']?\s*$""", re.MULTILINE)
LINK_TARGET = re.compile(r"\](?:\((?:[^()]|\([^()]*\))*+\)|\[[^\]]*\])?|>")
BROKEN_WORD = re.compile(r"\b(\w*[a-z])[-‐\N{SOFT HYPHEN}] *\n([a-z]+)")
COMPOUND = re.compile(r"\b\w+-\w+")
ACCENTED = re.compile(r"\w[\u0300-\u036f]+")
LIGATURE = re.compile("[ﬀ-ﬆ]")
NOT_PROSE = "head script style template noscript nav footer aside pre svg button select"
BLOCKS = "p div li dd dt td th h1 h2 h3 h4 h5 h6 blockquote section article header figcaption"


class Content(NamedTuple):
    title: str  # empty if the file has none
    text: str  # what offsets count in
    prose: str  # as long as `text`, with HIDDEN in place of markup
    paragraphs: list[tuple[int, int]]

    def normalised(self) -> "Content":
        """With a plain title, and "é" spelt one way, as the parser has learnt it."""

        def compose(found: re.Match[str]) -> str:
            return unicodedata.normalize("NFC", found[0])[: len(found[0])].ljust(
                len(found[0]), HIDDEN
            )

        title = unicodedata.normalize("NFC", clean(without_markup(self.title)))
        return self._replace(title=title, prose=ACCENTED.sub(compose, self.prose))


def read_txt(path: Path) -> Content:
    return from_text(_decode(path))


def from_text(text: str, title: str | None = None) -> Content:
    """Blank lines part paragraphs. Unless a title is given, a short first line is taken for it."""
    paragraphs: list[tuple[int, int]] = []
    is_open = False
    for line in LINE.finditer(text):
        if has_words := bool(line[0].strip()):
            start = paragraphs.pop()[0] if is_open else line.start()
            paragraphs.append((start, line.end()))
        is_open = has_words
    if title is None and paragraphs:
        start, end = paragraphs[0]
        first, *rest = text[start:end].splitlines(keepends=True)
        # A line of wrapped prose is about as long as the next, which may go on in lower case.
        is_apart = len(first) < 0.8 * max(map(len, rest), default=0) or first.isupper()
        stands_alone = not rest or (is_apart and not rest[0].lstrip()[:1].islower())
        is_short = len(first.split()) <= MAX_TITLE_WORDS and not LINE_ENDS_PARAGRAPH.search(first)
        if stands_alone and is_short and (rest or paragraphs[1:]):
            title, paragraphs[0] = " ".join(first.split()), (start + len(first), end)
    return Content(title or "", text, text, paragraphs)


def read_markdown(path: Path) -> Content:
    """Only paragraphs are prose: headings, code, tables and front matter are passed over."""
    text = _decode(path)
    front = found[0] if (found := FRONT_MATTER.match(text)) else ""
    title = found[1] if (found := FRONT_TITLE.search(front)) else ""
    starts = [line.start() for line in LINE.finditer(text, len(front))]
    prose = [char if char.isspace() else HIDDEN for char in text]
    # dqg decodes entities when it tokenises, and unjoined text can be found again in the file.
    parser = MarkdownIt().enable("table").disable(["entity", "text_join"])
    tokens, paragraphs = parser.parse(text[len(front) :]), []
    for opening, inline in pairwise(tokens):
        if inline.type != "inline" or not inline.map:
            continue
        start, end = (starts[line] for line in inline.map)
        if opening.type == "paragraph_open":
            paragraphs.append((start, end))
            _reveal(inline.children or [], text, start, end, prose)
        elif opening.type == "heading_open" and not (title or paragraphs):
            title = "".join(c.content for c in inline.children or [] if c.type != "html_inline")
    return Content(title.strip(), text, "".join(prose), paragraphs)


def _reveal(tokens: list[Token], text: str, at: int, end: int, prose: list[str]) -> None:
    """Copy to `prose` the characters of a paragraph that a reader of the rendered page sees."""
    for token in tokens:
        if token.type in ("link_close", "image"):
            at = target.end() if (target := LINK_TARGET.search(text, at, end)) else at
            continue
        for word in token.content.split():
            if (start := text.find(word, at, end)) >= 0:
                at = start + len(word)
                if token.type != "html_inline":
                    prose[start:at] = word


def read_html(path: Path) -> Content:
    """The page's prose, with a blank line after each block."""
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, huge_tree=True)
    try:
        page = lxml.html.document_fromstring(_decode(path).encode(), parser)
    except ParserError:  # The page is empty.
        return from_text("")
    in_head = list(page.iter("title"))
    for element in list(page.iter(*NOT_PROSE.split())):
        element.drop_tree()
    # A heading in the page's own header is the name of the site.
    headings = page.xpath("//main//h1 | //article//h1") or page.xpath("//h1[not(ancestor::header)]")
    title = " ".join((headings or in_head)[0].text_content().split()) if headings or in_head else ""
    for element in page.iter("br"):
        element.tail = f" {element.tail or ''}"
    mark = "\N{PARAGRAPH SEPARATOR}"
    for element in page.iter(*BLOCKS.split()):
        element.text, element.tail = mark + (element.text or ""), mark + (element.tail or "")
    blocks = (" ".join(block.split()) for block in page.text_content().split(mark))
    return from_text("\n\n".join(filter(None, blocks)), title)


def read_pdf(path: Path) -> Content:
    """The text boxes that pdfminer finds, with the words that line ends broke made whole."""
    from pdfminer.high_level import extract_text  # slow to import, and many folders have no PDF

    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # Its warnings are about drawing.
    with open_bytes(path) as file:
        try:
            text = extract_text(file)  # type: ignore[arg-type]
        except Exception as error:  # pdfminer raises all kinds on a damaged file.
            cause = f"{type(error).__name__}: {error}".removesuffix(": ")[:200]
            raise DqgError(f"{path}: the PDF is damaged or has a password ({cause})") from error
    if not text.strip():
        raise DqgError(f"{path}: the PDF has no text; if it is a scan, run OCR on it first")
    text = LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    compounds = set(COMPOUND.findall(_within_limit(text, path)))

    def mend(found: re.Match[str]) -> str:
        """The hyphen stays if the word has it elsewhere too, as "well-known" may."""
        hyphenated = "-".join(found.groups())
        return hyphenated if hyphenated in compounds else "".join(found.groups())

    return from_text(BROKEN_WORD.sub(mend, text.replace("\f", "\n")))


def _within_limit(text: str, path: Path) -> str:
    if len(text) > MAX_CHARACTERS:
        raise DqgError(f"{path}: over the limit of {MAX_CHARACTERS:,} characters; split it")
    return text


def _decode(path: Path) -> str:
    with open_text(path, newline="") as file:
        text = _within_limit(file.read(MAX_CHARACTERS + 1), path)
    if "\0" in text:
        raise DqgError(f"{path}: it has NUL bytes, which text has not; save it in UTF-8")
    if stray := STRAY_BYTE.search(text):
        line = text.count("\n", 0, stray.start()) + 1
        raise DqgError(f"{path}, line {line}: a stray byte in UTF-8 text; save it in UTF-8")
    return text


READERS: dict[str, Callable[[Path], Content]] = {
    ".txt": read_txt,
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".html": read_html,
    ".htm": read_html,
    ".pdf": read_pdf,
}
