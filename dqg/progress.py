"""Progress bars, on standard error so that results can be piped."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def track(
    items: Iterable[Item],
    description: str,
    total: int | None = None,
    size: Callable[[Item], int] = lambda _: 1,
) -> Iterator[Item]:
    """Yield the items; each advances the bar by its `size`, in examples."""
    bar = tqdm(desc=description, total=total, unit=" examples", delay=1, mininterval=1, leave=False)
    with bar:
        for item in items:
            yield item
            bar.update(size(item))
