"""From documents to checked questions, one at a time."""

import logging
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from dqg.analysis.one_example import NO_QUESTIONS
from dqg.asking.checks import Checker
from dqg.asking.corpus import Corpus
from dqg.asking.documents import Document
from dqg.asking.facts import Fact
from dqg.asking.joining import Chain, find_chains
from dqg.asking.summary import Summary
from dqg.asking.writing import Writer
from dqg.errors import DqgError
from dqg.metrics.answering import Answerer, SpanAnswerer
from dqg.model.questions import Question

if TYPE_CHECKING:
    from dqg.api import Model

log = logging.getLogger(__name__)

BATCH_SIZE = 8  # chains; small, so that the first questions come soon and `count` wastes little
NO_PLANS = (
    "This model was trained without plans, so it is not told which phrases to ask through. The "
    "checks are the same. experiment=questions trains one with plans."
)

Record = dict[str, Any]


class Questions(Iterator[Record]):
    """Records in the plain format, each made when it is asked for. `summary` counts along."""

    def __init__(
        self,
        model: "Model",
        reader: str | Answerer,
        documents: Iterable[Document],
        summary: Summary,
        seed: int = 0,
        filter: bool = True,
    ) -> None:
        self.summary, self._filter = summary, filter
        if not model.settings.generates:
            raise DqgError(NO_QUESTIONS)
        if not model.follows_plans:
            log.warning(NO_PLANS)
        if isinstance(reader, str):
            reader = SpanAnswerer(reader, model.device)
        self._corpus = Corpus(_progress(documents, "Reading", "documents"), model.builder.parser)
        self._writer, self._checker = Writer(model), Checker(self._corpus, reader)
        chains = find_chains(self._corpus, seed)
        summary.chains = len(chains)
        summary.bridges = len({chain.asked.entity.key for chain in chains})
        self._records = islice(self._ask(chains), summary.wanted)

    def __next__(self) -> Record:
        return next(self._records)

    def _ask(self, chains: list[Chain]) -> Iterator[Record]:
        summary = self.summary
        bar = _progress(chains, "Asking", "chains")
        needed = (c for c in bar if not (c.is_spare and self._checker.has_answered(c)))
        while batch := list(islice(needed, BATCH_SIZE)):
            for draft in self._writer.write(batch):
                question, reasons = self._checker.choose(draft, every_reason=not self._filter)
                summary.asked += 1
                summary.kept += not reasons
                summary.reasons.update(reasons)
                bar.set_postfix(kept=summary.kept, refresh=False)
                if not (reasons and self._filter):
                    summary.printed += 1
                    record = self._record(draft.chain, question)
                    yield record if self._filter else record | {"reasons": reasons}
        summary.is_exhausted = True

    def _record(self, chain: Chain, question: Question) -> Record:
        facts = chain.clue.fact, chain.asked.fact
        self.summary.sources.update(fact.document for fact in facts)
        # Where one passage shortens the name, the short form is the one that both have.
        names = chain.asked.entity.text, chain.clue.entity.text
        return {
            "id": f"ask-{self.summary.asked}",
            "question": question.text,
            "answer": chain.answer,
            "bridge": chain.asked.entity.key if chain.kind == "date" else min(names, key=len),
            "score": question.score,
            "context": list(map(self._passage, facts)),
        }

    def _passage(self, fact: Fact) -> Record:
        source, content, record = self._corpus.documents[fact.document]
        text = content.text[fact.start : fact.end]
        place = {"source": source, "start": fact.start, "end": fact.end}
        return {"title": content.title, "text": text, **place} | (
            {"record": record} if record else {}
        )


def _progress(items: Iterable[Any], description: str, unit: str) -> tqdm:
    return tqdm(items, description, unit=f" {unit}", delay=1, mininterval=1, leave=False)
