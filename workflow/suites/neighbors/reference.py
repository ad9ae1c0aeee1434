"""Neighbours by looking at all pairs. Every list of pairs has i < j, in lexicographic order."""

import math
from fractions import Fraction

import numpy as np


def as_pairs(pairs):
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def living(positions, alive):
    return np.array([i for i in range(len(positions)) if alive is None or alive[i]], dtype=np.int64)


def pairs(positions, cutoff, box=None, alive=None):
    positions = np.asarray(positions, dtype=np.float64)
    live = living(positions, alive)
    if box is not None:
        with np.errstate(invalid="ignore"):
            positions = np.fmod(positions, box)  # exact, where subtracting far images would round
    found = []
    for i in live:
        others = live[live > i]
        squared = np.zeros(len(others))
        for axis in range(positions.shape[1]):
            with np.errstate(over="ignore"):
                d = positions[others, axis] - positions[i, axis]
                if box is not None:
                    d = d - box[axis] * np.round(d / box[axis])
                squared = squared + d * d
        found += [(i, j) for j in others[(squared > 0) & (squared < cutoff * cutoff)]]
    return as_pairs(found)


def exact_pairs(positions, cutoff, box):
    """The same in rational arithmetic, for coordinates so large that a float difference loses the answer."""
    points = [[Fraction(x) for x in point] for point in positions.tolist()]
    edges = [Fraction(edge) for edge in box]

    def squared_distance(p, q):
        gaps = [(b - a) % edge for a, b, edge in zip(p, q, edges, strict=True)]
        return sum(min(gap, edge - gap) ** 2 for gap, edge in zip(gaps, edges, strict=True))

    n, limit = len(points), Fraction(cutoff) ** 2
    return as_pairs(
        [
            (i, j)
            for i in range(n)
            for j in range(i + 1, n)
            if 0 < squared_distance(points[i], points[j]) < limit
        ]
    )


def adjacency(n, pairs):
    """Each particle's neighbours in rising order, one list after another, and where each list starts."""
    lists = [[] for _ in range(n)]
    for i, j in pairs.tolist():
        lists[i].append(j)
        lists[j].append(i)
    starts = [0]
    for neighbors in lists:
        starts.append(starts[-1] + len(neighbors))
    return np.array(starts), np.array([j for neighbors in lists for j in sorted(neighbors)], dtype=np.int64)


def cells_at_particles(x, cutoff, length):
    """Each cell starts at the lowest particle that is a cutoff or more past the start of the one before."""
    if length is not None:
        x = np.where(abs(x) > length / 2, x - np.sign(x) * length, x)
    starts = []
    for value in sorted(x.tolist()):
        if not starts or value - starts[-1] >= cutoff:
            starts.append(value)
    if length is not None:
        # No cell is split off among the particles within a cutoff, and 8 roundings, of the same wall.
        inner = length / 2 - (cutoff + 8 * math.ulp(length))
        lowest_at_top = min(x[x >= inner], default=math.inf)
        starts = starts[:1] + [start for start in starts[1:] if -inner < start <= lowest_at_top]
    return np.searchsorted(starts, x, side="right") - 1, len(starts)


def cells_of_axis(x, cutoff, length, dim):
    """Each particle's cell, and the number of cells.

    Even cells are 2⁻²⁰ wider than the cutoff. In open space they start at the lowest particle; a periodic
    box is cut evenly into as many as fit.
    """
    longest = cutoff * 2 ** {1: 28, 2: 28, 3: 20, 4: 15, 5: 12}.get(dim, 10)
    least_width = cutoff * (1 + 2**-20)
    if length is not None:
        x = np.fmod(x, length)
    if (length or x.max() - x.min()) > longest:
        return cells_at_particles(x, cutoff, length)
    if length is None:
        cell = np.floor((x - x.min()) / least_width).astype(int)
        return cell, int(cell.max()) + 1
    count = math.floor(length / least_width)
    return np.floor(x / (length / count)).astype(int).clip(-count, count - 1) % count, count


def grid(positions, cutoff, box):
    """`cells_of_axis` for the six axes with the most cells, of those on which some two are not adjacent.

    While there are over 2⁶⁰ cells, those of the axis with the most are merged in twos.
    """
    dim = positions.shape[1]
    lengths = [None] * dim if box is None else box
    axes = [
        cells_of_axis(x, cutoff, length, dim)
        for x, length in zip(positions.T, lengths, strict=True)
        if len(x)
    ]
    axes = [(cell, count) for cell, count in axes if count >= (3 if box is None else 4)]
    axes = sorted(axes, key=lambda axis: axis[1])[-6:]
    while math.prod(counts := [count for _, count in axes]) > 2**60:
        most = np.argmax(counts)
        axes[most] = axes[most][0] // 2, math.ceil(counts[most] / 2)
    return axes


def occupied_cells(positions, cutoff, box=None):
    axes = grid(positions, cutoff, box)
    return len({tuple(cell[i] for cell, _ in axes) for i in range(len(positions))})


def candidates(positions, cutoff, box=None, alive=None):
    """The pairs whose cells are at most one apart on every axis."""
    live = living(positions, alive)
    a, b = np.triu_indices(len(live), 1)
    for cell, count in grid(positions[live], cutoff, box):
        apart = abs(cell[a] - cell[b])
        near = (apart <= 1) | (box is not None and apart == count - 1)
        a, b = a[near], b[near]
    return np.column_stack([live[a], live[b]])
