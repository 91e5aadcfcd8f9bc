"""Which nodes and words hold the answer, and which nodes the question uses."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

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
MAX_GAP = 2  # other tokens allowed between two words of a partial mention, as for middle names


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


def covering_nodes(graph: SemanticGraph, stems: set[str]) -> set[int]:
    """For each stem, the node that contains it and covers most stems; the shorter on a tie."""
    token_stems = list(map(stem, graph.tokens))
    best: dict[str, tuple[int, int, int]] = {}
    for index, node in enumerate(graph.nodes):
        covered = stems.intersection([token_stems[position] for position in node.tokens])
        rank = (-len(covered), len(node.tokens), index)
        for found in covered:
            best[found] = min(rank, best.get(found, rank))
    return {index for _, _, index in best.values()}


def mark_nodes(graph: SemanticGraph) -> None:
    """Set every node's answer flag and both labels, from the graph's answer and question."""
    in_answer = covering_nodes(graph, answer_stems(graph.answer_tokens))
    relevant = covering_nodes(graph, content_stems(graph.question_tokens))
    linked = {edge.source for edge in graph.edges if edge.label == SIMILAR}
    for index, node in enumerate(graph.nodes):
        node.in_answer = index in in_answer
        node.relevant = index in relevant
        node.relevant_released = node.relevant or index in linked


def is_yes_or_no(answer: Sequence[str]) -> bool:
    return [word.lower() for word in answer if not is_punctuation(word)] in (["yes"], ["no"])


def answer_stems(answer: Sequence[str]) -> set[str]:
    """The stems to look for: none for yes and no, and all for a name such as "The Who"."""
    if is_yes_or_no(answer):
        return set()
    return content_stems(answer) or {stem(word) for word in answer if not is_punctuation(word)}


def mask_answer(tokens: Sequence[str], answer: Sequence[str]) -> list[bool]:
    """Mark each exact mention of the answer, case ignored; failing that, the best partial ones."""
    if is_yes_or_no(answer):
        return [False] * len(tokens)
    marked = _exact_mentions(tokens, answer) or _partial_mentions(tokens, answer)
    return [position in marked for position in range(len(tokens))]


def _exact_mentions(tokens: Sequence[str], answer: Sequence[str]) -> set[int]:
    # Characters are compared, because "Jr." is one token or two according to what follows it.
    wanted = "".join(answer).casefold()
    folded = [token.casefold() for token in tokens]
    text = "".join(folded)
    offsets = accumulate(map(len, folded), initial=0)
    token_at = {offset: position for position, offset in enumerate(offsets)}
    marked: set[int] = set()
    start = text.find(wanted) if wanted else -1
    while start >= 0:
        end = start + len(wanted)
        whole_words = start in token_at and end in token_at
        if whole_words:
            marked.update(range(token_at[start], token_at[end]))
        start = text.find(wanted, end if whole_words else start + 1)
    return marked


def _partial_mentions(tokens: Sequence[str], answer: Sequence[str]) -> set[int]:
    """The runs of answer words that cover most of its stems, if that is at least half."""
    stems = answer_stems(answer)
    runs: list[dict[str, int]] = []  # each: stem -> its position
    last = 0
    for position, found in enumerate(map(stem, tokens)):
        if found in stems:
            if not runs or found in runs[-1] or position - last > MAX_GAP + 1:
                runs.append({})
            runs[-1][found] = last = position
    needed = max([*map(len, runs), len(stems) / 2])
    best = [run.values() for run in runs if len(run) >= needed]
    return {position for run in best for position in range(min(run), max(run) + 1)}
