"""The pair laws, and the loop that sums them over each particle's partners in a `Bonds`.

Bonds are taken a tile at a time, so that the square roots and divisions run in vectorised loops of their own.
A tile ends with the particle that brings it to `_TILE` bonds. Axes are taken three at a time, in registers.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import uint64
from numpy.typing import NDArray

from physkern._jit import inline, threaded
from physkern._prefetch import prefetch
from physkern.models._bonds import AHEAD, Bonds, Indices
from physkern.models.particles import Floats, Mask

Partners = NDArray[np.unsignedinteger]

SPRING, POWER_LAW = range(2)
_TILE = 96
_LANES = 4  # a tile is padded to a multiple of this, which spares the vectorised loops their slow remainder
_COINCIDENT = 2.0**-52  # a squared distance up to this has no direction
_POWER_BITS = 5  # of the whole exponents that do without `pow`


class Layout(NamedTuple):
    """A network as `add_up` takes it. A law has a value for each bond, or `room` equal values."""

    starts: Indices
    partners: Partners
    scattered: bool
    room: int  # for the bonds of any tile
    kind: int
    k: Floats
    shape: Floats  # a spring's rest length, or a power law's exponent
    low: Floats
    high: Floats


def lay_out(bonds: Bonds, kind: int, columns: list[Floats]) -> Layout:
    """Each of the four `columns` has a value for each pair, or one for all."""
    room = (_TILE + int(np.diff(bonds.starts).max(initial=0)) + _LANES) // _LANES * _LANES
    laws = (np.repeat(x, room) if len(x) == 1 else np.pad(x[bonds.sources], (0, _LANES)) for x in columns)
    return Layout(bonds.starts, bonds.partners, bonds.scattered, room, kind, *laws)


@threaded
def add_up(
    start: int,
    stop: int,
    layout: Layout,
    r: Floats,
    selected: Mask,
    box: Floats,
    measuring: bool,
    acted_on: Mask,
    inverse_mass: Floats,
    out: Floats,
) -> None:
    """Adds each bond's force / mass to its particle's row of `out`, if that is `acted_on`.

    When `measuring`, a bond adds 1, its energy and its virial instead. `selected` is empty where all partners
    are, and `box` for open space.
    """
    starts, partners, scattered, room, kind, ks, shapes, lows, highs = layout
    dim = r.shape[1]
    d = np.zeros((max(dim, 3) + 1, room))  # its last row is the part of |d|² beyond three axes
    terms = np.zeros((len(d) + 1, room))  # its last two rows are |d| and the force divided by d
    rest, distance, pull = d[-1], terms[-2], terms[-1]
    while start < stop:
        at = starts[start]
        end = _separations(start, stop, starts, partners[at:], scattered, r, d)
        count = starts[end] - at
        padded = (count + _LANES - 1) & -_LANES
        for axis in range(len(box)):
            edge = box[axis]
            for p in range(padded):
                d[axis, p] -= edge * np.rint(d[axis, p] / edge)
        if len(selected) or dim > 3:
            for p in range(count):  # NaN has a bond skipped
                rest[p] = math.nan if len(selected) and not selected[partners[uint64(at + p)]] else 0.0
            for axis in range(3, dim):
                for p in range(padded):
                    rest[p] += d[axis, p] * d[axis, p]
        k, shape = _tile(ks, at, padded), _tile(shapes, at, padded)
        low, high = _tile(lows, at, padded), _tile(highs, at, padded)
        if kind == SPRING:
            for p in range(padded):  # the divider sets the pace, so three products cost nothing here
                x, y, z = d[0, p], d[1, p], d[2, p]
                distance[p] = length = _length(x, y, z, rest[p], low[p], high[p])
                pull[p] = gain = _per_length(k[p] * (length - shape[p]), length)
                terms[0, p], terms[1, p], terms[2, p] = _along(gain, x), _along(gain, y), _along(gain, z)
        else:
            for p in range(padded):
                distance[p] = _length(d[0, p], d[1, p], d[2, p], rest[p], low[p], high[p])
            _power_laws(padded, k, shape, distance, pull)
        for axis in range(3 if kind == SPRING else 0, dim):
            for p in range(padded):
                terms[axis, p] = _along(pull[p], d[axis, p])
        if measuring:
            _measures(count, kind, k, shape, distance, pull, terms)
        _accumulate(start, end, starts, terms, measuring, acted_on, inverse_mass, out)
        start = end


@inline
def _tile(column: Floats, at: int, count: int) -> Floats:
    """A law from bond `at` on. One that is too short for that has equal values."""
    return column[at if at + count <= len(column) else 0 :]


@inline
def _three(axis: int, dim: int) -> tuple[uint64, uint64, uint64]:
    """Where the axes run out, the last is repeated. Unsigned indices spare the test for a negative one."""
    return uint64(axis), uint64(min(axis + 1, dim - 1)), uint64(min(axis + 2, dim - 1))


@inline
def _separations(
    start: int, stop: int, starts: Indices, partners: Partners, scattered: bool, r: Floats, d: Floats
) -> int:
    """Fills a column of `d` for each bond of the tile from particle `start`. Returns where it ends."""
    at, dim = starts[start], r.shape[1]
    for axis in range(0, dim, 3):
        a, b, c = _three(axis, dim)
        i, p = uint64(start), uint64(0)
        while p < uint64(_TILE) and i < uint64(stop):
            x, y, z = r[i, a], r[i, b], r[i, c]
            i += uint64(1)
            last = uint64(starts[i] - at)
            while p < last:
                j = partners[p]
                if scattered:
                    prefetch(r, np.int64(partners[p + uint64(AHEAD)]) * dim + 1)
                d[a, p], d[b, p], d[c, p] = r[j, a] - x, r[j, b] - y, r[j, c] - z
                p += uint64(1)
    return np.int64(i)  # type: ignore[return-value]


@inline
def _per_length(force: float, length: float) -> float:
    quotient = force / length
    return quotient if length else 0.0


@inline
def _along(pull: float, d: float) -> float:
    """A bond that is skipped adds 0, even if its d has overflowed."""
    force = pull * d
    return force if pull else 0.0


@inline
def _length(x: float, y: float, z: float, rest: float, low: float, high: float) -> float:
    """|d|, or 0 for a bond that is skipped."""
    squared = x * x + y * y + z * z + rest
    distance = math.sqrt(squared)
    return distance if (squared > _COINCIDENT) & (low <= distance) & (distance <= high) else 0.0


@inline
def _power_laws(count: int, k: Floats, alpha: Floats, distance: Floats, pull: Floats) -> None:
    for p in range(count):  # repeated squaring vectorises, as `pow` does not
        x, bits, product = distance[p], np.int32(min(abs(alpha[p]), 2**_POWER_BITS)), 1.0
        for bit in range(_POWER_BITS):
            product *= x if bits >> bit & 1 else 1.0
            x *= x
        pull[p] = 1 / product if alpha[p] < 0 else product
    for p in range(count):
        if distance[p] and not (abs(alpha[p]) < 2**_POWER_BITS and alpha[p] == np.rint(alpha[p])):
            pull[p] = distance[p] ** alpha[p]
    for p in range(count):
        pull[p] = _per_length(-k[p] * pull[p], distance[p])


@inline
def _measures(
    count: int, kind: int, k: Floats, shape: Floats, distance: Floats, pull: Floats, terms: Floats
) -> None:
    """Each bond's terms become (1, energy, virial), or zeros if it is skipped."""
    for p in range(count):
        length, force = distance[p], pull[p] * distance[p]
        if not length:
            energy = 0.0
        elif kind == SPRING:
            energy = force * (length - shape[p]) / 2
        else:
            energy = -k[p] * math.log(length) if shape[p] == -1 else force * length / (shape[p] + 1)
        terms[0, p], terms[1, p], terms[2, p] = length > 0, energy, -force * length


@inline
def _accumulate(
    start: int,
    stop: int,
    starts: Indices,
    terms: Floats,
    measuring: bool,
    acted_on: Mask,
    inverse_mass: Floats,
    out: Floats,
) -> None:
    at = starts[start]
    for axis in range(0, out.shape[1], 3):
        a, b, c = _three(axis, out.shape[1])
        p = uint64(0)
        for i in range(uint64(start), uint64(stop)):
            x = y = z = 0.0
            last = uint64(starts[i + uint64(1)] - at)
            while p < last:
                x, y, z = x + terms[a, p], y + terms[b, p], z + terms[c, p]
                p += uint64(1)
            if acted_on[i]:
                w = 1.0 if measuring else inverse_mass[i]
                out[i, a], out[i, b], out[i, c] = out[i, a] + w * x, out[i, b] + w * y, out[i, c] + w * z
