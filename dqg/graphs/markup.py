"""HTML that is left in a text, read as a browser would show it."""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from itertools import accumulate

from dqg.graphs.tokenizer import is_visible

INLINE = "a|abbr|b|cite|code|em|font|i|mark|small|span|strong|sub|sup|u"
BLOCK = "blockquote|br|div|h[1-6]|li|ol|p|table|td|th|tr|ul"
MARKUP = re.compile(
    r"<sup(?:\s[^<>]{0,500})?>(?P<raised>[-−]?\d{1,9})</sup>"
    rf"|</?(?:(?P<inline>{INLINE})|(?P<block>{BLOCK}))(?:\s[^<>=]{{1,50}}=[^<>]{{0,500}})?\s?/?>"
    r"|&(?P<entity>#\d{1,7}|#x[0-9a-f]{1,6}|\w{2,32});",
    re.IGNORECASE,
)
SUPERSCRIPTS = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
# Other raised text is a word of its own, but for the end of "1st", and so is a number's base.
SET_APART = re.compile(r"<sup\b[^<>]*>(?!(?:st|nd|rd|th)<|\[)|(?<=\d)<sub\b", re.IGNORECASE)
CLOSING_TAG = re.compile(r"</(\w+)>")


def without_markup(text: str) -> str:
    """The text with its entities decoded and its tags removed."""
    if "&" not in text and "<" not in text:
        return text
    return "".join(shown for _, shown in _pieces(text))


def visible_before(text: str) -> list[int]:
    """For each offset into the text, how many visible characters a reader has met before it."""
    counts: list[int] = []
    for written, shown in _pieces(text):
        if written == shown:
            counts += map(is_visible, shown)
        else:
            counts += [sum(map(is_visible, shown)), *[0] * (len(written) - 1)]
    return list(accumulate(counts, initial=0))


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of the text as it is written and as it is shown."""
    # A tag that is never closed, as in "the <p> element", is something that the text talks about.
    closed = {"br", *map(str.lower, CLOSING_TAG.findall(text))}
    done = 0
    for found in MARKUP.finditer(text):
        if found["raised"]:
            shown = found["raised"].translate(SUPERSCRIPTS)
        elif entity := found["entity"]:
            if not (entity.startswith("#") or f"{entity};" in html5):
                continue
            shown = html.unescape(found[0])
        elif (found["inline"] or found["block"]).lower() in closed:
            shown = " " if found["block"] or SET_APART.match(text, found.start()) else ""
        else:
            continue
        yield text[done : found.start()], text[done : found.start()]
        yield found[0], shown
        done = found.end()
    yield text[done:], text[done:]
