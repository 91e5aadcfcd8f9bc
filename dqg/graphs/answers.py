"""Where a text mentions the answer: the one matcher behind the word mask and the node flag.

It tries ever looser ways of comparing, and stops at the first that finds a mention.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, filterfalse, groupby

from dqg.graphs.labels import is_content_word, is_yes_or_no, stem
from dqg.graphs.tokenizer import is_punctuation
from dqg.graphs.words import FOOTNOTE

PLAIN_MARKS = str.maketrans("‘’‚ʼ′`´“”„″‐‑‒–—―−", "'" * 7 + '"' * 4 + "-" * 7)
# A number with its separators, or a run of letters and digits.
PIECE = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?(?![^\W_])|[^\W_]+")
FOOTNOTE_MARK = re.compile(FOOTNOTE)
# What the looser ways must not look past: "C++" is not "C", nor is "-5" "5", nor "3.10" "3.1".
SIGN = re.compile(r"[+#%$£€¥]|^-(?=\d)|\.\d*[1-9]0+$")
SIGN_OF_WORD = {"percent": "%", "per": "%", "dollars": "$", "pounds": "£", "euros": "€"}
MAX_GAP = 2  # other tokens allowed between two words of a partial mention, as for middle names
BREAK = "\0"  # ends each text, so that no mention runs from one into the next

Spelling = Callable[[str], tuple[str, ...]]


def mask_answer(
    tokens: Sequence[str], answer: Sequence[str], texts: Sequence[object] | None = None
) -> list[bool]:
    """Mark the answer's mentions. `texts` says, per token, which passage or title it is from."""
    footnotes = _footnotes(tokens) if "[" in tokens and not _footnotes(answer) else set()
    words: list[str] = []
    places: list[int] = []
    for _, text in groupby(range(len(tokens)), texts.__getitem__ if texts else lambda _: 0):
        kept = list(filterfalse(footnotes.__contains__, text))
        words += [*map(tokens.__getitem__, kept), BREAK]
        places += [*kept, -1]
    mask = [False] * len(tokens)
    for mention in _mentions(words, answer):
        for at in mention:
            mask[places[at]] = True
    return mask


def _mentions(words: list[str], answer: Sequence[str]) -> list[range]:
    if is_yes_or_no(answer):
        return [range(at, at + 1) for at in range(len(words)) if _is_named_yes(words, at, answer)]
    for spelling in (_as_written, _without_case, _letters_and_digits):
        found = [
            run for run in _spelt(words, answer, spelling) if not _is_other(words, run, answer)
        ]
        if spelling is _letters_and_digits:
            found = [run for run in found if _has_same_signs(words, run, answer)]
        if found:
            return found
    if footnotes := _footnotes(answer):
        return _mentions(words, [word for at, word in enumerate(answer) if at not in footnotes])
    return [
        run
        for run in _partial_mentions(words, answer)
        if _has_same_signs(words, run, answer) and not _is_other(words, run, answer)
    ]


def _footnotes(tokens: Sequence[str]) -> set[int]:
    """The tokens of marks such as "[2]" and "[note 3]"."""
    return {
        position
        for start, token in enumerate(tokens)
        if token == "[" and start
        for end in (start + 2, start + 3)
        if end < len(tokens)
        and FOOTNOTE_MARK.fullmatch(f"[{' '.join(tokens[start + 1 : end])}{tokens[end]}")
        for position in range(start, end + 1)
    }


@lru_cache(maxsize=2**16)
def _as_written(word: str) -> tuple[str, ...]:
    return (unicodedata.normalize("NFC", word.translate(PLAIN_MARKS)),)


@lru_cache(maxsize=2**16)
def _without_case(word: str) -> tuple[str, ...]:
    return (_as_written(word)[0].casefold(),)


@lru_cache(maxsize=2**16)
def _letters_and_digits(word: str) -> tuple[str, ...]:
    """No case, accents or punctuation, and "1,990.0" as "1990"."""
    if word in (BREAK, "&"):
        return ("and" if word == "&" else word,)
    letters = unicodedata.normalize("NFKD", word.casefold())
    pieces = PIECE.findall("".join(char for char in letters if not unicodedata.combining(char)))
    numbers = (piece.rstrip("0").rstrip(".") if "." in piece else piece for piece in pieces)
    # A number keeps its bounds, or the score "1-2" would be the answer "12".
    return tuple(
        f"<{piece.replace(',', '')}>" if piece[0].isdigit() else piece for piece in numbers
    )


def _spelt(words: list[str], answer: Sequence[str], spelling: Spelling) -> Iterator[range]:
    """The runs of words that spell the answer. Characters are compared, not tokens, because
    "Jr." is one token or two according to what follows it."""
    wanted = "".join(piece for word in answer for piece in spelling(word))
    spelt = list(map(spelling, words))
    text = "".join(chain.from_iterable(spelt))
    start = text.find(wanted) if wanted else -1
    if start < 0:
        return
    owners = [at for at, pieces in enumerate(spelt) for _ in pieces]
    offsets = accumulate(map(len, chain.from_iterable(spelt)), initial=0)
    piece_at = {offset: number for number, offset in enumerate(offsets)}
    while start >= 0:
        end = start + len(wanted)
        is_whole = start in piece_at and end in piece_at
        if is_whole:
            yield range(owners[piece_at[start]], owners[piece_at[end] - 1] + 1)
        start = text.find(wanted, end if is_whole else start + 1)


