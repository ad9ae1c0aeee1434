"""Sorts particles into cells, so that two particles within the cutoff are in the same or adjacent cells.

Only occupied cells are stored, each under an integer key: its row-major index in the grid.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from physkern._jit import jit, threaded

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

# Evenly spaced cells are this much wider than the cutoff. With at most MAX_EVEN_CELLS of them, rounding moves
# a particle by less than a quarter of that, so it cannot put two neighbours two cells apart.
SLACK = 2.0**-20
MAX_EVEN_CELLS = 2**28
MAX_GRID_AXES = 6  # a cell has 3**axes adjacent ones; past this, visiting them costs more than it saves
KEY_BITS = 60
MAX_DIGIT_BITS = 18


class Grid(NamedTuple):
    order: Ints  # the particles, cell by cell
    starts: Ints  # where each occupied cell starts in `order`, and where the last one ends
    keys: Ints  # of the occupied cells, rising
    extents: Ints  # the number of cells along each axis of the grid


class _Axis(NamedTuple):
    """A particle's cell along this axis is floor((x - origin) / width), modulo `extent`."""

    x: Floats
    origin: float
    width: float
    extent: int


def to_columns(positions: Floats, cutoff: float, box: Floats | None) -> Floats:
    """A copy (dim, n) of `positions` (n, dim). Whole box lengths are taken off, exactly, where they would hurt."""
    columns = positions.T.copy()
    if box is not None:
        for x, length in zip(columns, box.tolist(), strict=True):
            if not (-length < x.min(initial=0) and x.max(initial=0) < length):
                np.fmod(x, length, out=x)
            if not _is_even(length, cutoff, len(box)):
                x[:] = centered(x, length)
    return columns


def centered(x: Floats, length: float) -> Floats:
    """The images within half a box of 0 of coordinates within a whole box of it. The subtraction is exact."""
    return x - length * np.rint(x / length)


def periodic_reach(cutoff: float, length: float) -> float:
    """The cutoff plus all that rounding can take off a distance measured across a periodic wall."""
    return cutoff + 8 * math.ulp(length)


def build(columns: Floats, cutoff: float, box: Floats | None) -> Grid:
    dim, n = columns.shape
    lengths = [None] * dim if box is None else box.tolist()
    axes = [_cut(x, cutoff, length, dim) for x, length in zip(columns, lengths, strict=True)] if n else []
    # An axis on which all cells are adjacent rules nothing out. Leaving it out also keeps a small periodic box
    # from reaching one cell from both sides.
    axes = [axis for axis in axes if axis.extent > (2 if box is None else 3)]
    axes = sorted(axes, key=lambda axis: -axis.extent)[:MAX_GRID_AXES]
    keys, extents = np.zeros(n, np.int64), []
    for axis, shift in zip(axes, _coarsening([axis.extent for axis in axes]), strict=True):
        extents.append(_coarse(axis.extent, shift))
        _append_axis(n, keys, *axis, shift, extents[-1])
    key_bits = (math.prod(extents) - 1).bit_length()
    passes = -(-key_bits // min(n.bit_length() + 4, MAX_DIGIT_BITS))
    order = np.arange(n)
    for digit in range(passes):
        bits = -(-key_bits // passes)
        keys, order = _sort_by_digit(keys, order, digit * bits, bits)
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]])[: n + 1])
    return Grid(order, starts, keys[starts[:-1]], np.array(extents or [1]))


def _is_even(span: float, cutoff: float, dim: int) -> bool:
    """Whether evenly spaced cells over `span` are few enough for rounding to be harmless and keys to fit."""
    return span <= cutoff * min(MAX_EVEN_CELLS, 2 ** (KEY_BITS // min(dim, MAX_GRID_AXES)))


def _cut(x: Floats, cutoff: float, length: float | None, dim: int) -> _Axis:
    width = cutoff * (1 + SLACK)
    if length is None:
        low = float(x.min())
        if _is_even(span := float(x.max()) - low, cutoff, dim):
            return _Axis(x, low, width, int(span / width) + 1)
    elif _is_even(length, cutoff, dim):
        extent = int(length / width)
        return _Axis(x, 0.0, length / extent, extent)
    return _cut_at_particles(x, cutoff, length)


def _cut_at_particles(x: Floats, cutoff: float, length: float | None) -> _Axis:
    """Cells that each start at a particle and stretch over any gap: at most one per particle, however far."""
    order = np.argsort(x)
    rising = x[order]
    cells = _number_cells(rising, cutoff)
    if length is not None:
        # Whatever can have a neighbour across the periodic wall joins the first or the last cell.
        inner = length / 2 - periodic_reach(cutoff, length)
        first, last = cells[rising <= -inner].max(initial=0), cells[rising >= inner].min(initial=cells[-1])
        cells = np.clip(cells, first, last) - first
    cell_of = np.empty(len(x))
    cell_of[order] = cells
    return _Axis(cell_of, 0.0, 1.0, int(cells[-1]) + 1)


@jit
def _number_cells(rising: Floats, cutoff: float) -> Ints:
    cells = np.empty(len(rising), np.int64)
    cell, start = 0, rising[0]
    for i in range(len(rising)):
        if rising[i] - start >= cutoff:
            cell, start = cell + 1, rising[i]
        cells[i] = cell
    return cells


def _coarse(extent: int, shift: int) -> int:
    return ((extent - 1) >> shift) + 1


def _coarsening(extents: list[int]) -> list[int]:
    """How many times to merge the cells of each axis in twos, so that a key fits its bits."""
    shifts = [0] * len(extents)
    while math.prod(coarse := list(map(_coarse, extents, shifts))) > 2**KEY_BITS:
        shifts[coarse.index(max(coarse))] += 1
    return shifts


@threaded
def _append_axis(
    start: int,
    stop: int,
    keys: Ints,
    x: Floats,
    origin: float,
    width: float,
    extent: int,
    shift: int,
    base: int,
) -> None:
    keys, x = keys[start:stop], x[start:stop]
    for i in range(len(x)):
        cell = int(np.floor((x[i] - origin) / width))
        if cell < 0:
            cell += extent
        # Rounding can put a particle at the very edge of a periodic box one cell beyond it.
        keys[i] = keys[i] * base + (min(max(cell, 0), extent - 1) >> shift)


@jit
def _sort_by_digit(keys: Ints, order: Ints, shift: int, bits: int) -> tuple[Ints, Ints]:
    """One stable pass of a radix sort."""
    mask = (1 << bits) - 1
    places = np.zeros(mask + 2, np.int64)
    for key in keys:
        places[(key >> shift & mask) + 1] += 1
    for digit in range(mask):
        places[digit + 1] += places[digit]
    new_keys, new_order = np.empty_like(keys), np.empty_like(order)
    for i in range(len(keys)):
        digit = keys[i] >> shift & mask
        new_keys[places[digit]], new_order[places[digit]] = keys[i], order[i]
        places[digit] += 1
    return new_keys, new_order
