"""Kernels on vectors: cross and wedge products, polar form, and scaling each by its own factor."""

import math
from functools import partial
from typing import Any

import numpy as np
from numba.extending import register_jitable

from physkern._jit import inline, jit, threaded
from physkern.math import sparse
from physkern.math.bands import in_bands
from physkern.math.container import Container
from physkern.math.lanes import sums_from
from physkern.math.operands import apart, filled, for_scalar, wrap
from physkern.math.reductions import BLOCK, SAFE_SQUARES, real_parts
from physkern.math.rows import by_rows, row_of_each
from physkern.math.scalars import Array, Scalar
from physkern.math.storage import checked_shape

_SMALLEST_SQUARE, _RESCUE = SAFE_SQUARES[8]
_SMALLEST_IN_F32 = SAFE_SQUARES[4][0]
_LONG = 32  # from this many elements on, a vector's squares are summed in lanes
_CAST_AT_ONCE = 1 << 14  # integers, so that no copy of them all is made
_NOTHING = {np.dtype(kind): np.empty(0, kind) for kind in (np.float32, np.float64)}
_NO_ROWS = np.empty(0, np.uint64)


def cross[C: Container](a: C, b: Container, into: Array | None) -> C:
    """The cross products of the vectors along the last axis, which has 3 elements."""
    scalar = a._scalar
    if a._indices is None and b._indices is None:
        return a._new(a._shape, scalar, None, _dense_cross(scalar, a._values, b._values, into))
    if a._indices is None or b._indices is None:
        return a._new(a._shape, scalar, None, in_bands(partial(_dense_cross, scalar), [a, b], into))
    room = 3 * min(len(a._indices), len(b._indices))
    indices, values = np.empty(room, np.int64), np.empty(room, scalar.dtype)
    kernel = _sparse_cross.py_func if scalar.is_wide else _sparse_cross
    count = kernel(a._indices, a._values, b._indices, b._values, scalar.zero, indices, values)
    indices, values = sparse.first(count, indices, values)
    if scalar.is_wide:
        indices, values = sparse.without_zeros(indices, scalar.wrapped(values))
    return a._new(a._shape, scalar, indices, values)