def _is_other(words: list[str], run: range, answer: Sequence[str]) -> bool:
    """The pronoun "us" is no mention of "US", nor "who" of "WHO"."""
    word = words[run[0]]
    is_function_word = word.lower() == "us" or not is_content_word(word)
    is_acronym = len(answer) == 1 and len(answer[0]) > 1 and answer[0].isupper()
    return len(run) == 1 and is_function_word and is_acronym and not word.isupper()


def _has_same_signs(words: list[str], run: range, answer: Sequence[str]) -> bool:
    """The answer's signs are in or beside the run, and the run has no plus or minus of its own."""
    around = words[max(0, run.start - 1) : run.stop + 1]
    offered = _signs(around).union(SIGN_OF_WORD.get(word, "") for word in around)
    return _signs(words[run.start : run.stop]) & {"+", "-"} <= _signs(answer) <= offered


def _signs(words: Sequence[str]) -> set[str]:
    return {sign for word in words for sign in SIGN.findall(_as_written(word)[0])}


def _is_named_yes(words: list[str], at: int, answer: Sequence[str]) -> bool:
    """Yes and no are no spans of the text, unless it has them as a whole name: "the band Yes"."""
    if words[at] not in answer or not words[at].istitle():
        return False
    previous = words[at - 1] if at else BREAK
    following, after_it = [*words[at + 1 : at + 3], BREAK, BREAK][:2]
    if previous in (BREAK, ".", "!", "?", ":", '"', "“"):
        return following in ("is", "are", "was", "were", "(")
    is_number = following[0].isdigit() or (following == "." and after_it[0].isdigit())  # "No. 1"
    return previous.islower() and not following[0].isupper() and not is_number


def _partial_mentions(words: list[str], answer: Sequence[str]) -> list[range]:
    """The runs of answer words, in any order, that cover most of its stems: over half of them."""
    stems = {stem(_plain(word)) for at, word in enumerate(answer) if _tells_apart(answer, at)}
    runs: list[dict[str, int]] = []  # each: stem -> its position
    last = 0
    for at, found in enumerate(map(stem, map(_plain, words))):
        if found in stems and _tells_apart(words, at):
            between = words[last + 1 : at] if at - last <= MAX_GAP + 1 else [BREAK]
            if not runs or found in runs[-1] or BREAK in between or any(map(str.isdigit, between)):
                runs.append({})
            runs[-1][found] = last = at
    kept = []
    for run in runs:
        span = range(min(run.values()), max(run.values()) + 1)
        if 2 * len(run) > len(stems) and not _names_another(words, span, answer, stems):
            kept.append((len(run), span))
    most = max((size for size, _ in kept), default=0)
    return [span for size, span in kept if size == most]


def _tells_apart(words: Sequence[str], at: int) -> bool:
    """It is a content word, or a letter as in "vitamin A" and "World War I"."""
    return is_content_word(words[at]) or (at > 0 and words[at] in ("A", "I"))


def _names_another(words: list[str], span: range, answer: Sequence[str], stems: set[str]) -> bool:
    """A mention may leave words out or add a middle name, but not put one word for another."""
    found = {stem(_plain(words[at])) for at in span if _tells_apart(words, at)}
    if stems <= found:  # The University of West Virginia is not the University of Virginia.
        return "of" in answer and found != stems
    content = [at for at in range(len(answer)) if _tells_apart(answer, at)]
    missing = [at for at in content if stem(_plain(answer[at])) not in found]
    first, last = content[0], content[-1]
    # Without its head a name is another's: New York is neither the New York Times nor the Bank of
    # New York.
    head = answer.index("of") - 1 if "of" in answer else last
    return (
        not found <= stems
        or (head in missing and answer[head][0].isupper())
        or (first in missing and span.start > 0 and _tells_apart(words, span.start - 1))
        or (last in missing and _tells_apart(words, span.stop))
        or _is_in_other_name(words, span)
    )


@lru_cache(maxsize=2**16)
def _plain(word: str) -> str:
    return "".join(_letters_and_digits(word)) or word


def _is_in_other_name(words: list[str], span: range) -> bool:
    """A name or number goes on beside it, as "New South" does in "New South Africa"."""
    after = span.stop + (words[span.stop : span.stop + 1] in ([","], ["of"]))
    beside = words[max(0, span.start - 1) : span.start] + words[span.stop : span.stop + 1]
    return any(word[0].isdigit() for word in words[after : after + 1]) or any(
        (word[0].isupper() and is_content_word(word)) or word[0].isdigit()
        for word in beside
        if not is_punctuation(word)
    )
