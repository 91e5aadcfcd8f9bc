"""The model's part: a noun for each bridge, and several questions for each chain."""

import re
from collections import Counter
from collections.abc import Sequence
from copy import copy
from typing import TYPE_CHECKING, NamedTuple

from dqg.asking.describing import NOUN, as_sentence
from dqg.asking.entities import KIND_NOUNS, ORGANIZATIONS, PLACE_NOUNS
from dqg.asking.joining import Chain
from dqg.data.readers import parse_example
from dqg.graphs.example import Example
from dqg.graphs.graph import SemanticGraph
from dqg.graphs.labels import content_stems
from dqg.model.questions import Question

if TYPE_CHECKING:
    from dqg.api import Model

CANDIDATES = 5
ASKED_FOR = re.compile(
    r"\b(?:what|which) (?:is the name of the )?((?:[\w.-]+ ?){1,3})", re.IGNORECASE
)


class Draft(NamedTuple):
    chain: Chain
    description: str  # of the bridge, with its noun
    sentence: str  # the chain, as the model read it
    candidates: list[Question]


class Writer:
    def __init__(self, model: "Model") -> None:
        self.model = copy(model)
        if model.follows_plans:
            # A bonus for the plan's words makes the model copy the sentence: "She founded what?"
            self.model.settings = model.settings.changed({"search": {"plan_bonus": 0}})
        self.nouns: dict[str, str] = {}  # by the bridge's key

    def write(self, chains: Sequence[Chain]) -> list[Draft]:
        self._find_nouns([chain for chain in chains if NOUN in chain.description])
        descriptions = [self._description(chain) for chain in chains]
        sentences = [
            as_sentence(c.asked.fact, c.asked.is_subject, d, c.answer_noun)
            for c, d in zip(chains, descriptions, strict=True)
        ]
        examples = [parse_example(s, c.answer) for c, s in zip(chains, sentences, strict=True)]
        graphs = self.model.builder.build(examples)
        plans = list(map(_plan, graphs)) if self.model.follows_plans else None
        found = self.model.questions_for(examples, CANDIDATES, graphs=graphs, plans=plans)
        return list(map(Draft, chains, descriptions, sentences, found))

    def _description(self, chain: Chain) -> str:
        described = chain.description.replace(NOUN, self.nouns.get(chain.asked.entity.key, ""))
        return re.sub(r"^a (?=[aeiou])", "an ", described)

    def _find_nouns(self, chains: list[Chain]) -> None:
        """No text says that Ohio is a state, but the model does when it asks for Ohio."""
        new = {c.asked.entity.key: c for c in chains if c.asked.entity.key not in self.nouns}
        examples = [_asking_for_bridge(chain) for chain in new.values()]
        found = self.model.questions_for(examples, CANDIDATES) if examples else []
        for (key, chain), questions in zip(new.items(), found, strict=True):
            is_place = chain.kind == "place"
            votes = Counter(_noun(question.text, is_place) for question in questions)
            del votes[""]
            if len(votes) == 1 and votes.total() > 1:
                self.nouns[key] = next(iter(votes))
            elif votes and votes.keys() <= ORGANIZATIONS:
                self.nouns[key] = "organization"
            else:
                self.nouns[key] = "place" if is_place else "entity"


def _asking_for_bridge(chain: Chain) -> Example:
    name = chain.clue.entity
    if chain.kind == "place":
        return parse_example(f"The meeting was held in {name.phrase}.", name.text)
    fact = chain.clue.fact
    return parse_example(f"{fact.subject.phrase} {fact.relation.words} {fact.phrase}.", name.text)


def _noun(question: str, is_place: bool) -> str:
    asked = found[1].lower().split() if (found := ASKED_FOR.search(question)) else []
    known = PLACE_NOUNS if is_place else KIND_NOUNS - PLACE_NOUNS
    return next((word for word in reversed(asked) if word in known), "")


def _plan(graph: SemanticGraph) -> list[int]:
    """The sentence holds only the chain, so the question goes through all of it but the answer."""
    return [
        number
        for number, node in enumerate(graph.nodes)
        if not node.in_answer and content_stems(graph.tokens[at] for at in node.tokens)
    ]
