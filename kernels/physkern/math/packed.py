"""Where the free entries of an n × n structured matrix lie, and its product with a vector."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from physkern._jit import threaded
from physkern.math.lanes import block_sum
from physkern.math.scalars import Array

_DEALT = 16  # neighbouring rows that go to one hand, so that memory is read in long runs


@dataclass(frozen=True, eq=False)
class Layout(ABC):
    """Each row has one run of free entries. A `row` is an integer or an array of them."""

    gap: int = 0  # 1 leaves out the diagonal

    @abstractmethod
    def first(self, row: Any) -> Any:
        """The column at which a row's run begins."""

    @abstractmethod
    def start(self, n: int, row: Any) -> Any:
        """The number of free entries above a row."""

    def side(self, count: int) -> int:
        """The n of a matrix with this many free entries."""
        n = math.isqrt(2 * count) + self.gap
        if n == 0 or self.start(n, n) != count:
            raise ValueError(f"{count} free entries do not fill a triangle")
        return n

    def place(self, n: int, row: int, column: int) -> int | None:
        """Which free entry an element is, if any."""
        place = self.start(n, row) + column - self.first(row)
        return place if self.start(n, row) <= place < self.start(n, row + 1) else None

    def mask(self, n: int) -> Array:
        """True at the free entries."""
        firsts, starts = _runs(self, n)
        columns = np.arange(n, dtype=np.int32)
        return (firsts[:, None] <= columns) & (columns < (firsts + np.diff(starts)).astype(np.int32)[:, None])


class Upper(Layout):
    def first(self, row: Any) -> Any:
        return row + self.gap

    def start(self, n: int, row: Any) -> Any:
        return row * (n - self.gap) - row * (row - 1) // 2


class Lower(Layout):
    def first(self, row: Any) -> Any:
        return 0 * row

    def start(self, n: int, row: Any) -> Any:
        return row * (row + 1) // 2 - row * self.gap


class Diagonal(Layout):
    def first(self, row: Any) -> Any:
        return row

    def start(self, n: int, row: Any) -> Any:
        return row

    def side(self, count: int) -> int:
        if count == 0:
            raise ValueError("a diagonal needs at least one entry")
        return count


@lru_cache(maxsize=16)
def _runs(layout: Layout, n: int) -> tuple[Array, Array]:
    return layout.first(np.arange(n, dtype=np.int32)), layout.start(n, np.arange(n + 1))


def times_vector(layout: Layout, mirror: int, free: Array, x: Array, into: Array | None) -> Array:
    """The product with `x` of the free entries, plus `mirror` times their image below the diagonal."""
    # A row adds its image to many elements. So the rows are dealt into hands that have a result each, and
    # whose number depends on n alone, so that the bits do not depend on the threads.
    n = len(x)
    hands = min(1 << (n // 256).bit_length(), 64)
    results = np.zeros((hands, n), x.dtype)
    _deal_rows(hands, *_runs(layout, n), mirror, free, x, results, work=len(free) // 4)
    if hands == 1 and into is None:
        return results[0]
    with np.errstate(all="ignore"):
        return np.add.reduce(results, dtype=x.dtype, out=into)


@threaded
def _deal_rows(
    start: int, stop: int, firsts: Array, starts: Array, mirror: int, free: Array, x: Array, results: Array
) -> None:
    hands, n = results.shape
    for hand in range(start, stop):
        for top in range(hand * _DEALT, n, hands * _DEALT):
            for i in range(top, min(top + _DEALT, n)):
                row = free[starts[i] : starts[i + 1]]
                results[hand, i] += block_sum(row, x[firsts[i] :], False)
                if mirror:
                    image, below = row[i + 1 - firsts[i] :], results[hand, i + 1 :]
                    factor = x[i] if mirror > 0 else -x[i]
                    for j in range(len(image)):
                        below[j] += image[j] * factor
