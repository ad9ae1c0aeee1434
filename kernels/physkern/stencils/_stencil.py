"""What every horizontal operator comes down to: a weighted sum over neighbours.

Its two loops add the same terms in the same order.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from physkern._jit import inline, threaded
from physkern.stencils._fields import Array, source
from physkern.stencils._prefetch import prefetch_row

LOOKAHEAD = 4  # rows
VECTOR_LEVELS = 4  # fewer do not repay the set-up of a vector loop


class Terms(NamedTuple):
    """`out[rows[j]] += weights[j] * field[sources[j]]`, for each j in turn.

    With `centres`, `field[centres[row]]` is first taken off each of a row's values. That difference is
    exact between close values, so a derivative of a smooth field keeps its digits.
    """

    rows: Array
    sources: Array
    weights: Array
    centres: Array | None = None


class Stencil:
    """`Terms` laid out for the kernel. The caller vouches for the indices."""

    def __init__(self, terms: Terms, rows: int) -> None:
        order = np.argsort(terms.rows, kind="stable")
        self._starts = np.searchsorted(terms.rows[order], np.arange(rows + 1))
        # Unsigned indices spare the kernel the test for a negative one.
        self._sources = terms.sources[order].astype(np.uint32)
        self._centres = None if terms.centres is None else terms.centres.astype(np.uint32)
        self._weights = {np.dtype(np.float64): terms.weights[order]}

    def __call__(self, field: Array, out: Array) -> None:
        """Both are contiguous, of one dtype and with the same levels, and do not overlap."""
        if (weights := self._weights.get(field.dtype)) is None:
            weights = self._weights[field.dtype] = self._weights[np.dtype(np.float64)].astype(field.dtype)
        rows, levels = len(out), math.prod(out.shape[1:])
        arrays = source(field, (len(field), levels)), out.reshape(rows, levels)
        work = (rows + len(weights)) * levels
        kernel = _level_by_level if levels < VECTOR_LEVELS else _row_by_row
        kernel(rows, self._starts, self._sources, weights, self._centres, *arrays, work=work)


@inline
def _value(field: Array, index: int, centres: Any, centre: int, k: int) -> float:
    if centres is None:
        return field[index, k]
    return field[index, k] - field[centre, k]


@threaded
def _level_by_level(
    start: int,
    stop: int,
    starts: Array,
    sources: Array,
    weights: Array,
    centres: Any,
    field: Array,
    out: Array,
) -> None:
    for k in range(out.shape[1]):
        j = starts[start]
        for signed in range(start, stop):  # the casts drop numba's tests for a negative index
            row, end = np.uint32(signed), starts[np.uint32(signed + 1)]
            centre, total = row if centres is None else centres[row], out.dtype.type(0)
            while j < end:
                term = np.uint64(j)
                total += weights[term] * _value(field, sources[term], centres, centre, k)
                j += 1
            out[row, k] = total


@threaded
def _row_by_row(
    start: int,
    stop: int,
    starts: Array,
    sources: Array,
    weights: Array,
    centres: Any,
    field: Array,
    out: Array,
) -> None:
    levels, zero = out.shape[1], out.dtype.type(0)
    for row in range(start, stop):
        # The CPU cannot guess where a mesh's neighbours lie.
        ahead = min(row + LOOKAHEAD, stop - 1)
        prefetch_row(out, ahead)
        for term in range(starts[ahead], starts[ahead + 1]):
            prefetch_row(field, sources[term])

        first, end = starts[row], starts[row + 1]
        centre = np.uint32(row) if centres is None else centres[row]
        if first == end:
            out[row] = zero
        for j in range(first, end - 2, 3):  # a triangle in one pass
            a, b, c = sources[j], sources[j + 1], sources[j + 2]
            wa, wb, wc = weights[j], weights[j + 1], weights[j + 2]
            for k in range(levels):
                out[row, k] = (
                    (zero if j == first else out[row, k])
                    + wa * _value(field, a, centres, centre, k)
                    + wb * _value(field, b, centres, centre, k)
                    + wc * _value(field, c, centres, centre, k)
                )
        for j in range(end - (end - first) % 3, end):
            a, wa = sources[j], weights[j]
            for k in range(levels):
                so_far = zero if j == first else out[row, k]
                out[row, k] = so_far + wa * _value(field, a, centres, centre, k)
