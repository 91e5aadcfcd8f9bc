"""Content words, and which nodes hold the answer or are used by the question."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from Stemmer import Stemmer

from dqg.graphs.graph import SIMILAR, SemanticGraph
from dqg.graphs.tokenizer import is_punctuation
from dqg.graphs.wordlist import words_of

# Closed classes only: spaCy's stop list also has "first", "name", "show" and the numbers, which
# answers are made of. "May" and "US" are why "may" and "us" are missing.
FUNCTION_WORDS = words_of("""
    a an the this that these those some any each every both either neither all no not n't n’t
    another other such same and or but nor so than as if because while whereas although though
    whether about above across after against along alongside among around at before behind below
    between by despite down during for from in inside into near of off on onto out over per since
    through throughout to toward towards under until up upon via with within without
    i me my we our you your he him his she her hers it its they them their theirs himself herself
    itself themselves who whom whose which what when where why how there here then also too very
    many much more most be am is are was were been being have has had having do does did
    will would shall should can could might must 's ’s 're ’re 've ’ve 'd ’d 'll ’ll 'm ’m
""")


@lru_cache(maxsize=2**16)
def is_content_word(word: str) -> bool:
    return word.lower() not in FUNCTION_WORDS and not is_punctuation(word)


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    # A stemmer holds state while it works, so threads must not share one.
    return Stemmer("english").stemWord(word.lower())


def content_stems(words: Iterable[str]) -> set[str]:
    """The lower-cased stems of the words that are neither function words nor punctuation."""
    return {stem(word) for word in words if is_content_word(word)}


def is_yes_or_no(answer: Sequence[str]) -> bool:
    return [word.lower() for word in answer if not is_punctuation(word)] in (["yes"], ["no"])


def covering_nodes(graph: SemanticGraph, stems: set[str]) -> set[int]:
    """For each stem, the node that contains it and covers most stems; the shorter on a tie.

    A title's node is taken only for a stem that the text lacks, so that titles do not change
    the labels of the text's nodes.
    """
    token_stems = list(map(stem, graph.tokens))
    best: dict[str, tuple[bool, int, int, int]] = {}
    for index, node in enumerate(graph.nodes):
        covered = stems.intersection(map(token_stems.__getitem__, node.tokens))
        if not covered:
            continue
        rank = (graph.title_mask[node.tokens[0]], -len(covered), len(node.tokens), index)
        for found in covered:
            best[found] = min(rank, best.get(found, rank))
    return {rank[-1] for rank in best.values()}


def answer_nodes(graph: SemanticGraph) -> set[int]:
    """For each content word that `answer_mask` marks, the node that holds it and most of its
    mention; the shorter on a tie."""
    holders: dict[int, list[int]] = defaultdict(list)
    for index, node in enumerate(graph.nodes):
        for position in node.tokens:
            if graph.answer_mask[position]:
                holders[position].append(index)
    chosen: set[int] = set()
    for is_marked, run in groupby(range(len(graph.tokens)), graph.answer_mask.__getitem__):
        if not is_marked:
            continue
        held = [position for position in run if position in holders]
        words = [position for position in held if is_content_word(graph.tokens[position])] or held
        covered = Counter(index for position in words for index in holders[position])
        rank = {i: (-count, len(graph.nodes[i].tokens), i) for i, count in covered.items()}
        chosen.update(min(holders[position], key=rank.__getitem__) for position in words)
    return chosen


def mark_nodes(graph: SemanticGraph) -> None:
    """Set every node's answer flag and both labels, from the answer mask and the question."""
    in_answer = answer_nodes(graph)
    relevant = covering_nodes(graph, content_stems(graph.question_tokens))
    linked = {edge.source for edge in graph.edges if edge.label == SIMILAR}
    for index, node in enumerate(graph.nodes):
        node.in_answer = index in in_answer
        node.relevant = index in relevant
        node.relevant_released = node.relevant or index in linked
