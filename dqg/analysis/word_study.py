"""The words' part of a study: their weights in each example, and the checks on those."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from dqg.analysis import summaries
from dqg.analysis.explaining import Explained, View
from dqg.analysis.explaining_words import explain_words, goals_of, word_targets
from dqg.analysis.frozen import FrozenModel
from dqg.analysis.results import Row, Tables, full_precision, weightings
from dqg.analysis.word_targets import MOST_OCCLUDED
from dqg.config.analysis import WORD_EXPLAINERS, AnalysisSettings
from dqg.data.rows import lengths
from dqg.progress import track


@dataclass
class WordStudy:
    view: View
    rows: pa.RecordBatch
    settings: AnalysisSettings

    def __post_init__(self) -> None:
        self.goals = goals_of(self.view, self.rows)
        self.too_long = lengths(self.rows["tokens"]) > MOST_OCCLUDED

    def explain(self, tables: Tables, checked: int = 0) -> Explained:
        """The first `checked` examples get every explainer, and add the checks to `tables`."""
        frozen, default = self.view.frozen, self.settings.word_explainer
        first, rest = range(len(self.rows))[:checked], range(len(self.rows))[checked:]
        found = Explained.join(
            [
                *self._each(frozen, first, WORD_EXPLAINERS, fidelity=True),
                *self._each(frozen, rest, [default]),
            ]
        )
        if first:
            for name, lines in self._checks(found, first):
                tables.add(name, ({"of": self.view.name} | line for line in lines))
        if self.too_long[: None if default == "occlusion" else checked].any():
            tables.skipped["occlusion of some examples"] = f"they have over {MOST_OCCLUDED:,} words"
        return found

    def _checks(self, found: Explained, examples: range) -> Iterator[tuple[str, list[Row]]]:
        seed = self.settings.seed
        counts = weightings(len(examples), self.settings.resamples)
        yield "word_fidelity", summaries.fidelity_curves(found, counts)
        # All layers are redrawn, since the encoder and the decoder carry a word's effect too.
        redrawn = self.view.frozen.randomised(seed + 1, whole=True)
        again = Explained.join(self._each(redrawn, examples, ["integrated_gradients", "occlusion"]))
        yield "word_randomised", list(summaries.rank_similarity(found.words, again.words, counts))

    def _each(
        self, frozen: FrozenModel, examples: range, names: Sequence[str], fidelity: bool = False
    ) -> list[Explained]:
        found = []
        with full_precision(frozen.device):
            for at in track(examples, "Weighing the words", len(examples)):
                targets = word_targets(frozen, self.rows, at, self.goals[at])
                able = [name for name in names if not (name == "occlusion" and self.too_long[at])]
                found.append(explain_words(frozen, targets, able, self.settings, fidelity))
        return found
