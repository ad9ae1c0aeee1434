"""What every horizontal operator comes down to: a weighted sum over neighbours.

Its three loops add the same terms in the same order.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import uint64

from physkern._jit import inline, threaded
from physkern._prefetch import CACHE_LINE, prefetch
from physkern.stencils._fields import Array, source

Table = tuple[Array, Array, Array, Array]  # where each row's terms start; sources, weights and centres

LOOKAHEAD = 4  # rows
VECTOR_LEVELS = 12  # fewer do not repay the set-up of a vector loop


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
        # Unsigned indices spare the kernel the test for a negative one.
        self._starts = np.searchsorted(terms.rows[order], np.arange(rows + 1)).astype(np.uint64)
        self._sources = terms.sources[order].astype(np.uint32)
        self._centred = terms.centres is not None
        self._centres = (
            np.zeros(rows, np.uint32) if terms.centres is None else terms.centres.astype(np.uint32)
        )
        self._weights = {np.dtype(np.float64): terms.weights[order]}

    def __call__(self, field: Array, out: Array) -> None:
        """Both are contiguous, of one dtype and with the same levels, and do not overlap."""
        if (weights := self._weights.get(field.dtype)) is None:
            weights = self._weights[field.dtype] = self._weights[np.dtype(np.float64)].astype(field.dtype)
        rows, levels = len(out), math.prod(out.shape[1:])
        field = source(field, (len(field), levels))
        # Taking off a row of zeros changes no bit, and lets one compiled loop serve every operator.
        base = field if self._centred else source(np.zeros(levels, field.dtype), (1, levels))
        kernel = _one_level if levels == 1 else _few_levels if levels < VECTOR_LEVELS else _many_levels
        table = self._starts, self._sources, weights, self._centres
        kernel(rows, table, base, field, out.reshape(rows, levels), work=(rows + len(weights)) * levels)


@threaded
def _one_level(start: int, stop: int, table: Table, base: Array, field: Array, out: Array) -> None:
    starts, sources, weights, centres = table
    j, values = starts[start], field.flat
    for row in range(uint64(start), uint64(stop)):
        centre, total, end = base.flat[centres[row]], out.dtype.type(0), starts[row + uint64(1)]
        while j < end:
            total += weights[j] * (values[sources[j]] - centre)
            j += uint64(1)
        out.flat[row] = total


@threaded
def _few_levels(start: int, stop: int, table: Table, base: Array, field: Array, out: Array) -> None:
    """Four levels at a time, in registers. Where they run out, the last one is repeated."""
    starts, sources, weights, centres = table
    last = out.shape[1] - 1
    for row in range(uint64(start), uint64(stop)):
        centre, end = centres[row], starts[row + uint64(1)]
        for k in range(0, last + 1, 4):
            a, b, c, d = (
                uint64(k),
                uint64(min(k + 1, last)),
                uint64(min(k + 2, last)),
                uint64(min(k + 3, last)),
            )
            ca, cb, cc, cd = base[centre, a], base[centre, b], base[centre, c], base[centre, d]
            ta = tb = tc = td = out.dtype.type(0)
            j = starts[row]
            while j < end:
                at, w = sources[j], weights[j]
                ta, tb = ta + w * (field[at, a] - ca), tb + w * (field[at, b] - cb)
                tc, td = tc + w * (field[at, c] - cc), td + w * (field[at, d] - cd)
                j += uint64(1)
            out[row, a], out[row, b], out[row, c], out[row, d] = ta, tb, tc, td


@inline
def _prefetch_row(array: Array, row: int) -> None:
    at, step = row * array.shape[1], CACHE_LINE // 4 if array.itemsize == 4 else CACHE_LINE // 8
    while at < (row + 1) * array.shape[1]:  # a `range` would divide by its step
        prefetch(array, at)
        at += step


@threaded
def _many_levels(start: int, stop: int, table: Table, base: Array, field: Array, out: Array) -> None:
    starts, sources, weights, centres = table
    levels, zero = out.shape[1], out.dtype.type(0)
    for row in range(start, stop):
        # The CPU cannot guess where a mesh's neighbours lie.
        ahead = min(row + LOOKAHEAD, stop - 1)
        _prefetch_row(out, ahead)
        for term in range(starts[ahead], starts[ahead + 1]):
            _prefetch_row(field, np.int64(sources[term]))

        first, end, centre = np.int64(starts[row]), np.int64(starts[row + 1]), centres[row]
        if first == end:
            for k in range(levels):
                out[row, k] = zero
        for j in range(first, end - 2, 3):  # a triangle in one pass
            a, b, c = sources[j], sources[j + 1], sources[j + 2]
            wa, wb, wc = weights[j], weights[j + 1], weights[j + 2]
            for k in range(levels):
                here = base[centre, k]
                out[row, k] = (
                    (zero if j == first else out[row, k])
                    + wa * (field[a, k] - here)
                    + wb * (field[b, k] - here)
                    + wc * (field[c, k] - here)
                )
        for j in range(end - (end - first) % 3, end):
            a, wa = sources[j], weights[j]
            for k in range(levels):
                out[row, k] = (zero if j == first else out[row, k]) + wa * (field[a, k] - base[centre, k])
