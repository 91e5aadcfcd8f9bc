"""A network with all that it takes to use it: what `dqg.load` returns."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from dqg.analysis.changes import Names, Nodes, Pairs, is_collection
from dqg.analysis.frozen import FrozenModel, fixed_subset
from dqg.analysis.named_plans import named_plans
from dqg.analysis.one_example import (
    NO_QUESTIONS,
    choose_goal,
    explain_one,
    require_edges,
    selection_view,
)
from dqg.analysis.pyg import PyGModel
from dqg.analysis.reruns import Reruns, Unit
from dqg.analysis.results import full_precision
from dqg.analysis.study import Study
from dqg.analysis.what_if import contrast_one, smallest_contrast
from dqg.config.settings import Settings
from dqg.config.trust import stored_settings
from dqg.data.batch import Batch, Collator
from dqg.data.cache import GraphCache
from dqg.data.describing import describe
from dqg.data.long_input import is_long_input, phrases_in, report_narrowing, trained_on_short_input
from dqg.data.overlap import without_trained
from dqg.data.plans import Plan, with_plans
from dqg.data.readers import parse_example
from dqg.data.rows import lengths, to_examples, to_graphs, to_rows
from dqg.data.sampling import scoring_batches
from dqg.data.sources import Files, Source, Split
from dqg.data.spelling import check_spelling
from dqg.data.splits import training_hashes
from dqg.data.vocabulary import Vocabulary
from dqg.devices import working_device
from dqg.errors import DqgError
from dqg.graphs.builder import GraphBuilder
from dqg.graphs.chains import find_chains, narrow
from dqg.graphs.example import Example
from dqg.graphs.graph import SemanticGraph
from dqg.graphs.kinds import builder_from
from dqg.metrics.content import is_span
from dqg.model.building import build_network
from dqg.model.distinct import distinct_questions
from dqg.model.fast import FastMode
from dqg.model.network import Network
from dqg.model.questions import Question, as_questions
from dqg.report.contrast import Contrast
from dqg.report.explanation import Explanation
from dqg.runs import checkpoint
from dqg.runs.checkpoint import Checkpoint

log = logging.getLogger(__name__)

Context = str | Sequence[str | dict[str, Any]]

NO_PLANS = (
    "this model was trained without plans, so it can't ask through phrases or chains: "
    "train it with plans.share=0.5, which init_from can add to this run"
)


@dataclass(repr=False)
class Model:
    settings: Settings
    vocabulary: Vocabulary
    network: Network
    origin: Checkpoint | None = None  # what it was loaded from, less the weights
    training_nodes: float | None = None  # the mean size of its training graphs, if that is known
    fast: bool = False  # Write questions in the fast mode. Analysis stays in fp32.

    @classmethod
    def load(
        cls, run: str | Path, overrides: dict[str, Any] | None = None, trust: Collection[str] = ()
    ) -> "Model":
        return cls.from_checkpoint(checkpoint.read(run), overrides, trust)

    @classmethod
    def from_checkpoint(
        cls, stored: Checkpoint, overrides: dict[str, Any] | None, trust: Collection[str]
    ) -> "Model":
        settings = stored_settings(stored.config, overrides or {}, trust)
        model = cls.from_weights(settings, Vocabulary.from_dict(stored.vocabulary), stored.weights)
        model.origin, model.training_nodes = stored._replace(state_dict={}), stored.training_nodes
        return model

    @classmethod
    def from_weights(
        cls, settings: Settings, vocabulary: Vocabulary, weights: dict[str, torch.Tensor]
    ) -> "Model":
        """Ready for scoring. The caller's random state is left alone."""
        with torch.random.fork_rng(devices=[]):
            network = build_network(settings, vocabulary)
        try:
            network.load_state_dict(weights)
        except RuntimeError as error:
            raise DqgError(
                "the checkpoint is from another release of dqg: its weights differ"
            ) from error
        return cls(settings, vocabulary, network.eval())

    @cached_property
    def trained_on(self) -> np.ndarray | None:
        """The hashes of its training examples, which scores and analysis leave out."""
        return training_hashes(self.origin, self.settings) if self.origin else None

    def save(self, path: str | Path) -> None:
        splits = self.origin.splits if self.origin else {}
        header = checkpoint.header(
            self.settings, self.vocabulary.to_dict(), splits, self.trained_on, self.training_nodes
        )
        weights = self.network.state_dict(prefix=checkpoint.NETWORK)
        checkpoint.save({"dqg": header, "state_dict": weights}, path)

    def to(self, device: torch.device | str) -> "Model":
        self.network.to(working_device(device))
        return self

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
        keep, context = (
            list(map(phrases_in, names)),
            self.settings.data.get("context", "supporting"),
        )
        return narrow(examples, self.builder.parser, keep, context)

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
        if distinct is None:
            n_best = 1 if n_best is None else n_best
            return self.questions_for(examples, n_best, graphs=graphs, plans=named)
        plans = [
            [{*own, *chain.nodes} for chain in find_chains(graph, distinct)]
            for graph, own in zip(graphs, named, strict=True)
        ]
        found = self._search(examples, graphs, plans, self.settings.search.beams)
        return [distinct_questions(by_plan, distinct) for by_plan in found]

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

    def require_plans(self) -> None:
        if not self.settings.generates:
            raise DqgError(NO_QUESTIONS)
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
        if not self.settings.generates:
            raise DqgError(NO_QUESTIONS)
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

    def explain(
        self,
        context: Context,
        answer: str,
        *,
        node: int | str | None = None,
        span: str | None = None,
        question: str | None = None,
        rather_than: str | None = None,
        explainer: str | None = None,
        word_explainer: str | None = None,
        through: Nodes | None = None,
    ) -> Explanation:
        """Which words and edges made the model ask its question, write a `span` of it, or select
        a `node`?

        A node is given by its number or its text. A model that only selects explains its
        likeliest node. `question` puts a question of yours in place of the model's, and
        `rather_than` explains the choice between that question and another. `through` is as in
        `generate`.
        """
        frozen, settings = self.frozen(), self.settings.analysis
        if explainer == "occlusion":  # Deletion is to edges what occlusion is to words.
            explainer, word_explainer = "deletion", word_explainer or explainer
        names = explainer or settings.explainer, word_explainer or settings.word_explainer
        with full_precision(frozen.device):
            reruns = Reruns(frozen, self._batch(context, answer, through=through, named=node))
            given = (
                None if text is None else self._batch(context, answer, text, named=(node, through))
                for text in (question, rather_than)
            )
            goal = choose_goal(frozen, reruns, node, span, *given)
            found = explain_one(frozen, reruns, goal, settings, *names)
        target, rows = found.targets.iloc[0], reruns.batch.rows
        shown = Explanation.from_tables(found, target, *names, rows, frozen)
        shown.span, shown.rather_than = span, rather_than
        return shown

    def what_if(
        self,
        context: Context,
        answer: str,
        *,
        remove: Names | None = None,
        cut: Pairs | None = None,
        mask: Names | None = None,
        nodes: Nodes | None = None,
        everywhere: bool = False,
        occlude: Nodes | None = None,
        through: Nodes | None = None,
    ) -> Contrast:
        """The selection and the question, before and after taking something from the input.

        `remove` names an edge label, and `cut` a pair of nodes, by number or text. `mask` names
        a feature to zero: in all nodes, in `nodes`, or `everywhere` that the model is told it.
        `occlude` names a word, by position or text. Each takes a list too. With `through`, both
        questions follow that plan.
        """
        asked = remove, cut, mask, nodes, everywhere, occlude
        batch = self._batch(context, answer, through=through, named=(cut, nodes, occlude))
        return _with_read(Contrast.of(*contrast_one(self.frozen(), batch, *asked)), batch)

    def what_would_change(
        self,
        context: Context,
        answer: str,
        *,
        node: int | str | None = None,
        by: Unit | None = None,
        through: Nodes | None = None,
    ) -> Contrast:
        """The smallest set found whose removal changes the question, or a `node`'s selection.

        `by` is "edges" or "words". It defaults to edges, if the model reads any.
        """
        frozen = self.frozen()
        with full_precision(frozen.device):
            reruns = Reruns(frozen, self._batch(context, answer, through=through, named=node))
            goal = choose_goal(frozen, reruns, node)
            found = Contrast.of(*smallest_contrast(frozen, reruns, goal, by))
        return _with_read(found, reruns.batch)

    def study(self, file: str | Path, train: str | Path | None = None, **settings: Any) -> Study:
        """The analysis of a file's examples: call `.probe()` or `.explain()` on it for tables.

        Keywords change `analysis` settings. The stand-in is fitted on the file `train`.
        """
        analysis = self.settings.changed({"analysis": settings}).analysis
        # The settings that all sources share say how the run read its records.
        reading = {
            key: value for key, value in self.settings.data.items() if key in Source.model_fields
        }
        # `valid` is named only so that no part of `train` is held out for it.
        files = Files(train=train, valid=file, test=file, **reading)

        def rows(split: Split, size: int | None = None) -> pa.RecordBatch:
            narrows = self.narrows_split(files, split)
            cache = GraphCache(self.settings.cache_dir, files, self.builder, narrows)
            stores = cache.prepare([split])
            describe(stores)
            return fixed_subset(without_trained(stores[split], split, self.trained_on), size)

        training = partial(rows, "train", analysis.stand_in_examples) if train else None
        return Study(self.frozen(), rows("test"), analysis, training)

    def as_pyg(self, context: Context, answer: str) -> PyGModel:
        """The content selector on one example, for torch-geometric's `Explainer`."""
        frozen = self.frozen()
        require_edges(frozen)
        return PyGModel(selection_view(frozen).predictions(self._batch(context, answer)))

    def frozen(self) -> FrozenModel:
        """A frozen copy of the network as it is now, for analysis."""
        return FrozenModel.copy_of(self.network, self.collate, self.settings.search)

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

    def _batch(
        self,
        context: Context,
        answer: str,
        question: str | None = None,
        through: Nodes | None = None,
        named: Any = None,
    ) -> Batch:
        """`named` holds the other phrases that the caller refers to, which must be read too."""
        examples = self.as_read([parse_example(context, answer, question)], [(named, through)])
        if question is None:  # A given question only adds a batch to a call that has reported.
            report_narrowing(examples)
        rows, sizes = self._rows(examples)
        if through is not None:
            self.require_plans()
            rows = with_plans(rows, named_plans(to_graphs(rows), [through]))
        with torch.inference_mode(False):
            return next(self._batches(rows, sizes))


def _with_read(contrast: Contrast, batch: Batch) -> Contrast:
    if read := to_examples(batch.rows)[0].read:
        quoted = " ".join(excerpt.text for excerpt in read)
        contrast.notes.append(f"the context is long, so the model read only: {quoted}")
    return contrast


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
