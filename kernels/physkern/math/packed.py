"""Where the free entries of an n × n structured matrix lie, and its product with a vector."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from physkern._arrays import unaliased
from physkern._jit import jit, threaded
from physkern.math.reductions import block_sum
from physkern.math.scalars import Array


@dataclass(frozen=True)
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
    out = np.empty_like(x) if into is None else into
    inputs = unaliased(free, out), unaliased(x, out)
    _times_vector((len(x) + 1) // 2, *_runs(layout, len(x)), mirror, *inputs, out, work=len(free) // 4)
    return out


@threaded
def _times_vector(
    start: int, stop: int, firsts: Array, starts: Array, mirror: int, free: Array, x: Array, out: Array
) -> None:
    # Rows are taken from both ends, so that each thread gets long and short ones.
    n = len(x)
    for low, high in ((start, stop), (max(n - stop, (n + 1) // 2), n - start)):
        _rows(low, high, firsts, starts, mirror, free, x, out)


@jit
def _rows(
    low: int, high: int, firsts: Array, starts: Array, mirror: int, free: Array, x: Array, out: Array
) -> None:
    for i in range(low, high):
        out[i] = block_sum(free[starts[i] : starts[i + 1]], x[firsts[i] :], False)
    for k in range(high if mirror else 0):  # column k below the diagonal is the image of row k
        first = max(low, k + 1)
        image, target = free[starts[k] + first - firsts[k] :], out[first:high]
        factor = x[k] if mirror > 0 else -x[k]
        for i in range(len(target)):
            target[i] += image[i] * factor
