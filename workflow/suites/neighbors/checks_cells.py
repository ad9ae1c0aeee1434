"""No pair is lost on either side of any rule that shapes the cells. A case is a list of small scenes."""

import math
from collections import Counter

import clouds
import numpy as np
import reference

from kernelproof import check
from physkern.space import CellList

BOTH = [False, True]
CUTOFF = 0.07
WIDTH = CUTOFF * (1 + 2**-20)


def joined(pairs, among_candidates, repeated):
    counts = np.array([len(found) for found in pairs])
    return {"pairs": np.vstack(pairs), "counts": counts, "among": among_candidates, "repeated": repeated}


def search(scenes):
    """Wherever the cells lie, each pair is a candidate, and none is one twice."""
    lists = [CellList(*scene) for scene in scenes]
    pairs = [cells.pairs(sort=True) for cells in lists]
    candidates = [Counter(map(tuple, cells.candidates().tolist())) for cells in lists]
    among = [sum(tuple(pair) in c for pair in p.tolist()) for p, c in zip(pairs, candidates, strict=True)]
    return joined(pairs, among, [c.total() - len(c) for c in candidates])


def look_at_all(scenes):
    pairs = [reference.pairs(*scene) for scene in scenes]
    return joined(pairs, [len(found) for found in pairs], [0] * len(scenes))


def cells(**params):
    return check(kernel=search, reference=look_at_all, params=params, reproducible=True, timed=False)


def around(x):
    return [np.nextafter(x, -np.inf), x, np.nextafter(x, np.inf)]


def line(x, length=None, cutoff=CUTOFF):
    return np.array(x, float)[:, None], cutoff, None if length is None else [length]


@cells(periodic=BOTH)
def spans_of_a_whole_number_of_cells(data, periodic):
    scenes = []
    for span in (span for count in (2, 3, 4, 5, 7, 9, 17, 23) for span in around(count * WIDTH)):
        x = [0, *data.rng.random(8) * span, np.nextafter(span, 0)]
        scenes.append(line([*x, -x[-1]], span) if periodic else line([*x, span]))
    return {"scenes": scenes}


@cells(first=[0.0, -0.33])
def either_side_of_open_cell_edges(data, first):
    return {"scenes": [line(clouds.edges(first, WIDTH, 12)[:, 0].clip(first))]}


@cells(count=[5, 6, 11, 13])
def either_side_of_periodic_cell_edges(data, count):
    lengths = (count + data.rng.random(4)) * WIDTH
    return {"scenes": [line(clouds.edges(-n, n / count, 2 * count + 1)[:, 0], n) for n in lengths]}


@cells(boxes_away=[1, 1.5, 2.7, -1, -1.5, -2.7])
def one_particle_outside_the_short_side(data, boxes_away):
    positions = clouds.gas(data, 30, [5.5, 2])
    positions[11, 0] = boxes_away * 5.5
    return {"scenes": [(positions, 1.0, [5.5, 30.0])]}


@cells(dim=[1, 2, 3, 4, 5, 6, 7], periodic=BOTH)
def longest_axis_with_even_cells(data, dim, periodic):
    longest = 2.0 ** {1: 28, 2: 28, 3: 20, 4: 15, 5: 12}.get(dim, 10) / 4
    scenes = []
    for span in around(longest):
        for lowest in (0, -span, -span / 2):
            positions = np.zeros((14, dim))
            positions[:, 0] = lowest + np.array([0, *data.rng.random(12) * 2 + 3, span])
            scenes.append((positions, 0.25, [span] + [0.5] * (dim - 1) if periodic else None))
    return {"scenes": scenes}


@cells(length=[None, 1e10 + 0.3])
def cells_that_start_at_particles(data, length):
    near = [[], [0], [0, 0.5, 1.25, 2.5, 4], np.arange(12) / 2, data.rng.random(30) * 12]
    return {"scenes": [line([*x, 1e9, 1e9 + 0.5], length, 1.0) for x in near]}


@cells(length=[1e10 + 0.3, 3e12 + 0.7])
def end_cells_of_a_huge_box(data, length):
    wall = length / 2
    inner = wall - (1 + 8 * math.ulp(length))
    ends = [[-wall, -x, x, wall] for x in around(inner)] + [[wall - 0.5, wall + 0.25], [-wall - 0.25]]
    return {"scenes": [line([*x, -7, 0, 3, 9], length, 1.0) for x in ends]}


@cells(periodic=BOTH)
def only_six_axes_are_divided(data, periodic):
    lengths = [6.5, 9.5, 4.5, 7.5, 5.5, 8.5, 10.5]
    positions = clouds.clusters(data, clouds.gas(data, 12, lengths), 8, width=3)
    return {"scenes": [(positions, 1.0, lengths if periodic else None)]}


@cells(counts=[(1024,) * 6, (1025, 1024, 1024, 1024, 1024, 1024), (1301, 1200, 700, 1500, 1100, 1400)])
def cells_merge_past_60_bits(data, counts):
    """A diagonal with a particle in each cell of each axis, and steps along each axis from its start."""
    diagonal = np.minimum(np.arange(max(counts))[:, None], np.array(counts) - 1)
    steps = [step * np.eye(6) for step in range(1, 6)]
    return {"scenes": [(np.vstack([diagonal, *steps]) * 3, 1.0, None)]}


@cells(dim=[1, 2, 3, 4], periodic=BOTH)
def small_sparse_grids(data, dim, periodic):
    scenes = []
    for n in range(2, 42, 2):
        lengths = data.rng.uniform(2, 4 + 12 / dim**2, dim) * CUTOFF
        positions = clouds.gas(data, n, lengths)
        positions -= lengths * data.rng.integers(0, 2, positions.shape)
        scenes.append((np.vstack([positions, positions[:1]]), CUTOFF, lengths if periodic else None))
    return {"scenes": scenes}


@cells(places=[(3.9, 0.1), (-1.9, 1.9)], n=[2, 17, 82])
def one_particle_across_the_wall(data, places, n):
    """Only the stray needs the nearest image, wherever it comes among the candidates of a cell."""
    crowd, stray = places
    scenes = []
    for index in sorted({0, 1, min(2, n - 1), n // 2 - 1, n // 2, n - 1}):
        positions = crowd + clouds.gas(data, n, [0.02, 0.02])
        positions[index, 0] = stray
        scenes.append((positions, 1.0, [4.0, 40.0]))
    return {"scenes": scenes}


@cells(length=[0.4, 0.7])
def just_over_half_a_box_apart(data, length):
    quarter = length / 4 + 1e-12
    return {"scenes": [line([0, -quarter, quarter], length, length / 2)]}


@cells(length=[np.finfo(float).max / 2])
def longest_box(data, length):
    return {"scenes": [line([0, 0.5, 3], length, 1.0)]}


def occupied_by_crowds(sizes):
    return CellList(np.repeat(3.0 * np.arange(len(sizes)), sizes)[:, None], 1.0).occupied_cells


@check(kernel=occupied_by_crowds, reference=lambda sizes: len(sizes), reproducible=True, timed=False)
def as_crowded_as_allowed(data):
    sizes, pairs = [1, 1], 2**36
    while pairs:
        sizes.append((1 + math.isqrt(1 + 8 * pairs)) // 2)
        pairs -= math.comb(sizes[-1], 2)
    return {"sizes": sizes}