def _dense_cross(scalar: Scalar, a: Array, b: Array, out: Array | None) -> Array:
    if out is None:
        out = np.empty(a.shape, scalar.dtype)
    else:
        a, b = apart(a, out, in_step=True), apart(b, out, in_step=True)
    size = out.size
    for_scalar(_cross, scalar)(size // 3, a.ravel(), b.ravel(), out.ravel(), work=size)
    return wrap(out, scalar)


@register_jitable(forceinline=True)
def _crossed(a: Any, b: Any) -> Any:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@threaded
def _cross(start: int, stop: int, a: Array, b: Array, out: Array) -> None:
    a, b, out = a[3 * start :], b[3 * start :], out[3 * start :]
    for k in range(stop - start):
        x, y, z = 3 * k, 3 * k + 1, 3 * k + 2
        out[x], out[y], out[z] = _crossed((a[x], a[y], a[z]), (b[x], b[y], b[z]))


@jit
def _sparse_cross(
    ai: Array, av: Array, bi: Array, bv: Array, zero: Any, indices: Array, values: Array
) -> int:
    """Writes the entries of the products of the vectors that both have entries in, and counts them."""
    i = j = count = 0
    while i < len(ai) and j < len(bi):
        first = max(ai[i], bi[j]) // 3 * 3
        if ai[i] < first:
            i += 1
        elif bi[j] < first:
            j += 1
        else:
            i, x = _vector_at(ai, av, i, first, zero)
            j, y = _vector_at(bi, bv, j, first, zero)
            product = _crossed(x, y)
            for axis in range(3):
                indices[count], values[count] = first + axis, product[axis]
                count += values[count] != 0
    return count


@register_jitable(forceinline=True)
def _vector_at(indices: Array, values: Array, entry: int, first: int, zero: Any) -> Any:
    """The entry after the vector that begins at flat index `first`, and that vector."""
    x = y = z = zero
    while entry < len(indices) and indices[entry] - first < 3:
        axis, value = indices[entry] - first, values[entry]
        x, y, z = value if axis == 0 else x, value if axis == 1 else y, value if axis == 2 else z
        entry += 1
    return entry, (x, y, z)


def wedge[C: Container](a: C, b: Container, into: Array | None) -> C:
    """The matrix a[i] b[j] - a[j] b[i] of two vectors."""
    (n,), scalar = a._shape, a._scalar
    if a._indices is None or b._indices is None:
        return a._new((n, n), scalar, None, _dense_wedge(a._whole(), b._whole(), scalar, into))
    shape, used = checked_shape((n, n)), sparse.union(a._indices, b._indices)
    values = _dense_wedge(
        sparse.values_at(a.entries(), used), sparse.values_at(b.entries(), used), scalar, None
    )
    return a._new(shape, scalar, *sparse.without_zeros(np.add.outer(used * n, used).ravel(), values.ravel()))


def _dense_wedge(a: Array, b: Array, scalar: Scalar, into: Array | None) -> Array:
    out = np.empty((len(a), len(a)), a.dtype) if into is None else into
    for_scalar(_wedge, scalar)(len(a), apart(a, into), apart(b, into), out, work=out.size)
    return wrap(out, scalar)


@threaded
def _wedge(start: int, stop: int, a: Array, b: Array, out: Array) -> None:
    for i in range(start, stop):
        ai, bi, row = a[i], b[i], out[i]
        for j in range(len(a)):
            row[j] = ai * b[j] - a[j] * bi


def polar(vectors: Container, radii: Array | None, directions: Array | None) -> None:
    """Fill in the norm of each row, and its stored values over that norm. Either may be None.

    They must not overlap the vectors, but `directions` may be the same floats.
    """
    if vectors._scalar.is_integer:
        _polar_of_integers(vectors, radii, directions)
        return
    parts, (count, dim) = vectors._values.ravel(), vectors._shape
    rows = starts = _NO_ROWS
    if vectors._indices is not None:
        rows, starts, _ = by_rows(vectors)
        if radii is not None and len(rows) < count:
            radii.fill(0)
        count, dim = len(rows), 1
    nothing = _NOTHING[vectors._scalar.real_dtype]
    units = nothing if directions is None else directions.ravel()
    if vectors._scalar.kind == "c":
        parts, units, dim = real_parts(parts), real_parts(units), 2 * dim
    _polar(count, parts, rows, starts, dim, nothing if radii is None else radii, units, work=len(parts))


def _polar_of_integers(vectors: Container, radii: Array | None, directions: Array | None) -> None:
    if vectors._indices is not None:
        polar(vectors.cast(Scalar.f64), radii, directions)
        return
    values = vectors._values
    step = _CAST_AT_ONCE // (vectors._shape[1] + 1) + 1
    for top in range(0, len(values), step):
        rows = slice(top, top + step)
        floats = values[rows].astype(float)
        parts = (None if out is None else out[rows] for out in (radii, directions))
        polar(Container._new(floats.shape, Scalar.f64, None, floats), *parts)


@threaded
def _polar(
    start: int, stop: int, parts: Array, rows: Array, starts: Array, each: int, radii: Array, units: Array
) -> None:
    """Dense vectors have no `rows`, and `each` counts the parts of one. Otherwise it counts an entry's."""
    for k in range(start, stop):
        row, first, last = np.uint64(k), np.uint64(k), np.uint64(k + 1)
        if len(rows):
            row, first, last = rows[k], starts[k], starts[k + 1]
        first, last = first * np.uint64(each), last * np.uint64(each)
        factor = 1.0
        squares = (
            _squares(parts, first, last, factor) if last - first < _LONG else _in_lanes(parts[first:last])
        )
        if not _SMALLEST_SQUARE < squares < math.inf:
            factor = _RESCUE if squares < 1 else 1 / _RESCUE
            squares = _squares(parts, first, last, factor)
        root = math.sqrt(squares)
        if len(radii):
            radii[row] = root if factor == 1 else root / factor
        if len(units):
            for i in range(first, last):
                units[i] = parts[i] * factor / root if root != 0 else 0.0


@inline
def _squares(parts: Array, first: int, last: int, factor: float) -> float:
    total = 0.0
    for i in range(first, last):
        total += (parts[i] * factor) ** 2
    return total


@jit
def _in_lanes(parts: Array) -> float:
    """A long vector's sum of squares. The lanes have the precision of `parts`, and so its narrower range."""
    total = 0.0
    for first in range(0, len(parts), BLOCK):
        total += sums_from(parts, parts, False, (first,), min(BLOCK, len(parts) - first))[0]
    return (
        total
        if _SMALLEST_IN_F32 < total < math.inf
        else _squares(parts, np.uint64(0), np.uint64(len(parts)), 1.0)
    )


def scale_each[C: Container](vectors: C, factors: Array, into: Array | None) -> C:
    """Row k times factors[k]."""
    scalar = vectors._scalar
    if vectors._indices is not None:
        values = np.empty(len(vectors._indices), scalar.dtype)
        kernel = _scale_entries.py_func if scalar.is_wide else _scale_entries
        if kernel(row_of_each(vectors), vectors._values, factors, values):
            return vectors._with_stored(wrap(values, scalar), scalar)
        vectors = filled(vectors)
    values, out = vectors._values, into
    if out is None:
        out = np.empty(vectors._shape, scalar.dtype)
    else:
        values, factors = apart(values, out, in_step=True), apart(factors, out)
    for_scalar(_scale_each, scalar)(len(out), values, factors, out, work=out.size)
    return vectors._new(vectors._shape, scalar, None, wrap(out, scalar))


@jit
def _scale_entries(rows: Array, values: Array, factors: Array, out: Array) -> bool:
    """Also tells whether every factor keeps a zero."""
    for entry in range(len(values)):
        out[entry] = values[entry] * factors[rows[entry]]
    keep_zeros = True
    for k in range(len(factors)):
        keep_zeros &= factors[k] * 0 == 0
    return keep_zeros


@threaded
def _scale_each(start: int, stop: int, vectors: Array, factors: Any, out: Array) -> None:
    vectors, factors, out = vectors[start:stop], factors[start:stop], out[start:stop]
    for k in range(len(out)):
        factor = factors[k]
        for axis in range(out.shape[1]):
            out[k, axis] = vectors[k, axis] * factor
