"""Finds the particles of a cell's adjacent cells, as runs of consecutive ones in the grid's order."""

from numba import uint64

from physkern._jit import inline
from physkern.space._cells import Ints


@inline
def adjacent_runs(
    cell: int,
    group: int,
    starts: Ints,
    keys: Ints,
    extents: Ints,
    periodic: bool,
    place: Ints,
    hints: Ints,
    runs: Ints,
) -> tuple[int, int]:
    """Fills `runs` with the ranges of particles in a group of cells and in half of the adjacent ones.

    The group, and the first run, start with `cell`. Returns the cell after the group, and the number of runs.
    Of two opposite directions only one is taken, so two cells meet once. Cells along the last axis have
    consecutive keys, so each adjacent row is one run, or two where it wraps. `hints` keeps where to look
    for each of those next, and `place` is room for the cell's coordinates.
    """
    rest = keys[cell]
    for axis in range(len(extents) - 1, -1, -1):
        rest, place[axis] = divmod(rest, extents[axis])
    z, depth = place[-1], extents[-1]
    # The ends of a periodic row stay alone: a group could reach the same cell both ways round.
    last_key = keys[cell] if periodic and z == 0 else keys[cell] - z + depth - 1 - periodic
    after = cell + 1
    while after < len(keys) and keys[after] <= last_key and starts[after + 1] - starts[cell] <= group:
        after += 1
    last_z = z + keys[after - 1] - keys[cell]
    count = 0
    for row in range(len(hints) // 2):
        key = _row_key(row, place, extents, periodic)
        if key < 0:
            continue
        lo, hi = z - 1 if row else z, last_z + 1
        pieces = 2 if periodic and depth > 1 and (lo < 0 or hi == depth) else 1
        for piece in range(pieces):
            if piece:
                lo = hi = depth - 1 if lo < 0 else 0
            a = b = first_at_least(keys, key + max(lo, 0), hints[2 * row + piece])
            while b < len(keys) and keys[b] <= key + min(hi, depth - 1):
                b += 1
            hints[2 * row + piece] = max(b - 2, 0)  # the next group shares at most two of these cells
            runs[count, 0], runs[count, 1] = starts[a], starts[b]
            count += b > a
    return after, count


@inline
def _row_key(row: int, place: Ints, extents: Ints, periodic: bool) -> int:
    """The key at which an adjacent row of cells starts, or -1 if it is off the grid.

    The digits of `row` in balanced ternary are its steps from `place`, so rows from 0 up are one of each
    opposite two.
    """
    key, stride = 0, extents[-1]
    for axis in range(len(extents) - 2, -1, -1):
        row, digit = divmod(row + 1, 3)
        c = place[axis] + digit - 1
        if not 0 <= c < extents[axis]:
            if not periodic:
                return -1
            c = extents[axis] - 1 if c < 0 else 0
        key, stride = key + c * stride, stride * extents[axis]
    return key


@inline
def first_at_least(rising: Ints, target: int, hint: int) -> int:
    """Where `target` would go in `rising`. Quick if that is a little after `hint`."""
    lo, hi = 0, len(rising)
    if hint + 8 < hi and target <= rising[hint + 8] and (hint == 0 or rising[hint - 1] < target):
        lo = hint
        for k in range(8):
            lo += rising[uint64(hint + k)] < target
        return lo
    while lo < hi:
        middle = (lo + hi) >> 1
        lo, hi = (middle + 1, hi) if rising[middle] < target else (lo, middle)
    return lo


@inline
def next_batch(runs: Ints, run: int, count: int, members: Ints) -> tuple[int, int]:
    """Moves particles from `runs[run:count]` to `members`. Returns the first unfinished run, and how many."""
    size = 0
    while run < count and size < len(members):
        first = runs[run, 0]
        taken = min(runs[run, 1] - first, len(members) - size)
        for k in range(taken):
            members[uint64(size + k)] = first + k
        size += taken
        runs[run, 0] += taken
        run += first + taken == runs[run, 1]
    return run, size
