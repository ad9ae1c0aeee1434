"""The pair laws, and the loops that sum them for each part of a `Bonds`.

Pairs are taken a tile at a time, so that the square roots and divisions run in vectorised loops of their own.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from physkern._jit import inline, jit, threaded
from physkern.models.particles import Floats, Mask

Ends = NDArray[np.uint64]

SPRING, POWER_LAW = range(2)
TILE = 256
_COINCIDENT = 2.0**-52  # a squared distance up to this has no direction
_MAX_WHOLE_POWER = 32


class Pairs(NamedTuple):
    """A network as the loops take it. A column has a value for each row of `ends`, or `TILE` equal values."""

    kind: int
    width: int
    starts: NDArray[np.int64]
    ends: Ends
    k: Floats
    shape: Floats  # a spring's rest length, or a power law's exponent
    low: Floats
    high: Floats


@inline
def _power(x: float, exponent: float) -> float:
    """Whole exponents, the usual case, by repeated squaring: several times as fast as `pow`."""
    if abs(exponent) <= _MAX_WHOLE_POWER and exponent == math.floor(exponent):
        return x ** int(exponent)
    return x**exponent


@inline
def _energy(kind: int, distance: float, force: float, k: float, shape: float) -> float:
    if kind == SPRING:
        return force * (distance - shape) / 2
    return -k * math.log(distance) if shape == -1 else force * distance / (shape + 1)


@inline
def _tile(column: Floats, at: int, count: int) -> Floats:
    return column[at:] if at + count <= len(column) else column


@inline
def _gather(dim: int, ends: Ends, r: Floats, selected: Mask, box: Floats, d: Floats, squared: Floats) -> None:
    """A pair with an end that is left out gets a `squared` of 0, and is then skipped as if it coincided."""
    periodic = len(box) > 0
    for p in range(len(ends)):
        i, j = ends[p, 0], ends[p, 1]
        total = 0.0
        for c in range(dim):
            x = r[_flat(j, dim, c)] - r[_flat(i, dim, c)]
            if periodic:
                x -= box[c] * np.rint(x / box[c])
            d[_flat(p, dim, c)] = x
            total += x * x
        squared[p] = total if selected[i] & selected[j] else 0.0


@inline
def _flat(row: int, dim: int, c: int) -> np.uint64:
    return np.uint64(np.int64(row) * dim + c)


@inline
def _within(squared: float, low: float, high: float) -> float:
    """|d|, or 0 for a pair that is skipped."""
    distance = math.sqrt(squared)
    return distance if (squared > _COINCIDENT) & (low <= distance) & (distance <= high) else 0.0


@jit
def _evaluate(
    pairs: Pairs, at: int, r: Floats, selected: Mask, box: Floats, d: Floats, distance: Floats, pull: Floats
) -> None:
    """For the `len(distance)` pairs from `at`: d (flat), |d|, and the force on the first end divided by d.

    |d| is 0 for a pair that is skipped, whose pull means nothing. `box` is empty for open space.
    """
    count, dim = len(distance), r.shape[1]
    ends = pairs.ends[at : at + count]
    if dim == 3:  # with a constant dimension, the compiler unrolls the loop over the axes
        _gather(3, ends, r.ravel(), selected, box, d, distance)
    else:
        _gather(dim, ends, r.ravel(), selected, box, d, distance)
    low, high = _tile(pairs.low, at, count), _tile(pairs.high, at, count)
    k, shape = _tile(pairs.k, at, count), _tile(pairs.shape, at, count)
    if pairs.kind == SPRING:
        for p in range(count):
            distance[p] = length = _within(distance[p], low[p], high[p])
            pull[p] = k[p] * (length - shape[p]) / length
    else:
        for p in range(count):
            distance[p] = _within(distance[p], low[p], high[p])
        for p in range(count):
            pull[p] = -k[p] * _power(distance[p], shape[p]) / distance[p] if distance[p] else 0.0


@inline
def _scatter(
    dim: int,
    ends: Ends,
    own: tuple[int, int],
    d: Floats,
    distance: Floats,
    pull: Floats,
    rigid: Mask,
    inverse_mass: Floats,
    a: Floats,
) -> None:
    first, count = np.uint64(own[0]), np.uint64(own[1] - own[0])
    for p in range(len(ends)):
        i, j, gain = ends[p, 0], ends[p, 1], pull[p]
        if distance[p] > 0:
            if i - first < count and not rigid[i]:
                w = gain * inverse_mass[i]
                for c in range(dim):
                    a[_flat(i, dim, c)] += w * d[_flat(p, dim, c)]
            if j - first < count and not rigid[j]:
                w = gain * inverse_mass[j]
                for c in range(dim):
                    a[_flat(j, dim, c)] -= w * d[_flat(p, dim, c)]


@threaded
def accelerate(
    start: int,
    stop: int,
    r: Floats,
    selected: Mask,
    box: Floats,
    rigid: Mask,
    inverse_mass: Floats,
    a: Floats,
    *fields: Any,
) -> None:
    pairs = Pairs(*fields)  # a tuple cannot be passed to a threaded loop whole
    dim = r.shape[1]
    d, distance, pull = np.empty(TILE * dim), np.empty(TILE), np.empty(TILE)
    for part in range(start, stop):
        own = part * pairs.width, min((part + 1) * pairs.width, len(a))
        for at in range(pairs.starts[part], pairs.starts[part + 1], TILE):
            ends = pairs.ends[at : min(at + TILE, pairs.starts[part + 1])]
            _evaluate(pairs, at, r, selected, box, d, distance[: len(ends)], pull)
            if dim == 3:
                _scatter(3, ends, own, d, distance, pull, rigid, inverse_mass, a.ravel())
            else:
                _scatter(dim, ends, own, d, distance, pull, rigid, inverse_mass, a.ravel())


@threaded
def measure(
    start: int, stop: int, r: Floats, selected: Mask, box: Floats, sums: Floats, *fields: Any
) -> None:
    """Adds 1, the energy and the virial of each active pair to its first end's column of `sums`, (3, n)."""
    pairs = Pairs(*fields)
    d, distance, pull = np.empty(TILE * r.shape[1]), np.empty(TILE), np.empty(TILE)
    for part in range(start, stop):
        first, last = part * pairs.width, min((part + 1) * pairs.width, sums.shape[1])
        for at in range(pairs.starts[part], pairs.starts[part + 1], TILE):
            ends = pairs.ends[at : min(at + TILE, pairs.starts[part + 1])]
            _evaluate(pairs, at, r, selected, box, d, distance[: len(ends)], pull)
            k, shape = _tile(pairs.k, at, len(ends)), _tile(pairs.shape, at, len(ends))
            for p in range(len(ends)):
                i = np.int64(ends[p, 0])
                if distance[p] and first <= i < last:
                    force = pull[p] * distance[p]
                    sums[0, i] += 1
                    sums[1, i] += _energy(pairs.kind, distance[p], force, k[p], shape[p])
                    sums[2, i] -= force * distance[p]
