"""Measures the distances between the particles of adjacent cells, and lists the pairs within range.

The scan runs twice: to count, and then to write into an array of just that size. Particles are taken in
blocks that depend on their number alone, so the order of the pairs does not depend on the threads.
"""

import numpy as np
from numba import uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from physkern._jit import inline, threaded
from physkern.space._cells import Floats, Grid, Ints
from physkern.space._runs import adjacent_runs, first_at_least, next_batch

BATCH = 64  # a particle meets this many candidates at once; the outcome is one bit each
BIT = 1 << np.arange(BATCH, dtype=np.uint64)
REMEMBERED_BATCHES = 6  # per particle. Writing measures only the others again, which bounds the memory.
MAX_BLOCKS = 64
STEPS_PER_PARTICLE = 32


class Scan:
    """The pairs in the same or adjacent cells with `low < distance² < high`.

    `positions` (n, dim) and `ids` (n) are in the grid's order. `box` has a length of 0 for an open axis.
    Sparse cells of a row are treated as one, up to `group` particles, which is quicker but makes more cells
    adjacent.
    """

    def __init__(
        self, grid: Grid, positions: Floats, ids: Ints, box: Floats, low: float, high: float, group: int
    ) -> None:
        n = len(ids)
        blocks = min(MAX_BLOCKS, -(-n // BATCH))
        # Each thread gets blocks from all over the grid, and so its share of any dense region.
        schedule = np.argsort(np.arange(blocks) % 8, kind="stable")
        memo = np.empty((blocks, -(-n // max(blocks, 1)) * REMEMBERED_BATCHES), np.uint64)
        self._counts = np.zeros(blocks, np.int64)
        box = np.append(box, np.zeros(-len(box) % 3))
        cells = grid.starts, grid.keys, grid.extents
        self._arguments = (schedule, *cells, positions, ids, box, low, high, group, memo)
        self._work = n * STEPS_PER_PARTICLE
        _scan(blocks, *self._arguments, self._counts, np.empty(0, np.int64), work=self._work)
        self.count = int(self._counts.sum())

    def pairs(self) -> Ints:
        pairs = np.empty((self.count, 2), np.int64)
        if self.count:
            offsets = np.cumsum(self._counts) - self._counts
            _scan(len(offsets), *self._arguments, offsets, pairs.reshape(-1), work=self._work)
        return pairs


@threaded
def _scan(
    start: int,
    stop: int,
    schedule: Ints,
    starts: Ints,
    keys: Ints,
    extents: Ints,
    positions: Floats,
    ids: Ints,
    box: Floats,
    low: float,
    high: float,
    group: int,
    memo: NDArray[np.uint64],
    cursors: Ints,
    pairs: Ints,
) -> None:
    """Advances each block's cursor by its number of pairs, and writes them there unless `pairs` is empty."""
    n = len(positions)
    writing = len(pairs) > 0
    rows = 3 ** (len(extents) - 1) // 2 + 1
    runs, hints = np.empty((2 * rows, 2), np.int64), np.zeros(2 * rows, np.int64)
    place = np.empty(len(extents), np.int64)
    members, squares = np.zeros(BATCH, np.int64), np.empty(BATCH)
    point, batch, wrap = np.zeros(len(box)), np.zeros((len(box), BATCH)), False
    for block in schedule[start:stop]:
        first, last = n * block // len(schedule), n * (block + 1) // len(schedule)
        cursor, used = cursors[block], 0
        cell, end = first_at_least(starts, first + 1, np.int64(0)) - 1, first
        while end < last:
            cell, count = adjacent_runs(cell, group, starts, keys, extents, box[0] > 0, place, hints, runs)
            begin, end = end, min(last, starts[cell])
            runs[0, 0] = begin + 1
            run, seen = np.int64(0), 0
            while run < count:
                run, size = next_batch(runs, run, count, members)
                if size == 0:
                    break
                if not writing or used + end - begin > memo.shape[1]:
                    wrap = _gather(positions, begin, end, members, size, box, batch)
                if writing:
                    for k in range(size):
                        members[k] = ids[uint64(members[k])]
                for i in range(begin, end):
                    # The candidates start with the group's own particles, and i takes only the later ones.
                    skip = max(i - begin - seen, 0)
                    if skip >= size:
                        break
                    if writing and used < memo.shape[1]:
                        bits = memo[block, used]
                    else:
                        bits = _in_range(positions, i, point, batch, size, box, wrap, squares, low, high)
                        bits &= ~uint64(0) >> uint64(BATCH - size + skip) << uint64(skip)
                        if used < memo.shape[1]:
                            memo[block, used] = bits
                    used += 1
                    cursor = _write(pairs, cursor, ids[i], members, bits) if writing else cursor + _ones(bits)
                seen += size
        cursors[block] = cursor


@inline
def _gather(
    positions: Floats, begin: int, end: int, members: Ints, size: int, box: Floats, batch: Floats
) -> bool:
    """Copies the members' coordinates to `batch`. Returns whether one may be half a box from a particle."""
    far = False
    for axis in range(positions.shape[1]):
        origin, quarter = positions[begin, axis], box[axis] / 4
        for k in range(size):
            batch[axis, k] = positions[uint64(members[k]), axis]
        if quarter:
            for k in range(_padded(size)):
                far |= (abs(batch[axis, k] - origin) >= quarter) & (k < size)
            for i in range(begin + 1, end):
                far |= abs(positions[uint64(i), axis] - origin) >= quarter
    return far


@inline
def _padded(size: int) -> int:
    """Whole vectors spare a loop its slow remainder."""
    return (size + 15) & ~15


@inline
def _in_range(
    positions: Floats,
    i: int,
    point: Floats,
    batch: Floats,
    size: int,
    box: Floats,
    wrap: bool,
    squares: Floats,
    low: float,
    high: float,
) -> np.uint64:
    """Bit k tells whether `low < distance² < high` between particle i and member k of the batch.

    Axes are taken three at a time, so up to three dimensions need a single pass. Spare ones hold zeros.
    """
    for axis in range(positions.shape[1]):
        point[axis] = positions[i, axis]
    # Constant arguments give the common cases loops of their own, without what they do not need.
    if len(point) == 3 and not wrap:
        return _three_axes(0, point, batch, size, box, False, False, squares, low, high)
    if len(point) == 3:
        return _three_axes(0, point, batch, size, box, True, False, squares, low, high)
    squares[:] = 0.0
    for axis in range(0, len(point), 3):
        bits = _three_axes(axis, point, batch, size, box, wrap, True, squares, low, high)
    return bits


@inline
def _three_axes(
    a: int,
    point: Floats,
    batch: Floats,
    size: int,
    box: Floats,
    wrap: bool,
    carry: bool,
    squares: Floats,
    low: float,
    high: float,
) -> np.uint64:
    """The bits after adding axes `a` to `a + 2`. With `carry`, `squares` holds and gets the sums so far."""
    x, y, z, lx, ly, lz = point[a], point[a + 1], point[a + 2], box[a], box[a + 1], box[a + 2]
    bits = uint64(0)
    for k in range(_padded(size)):
        dx, dy, dz = batch[a, k] - x, batch[a + 1, k] - y, batch[a + 2, k] - z
        if wrap:
            dx, dy, dz = _to_nearest_image(dx, lx), _to_nearest_image(dy, ly), _to_nearest_image(dz, lz)
        square = (squares[k] if carry else -0.0) + dx * dx + dy * dy + dz * dz
        if carry:
            squares[k] = square
        bits |= BIT[k] & -uint64((low < square) & (square < high))
    return bits


@inline
def _to_nearest_image(d: float, length: float) -> float:
    """The distance from `d`, within two lengths of 0, to the nearest multiple of `length`. It is exact."""
    d = min(abs(d), abs(abs(d) - length))
    return min(d, length - d)


@inline
def _write(pairs: Ints, cursor: int, i: int, members: Ints, bits: np.uint64) -> int:
    """Appends the pairs of i with the members whose bit is set. Returns the new cursor."""
    while bits:
        j = members[trailing_zeros(bits)]
        pairs[uint64(2 * cursor)], pairs[uint64(2 * cursor + 1)] = min(i, j), max(i, j)
        cursor += 1
        bits &= bits - uint64(1)
    return cursor


@inline
def _ones(bits: np.uint64) -> int:
    count = 0
    while bits:
        bits &= bits - uint64(1)
        count += 1
    return count
