"""A network with all that it takes to use it: what `dqg.load` returns."""

from collections.abc import Collection, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import torch

from dqg.analysis.changes import Names, Nodes, Pairs
from dqg.analysis.frozen import FrozenModel, fixed_subset
from dqg.analysis.named_plans import named_plans
from dqg.analysis.one_example import (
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
from dqg.api.writer import Writer
from dqg.config.settings import Settings
from dqg.config.trust import stored_settings
from dqg.data.batch import Batch
from dqg.data.cache import GraphCache
from dqg.data.describing import describe
from dqg.data.long_input import report_narrowing
from dqg.data.overlap import without_trained
from dqg.data.plans import with_plans
from dqg.data.readers import parse_example
from dqg.data.rows import to_examples, to_graphs
from dqg.data.sources import Files, Source, Split
from dqg.data.splits import training_hashes
from dqg.data.vocabulary import Vocabulary
from dqg.devices import working_device
from dqg.errors import DqgError
from dqg.model.building import build_network
from dqg.report.contrast import Contrast
from dqg.report.explanation import Explanation
from dqg.runs import checkpoint
from dqg.runs.checkpoint import Checkpoint

Context = str | Sequence[str | dict[str, Any]]


class Model(Writer):
    """A writer of questions that can also be stored, and asked why."""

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
        splits, settings = {}, self.settings
        if self.origin:  # What it was trained on decides whether it narrows a long input.
            splits = self.origin.splits
            settings = settings.model_copy(update={"data": self.origin.config["data"]})
        header = checkpoint.header(
            settings, self.vocabulary.to_dict(), splits, self.trained_on, self.training_nodes
        )
        weights = self.network.state_dict(prefix=checkpoint.NETWORK)
        checkpoint.save({"dqg": header, "state_dict": weights}, path)

    def to(self, device: torch.device | str) -> "Model":
        self.network.to(working_device(device))
        return self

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
