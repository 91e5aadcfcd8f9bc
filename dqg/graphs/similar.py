"""SIMILAR edges, which join phrases of different sentences that name the same thing."""

from collections import defaultdict
from itertools import groupby

from dqg.graphs.graph import SIMILAR, Edge, SemanticGraph
from dqg.graphs.labels import is_content_word

PHRASE_TAGS = ("NN", "PRP", "CD", "VB")  # heads of noun and verb phrases
KEY_TAGS = ("NN", "JJ", "CD")
# A phrase repeated n times would have n * n edges, so a word reaches back only this many nodes.
MAX_REPEATS = 32


def similar_edges(graph: SemanticGraph) -> list[Edge]:
    """Both edges of each pair that shares a key word and enough of its content words.

    A key word is a noun, adjective, number or capitalised word. The shared content words must be
    over 1/2 of one node's and over 1/3 of the other's.
    """
    content = [word.lower() if is_content_word(word) else "" for word in graph.tokens]
    words: dict[int, set[str]] = {}
    keys: dict[int, set[str]] = {}
    sentence: dict[int, int] = {}
    for index, node in enumerate(graph.nodes):
        if node.pos.startswith(PHRASE_TAGS):
            positions = [position for position in node.tokens if content[position]]
            words[index] = {content[position] for position in positions}
            keys[index] = {content[position] for position in positions if _is_key(graph, position)}
            sentence[index] = graph.sentences[node.tokens[0]]

    edges = []
    earlier: dict[str, list[int]] = defaultdict(list)  # word -> nodes of earlier sentences
    for _, group in groupby(sorted(sentence, key=sentence.__getitem__), sentence.__getitem__):
        nodes = list(group)
        for index in nodes:
            candidates = {other for word in words[index] for other in earlier[word][-MAX_REPEATS:]}
            for other in sorted(candidates):
                shared = words[index] & words[other]
                shorter, longer = sorted((len(words[index]), len(words[other])))
                has_key = shared & keys[index] or shared & keys[other]
                if has_key and 2 * len(shared) > shorter and 3 * len(shared) > longer:
                    edges += [Edge(other, index, SIMILAR), Edge(index, other, SIMILAR)]
        for index in nodes:
            for word in words[index]:
                earlier[word].append(index)
    return edges


def _is_key(graph: SemanticGraph, position: int) -> bool:
    return graph.tags[position].startswith(KEY_TAGS) or graph.tokens[position][0].isupper()
