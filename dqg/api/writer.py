"""From text to questions: the half of `Model` that reads, plans and searches."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from dqg.analysis.changes import Nodes, is_collection
from dqg.analysis.named_plans import NoSuchNode, named_plans
from dqg.analysis.naming import is_number
from dqg.analysis.one_example import NO_QUESTIONS
from dqg.config.settings import Settings
from dqg.data.batch import Batch, Collator
from dqg.data.long_input import is_long_input, phrases_in, report_narrowing, trained_on_short_input
from dqg.data.plans import Plan, with_plans
from dqg.data.readers import parse_example
from dqg.data.rows import lengths, to_rows
from dqg.data.sampling import scoring_batches
from dqg.data.sources import Source, Split
from dqg.data.spelling import check_spelling
from dqg.data.vocabulary import Vocabulary
from dqg.errors import DqgError
from dqg.graphs.builder import GraphBuilder
from dqg.graphs.chains import find_chains, narrow
from dqg.graphs.example import Example
from dqg.graphs.graph import SemanticGraph
from dqg.graphs.kinds import builder_from
from dqg.metrics.content import is_span
from dqg.model.distinct import distinct_questions
from dqg.model.fast import FastMode
from dqg.model.network import Network
from dqg.model.questions import Question, as_questions
from dqg.runs.checkpoint import Checkpoint

log = logging.getLogger(__name__)

NO_PLANS = (
    "this model was trained without plans, so it can't ask through phrases or chains: "
    "train it with plans.share=0.5, which init_from can add to this run"
)
NUMBER_IN_LONG_INPUT = (
    "this context is long, so a number could count in all of it or in the sentences that are read: "
    "name nodes and words by their text, or read it all with long_input=whole"
)


@dataclass(repr=False)
class Writer:
    settings: Settings
    vocabulary: Vocabulary
    network: Network
    origin: Checkpoint | None = None  # what it was loaded from, less the weights
    training_nodes: float | None = None  # the mean size of its training graphs, if that is known
    fast: bool = False  # Write questions in the fast mode. Analysis stays in fp32.

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    @cached_property
    def builder(self) -> GraphBuilder:
        return builder_from(self.settings.graph)

    @cached_property
    def fast_mode(self) -> FastMode:
        return FastMode(self.network, self.collate)

    @property
    def collate(self) -> Collator:
        return Collator(self.vocabulary, self.settings.edges, self.settings.labels)

    @property
    def follows_plans(self) -> bool:
        """Whether it was trained to ask through given phrases."""
        return self.settings.follows_plans

    @property
    def narrows(self) -> bool:
        """Whether it reads only the chain of a long input, having been trained on short ones."""
        # `settings.data` may describe other data by now, so the checkpoint's own is asked.
        data = self.origin.config["data"] if self.origin else self.settings.data
        is_short = trained_on_short_input(data.get("context"), self.training_nodes)
        return is_short and self.settings.long_input == "chain"

    def narrows_split(self, source: Source, split: Split) -> bool:
        own = self.origin.splits.values() if self.origin else ()
        return self.narrows and is_long_input(source, split, own)

    def as_read(self, examples: Sequence[Example], names: Sequence[Any] = ()) -> list[Example]:
        """The examples as this model reads them: a long one has only the sentences of its chain,
        and those with a phrase that its entry in `names` has."""
        if not self.narrows:
            return list(examples)
        context = self.settings.data.get("context", "supporting")
        found = narrow(examples, self.builder.parser, list(map(phrases_in, names)), context)
        if unclear := [at for at, own in enumerate(names) if found[at].read and _has_number(own)]:
            raise NoSuchNode(dict.fromkeys(unclear, NUMBER_IN_LONG_INPUT), len(examples))
        return found

    def batches(self, examples: Sequence[Example]) -> Iterator[Batch]:
        """Parse and batch examples by length; `positions` says where each one stood."""
        return self._batches(*self._rows(examples))

    def generate(
        self,
        context: Any,
        answer: Any,
        n_best: int | None = None,
        *,
        through: Any = None,
        distinct: int | None = None,
    ) -> Any:
        """A Question for one context and answer, or a list for lists or columns of them.

        `through` names the nodes to ask through, by text or number; with lists, it has an entry
        for each example. With `n_best`, each Question becomes a list of that many, best first.
        With `distinct`, it becomes a list of up to that many, each through another chain of facts.
        """
        many = is_collection(answer)
        examples = _examples(context, list(answer)) if many else [parse_example(context, answer)]
        if many and through is not None:
            names = _one_each(through, len(examples), "entries in through")
        else:
            names = [through] * len(examples)
        found = self.questions_through(examples, names, n_best, distinct)
        results = found if n_best or distinct else [questions[0] for questions in found]
        return results if many else results[0]

    def questions_through(
        self,
        examples: Sequence[Example],
        through: Sequence[Nodes | None],
        n_best: int | None = None,
        distinct: int | None = None,
    ) -> list[list[Question]]:
        """What `generate` does, for examples that have been read."""
        if n_best is not None and distinct is not None:
            raise DqgError("ask for either the n best questions or distinct ones, not both")
        if distinct is not None and distinct < 1:
            raise DqgError(f"distinct must be at least 1, not {distinct}")
        if distinct or any(names is not None for names in through):
            self.require_plans()
        examples = self.as_read(examples, through)
        report_narrowing(examples)
        graphs = self.builder.build(examples)
        named = named_plans(graphs, through)
        if any(g.nodes[n].in_answer for g, plan in zip(graphs, named, strict=True) for n in plan):
            log.warning("A phrase in `through` holds the answer, so the question may give it away")
        if distinct is None:
            n_best = 1 if n_best is None else n_best
            return self.questions_for(examples, n_best, graphs=graphs, plans=named)
        plans = [
            [{*own, *chain.nodes} for chain in find_chains(graph, distinct)]
            for graph, own in zip(graphs, named, strict=True)
        ]
        found = self._search(examples, graphs, plans, self.settings.search.beams)
        chosen = list(map(distinct_questions, found))
        if fewer := sum(len(questions) < distinct for questions in chosen):
            which = f"{fewer:,} of {len(chosen):,} examples have" if chosen[1:] else "The text has"
            log.warning(f"{which} too few different chains for {distinct} distinct questions")
        return chosen

    def questions_for(
        self,
        examples: Sequence[Example],
        n_best: int = 1,
        *,
        graphs: Sequence[SemanticGraph] | None = None,
        plans: Sequence[Plan | None] | None = None,
    ) -> list[list[Question]]:
        """Each example's best questions, in the examples' order. `graphs` saves parsing them
        again, and `plans` has the numbers of the nodes that each is to be asked through.

        Each example is read whole, however long it is.
        """
        if n_best < 1:
            raise DqgError(f"n_best must be at least 1, not {n_best}")
        each = [[plan or ()] for plan in plans or [None] * len(examples)]
        return [questions for (questions,) in self._search(examples, graphs, each, n_best)]

    def require_questions(self) -> None:
        if not self.settings.generates:
            raise DqgError(NO_QUESTIONS)

    def require_plans(self) -> None:
        self.require_questions()
        if not self.follows_plans:
            raise DqgError(NO_PLANS)

    def _search(
        self,
        examples: Sequence[Example],
        graphs: Sequence[SemanticGraph] | None,
        plans: Sequence[Sequence[Plan]],
        n_best: int,
    ) -> list[list[list[Question]]]:
        """For each example, the best questions through each of its plans."""
        self.require_questions()
        flat = [plan for own in plans for plan in own]
        if any(flat):
            self.require_plans()
        rows, sizes = self._rows(examples, graphs)
        if absent := _absent_answers(rows):
            which = f"{len(absent)} answers, such as" if absent[1:] else "the answer"
            log.warning(f"The passages don't contain {which} {absent[0][:80]!r}")
        owners = np.arange(len(examples)).repeat([len(own) for own in plans])
        found: dict[int, list[Question]] = {}
        for batch in self._batches(with_plans(rows.take(owners), flat), sizes[owners]):
            found.update(zip(batch.positions, self.write(batch, n_best), strict=True))
        in_order = (found[position] for position in range(len(flat)))
        return [list(islice(in_order, len(own))) for own in plans]

    @torch.inference_mode()
    def write(self, batch: Batch, n_best: int = 1) -> list[list[Question]]:
        """In fp32 unless `fast`, so that the machine's kind doesn't change a question."""
        search = self.settings.search
        search = search.model_copy(update={"beams": max(search.beams, n_best)})
        with torch.autocast(self.device.type, enabled=False):
            found = (self.fast_mode if self.fast else self.network).generate(batch, search)
        return as_questions(found, batch, self.vocabulary, search, n_best)

    def _rows(
        self, examples: Sequence[Example], graphs: Sequence[SemanticGraph] | None = None
    ) -> tuple[pa.RecordBatch, np.ndarray]:
        """The examples with their graphs, and their lengths in what the model reads."""
        rows = to_rows(examples, self.builder.build(examples) if graphs is None else graphs)
        if pretrained := self.vocabulary.pretrained:
            return rows, check_spelling("input", [rows], pretrained).source
        return rows, lengths(rows["tokens"])

    def _batches(self, rows: pa.RecordBatch, sizes: np.ndarray) -> Iterator[Batch]:
        size = max(self.settings.batch_size, FastMode.batch_size if self.fast else 1)
        for positions in scoring_batches(sizes, size):
            yield self.collate(rows.take(positions), positions).to(self.device)


def _has_number(names: Any) -> bool:
    return any(map(_has_number, names)) if is_collection(names) else is_number(names)


def _one_each(values: Any, answers: int, name: str) -> list[Any]:
    listed = list(values) if is_collection(values) else None
    if listed is None or len(listed) != answers:
        raise DqgError(f"{answers} answers need a list of as many {name}")
    return listed


def _examples(contexts: Any, answers: list[str]) -> list[Example]:
    contexts, examples = _one_each(contexts, len(answers), "contexts"), []
    for index, (context, answer) in enumerate(zip(contexts, answers, strict=True)):
        try:
            examples.append(parse_example(context, answer))
        except DqgError as error:
            raise DqgError(f"example {index}: {error}") from None
    return examples


def _absent_answers(rows: pa.RecordBatch) -> list[str]:
    pairs = zip(rows["answer"].to_pylist(), rows["answer_mask"].to_pylist(), strict=True)
    return [answer for answer, mask in pairs if not any(mask) and is_span(answer)]
