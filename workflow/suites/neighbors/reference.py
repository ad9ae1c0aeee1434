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


def candidates(positions, cutoff, box=None, alive=None):
    """The pairs whose cells are at most one apart on every axis.

    Cells are 2⁻²⁰ wider than the cutoff. In open space they start at the lowest particle; a periodic box is
    cut evenly into as many as fit.
    """
    live = living(positions, alive)
    least_width = cutoff * (1 + 2**-20)
    near = np.ones((len(live), len(live)), bool)
    for axis, x in enumerate(positions[live].T):
        if box is None:
            cell = np.floor((x - min(x, default=0)) / least_width)
            near &= abs(cell[:, None] - cell) <= 1
        else:
            count = math.floor(box[axis] / least_width)
            cell = np.floor(x / (box[axis] / count))
            near &= np.isin((cell[:, None] - cell) % count, (0, 1, count - 1))
    return as_pairs([(live[a], live[b]) for a, b in np.argwhere(near) if a < b])
