"""Where the free entries of an n × n structured matrix lie, and how they are written out in full."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from physkern._jit import inline, threaded
from physkern.math.scalars import Array, Scalar

_TILE = 128  # rows whose images are written together, as they lie side by side among the free entries
_SMALL = 64  # up to this n, positions are worth keeping, and a loop is not worth compiling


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
        firsts, stops = runs(self, n)[1:, :, None].astype(np.int32)
        columns = np.arange(n, dtype=np.int32)
        return (firsts <= columns) & (columns < stops)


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


def _positions(layout: Layout, n: int) -> tuple[Array, Array, Array]:
    """The flat index of each free entry and of its image, and the free entry for each element in either."""
    rows, columns = layout.mask(n).nonzero()
    sources = np.zeros((n, n), np.int64)
    sources[rows, columns] = sources[columns, rows] = np.arange(len(rows))
    return rows * n + columns, columns * n + rows, sources


_kept_positions = lru_cache(_positions)


def unpacked(layout: Layout, mirror: int, n: int, free: Array, scalar: Scalar) -> Array:
    """All n × n values: the free entries, `mirror` times their image below the diagonal, and zeros."""
    if n > _SMALL and not scalar.is_wide:
        return unpacked_rows(layout, 1, mirror, n, free, range(n))
    own, images, sources = _kept_positions(layout, n) if n <= _SMALL else _positions(layout, n)
    if mirror > 0:
        return free.take(sources)
    flat = (values := np.zeros((n, n), scalar.dtype)).ravel()
    flat[own] = free
    if mirror:
        flat[images] = scalar.wrapped(-free)
    return values


def unpacked_rows(
    layout: Layout, own: int, image: int, n: int, free: Array, rows: range, threads: bool = True
) -> Array:
    """Some rows of `own` times the free entries, plus `image` times their transpose.

    With both, the layout is an upper one, and its diagonal counts once.
    """
    values = np.empty((len(rows), n), free.dtype)
    _unpack(len(rows), rows.start, runs(layout, n), own, image, free, values, work=values.size * threads)
    return values


@threaded
def _unpack(
    start: int, stop: int, first_row: int, table: Array, own: int, image: int, free: Array, values: Array
) -> None:
    top, bottom, n = first_row + start, first_row + stop, values.shape[1]
    origins, firsts, stops = table[0], table[1], table[2]
    for i in range(top, bottom):
        row, (low, high) = values[i - first_row], (firsts[i], stops[i]) if own else (n, n)
        before, run, after = row[i if own and image else 0 : low], row[low:high], row[high:]
        source = free[origins[i] + low :]
        for j in range(len(before)):
            before[j] = 0
        for j in range(len(run)):
            run[j] = source[j] if own > 0 else -source[j]
        for j in range(len(after)):
            after[j] = 0
    for upper in range(top, bottom if image else top, _TILE):
        lower = min(upper + _TILE, bottom)
        for left in range(0, n, 4):  # four columns at a time, to store whole registers
            low = high = upper
            if left + 4 <= n:
                low = max(upper, firsts[left + 3])
                high = max(low, min(lower, stops[left]))
                for i in range(low, high):
                    for j in range(left, left + 4):
                        _reflect(origins[j] + i, image, free, values, i - first_row, j)
            for j in range(left, min(left + 4, n)):  # what lies on either side of the rows that all four have
                for k in range(max(upper, firsts[j]), min(lower, stops[j]) - (high - low)):
                    i = k if k < low else k + (high - low)
                    _reflect(origins[j] + i, image, free, values, i - first_row, j)


@inline
def _reflect(place: int, sign: int, free: Array, values: Array, row: int, column: int) -> None:
    entry = free[np.uint64(place)]
    values[np.uint64(row), np.uint64(column)] = entry if sign > 0 else -entry
