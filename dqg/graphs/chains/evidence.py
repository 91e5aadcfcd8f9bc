"""Which sentences of two linked parts a question would rest on.

Each sentence gets a logit, the sum of its features' weights. The weights are a logistic regression
on HotpotQA's supporting facts, which `python -m experiments.graphs.chain_weights` repeats.
"""

from itertools import pairwise

from dqg.graphs.chains.bridges import MIN_NAMING, Link
from dqg.graphs.chains.parts import Part, Sentence, content_words
from dqg.graphs.graph import SemanticGraph

WEIGHTS = {
    "bias": -2.21,
    "first": 2.32,
    "first_and_answer_later": -1.1,
    "first_about_answer": 0.83,
    "first_about_bridge": 0.86,
    "first_compared": 1.85,
    "second": 0.52,
    "later_and_nothing_else": 0.94,
    "has_answer": 1.91,
    "has_answer_as_subject": 0.63,
    "names_other": 0.56,
    "has_answer_and_names_other": -1.21,
    "sentences_in_part": -1.32,
    "best_with_answer": 3.02,
    "names_other_most": 0.66,
    "names_bridge_most": 2.71,
}


def sentence_features(link: Link, part: Part, other: Part) -> list[dict[str, float]]:
    """For each sentence of `part`, which `link` joins to `other`."""
    own, theirs = part.summary, other.summary
    subject = theirs.subject - own.subject

    def share(sentence: Sentence, words: set[str] | frozenset[str]) -> float:
        return len(sentence.words & words) / len(words) if words else 0.0

    sentences = part.sentences
    naming = [share(sentence, subject) for sentence in sentences]
    bridge = [share(sentence, link.words - own.subject) for sentence in sentences]
    # An answer that is the part's subject is in many of its sentences, and picks none of them.
    answer = [sentence.has_answer and not part.subject_is_answer for sentence in sentences]
    linked_answer = [a * (1 + n + b) for a, n, b in zip(answer, naming, bridge, strict=True)]
    best = {
        "best_with_answer": _best(linked_answer),
        "names_other_most": _best([value * (value >= MIN_NAMING) for value in naming]),
        "names_bridge_most": _best(bridge),
    }
    has_answer, has_link = any(answer), max(naming) >= MIN_NAMING
    return [
        {
            "bias": 1.0,
            "first": at == 0,
            "first_and_answer_later": at == 0 and has_answer and not answer[0],
            "first_about_answer": at == 0 and part.subject_is_answer,
            "first_about_bridge": at == 0 and link.words == own.subject,
            "first_compared": at == 0 and link.kind == "comparison",
            "second": at == 1,
            "later_and_nothing_else": at > 0 and not has_answer and not has_link,
            "has_answer": answer[at],
            "has_answer_as_subject": sentence.has_answer and part.subject_is_answer,
            "names_other": naming[at],
            "has_answer_and_names_other": answer[at] and naming[at] >= MIN_NAMING,
            "sentences_in_part": min(len(sentences), 8) / 8,
            **{name: at == where for name, where in best.items()},
        }
        for at, sentence in enumerate(sentences)
    ]


def _best(values: list[float]) -> int | None:
    """Where the first of the highest values stands, unless all are 0."""
    return values.index(max(values)) if any(values) else None


def weighed(features: dict[str, float], weights: dict[str, float]) -> float:
    return sum(weights.get(name, 0) * value for name, value in features.items())


def sentence_logits(link: Link) -> dict[int, float]:
    """By the sentence's number, for both parts."""
    return {
        sentence.number: weighed(features, WEIGHTS)
        for part, other in ((link.near, link.far), (link.far, link.near))
        for sentence, features in zip(
            part.sentences, sentence_features(link, part, other), strict=True
        )
    }


def evidence(link: Link, logits: dict[int, float]) -> set[int]:
    """Each part's likeliest sentence, the likeliest with the answer, and any other likely one."""
    with_answer = [sentence for sentence in link.near.sentences if sentence.has_answer]
    groups = [link.near.sentences, link.far.sentences]
    if with_answer and not link.near.subject_is_answer:
        groups.append(with_answer)
    chosen = {max((each.number for each in group), key=logits.__getitem__) for group in groups}
    return chosen | {number for number, logit in logits.items() if logit > 0}


def antecedents(
    graph: SemanticGraph, entity: dict[int, int], link: Link, chosen: set[int]
) -> set[int]:
    """The sentences without which a reader of the chosen ones would not know whom they are about.

    A title is always read, so it makes a sentence that only names the same subject unnecessary.
    `entity` leads from a pronoun's node to the node that it stands for.
    """
    needed = set()
    for part in (link.near, link.far):
        read = [sentence for sentence in part.sentences if sentence.number in chosen]
        if not (part.title or any(sentence.words & part.summary.subject for sentence in read)):
            needed.add(part.sentences[0].number)
        for node in (entity[at] for sentence in read for at in sentence.nodes if at in entity):
            tokens = graph.nodes[node].tokens
            if not part.title & content_words(graph, tokens) and not graph.title_mask[tokens[0]]:
                needed.add(graph.sentences[tokens[0]])
    return needed


def other_halves(graph: SemanticGraph, link: Link, chosen: set[int]) -> set[int]:
    """The neighbours of chosen sentences that the parser has cut in two, as after "Yahoo!"."""
    halves = set()
    for part in (link.near, link.far):
        for before, after in pairwise(part.sentences):
            # In text that has no capitals at all, a small first letter says nothing.
            first, second = (graph.tokens[each.tokens[0]] for each in (before, after))
            if second.islower() and not first.islower() and {before.number, after.number} & chosen:
                halves |= {before.number, after.number}
    return halves
