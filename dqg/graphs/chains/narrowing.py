"""Cutting a long example down to the sentences of its best chain.

A model that was trained on a few supporting sentences writes worse questions when it is given
whole paragraphs, because it has never had to choose among sentences.
"""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from dqg.graphs.chains.offsets import sentence_spans
from dqg.graphs.chains.ranking import find_chains
from dqg.graphs.dependency import DependencyGraphBuilder
from dqg.graphs.example import Example, Excerpt, Frame, Passage, Span
from dqg.graphs.graph import SemanticGraph
from dqg.graphs.tokenizer import blank_english, is_punctuation
from dqg.graphs.words import make_doc, read_words

# An example is long if it has more sentences than this. Text of unknown origin may be supporting
# sentences already, and only 1% of HotpotQA's have over four. Text that the user calls whole
# paragraphs is not, so it is long as soon as it has more than a chain needs.
MAX_SENTENCES = {"supporting": 4, "paragraphs": 2}
MANY_WORDS = 200  # Text of this length is parsed for sentences even if it has no full stops.


def is_long(example: Example, context: str = "supporting") -> bool:
    """Judged by its punctuation, so that short examples are not parsed twice."""
    from spacy.pipeline import Sentencizer  # Importing spaCy takes seconds.

    if example.graph or example.read:
        return False
    if sum(len(passage.text.split()) for passage in example.passages) > MANY_WORDS:
        return True
    docs = (Sentencizer()(make_doc(passage.text, blank_english())) for passage in example.passages)
    return sum(1 for doc in docs for _ in doc.sents) > MAX_SENTENCES[context]


def narrow(
    examples: Sequence[Example],
    parser: str = "en_core_web_sm",
    keep: Sequence[Collection[str]] | None = None,
    context: str = "supporting",
) -> list[Example]:
    """Each long example with only its chain's sentences, which `read` lists. Others are unchanged.

    `keep` has, for each example, phrases whose sentences are read in any case, and `context` is
    the value of `data.context`. The chain is found in the default graph, so every model reads the
    same sentences whatever graph it then builds.
    """
    found = list(examples)
    long = [at for at, example in enumerate(examples) if is_long(example, context)]
    graphs = DependencyGraphBuilder(parser).build([examples[at] for at in long])
    for at, graph in zip(long, graphs, strict=True):
        pairs = zip(graph.sentences, graph.title_mask, strict=True)
        every = {sentence for sentence, is_title in pairs if not is_title}
        if len(every) > MAX_SENTENCES[context]:
            chosen = _sentences_to_read(graph, keep[at] if keep else ())
            found[at] = with_sentences(examples[at], graph, chosen) if every - chosen else found[at]
    return found


def _sentences_to_read(graph: SemanticGraph, phrases: Collection[str]) -> set[int]:
    """The best chain's, after turning to another chain if it lacks one of the phrases."""
    chosen = set(find_chains(graph, 1)[0].sentences)
    holders = [found for phrase in phrases if (found := _holders(graph, phrase))]
    if all(chosen.intersection(found) for found in holders):
        return chosen
    passage_of = dict(zip(graph.sentences, graph.passages, strict=True))
    passages = {passage_of[sentence] for sentence in chosen}
    named = {
        min(found, key=lambda at: (at not in chosen, passage_of[at] not in passages))
        for found in holders
    }
    return named.union(find_chains(graph, 1, through=named)[0].sentences)


def _holders(graph: SemanticGraph, phrase: str) -> list[int]:
    """The sentences with a node that is the phrase, or else with its words anywhere.

    A title stands for the sentence after it, as reading that sentence brings the title along.
    """

    def spelt(words: Iterable[str]) -> str:
        return " ".join(word.lower() for word in words if not is_punctuation(word))

    wanted = spelt(read_words(phrase))
    if not wanted:
        return []
    groups = groupby(range(len(graph.tokens)), graph.sentences.__getitem__)
    stretches = [node.tokens for node in graph.nodes] + [list(tokens) for _, tokens in groups]
    texts = [
        (graph.sentences[at[0]] + graph.title_mask[at[0]], spelt(graph.tokens[i] for i in at))
        for at in stretches
    ]
    texts = [(sentence, text) for sentence, text in texts if sentence <= graph.sentences[-1]]
    exact = [sentence for sentence, text in texts if wanted == text]
    whole_words = [sentence for sentence, text in texts if f" {wanted} " in f" {text} "]
    return exact or whole_words or [sentence for sentence, text in texts if wanted in text]


def with_sentences(example: Example, graph: SemanticGraph, sentences: Collection[int]) -> Example:
    """A whole example with only these sentences of its graph, under their passages' titles."""
    assert example.read is None, "its passages no longer have the positions that the user gave"
    read = sentence_spans(example, graph, sentences)
    groups = groupby(read, lambda excerpt: excerpt.passage)
    passages = tuple(_joined(example.passages[at], list(excerpts)) for at, excerpts in groups)
    return replace(example, passages=passages, whole=example.passages, read=tuple(read))


def _joined(passage: Passage, excerpts: list[Excerpt]) -> Passage:
    text, shifts = "", []
    for before, excerpt in zip([None, *excerpts], excerpts, strict=False):
        text += " " if before and before.end < excerpt.start else ""
        shifts.append(len(text) - excerpt.start)
        text += excerpt.text
    if passage.roles is None:
        return Passage(unicodedata.normalize("NFC", text), passage.title)

    def moved(span: Span) -> Span | None:
        """The part of a span that lies in the first excerpt that it reaches into."""
        for excerpt, shift in zip(excerpts, shifts, strict=True):
            start, end = max(span[0], excerpt.start), min(span[1], excerpt.end)
            if start < end:
                return start + shift, end + shift
        return None

    frames = (
        Frame(verb, tuple((role, at) for role, span in frame.arguments if (at := moved(span))))
        for frame in passage.roles
        if (verb := moved(frame.verb))
    )
    return Passage(text, passage.title, tuple(frames))
