"""Names and numbers as the page writes them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dqg.metrics.bootstrap import MIN_EXAMPLES
from dqg.metrics.selection import METRIC_KEYS

SELECTION = {
    "average_precision": "selection AP",
    "f1": "selection F1",
    "precision": "selection precision",
    "recall": "selection recall",
    "accuracy": "selection accuracy",
}
SELECTION_AP = METRIC_KEYS["average_precision"]
SCORES = {
    "bleu4": "BLEU-4",
    "rouge_l": "ROUGE-L",
    "meteor": "METEOR",
    **{METRIC_KEYS[metric]: name for metric, name in SELECTION.items()},
    "bleu1": "BLEU-1",
    "bleu2": "BLEU-2",
    "bleu3": "BLEU-3",
    "gives_answer": "gives the answer away",
    "multi_passage": "draws on two passages",
    "distinct1": "distinct words",
    "distinct2": "distinct bigrams",
}
HEADLINE = ("bleu4", "rouge_l", "meteor", SELECTION_AP, METRIC_KEYS["f1"])
LEADING = ("bleu4", SELECTION_AP)  # the scores that findings compare by
# The first that a table has leads its charts and findings.
PROBE_METRICS = {
    **{metric: SELECTION[metric] for metric in ("average_precision", "f1", "accuracy")},
    "log_likelihood": "log-likelihood",
    "bleu4": SCORES["bleu4"],
}
VIEWS = {"selection": "node selection", "question": "the question", "stand_in": "the stand-in"}


def number(value: float, digits: int = 2) -> str:
    """A value too small for its digits keeps its sign, which an interval's reader needs."""
    return "" if math.isnan(value) else f"{value + 0:,.{digits}f}".replace("-", "−")


def span(low: float, high: float, digits: int = 2) -> str:
    return "" if math.isnan(low) else f"{number(low, digits)} to {number(high, digits)}"


def estimate(row: Mapping[Any, Any], column: str, digits: int = 2) -> str:
    """A row's figure, with the interval in its `_low` and `_high` columns if it has one."""
    ends = span(row.get(f"{column}_low", math.nan), row.get(f"{column}_high", math.nan), digits)
    return number(row[column], digits) + f" ({ends})" * bool(ends)


def digits_for(values: Iterable[float]) -> int:
    """Decimals that show two or three figures of the largest value."""
    largest = max((abs(value) for value in values if not math.isnan(value)), default=0)
    return min(5, max(2, 1 - math.floor(math.log10(largest)))) if largest else 2


def listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def affected(row: Mapping[Any, Any]) -> str:
    """How many examples a probe's row rests on. Format 1 stored only enough to bound that."""
    return "up to " * ("affected_is_bound" in row) + counted(row["affected_examples"], "example")


def too_few(examples: int) -> list[str]:
    """A note to stand in place of findings, if there are too few examples for any."""
    note = f"No findings from only {counted(examples, 'example')}: they need {MIN_EXAMPLES}."
    return [note] if examples < MIN_EXAMPLES else []


def probe_metrics(table: Any) -> dict[str, str]:
    present = set(table["metric"])
    return {metric: name for metric, name in PROBE_METRICS.items() if metric in present}
