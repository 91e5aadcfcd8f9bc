"""Which sentences of two linked parts a question would rest on.

Each sentence gets a logit, the sum of its features' weights. The weights are a logistic regression
on HotpotQA's supporting facts, which `python -m experiments.graphs.chain_weights` repeats.
"""

from dqg.graphs.chains.bridges import Link
from dqg.graphs.chains.parts import Part, Sentence, content_words
from dqg.graphs.graph import SemanticGraph

WEIGHTS = {
    "bias": -2.94,
    "first": 3.36,
    "first_and_answer_later": -1.27,
    "first_and_link_later": -0.78,
    "first_of_answer": 0.82,
    "second": 0.69,
    "later_and_nothing_else": 0.91,
    "has_answer": 1.77,
    "names_answer": 0.7,
    "names_other": 0.43,
    "shared_names": -0.38,
    "shared_words": 0.25,
    "fragment": -0.19,
    "first_with_answer": 3.07,
    "names_other_most": 0.74,
    "most_bridge": 2.68,
    "most_shared_names": 0.24,
    "most_shared_words": -0.01,
}


def sentence_features(link: Link, part: Part, other: Part) -> list[dict[str, float]]:
    """For each sentence of `part`, which `link` joins to `other`."""
    own, theirs = part.summary, other.summary
    subject = theirs.subject - own.subject

    def share(sentence: Sentence, words: set[str] | frozenset[str]) -> float:
        return len(sentence.words & words) / len(words) if words else 0.0

    sentences = part.sentences
    naming = [share(sentence, subject) for sentence in sentences]
    names = [len((sentence.names & other.names) - own.subject - subject) for sentence in sentences]
    words = [len((sentence.words - sentence.names) & theirs.words) for sentence in sentences]
    bridge = [share(sentence, link.words - own.subject) for sentence in sentences]
    # An answer that is the part's subject is in many of its sentences, and picks none of them.
    answer = [sentence.has_answer and not part.subject_is_answer for sentence in sentences]
    best = {
        "first_with_answer": _best(
            [a * (1 + n + b) for a, n, b in zip(answer, naming, bridge, strict=True)]
        ),
        "names_other_most": _best([value * (value >= 0.5) for value in naming]),
        "most_bridge": _best(bridge),
        "most_shared_names": _best(names),
        "most_shared_words": _best(words),
    }
    has_answer, has_link = any(answer), max(naming) >= 0.5
    return [
        {
            "bias": 1.0,
            "first": at == 0,
            "first_and_answer_later": at == 0 and has_answer and not answer[0],
            "first_and_link_later": at == 0 and has_link and best["names_other_most"] != 0,
            "first_of_answer": at == 0 and part.subject_is_answer,
            "second": at == 1,
            "later_and_nothing_else": at > 0 and not has_answer and not has_link,
            "has_answer": answer[at],
            "names_answer": sentence.has_answer and part.subject_is_answer,
            "names_other": naming[at],
            "shared_names": min(names[at], 3) / 3,
            "shared_words": min(words[at], 3) / 3,
            "fragment": len(sentence.words) < 3,
            **{name: at == where for name, where in best.items()},
        }
        for at, sentence in enumerate(sentences)
    ]


def _best(values: list[float] | list[int]) -> int | None:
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
