"""The reasons for which a question is dropped, and the choice among a chain's candidates.

docs/asking.md says what each reason means.
"""

import re
from collections import defaultdict, deque
from functools import lru_cache

from dqg.asking.corpus import Corpus
from dqg.asking.faithfulness import around_clue, is_faithful, is_well_formed
from dqg.asking.joining import Chain
from dqg.asking.names import stems
from dqg.asking.writing import Draft
from dqg.metrics.answering import Answerer
from dqg.metrics.content import names_answer, passages_used
from dqg.model.questions import Question

READINGS = 2  # how many of a chain's candidates the reader is given
OPENS_ASKING = re.compile(r"(?:\w+ )?(?:wh(?:o|om|at|ich|en|ere)|how)\b", re.IGNORECASE)
WORD = re.compile(r"\w+")
MAX_LIKE = 0.7  # the share of their words that two questions with one answer may have in common
RECENT = 50  # questions with the same answer that a new one is compared with

Join = tuple[frozenset[str], str | tuple[int, int]]  # an answer, and its bridge or its documents


class Checker:
    """Remembers the questions that it has kept."""

    def __init__(self, corpus: Corpus, reader: Answerer) -> None:
        self.corpus, self.read = corpus, lru_cache(maxsize=2**12)(reader)
        self._asked: set[frozenset[str]] = set()
        self._joined: set[Join] = set()
        self._by_answer: dict[frozenset[str], deque[frozenset[str]]] = defaultdict(
            lambda: deque(maxlen=RECENT)
        )

    def choose(self, draft: Draft, every_reason: bool) -> tuple[Question, list[str]]:
        """The best candidate, and the reasons against it. The reader is slow, so it is given a
        candidate that is already lost only if `every_reason` is wanted."""
        flaws = [(question, self.flaws(question.text, draft)) for question in draft.candidates]
        # "She founded what?" is a question, but "What did she found?" is a better one.
        flaws.sort(key=lambda pair: (len(pair[1]), not OPENS_ASKING.match(pair[0].text)))
        sound = [question for question, reasons in flaws[:READINGS] if not reasons]
        question, reasons = flaws[0]
        if sound or every_reason:
            answered = (one for one in sound or [question] if self._is_answered(one.text, draft))
            if (best := next(answered, None)) is None:
                reasons.append("answer_not_recovered")
            question = best or question
            if not self._is_described(draft):
                reasons.append("bridge_not_recovered")
        if self._is_duplicate(question.text, draft.chain):
            reasons.append("near_duplicate")
        if not reasons:
            self._keep(question.text, draft.chain)
        return question, reasons

    def flaws(self, question: str, draft: Draft) -> list[str]:
        """The reasons that need no reader."""
        chain, passages = draft.chain, self._passages(draft.chain)
        around = around_clue(question, draft.description)
        answer, bridge = stems(chain.answer), (chain.asked.entity, chain.clue.entity)
        bridge_names = [name for entity in bridge for name in (entity.text, entity.key)]
        marks = 1 + draft.sentence.count("?")  # A name may have one: "Who's Next?"
        is_one = question.endswith("?") and question.count("?") == marks
        has_answer = bool(answer) and answer <= stems(question)  # in whatever order
        failed = {
            "not_a_question": not is_one or (around and not is_well_formed(around, draft)),
            "names_answer": has_answer or names_answer(question, chain.answer),
            "names_bridge": any(names_answer(question, name) for name in bridge_names),
            "misspelt_name": not self._is_spelt_right(question, chain),
            "one_passage": around is None or passages_used(question, passages) < 2,
            "unfaithful": around and not is_faithful(around, draft, passages[0]),
        }
        return [reason for reason, has_failed in failed.items() if has_failed]

    def has_answered(self, chain: Chain) -> bool:
        """Whether a kept question has this answer, and this bridge or these two documents."""
        return not self._joined.isdisjoint(_joins(chain))

    def _passages(self, chain: Chain) -> list[str]:
        return [self.corpus.prose(mention.fact) for mention in (chain.asked, chain.clue)]

    def _is_spelt_right(self, question: str, chain: Chain) -> bool:
        titles = [self.corpus.title(mention.fact) for mention in (chain.asked, chain.clue)]
        spelt = set(WORD.findall(" ".join(self._passages(chain) + titles)))
        # The first word has a capital in any case, so it passes if it is a common word.
        words = WORD.findall(question)
        words = words[1:] if words and not stems(words[0]) else words
        return all(word.islower() or word in spelt or word.lower() in spelt for word in words)

    def _is_answered(self, question: str, draft: Draft) -> bool:
        """A reader that was trained on single passages often stops at the bridge. It is then asked
        again, with the bridge's name in the place of its description."""
        chain, context = draft.chain, " ".join(self._passages(draft.chain))
        answer, name = stems(chain.answer), chain.asked.entity
        bridge = (stems(name.text) | stems(chain.clue.entity.text)) - answer
        found = stems(self.read(question, context))
        if found & bridge:
            described = re.compile(re.escape(draft.description), re.IGNORECASE)
            named = name.key if chain.kind == "date" else name.phrase
            found = stems(self.read(described.sub(lambda _: named, question), context))
        return _is_match(found, answer) and not found & bridge

    def _is_described(self, draft: Draft) -> bool:
        chain = draft.chain
        question = f"{'Who' if chain.kind == 'person' else 'What'} is {draft.description}?"
        found = stems(self.read(question, self._passages(chain)[1]))
        return bool(found & stems(chain.clue.entity.text))

    def _is_duplicate(self, question: str, chain: Chain) -> bool:
        words = stems(question)
        others = self._by_answer.get(stems(chain.answer), ())
        is_like = any(len(words & other) > MAX_LIKE * len(words | other) for other in others)
        return is_like or words in self._asked or self.has_answered(chain)

    def _keep(self, question: str, chain: Chain) -> None:
        self._asked.add(stems(question))
        self._joined.update(_joins(chain))
        self._by_answer[stems(chain.answer)].append(stems(question))


def _joins(chain: Chain) -> list[Join]:
    answer, documents = stems(chain.answer), (chain.asked.fact.document, chain.clue.fact.document)
    return [(answer, chain.asked.entity.key), (answer, documents)]


def _is_match(found: frozenset[str], answer: frozenset[str]) -> bool:
    """SQuAD's F1 is at least a half. Readers differ on where a name ends: "Dr Ada Reed", "Reed"."""
    return bool(found) and 4 * len(found & answer) >= len(found) + len(answer)
