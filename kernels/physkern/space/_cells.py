"""Sorts particles into cells, so that two particles within the cutoff are in the same or adjacent cells.

Only occupied cells are stored, each under an integer key: its row-major index in the grid.
"""

import math
from typing import Any, NamedTuple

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
STEPS_PER_KEY = 8


class Grid(NamedTuple):
    order: Ints  # the particles, cell by cell
    starts: Ints  # where each occupied cell starts in `order`, and where the last one ends
    keys: Ints  # of the occupied cells, rising
    extents: Ints  # the number of cells along each axis of the grid


class _Axis(NamedTuple):
    """Particle i's cell is floor((positions[i, axis] - origin) / width), modulo `extent`."""

    positions: Floats
    axis: int
    origin: float
    width: float
    extent: int


def reduced(positions: Floats, cutoff: float, box: Floats | None) -> Floats:
    """`positions` (n, dim) less whole box lengths, exactly, so that each is within one box of 0."""
    if box is None or not len(positions):
        return positions
    if max(-positions.min(), positions.max()) >= box.min():
        outside = np.abs(positions) >= box
        if outside.any():
            positions = np.fmod(positions, box, out=positions.copy(), where=outside)
    # Floats near the length of a huge box are too coarse to measure a distance through its wall.
    huge = [not _is_even(length, cutoff, len(box)) for length in box.tolist()]
    return np.where(huge, centered(positions, box), positions) if any(huge) else positions


def centered(x: Floats, length: Floats) -> Floats:
    """The images within half a box of 0 of coordinates within a whole box of it. The subtraction is exact."""
    return x - length * np.rint(x / length)


def periodic_reach(cutoff: float, length: float) -> float:
    """The cutoff plus all that rounding can take off a distance measured across a periodic wall."""
    return cutoff + 8 * math.ulp(length)


def build(positions: Floats, cutoff: float, box: Floats | None) -> Grid:
    n, dim = positions.shape
    lengths = [None] * dim if box is None else box.tolist()
    axes = []
    if n:
        ends = _ends(positions).tolist() if box is None else [None] * dim
        axes = [_cut(positions, axis, cutoff, ends[axis], lengths[axis]) for axis in range(dim)]
    # An axis on which all cells are adjacent rules nothing out. Leaving it out also keeps a small periodic
    # box from reaching one cell from both sides.
    axes = [axis for axis in axes if axis.extent > (2 if box is None else 3)]
    axes = sorted(axes, key=lambda axis: axis.extent)[-MAX_GRID_AXES:]
    # One allocation: a large one gets huge pages, and faulting in small ones would take longer than the sort.
    table, spare = np.empty((2, 2, n), np.int64)
    keys, extents = table[0], []
    keys[:] = 0
    for axis, shift in zip(axes, _coarsening([axis.extent for axis in axes]), strict=True):
        extents.append(_coarse(axis.extent, shift))
        _append_axis(n, keys, *axis, shift, extents[-1], work=STEPS_PER_KEY * n)
    key_bits = (math.prod(extents) - 1).bit_length()
    passes = -(-key_bits // min(n.bit_length() + 1, MAX_DIGIT_BITS)) or 1
    bits = -(-key_bits // passes)
    for digit in range(passes):
        _sort_by_digit(table, spare, digit * bits, bits)
        table, spare = spare, table
    keys, order = table
    starts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]])[: n + 1])
    return Grid(order, starts, keys[starts[:-1]], np.array(extents or [1]))


def in_order(positions: Floats, order: Ints) -> Floats:
    """`positions[order]`, on all threads."""
    result = np.empty(positions.shape)
    _take_rows(len(order), result, positions, order, work=STEPS_PER_KEY * len(order))
    return result


@threaded
def _take_rows(start: int, stop: int, result: Floats, positions: Floats, order: Ints) -> None:
    for i in range(start, stop):
        for axis in range(positions.shape[1]):
            result[i, axis] = positions[order[i], axis]


def _is_even(span: float, cutoff: float, dim: int) -> bool:
    """Whether evenly spaced cells over `span` are few enough for rounding to be harmless and keys to fit."""
    return span <= cutoff * min(MAX_EVEN_CELLS, 2 ** (KEY_BITS // min(dim, MAX_GRID_AXES)))


def _cut(positions: Floats, axis: int, cutoff: float, ends: Any, length: float | None) -> _Axis:
    """Cuts an axis that is open, with its particles between two `ends`, or periodic, with a `length`."""
    width, dim = cutoff * (1 + SLACK), positions.shape[1]
    if length is None:
        if _is_even(span := ends[1] - ends[0], cutoff, dim):
            return _Axis(positions, axis, ends[0], width, int(span / width) + 1)
    elif _is_even(length, cutoff, dim):
        extent = int(length / width)
        return _Axis(positions, axis, 0.0, length / extent, extent)
    return _cut_at_particles(positions[:, axis].copy(), cutoff, length)


@jit
def _ends(positions: Floats) -> Floats:
    """The least and the greatest coordinate (dim, 2)."""
    ends = np.empty((positions.shape[1], 2))
    for axis in range(positions.shape[1]):
        low = high = positions[0, axis]
        for i in range(len(positions)):
            low, high = min(low, positions[i, axis]), max(high, positions[i, axis])
        ends[axis, 0], ends[axis, 1] = low, high
    return ends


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
    return _Axis(cell_of.reshape(-1, 1), 0, 0.0, 1.0, int(cells[-1]) + 1)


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
    while math.prod(coarse := list(map(_coarse, extents, shifts, strict=True))) > 2**KEY_BITS:
        shifts[coarse.index(max(coarse))] += 1
    return shifts


@threaded
def _append_axis(
    start: int,
    stop: int,
    keys: Ints,
    positions: Floats,
    axis: int,
    origin: float,
    width: float,
    extent: int,
    shift: int,
    base: int,
) -> None:
    keys, positions = keys[start:stop], positions[start:stop]
    for i in range(len(keys)):
        cell = int(np.floor((positions[i, axis] - origin) / width))
        if cell < 0:
            cell += extent
        # Rounding can put a particle at the very edge of a periodic box one cell beyond it.
        keys[i] = keys[i] * base + (min(max(cell, 0), extent - 1) >> shift)


@jit
def _sort_by_digit(table: Ints, result: Ints, shift: int, bits: int) -> None:
    """One stable pass of a radix sort, from `table` to `result`. Both hold keys, then the particles' indices.

    The first pass supplies the indices.
    """
    keys, mask = table[0], (1 << bits) - 1
    places = np.zeros(mask + 2, np.int64)
    for key in keys:
        places[(key >> shift & mask) + 1] += 1
    for digit in range(mask):
        places[digit + 1] += places[digit]
    for i in range(len(keys)):
        digit = keys[i] >> shift & mask
        place = places[digit]
        result[0, place], result[1, place] = keys[i], table[1, i] if shift else i
        places[digit] = place + 1
