"""Where the free entries of an n × n structured matrix lie, and how they are written out in full."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from physkern._jit import threaded
from physkern.math.scalars import Array, Scalar

_BAND = 16  # rows whose images are written together, as they lie side by side among the free entries
_SMALL = 64  # up to this n, masks are worth keeping, and a loop is not worth compiling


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
        """True at the free entries. It must not be written to."""
        return _kept_mask(self, n) if n <= _SMALL else _mask(self, n)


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
def runs(layout: Layout, n: int) -> Array:
    """Origins, firsts and stops: row i has the columns j from its first to its stop, at its origin + j."""
    firsts, starts = layout.first(np.arange(n)), layout.start(n, np.arange(n + 1))
    return np.array([starts[:-1] - firsts, firsts, firsts + np.diff(starts)], np.int64)


@lru_cache(maxsize=16)
def diagonal(layout: Layout, n: int) -> Array:
    """Which free entries lie on the diagonal."""
    return np.empty(0, np.int64) if layout.gap else runs(layout, n)[0] + np.arange(n)


def _mask(layout: Layout, n: int) -> Array:
    firsts, stops = runs(layout, n)[1:, :, None].astype(np.int32)
    columns = np.arange(n, dtype=np.int32)
    return (firsts <= columns) & (columns < stops)


_kept_mask = lru_cache(_mask)


def unpacked(layout: Layout, mirror: int, n: int, free: Array, scalar: Scalar, threads: bool = True) -> Array:
    """All n × n values: the free entries, `mirror` times their image below the diagonal, and zeros."""
    if n > _SMALL and not scalar.is_wide:
        values = np.empty((n, n), scalar.dtype)
        _unpack(n, runs(layout, n), mirror, free, values, work=values.size * threads)
        return values
    values, mask = np.zeros((n, n), scalar.dtype), layout.mask(n)
    if mirror:
        values.T[mask] = free if mirror > 0 else scalar.wrapped(-free)
    values[mask] = free
    return values


@threaded
def _unpack(start: int, stop: int, table: Array, mirror: int, free: Array, values: Array) -> None:
    origins, firsts, stops = table[0], table[1], table[2]
    for top in range(start, stop, _BAND):
        bottom = min(top + _BAND, stop)
        for i in range(top, bottom):
            row = values[i, i if mirror else 0 :]
            for j in range(len(row)):
                row[j] = 0
            source, run = free[origins[i] + firsts[i] :], values[i, firsts[i] : stops[i]]
            for j in range(len(run)):
                run[j] = source[j]
        for j in range(bottom if mirror else 0):
            for i in range(max(top, j + 1), bottom):
                image = free[np.uint64(origins[j] + i)]
                values[np.uint64(i), np.uint64(j)] = image if mirror > 0 else -image
