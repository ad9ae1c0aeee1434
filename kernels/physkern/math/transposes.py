"""Transposes of containers with two axes."""

from typing import Any

import numpy as np

from physkern._jit import PARALLEL_WORK, inline, threaded
from physkern.math.container import Container
from physkern.math.operands import apart
from physkern.math.rows import by_rows, rows_before
from physkern.math.scalars import Array

_TILE = 32  # a tile's rows and columns stay in the first-level cache
_FEW_ROWS = 8  # too few for an inner loop
_BY_SIZE = {dtype.itemsize: dtype for dtype in map(np.dtype, ("u1", "u2", "f4", "f8", "c16"))}


def transposed[C: Container](a: C, into: Array | None = None) -> C:
    """A fresh transpose in the backend of `a`. A dense one is written to `into`, if given."""
    height, width = a._shape
    if a._indices is not None:
        indices, values = _sparse(a)
        return a._new((width, height), a._scalar, indices, values)
    out = np.empty((width, height), a._scalar.dtype) if into is None else into
    if a._scalar.is_wide or out.size < PARALLEL_WORK:
        out[...] = a._values.T
    else:
        _by_tiles(max(a._shape), _as_bits(apart(a._values, into)), _as_bits(out), work=out.size)
    return a._new(out.shape, a._scalar, None, out)


def _as_bits(values: Array) -> Array:
    """Moving values needs only their size, so one kernel serves many dtypes."""
    bits = _BY_SIZE[values.itemsize]
    return values if values.dtype is bits else values.view(bits)


def _sparse(a: Any) -> tuple[Array, Array]:
    (height, width), values, count = a._shape, a._values, len(a._values)
    if a._scalar.is_wide or width > 8 * count:  # too wide for a count of each column
        rows, columns = np.divmod(a._indices, width)
        order = np.argsort(columns, kind="stable")
        return (columns * height + rows)[order], values[order]
    (rows, starts, columns), bits = by_rows(a), _as_bits(values)
    indices, moved = np.empty(count, np.int64), np.empty(count, bits.dtype)
    _sort_by_column(count, rows, starts, columns, bits, height, width, indices, moved)
    return indices, moved if bits is values else moved.view(values.dtype)


@threaded
def _by_tiles(start: int, stop: int, a: Array, out: Array) -> None:
    """The threads share out the longer axis. A tile is longer where the other axis is too short for it."""
    height, width = a.shape
    length = _TILE * _TILE // min(height, width, _TILE)
    for first in range(start, stop, length):
        along = slice(first, min(first + length, stop))
        for second in range(0, min(height, width), _TILE):
            across = slice(second, second + _TILE)
            rows, columns = (along, across) if height > width else (across, along)
            _move_tile(a[rows, columns], out[columns, rows])


@inline
def _move_tile(source: Array, target: Array) -> None:
    if len(source) < _FEW_ROWS:
        for i in range(source.shape[0]):
            for j in range(source.shape[1]):
                target[j, i] = source[i, j]
    else:
        for j in range(source.shape[1]):
            for i in range(source.shape[0]):
                target[j, i] = source[i, j]


@threaded
def _sort_by_column(
    start: int,
    stop: int,
    rows: Array,
    starts: Array,
    columns: Array,
    values: Array,
    height: int,
    width: int,
    indices: Array,
    moved: Array,
) -> None:
    # Each thread counts all the entries, to find where in each column its own rows go.
    first, last = rows_before(starts, start), rows_before(starts, stop)
    places, own = np.zeros(width + 1, np.int64), starts[first]
    for entry in range(own):
        places[columns[entry]] += 1
    for entry in range(own, np.uint64(len(columns))):
        places[np.int64(columns[entry]) + 1] += 1
    for column in range(1, width):
        places[column] += places[column - 1]
    for k in range(first, last):
        row = np.int64(rows[k])
        for entry in range(starts[k], starts[k + 1]):
            column = columns[entry]
            place = np.uint64(places[column])
            places[column] += 1
            indices[place], moved[place] = np.int64(column) * height + row, values[entry]
