"""From spaCy's parse to a tree of content words in Stanford basic labels."""

import re
from dataclasses import dataclass

from dqg.graphs.parse import SUBJECTS, Parse
from dqg.graphs.wordlist import words_of

STANFORD_LABELS = {
    "acl": "partmod",
    "agent": "prep",
    "case": "possessive",
    "compound": "nn",
    "dative": "iobj",
    "intj": "discourse",
    "meta": "dep",
    "nmod": "nn",
    "nummod": "num",
    "oprd": "xcomp",
    "punct": "dep",  # what is left of it are words that the parser took for punctuation
    "relcl": "rcmod",
}
STAYS_WITH_COPULA = words_of("aux auxpass neg advmod mark conj").union(SUBJECTS)
MONTHS = words_of("""
    January February March April May June July August September October November December
    Jan. Feb. Mar. Apr. Jun. Jul. Aug. Sep. Sept. Oct. Nov. Dec.
""")
DAY = re.compile(r"[0-3]?\d(st|nd|rd|th)?")
YEAR = re.compile(r"\d{3,4}")
PART = "part"  # the label of the pieces of a date or a hyphenated word, other than its head


@dataclass(slots=True)
class Tree:
    """Only the tokens that were kept have an entry. A root has a label but no head.

    A copular verb keeps its place in `heads`, and `predicates` names what heads its clause.
    """

    heads: dict[int, int]
    labels: dict[int, str]
    predicates: dict[int, int]  # copular verb -> its predicate
    dates: set[int]  # the head of each date

    def children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {token: [] for token in self.labels}
        for token in sorted(self.heads):
            children[self.heads[token]].append(token)
        return children

    def top_down(self) -> list[int]:
        """Every token, each after its head."""
        children = self.children()
        order = [token for token in self.labels if token not in self.heads]
        for token in order:
            order.extend(children[token])
        return order


def stanford_tree(parse: Parse) -> Tree:
    order = parse.top_down()
    tree = _without_punctuation(parse, order)
    _join(tree, _hyphenated_words(parse), order)
    months = [token for token, word in enumerate(parse.words) if word in MONTHS]
    tree.dates = _join(tree, [_date_around(parse, month) for month in months], order)
    _flatten_coordination(tree, parse, order)
    _promote_predicates(tree, parse, order)
    return tree


def _without_punctuation(parse: Parse, order: list[int]) -> Tree:
    """Drop punctuation and conjunction words; their children move up."""
    tree = Tree({}, {}, {}, set())
    nearest_kept: dict[int, int] = {}  # for each token: itself, or what stands in for it
    heirs: dict[int, int] = {}  # sentence -> its root, the highest token that is kept
    for token in order:
        head = nearest_kept.get(parse.heads[token], heirs.get(parse.sentences[token]))
        if _is_dropped(parse, token):
            if head is not None:
                nearest_kept[token] = head
            continue
        nearest_kept[token] = token
        if head is None:
            heirs[parse.sentences[token]] = token
            tree.labels[token] = "root"
        else:
            tree.heads[token] = head
            tree.labels[token] = _stanford_label(parse, token)
    return tree


def _is_dropped(parse: Parse, token: int) -> bool:
    word, label = parse.lower[token], parse.labels[token]
    if parse.is_punctuation(token):
        return True
    if label == "advmod":  # as in "as well as" and "rather than"
        return parse.labels[parse.heads[token]] == "cc"
    return label in ("cc", "preconj") or (parse.tags[token] == "CC" and word in ("and", "or"))


def _stanford_label(parse: Parse, token: int) -> str:
    label = parse.labels[token]
    if label == "dative" and parse.tags[token] in ("IN", "TO"):
        return "prep"
    if label == "attr" and parse.child(parse.heads[token], "expl") is not None:
        return "nsubj"  # "there is a town" has no predicate
    return STANFORD_LABELS.get(label, label)


def _join(tree: Tree, spans: list[list[int]], order: list[int]) -> set[int]:
    """Hang each span's words from its highest, as the parser often scatters them. Returns those."""
    if not spans:
        return set()
    rank = {token: place for place, token in enumerate(order)}
    top_of: dict[int, int] = {}
    for span in spans:
        free = [t for t in span if tree.labels.get(t, PART) != PART and t not in top_of]
        if len(free) > 1:
            top_of.update(dict.fromkeys(free, min(free, key=rank.__getitem__)))
    for token, top in top_of.items():
        if token != top:
            tree.heads[token], tree.labels[token] = top, PART
    tree.heads = {token: top_of.get(head, head) for token, head in tree.heads.items()}
    return set(top_of.values())


def _hyphenated_words(parse: Parse) -> list[list[int]]:
    """The pieces of words such as "ex-husband", which are one token to Stanford's parser."""
    words: list[list[int]] = []
    for token in range(1, len(parse) - 1):
        if parse.is_inner_hyphen(token):
            if not words or words[-1][-1] != token - 1:
                words.append([token - 1])
            words[-1].append(token + 1)
    return words


def _date_around(parse: Parse, month: int) -> list[int]:
    """The tokens of "5 May 1990", "May 5, 1990", "5th of May" or "May 1990"."""

    def word(token: int) -> str:
        inside = 0 <= token < len(parse) and parse.sentences[token] == parse.sentences[month]
        return parse.words[token] if inside else ""

    start = end = month
    if DAY.fullmatch(word(month - 1)):
        start -= 1
    elif word(month - 1) == "of" and DAY.fullmatch(word(month - 2)):
        start -= 2
    elif DAY.fullmatch(word(month + 1)):
        end += 1
    year = end + 2 if word(end + 1) == "," else end + 1
    return list(range(start, (year if YEAR.fullmatch(word(year)) else end) + 1))


def _flatten_coordination(tree: Tree, parse: Parse, order: list[int]) -> None:
    """Attach every conjunct to the first, where spaCy attaches it to the one before."""
    for token in order:
        if tree.labels.get(token) == "appos" and _continues_list(parse, token):
            tree.labels[token] = "conj"
        if tree.labels.get(token) == "conj" and tree.labels[tree.heads[token]] == "conj":
            tree.heads[token] = tree.heads[tree.heads[token]]


def _continues_list(parse: Parse, token: int) -> bool:
    """The parser often takes "critic" for an apposition in "a poet, critic and editor"."""
    head = parse.heads[token]
    return (
        parse.tags[token] == parse.tags[head] == "NN"
        and parse.words[head + 1 : head + 2] == [","]
        and parse.child(token, "conj") is not None
        and parse.child(token, "det") is None
    )


def _promote_predicates(tree: Tree, parse: Parse, order: list[int]) -> None:
    """Make the predicate the head of its copular clause. The subject stays with the verb."""
    children = tree.children()
    for verb in order:
        complements = [c for c in children.get(verb, ()) if tree.labels[c] in ("attr", "acomp")]
        for complement in complements:
            tree.labels[complement] = "xcomp"
        if not complements or not parse.tags[verb].startswith("VB"):
            continue
        predicate = next((token for token in complements if token > verb), complements[0])
        for child in children[verb]:
            if child != predicate and tree.labels[child] not in STAYS_WITH_COPULA:
                tree.heads[child] = predicate
        tree.predicates[verb] = predicate
