"""Keeping each pass of the model within a bound on memory."""

from collections.abc import Iterator

import numpy as np

EDGES_PER_EXAMPLE = 128  # Beyond this on average, as in full graphs, a pass takes fewer examples.


def within_budget(costs: np.ndarray, budget: int) -> Iterator[slice]:
    """Runs of items that together cost at most the budget. A dearer item goes alone."""
    spent, start = np.concatenate([[0], costs.cumsum()]), 0
    while start < len(costs):
        stop = max(int(spent.searchsorted(spent[start] + budget, side="right")) - 1, start + 1)
        yield slice(start, stop)
        start = stop
