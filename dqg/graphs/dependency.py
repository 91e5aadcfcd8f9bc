"""The dependency graph of Pan et al. (2020): a parse tree whose nodes are phrases."""

from collections.abc import Iterator

from dqg.graphs.builder import GraphBuilder
from dqg.graphs.example import Passage
from dqg.graphs.graph import Edge, Node, NodeType
from dqg.graphs.leftovers import with_leftovers
from dqg.graphs.parse import SUBJECTS, Parse
from dqg.graphs.stanford import PART, Tree, stanford_tree
from dqg.graphs.wordlist import words_of

MODIFIERS = words_of("""
    det predet amod nn num quantmod aux auxpass neg prt poss possessive advmod appos partmod
""")

Phrases = dict[int, list[int]]  # head word -> all the words of its node


class DependencyGraphBuilder(GraphBuilder):
    """Phrases of the parse tree, with edges from dependent to head in Stanford labels."""

    def connect(self, parse: Parse, passage: Passage) -> tuple[list[Node], list[Edge]]:
        tree = stanford_tree(parse)
        phrases = {token: [token] for token in tree.labels}
        _merge_modifiers(tree, phrases, parse)
        _share_prepositions(tree)
        objects = _merge_prepositions(tree, phrases)
        index = {head: position for position, head in enumerate(sorted(phrases))}
        nodes = []
        for head in index:
            tag = parse.tags[head]
            nodes.append(Node(_words(phrases[head], parse), _type(tag, head in objects), tag))
        edges = [Edge(index[a], index[b], label) for a, b, label in _links(tree, parse)]
        return with_leftovers(parse, nodes, edges)


def _merge_modifiers(tree: Tree, phrases: Phrases, parse: Parse) -> None:
    """Fold childless modifiers into their heads, from the leaves up."""
    has_child = set(tree.predicates)
    for token in reversed(tree.top_down()):
        head = tree.heads.get(token)
        if head is None:
            continue
        if token not in has_child and _is_modifier(tree, parse, token):
            phrases[head] += phrases.pop(token)
            del tree.heads[token], tree.labels[token]
        else:
            has_child.add(head)


def _is_modifier(tree: Tree, parse: Parse, token: int) -> bool:
    label, head = tree.labels[token], tree.heads[token]
    if token in tree.dates and token > head and label != PART:
        return False  # a name does not take in the dates that follow it
    if label == "npadvmod":  # "Dutch-born" and "ten years old", but not "opened last year"
        return token < head and (tree.labels[head] in MODIFIERS or parse.tags[head][:2] != "VB")
    return label in MODIFIERS or label == PART


def _share_prepositions(tree: Tree) -> None:
    """Attach each of a preposition's coordinated objects as the first is attached."""
    for token, head in tree.heads.items():
        if tree.labels[token] == "conj" and tree.labels[head] == "pobj":
            tree.heads[token], tree.labels[token] = tree.heads[head], "pobj"


def _merge_prepositions(tree: Tree, phrases: Phrases) -> set[int]:
    """Fold each preposition into its single object, and return those objects."""
    object_of: dict[int, int] = {}
    copular = {*tree.predicates, *tree.predicates.values()}
    for token, children in tree.children().items():
        objects = [child for child in children if tree.labels[child] == "pobj"]
        if len(objects) == 1 and tree.labels[token] != "pobj" and token not in copular:
            object_of[token] = objects[0]

    for preposition, noun in object_of.items():
        if preposition not in tree.heads:
            del tree.heads[noun]
            continue
        head = tree.heads[preposition]
        is_second = tree.labels[preposition] == "conj" and head in object_of
        tree.heads[noun] = tree.heads.get(head, head) if is_second else head  # "in A and in B"
    for preposition, noun in object_of.items():
        phrases[noun] += phrases.pop(preposition)
        del tree.labels[preposition]
        tree.heads.pop(preposition, None)
    tree.heads = {token: object_of.get(head, head) for token, head in tree.heads.items()}
    return set(object_of.values())


def _links(tree: Tree, parse: Parse) -> Iterator[tuple[int, int, str]]:
    """Dependent, head and label of each edge."""
    subject_of = {
        tree.heads[token]: token for token in sorted(tree.heads) if tree.labels[token] in SUBJECTS
    }
    copula_of = {predicate: verb for verb, predicate in tree.predicates.items()}
    for token, head in tree.heads.items():
        label = tree.labels[token]
        first_verb = copula_of.get(head, head)
        clause = tree.predicates.get(token, token)
        is_verb = parse.tags[token].startswith("VB")
        if token in copula_of:
            yield head, token, "cop"
        elif label != "conj":
            yield clause, head, label
        elif is_verb and token not in subject_of and first_verb in subject_of:
            subject = subject_of[first_verb]
            yield subject, token, _subject_label(parse, token, tree.labels[subject])
        elif not is_verb and head in copula_of:
            yield copula_of[head], token, "cop"
        else:
            yield clause, tree.predicates.get(head, head), "conj"


def _subject_label(parse: Parse, verb: int, first_label: str) -> str:
    """A shared subject's label, by the voice of this verb: "was born in Oslo and wrote plays"."""
    has_own_auxiliary = parse.child(verb, "aux") is not None
    shares_auxiliary = parse.tags[verb] == "VBN" and not has_own_auxiliary
    passive = parse.child(verb, "auxpass", "agent") is not None or (
        shares_auxiliary and first_label.endswith("pass") and parse.child(verb, "dobj") is None
    )
    return first_label.removesuffix("pass") + ("pass" if passive else "")


def _words(phrase: list[int], parse: Parse) -> list[int]:
    """The phrase in order, with the hyphens inside its words, which spaCy makes tokens of."""
    members = set(phrase)
    hyphens = [
        token + 1 for token in phrase if token + 2 in members and parse.is_inner_hyphen(token + 1)
    ]
    return sorted(phrase + hyphens)


def _type(tag: str, has_preposition: bool) -> NodeType:
    if tag.startswith("VB"):
        return "verb"
    return "modifier" if has_preposition else "argument"
