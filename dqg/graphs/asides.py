"""Bracketed asides, which are parsed apart and then hung from the word before them.

Encyclopaedia sentences put dates, pronunciations and other scripts between subject and verb. Left
in place, they often cost the parser the subject.
"""

from bisect import bisect
from typing import TYPE_CHECKING, NamedTuple

from dqg.graphs.parse import Parse, texts_of
from dqg.graphs.tokenizer import is_punctuation

if TYPE_CHECKING:
    from spacy.tokens import Doc


class SplitPassage(NamedTuple):
    docs: list["Doc"]  # the main text, then each aside
    positions: list[list[int]]  # for each of those, where its tokens are in the passage
    spaces: list[bool]  # the passage's own


def split_asides(doc: "Doc") -> SplitPassage:
    keys = doc.to_array("ORTH").tolist()
    asides = _find_asides(texts_of(keys, doc)) if doc.vocab.strings["("] in keys else []
    if not asides:
        return SplitPassage([doc], [], [])
    spaces = [bool(space) for space in doc.to_array("SPACY").tolist()]
    inside = {token for aside in asides for token in aside}
    positions = [[token for token in range(len(keys)) if token not in inside], *asides]
    closed_up = spaces.copy()
    for aside in reversed(asides):
        closed_up[aside[0] - 1] = closed_up[aside[-1]]
    docs = [
        type(doc)(doc.vocab, [keys[t] for t in tokens], [closed_up[t] for t in tokens])
        for tokens in positions
    ]
    return SplitPassage(docs, positions, spaces)


def _find_asides(words: list[str]) -> list[list[int]]:
    """The tokens of each outermost pair of brackets that stands within a sentence."""
    pairs: list[tuple[int, int]] = []
    opened: list[int] = []
    for token, word in enumerate(words):
        if word == "(":
            opened.append(token)
        elif word == ")" and opened:
            start = opened.pop()
            while pairs and pairs[-1][0] > start:
                pairs.pop()
            pairs.append((start, token))
    return [
        list(range(start, end + 1))
        for start, end in pairs
        if start > 0 and words[start - 1] not in (".", "!", "?")
    ]


def join_asides(passage: SplitPassage, parts: list[Parse]) -> Parse:
    """One parse from those of the main text and its asides."""
    if len(parts) == 1:
        return parts[0]
    main, main_positions = parts[0], passage.positions[0]
    rows: dict[int, tuple] = {}  # position in the passage -> its entry in each of a parse's lists
    for number, (part, positions) in enumerate(zip(parts, passage.positions, strict=True)):
        heads = [positions[head] for head in part.heads]
        labels, sentences = part.labels.copy(), part.sentences
        if number > 0:
            anchor = _anchor(main, bisect(main_positions, positions[0]) - 1)
            sentences = [main.sentences[anchor]] * len(part)
            for token, head in enumerate(part.heads):
                if head == token:
                    heads[token], labels[token] = main_positions[anchor], _label(part, token)
        columns = part.words, part.tags, part.entities, part.lemmas, labels, heads, sentences
        rows.update(zip(positions, zip(*columns, strict=True), strict=True))
    words, *rest = map(list, zip(*(rows[token] for token in range(len(rows))), strict=True))
    return Parse(words, passage.spaces, *rest)


def _anchor(main: Parse, before: int) -> int:
    """The word that an aside is about: the head of the name that it follows."""
    is_mid_sentence = before > 0 and main.sentences[before - 1] == main.sentences[before]
    if is_mid_sentence and is_punctuation(main.words[before]):  # a closing quotation mark, say
        before -= 1
    trails_its_head = main.labels[before] in ("nummod", "case") and main.heads[before] < before
    return main.heads[before] if trails_its_head else before


def _label(aside: Parse, root: int) -> str:
    tag = aside.tags[root]
    if tag.startswith("VB"):
        return "acl" if aside.subject(root) is None or tag in ("VBN", "VBG") else "parataxis"
    return "prep" if tag == "IN" else "appos"
