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
def _gather(dim: int, ends: Ends, r: Floats, selected: Mask, d: Floats, squared: Floats) -> None:
    """Sets `d`. Starts `squared` at 0, or, if an end is left out, at NaN, which fails every test."""
    for p in range(len(ends)):
        i, j = ends[p, 0], ends[p, 1]
        squared[p] = 0.0 if selected[i] & selected[j] else np.nan
        for c in range(dim):
            d[c, p] = r[j, c] - r[i, c]


@inline
def _scatter(
    dim: int, ends: Ends, first: int, last: int, tile: Floats, rigid: Mask, inverse_mass: Floats, a: Floats
) -> None:
    for p in range(len(ends)):
        if tile[dim, p] > 0:
            for side in range(2):
                i = ends[p, side]
                if first <= i < last and not rigid[i]:
                    gain = (1 - 2 * side) * tile[dim + 1, p] * inverse_mass[i]
                    for c in range(dim):
                        a[i, c] += gain * tile[c, p]


@jit
def _evaluate(pairs: Pairs, at: int, count: int, r: Floats, selected: Mask, box: Floats, out: Floats) -> None:
    """Fills the rows of `out`, (dim + 2, TILE), with the components of d, with |d| and with dU/d|d|.

    |d| is 0 for a pair that is skipped. `box` is empty for open space.
    """
    ends, distance, force = pairs.ends[at : at + count], out[-2], out[-1]
    if r.shape[1] == 3:  # with a constant dimension, the compiler unrolls the loop over the axes
        _gather(3, ends, r, selected, out, distance)
    else:
        _gather(r.shape[1], ends, r, selected, out, distance)
    for c in range(r.shape[1]):
        d = out[c]
        if len(box):
            for p in range(count):
                d[p] -= box[c] * np.rint(d[p] / box[c])
        for p in range(count):
            distance[p] += d[p] * d[p]
    low, high = _tile(pairs.low, at, count), _tile(pairs.high, at, count)
    for p in range(count):
        root = math.sqrt(distance[p])
        distance[p] = root if (distance[p] > _COINCIDENT) & (low[p] <= root) & (root <= high[p]) else 0.0
    k, shape = _tile(pairs.k, at, count), _tile(pairs.shape, at, count)
    if pairs.kind == SPRING:
        for p in range(count):
            force[p] = k[p] * (distance[p] - shape[p])
    else:
        for p in range(count):
            force[p] = -k[p] * _power(distance[p], shape[p]) if distance[p] else 0.0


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
    tile = np.empty((r.shape[1] + 2, TILE))
    distance, force = tile[-2], tile[-1]
    for part in range(start, stop):
        first, last = np.uint64(part * pairs.width), np.uint64(min((part + 1) * pairs.width, len(a)))
        for at in range(pairs.starts[part], pairs.starts[part + 1], TILE):
            ends = pairs.ends[at : min(at + TILE, pairs.starts[part + 1])]
            _evaluate(pairs, at, len(ends), r, selected, box, tile)
            for p in range(len(ends)):
                force[p] /= distance[p]
            if a.shape[1] == 3:
                _scatter(3, ends, first, last, tile, rigid, inverse_mass, a)
            else:
                _scatter(a.shape[1], ends, first, last, tile, rigid, inverse_mass, a)


@threaded
def measure(
    start: int, stop: int, r: Floats, selected: Mask, box: Floats, sums: Floats, *fields: Any
) -> None:
    """Adds 1, the energy and the virial of each active pair to its first end's column of `sums`, (3, n)."""
    pairs = Pairs(*fields)
    tile = np.empty((r.shape[1] + 2, TILE))
    distance, force = tile[-2], tile[-1]
    for part in range(start, stop):
        first, last = np.uint64(part * pairs.width), np.uint64(min((part + 1) * pairs.width, sums.shape[1]))
        for at in range(pairs.starts[part], pairs.starts[part + 1], TILE):
            ends = pairs.ends[at : min(at + TILE, pairs.starts[part + 1])]
            _evaluate(pairs, at, len(ends), r, selected, box, tile)
            k, shape = _tile(pairs.k, at, len(ends)), _tile(pairs.shape, at, len(ends))
            for p in range(len(ends)):
                i = ends[p, 0]
                if distance[p] and first <= i < last:
                    sums[0, i] += 1
                    sums[1, i] += _energy(pairs.kind, distance[p], force[p], k[p], shape[p])
                    sums[2, i] -= force[p] * distance[p]
