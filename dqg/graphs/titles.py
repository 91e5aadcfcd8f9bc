"""A passage's title: its words, its nodes, and what it names. Titles are not parsed."""

from itertools import pairwise
from typing import NamedTuple

from dqg.graphs.graph import Edge, Node
from dqg.graphs.labels import is_content_word
from dqg.graphs.parse import Parse
from dqg.graphs.referents import (
    GROUP,
    MAX_NAME,
    THING,
    UNKNOWN,
    Referent,
    Word,
    common_noun_pronouns,
    is_personal_name,
    noun_pronouns,
)
from dqg.graphs.tokenizer import blank_english, is_punctuation
from dqg.graphs.wordlist import words_of
from dqg.graphs.words import make_doc

AFTER_TITLE = Word(":", space=True, tag=":", entity="O")  # shows a model where the text begins
FUNCTION_TAGS = {"the": "DT", "a": "DT", "an": "DT", "and": "CC", "'s": "POS", "’s": "POS"}
MARK_TAGS = {"-": "HYPH", "(": "-LRB-", ")": "-RRB-", "&": "CC", ":": ":"}
HEADLINE_VERBS = words_of("is are was were has have had will may can could would should must")


class Title(NamedTuple):
    name: list[Word]
    suffix: list[Word]  # such as "(1956 film)", with its brackets

    def words(self) -> list[Word]:
        """As the model reads them."""
        *words, last = self.name + self.suffix
        return [*words, last._replace(space=False), AFTER_TITLE]

    def phrases(self) -> tuple[list[Node], list[Edge]]:
        """A node for the name, and one for the suffix, over positions in `words()`."""
        nodes = []
        for start, words in ((0, self.name), (len(self.name), self.suffix)):
            kept = [at for at, word in enumerate(words) if word.is_in_nodes()]
            if kept:
                tag = "NN" if words[kept[-1]].text.islower() else "NNP"
                nodes.append(Node([start + at for at in kept], "argument", tag))
        return nodes, [Edge(1, 0, "appos")] if len(nodes) == 2 else []

    def referent(self) -> Referent | None:
        """What the passage is about, unless the title is no name for it."""
        words = [word.text for word in self.name]
        if len(words) > MAX_NAME or words[:2] == ["List", "of"] or _is_headline(words):
            return None
        kind = self.suffix[-2].text.lower() if self.suffix else ""
        referent = Referent(self.name, UNKNOWN, nouns={kind, *map(str.lower, words)})
        if pronouns := common_noun_pronouns(kind):
            referent.pronouns = pronouns
        elif not is_personal_name(self.name):
            is_plural = words[-1].endswith("s") or "&" in words
            last = noun_pronouns(words[-1].lower())
            referent.pronouns = GROUP if last == GROUP or (is_plural and not last) else THING
        return referent


def read_title(title: str | None, parse: Parse) -> Title | None:
    """None if there is no title, or it has no word. `parse` is that of its passage."""
    tokens = (
        [(t.text, bool(t.whitespace_)) for t in make_doc(title, blank_english())] if title else []
    )
    texts = [text for text, _ in tokens]
    if all(map(is_punctuation, texts)):
        return None
    # Words that the passage has too are annotated as it has them.
    seen = {word: at for at, word in reversed(list(enumerate(parse.words)))}
    words = [
        Word(text, space, parse.tags[at], parse.entities[at])
        if (at := seen.get(text)) is not None and not is_punctuation(text)
        else Word(text, space, _guess_tag(text), "O")
        for text, space in tokens
    ]
    opening = max((at for at, text in enumerate(texts) if text == "("), default=0)
    has_suffix = texts[-1] == ")" and not all(map(is_punctuation, texts[:opening]))
    return Title(words[:opening], words[opening:]) if has_suffix else Title(words, [])


def _is_headline(words: list[str]) -> bool:
    """It has a verb, by the look of it: "Helix buys Voltaic", but not "2009 Browns season"."""
    return any(
        word in HEADLINE_VERBS
        or (
            word.islower()
            and is_content_word(word)
            and len(word) > 2
            and is_content_word(following)
            and (word.endswith(("s", "ed")) or (len(word) > 3 and not following.islower()))
        )
        for word, following in pairwise(words)
    ) or any(a == "to" and b.islower() and is_content_word(b) for a, b in pairwise(words))


def _guess_tag(word: str) -> str:
    if is_punctuation(word):
        return MARK_TAGS.get(word, ",")
    if word.isdigit():
        return "CD"
    if is_content_word(word):
        return "NN" if word.islower() else "NNP"
    return FUNCTION_TAGS.get(word.lower(), "IN")
