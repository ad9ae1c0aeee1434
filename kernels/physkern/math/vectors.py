"""Kernels on vectors: cross and wedge products, polar form, and scaling each by its own factor."""

import math
from typing import Any

import numpy as np

from physkern._jit import inline, jit, threaded
from physkern.math import sparse
from physkern.math.arithmetic import C, apart, filled, for_scalar, on_arrays, wrap
from physkern.math.container import Container
from physkern.math.lanes import sums_from
from physkern.math.reductions import BLOCK, SAFE_SQUARES, real_parts
from physkern.math.rows import by_rows, row_of_each
from physkern.math.scalars import Array, Scalar
from physkern.math.storage import checked_shape

_SMALLEST_SQUARE, _RESCUE = SAFE_SQUARES[8]
_SMALLEST_IN_F32 = SAFE_SQUARES[4][0]
_LONG = 32  # from this many elements on, a vector's squares are summed in lanes
_CAST_AT_ONCE = 1 << 14  # integers, so that no copy of them all is made
_NOTHING = {4: np.empty(0, np.float32), 8: np.empty(0, np.float64)}  # by the bytes of a float
_NO_STARTS = np.empty(0, np.uint64)


def cross(a: C, b: Container, into: Array | None) -> C:
    """The cross products of the vectors along the last axis, which has 3 elements."""
    if a._indices is None or b._indices is None:
        return a._like(None, _dense_cross(a.to_dense()._values, b.to_dense()._values, a._scalar, into))
    in_a, in_b = sparse.distinct(a._indices // 3), sparse.distinct(b._indices // 3)
    wanted = np.add.outer(in_a[sparse.common(in_a, in_b)[0]] * 3, np.arange(3))
    x, y = (sparse.values_at(v, wanted) for v in ((a._indices, a._values), (b._indices, b._values)))
    return a._like(*sparse.without_zeros(wanted.ravel(), _dense_cross(x, y, a._scalar, None).ravel()))


def _dense_cross(a: Array, b: Array, scalar: Scalar, into: Array | None) -> Array:
    a, b = apart(a, into, in_step=True), apart(b, into, in_step=True)
    out = np.empty(a.shape, a.dtype) if into is None else into
    for_scalar(_cross, scalar)(a.size // 3, a.ravel(), b.ravel(), out.ravel(), work=a.size)
    return wrap(out, scalar)


@threaded
def _cross(start: int, stop: int, a: Array, b: Array, out: Array) -> None:
    a, b, out = a[3 * start :], b[3 * start :], out[3 * start :]
    for k in range(stop - start):
        x, y, z = 3 * k, 3 * k + 1, 3 * k + 2
        out[x], out[y], out[z] = (
            a[y] * b[z] - a[z] * b[y],
            a[z] * b[x] - a[x] * b[z],
            a[x] * b[y] - a[y] * b[x],
        )


def wedge(a: C, b: Container, into: Array | None) -> C:
    """The matrix a[i] b[j] - a[j] b[i] of two vectors."""
    (n,), scalar = a._shape, a._scalar
    if a._indices is None or b._indices is None:
        return a._new(
            (n, n), scalar, None, _dense_wedge(a.to_dense()._values, b.to_dense()._values, scalar, into)
        )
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
    """Fill in the norm of each row, and its stored values over that norm. Either may be None."""
    if vectors._scalar.is_integer:
        _polar_of_integers(vectors, radii, directions)
        return
    parts = real_parts(apart(apart(vectors._values, radii), directions, in_step=True).ravel())
    parts_each, nothing = 2 if vectors._scalar.kind == "c" else 1, _NOTHING[parts.itemsize]
    units = nothing if directions is None else real_parts(directions.ravel())
    if vectors._indices is None:
        (count, dim), lengths = vectors._shape, nothing if radii is None else radii
        _polar(count, parts, _NO_STARTS, dim * parts_each, lengths, units, work=parts.size)
        return
    rows, starts, _ = by_rows(vectors)
    lengths = np.empty(len(rows), parts.dtype)
    _polar(len(rows), parts, starts if parts_each == 1 else 2 * starts, 0, lengths, units, work=parts.size)
    if radii is not None:
        radii.fill(0)
        radii[rows] = lengths


def _polar_of_integers(vectors: Container, radii: Array | None, directions: Array | None) -> None:
    if vectors._indices is not None:
        polar(vectors.cast(Scalar.f64), radii, directions)
        return
    values = apart(apart(vectors._values, radii), directions)
    step = _CAST_AT_ONCE // (vectors._shape[1] + 1) + 1
    for top in range(0, len(values), step):
        rows = slice(top, top + step)
        floats = values[rows].astype(float)
        parts = (None if out is None else out[rows] for out in (radii, directions))
        polar(Container._new(floats.shape, Scalar.f64, None, floats), *parts)


@threaded
def _polar(start: int, stop: int, parts: Array, starts: Array, dim: int, radii: Array, units: Array) -> None:
    for k in range(start, stop):
        first, last = (
            (starts[k], starts[k + 1]) if len(starts) else (np.uint64(k * dim), np.uint64((k + 1) * dim))
        )
        factor = 1.0
        squares = (
            _squares(parts, first, last, factor) if last - first < _LONG else _in_lanes(parts[first:last])
        )
        if not _SMALLEST_SQUARE < squares < math.inf:
            factor = _RESCUE if squares < 1 else 1 / _RESCUE
            squares = _squares(parts, first, last, factor)
        root = math.sqrt(squares)
        if len(radii):
            radii[k] = root if factor == 1 else root / factor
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


def scale_each(vectors: C, factors: Array, into: Array | None) -> C:
    """Row k times factors[k]."""
    scalar = vectors._scalar
    if vectors._indices is not None:
        if scalar.is_integer or np.count_nonzero(np.isfinite(factors)) == len(factors):
            spread = factors.take(row_of_each(vectors))
            return vectors._with_stored(on_arrays(np.multiply, vectors._values, spread, scalar), scalar)
        vectors = filled(vectors)
    values, factors = apart(vectors._values, into, in_step=True), apart(factors, into)
    out = np.empty(values.shape, values.dtype) if into is None else into
    for_scalar(_scale_each, scalar)(len(out), values, factors, out, work=out.size)
    return vectors._new(out.shape, scalar, None, wrap(out, scalar))


@threaded
def _scale_each(start: int, stop: int, vectors: Array, factors: Any, out: Array) -> None:
    vectors, factors, out = vectors[start:stop], factors[start:stop], out[start:stop]
    for k in range(len(out)):
        factor = factors[k]
        for axis in range(out.shape[1]):
            out[k, axis] = vectors[k, axis] * factor
