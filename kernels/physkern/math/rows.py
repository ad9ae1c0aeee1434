"""The entries of a sparse matrix, grouped by row."""

from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

import numpy as np

from physkern._jit import inline, jit
from physkern.math.scalars import Array

_NOTHING_KEPT: tuple[Any, Any] = None, None


class ByRows(NamedTuple):
    """Row `rows[k]` has the entries from `starts[k]` to `starts[k + 1]`, and each entry has a column.

    Empty rows are left out, so the size follows the entries whatever the shape. The arrays are unsigned,
    which spares kernels the test for a negative index.
    """

    rows: Array
    starts: Array
    columns: Array


def _kept[T](work_out: Callable[[Any], T]) -> Callable[[Any], T]:
    """Keeps a function of a container's indices with that container, until they change."""
    name = work_out.__name__

    @wraps(work_out)
    def recall(a: Any) -> T:
        indices, results = getattr(a, "_kept", _NOTHING_KEPT)
        if indices is not a._indices:
            a._kept = a._indices, (results := {})
        if name not in results:
            results[name] = work_out(a)
        return results[name]

    return recall


@_kept
def by_rows(a: Any) -> ByRows:
    """The layout of a sparse container of two axes."""
    (height, width), count = a._shape, len(a._indices)
    rows, starts = np.empty(min(height, count), np.uint64), np.empty(min(height, count) + 1, np.uint64)
    columns = np.empty(count, _unsigned(width))
    used = _group(a._indices, width, rows, starts, columns)
    return ByRows(rows[:used], starts[: used + 1], columns)


@_kept
def as_csr(a: Any) -> tuple[Array, Array]:
    """The starts with the empty rows put back, and the columns, as in the CSR format."""
    rows, starts, columns = by_rows(a)
    if len(rows) == a._shape[0]:
        return starts, columns
    pointers = np.zeros(a._shape[0] + 1, np.uint64)
    pointers[1:][rows] = starts[1:]
    return np.maximum.accumulate(pointers), columns


@_kept
def row_of_each(a: Any) -> Array:
    """The row of each entry, unsigned."""
    return (a._indices // max(a._shape[1], 1)).astype(_unsigned(a._shape[0]))


def _unsigned(extent: int) -> type[np.unsignedinteger[Any]]:
    return np.uint32 if extent < 2**32 else np.uint64


def on_diagonal(a: Any, top: int) -> Array:
    """Which entries lie on the diagonal, if the first row is row `top` of the whole matrix."""
    rows, starts, columns = by_rows(a)
    places = np.empty(len(rows), np.int64)
    return places[: _find_diagonal(rows, starts, columns, top, places)]


@jit
def _find_diagonal(rows: Array, starts: Array, columns: Array, top: int, places: Array) -> int:
    count = 0
    for k in range(len(rows)):
        for entry in range(starts[k], starts[k + 1]):
            if np.int64(columns[entry]) - top == np.int64(rows[k]):
                places[count] = entry
                count += 1
    return count


@jit
def _group(indices: Array, width: int, rows: Array, starts: Array, columns: Array) -> int:
    used = row_end = 0
    for k in range(len(indices)):
        index = indices[k]
        if index >= row_end:
            rows[used], starts[used] = index // width, k
            row_end = (index // width + 1) * width
            used += 1
        columns[k] = index - (row_end - width)
    starts[used] = len(indices)
    return used


@inline
def rows_before(starts: Array, entry: int) -> int:
    """How many rows begin before an entry. Threads share out entries, not rows, to get equal work."""
    low, high = 0, len(starts) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if starts[middle] < entry else (low, middle)
    return low
