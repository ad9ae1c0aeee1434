"""The entries of a sparse matrix, grouped by row."""

from typing import Any, NamedTuple

import numpy as np

from physkern._jit import inline, jit
from physkern.math.scalars import Array


class ByRows(NamedTuple):
    """Row `rows[k]` has the entries from `starts[k]` to `starts[k + 1]`, and each entry has a column.

    Empty rows are left out, so the size follows the entries whatever the shape. The arrays are unsigned,
    which spares kernels the test for a negative index.
    """

    rows: Array
    starts: Array
    columns: Array

    def pointers(self, height: int) -> Array:
        """`starts` with the empty rows put back, as in the CSR format."""
        pointers = np.zeros(height + 1, np.uint64)
        pointers[1:][self.rows] = self.starts[1:]
        return np.maximum.accumulate(pointers)


def by_rows(a: Any) -> ByRows:
    """The layout of a sparse container of two axes, kept until its indices change."""
    kept = getattr(a, "_by_rows", None)
    if kept is None or kept[0] is not a._indices:
        (height, width), count = a._shape, len(a._indices)
        rows, starts = np.empty(min(height, count), np.uint64), np.empty(min(height, count) + 1, np.uint64)
        columns = np.empty(count, np.uint32 if width < 2**32 else np.uint64)
        used = _group(a._indices, width, rows, starts, columns)
        kept = a._by_rows = a._indices, ByRows(rows[:used], starts[: used + 1], columns)
    return kept[1]


@jit
def _group(indices: Array, width: int, rows: Array, starts: Array, columns: Array) -> int:
    used = row_end = 0
    for k, index in enumerate(indices):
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
