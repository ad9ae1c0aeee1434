"""Neighbour search against all pairs. Lists are compared in sorted order, so that a duplicate shows."""

import checks_cells  # noqa: F401
import checks_ranks  # noqa: F401
import checks_refusals  # noqa: F401
import clouds
import numpy as np
import reference

from kernelproof import check
from physkern.space import CellList, PeriodicBox, neighbor_pairs

BOTH = [False, True]


def in_order(pairs):
    return pairs[np.lexsort(pairs.T[::-1])]


def pairs(positions, cutoff, box=None, alive=None):
    return in_order(neighbor_pairs(positions, cutoff, box, alive=alive))


def all_pairs(params, reference=reference.pairs):
    return check(kernel=pairs, reference=reference, params=params, reproducible=True)


def every_query(positions, cutoff, box, alive):
    cells = CellList(positions, cutoff, box, alive=alive)
    return {
        "pairs": in_order(cells.pairs()),
        "sorted": cells.pairs(sort=True),
        "function": neighbor_pairs(positions, cutoff, box, alive=alive, sort=True),
        "count": cells.count(),
        "adjacency": cells.adjacency(),
        "candidates": in_order(cells.candidates()),
        "sorted_candidates": cells.candidates(sort=True),
        "dtype": str(cells.pairs().dtype),
    }


def every_answer(positions, cutoff, box, alive):
    near, candidates = (
        find(positions, cutoff, box, alive) for find in (reference.pairs, reference.candidates)
    )
    return {
        **dict.fromkeys(["pairs", "sorted", "function"], near),
        "count": len(near),
        "adjacency": reference.adjacency(len(positions), near),
        **dict.fromkeys(["candidates", "sorted_candidates"], candidates),
        "dtype": "int64",
    }


@check(
    kernel=every_query,
    reference=every_answer,
    params=[
        {
            "lengths": [(40,), (9.3, 17), (4.4, 7.1, 5.2), (3.5, 2.5, 6), (4.1, 5.5, 4.2, 4.3), (4.2,) * 6],
            "n": [300],
            "periodic": BOTH,
            "living": [1, 0.6],
        },
        {"lengths": [(2.1, 2.6)], "n": [0, 1, 2, 63, 64, 65, 66], "periodic": BOTH, "living": [1]},
        {"lengths": [(5, 5, 5)], "n": [20], "periodic": BOTH, "living": [0]},
        {"lengths": [(150, 90, 70)], "n": [1500], "periodic": BOTH, "living": [1]},
    ],
    reproducible=True,
)
def query_forms(data, lengths, n, periodic, living):
    positions = clouds.gas(data, n, lengths) - 1.5
    alive = None if living == 1 else data.random_mask(n, probability=living)
    if alive is not None:
        positions[~alive] = np.resize([np.nan, 0.0, np.inf], (1, len(lengths)))
        positions[~alive & data.random_mask(n)] = 1.0
    return {"positions": positions, "cutoff": 1.0, "box": lengths if periodic else None, "alive": alive}


@all_pairs({"shape": [(4200, 3, 17), (1100, 2, 40), (900, 8, 4.4), (500, 13, 2.1)], "periodic": BOTH})
def liquid(data, shape, periodic):
    n, dim, side = shape
    cutoff = 2.5 if dim == 3 else 1.04
    positions = clouds.clusters(data, clouds.gas(data, n // 4, [side] * dim), 4, width=cutoff * 2 / dim**0.5)
    return {"positions": positions, "cutoff": cutoff, "box": [side] * dim if periodic else None}


@all_pairs({"side": [2.0, 2.5, 3.0, 3.5, 4.0, 4.001, 5.001], "dim": [1, 2, 3]})
def small_periodic_box(data, side, dim):
    return {"positions": clouds.gas(data, 40 * dim, [side] * dim), "cutoff": 1.0, "box": [side] * dim}


@all_pairs({"spacing": [1.0, 0.1], "reach": [1, 2, 3, 5], "periodic": BOTH})
def coincident_and_exactly_at_the_cutoff(data, spacing, reach, periodic):
    sites = clouds.crystal(10, 2, spacing)
    positions = data.rng.permutation(np.vstack([sites, sites[::3]]))
    return {
        "positions": positions,
        "cutoff": reach * spacing,
        "box": [10 * spacing] * 2 if periodic else None,
    }


@all_pairs({"cutoff": [0.1, 1 / 3, 0.7, 1.0], "first": [0.0, -3.3], "cells": [0, 30, 2**29]})
def on_cell_edges(data, cutoff, first, cells):
    box = [cells * cutoff] if cells else None
    return {"positions": clouds.edges(first, cutoff, 30), "cutoff": cutoff, "box": box}


@all_pairs({"side": [7.0, 7.3, 11.1]})
def on_periodic_walls(data, side):
    near_walls = [clouds.edges(-side + offset, side, 3) for offset in (0, 0.5, -0.5)]
    x = np.vstack(near_walls)[:, 0]
    x = x[abs(x) < side]
    positions = np.column_stack([np.repeat(x, 3), data.rng.choice(x, 3 * len(x))])
    return {"positions": positions, "cutoff": 1.0, "box": [side, side]}


@all_pairs({"outlier": [1e5, 1e7, 1e15, 1e300, 1.7e308], "dim": [1, 3]})
def far_outliers(data, outlier, dim):
    far = clouds.clusters(data, [[outlier] * dim, [-outlier] * dim, [outlier] + [0] * (dim - 1)], 5)
    return {"positions": np.vstack([far, clouds.gas(data, 200, [60 / dim**2] * dim) - 9]), "cutoff": 1.0}


@all_pairs({"periodic": BOTH})
def more_cells_than_a_key_can_number(data, periodic):
    positions = clouds.clusters(data, clouds.gas(data, 1700, [1e5] * 6), 2, width=0.9)
    return {"positions": positions, "cutoff": 1.0, "box": [1e5] * 6 if periodic else None}


@all_pairs({"side": [2.0**19, 3e6, 1e12, 1e18], "width": [1.5, 9]}, reference.exact_pairs)
def huge_periodic_box(data, side, width):
    centres = [[0, 0, 0], [side, 0, side], [side / 2, 0, 0], [-side / 2, 0, 0], [side / 5, 0, side / 2]]
    positions = clouds.clusters(data, centres, 16, width) * [1, 0.1, 1]
    positions[:, 2] = np.round(positions[:, 2] / 4) * 4 + data.rng.integers(0, 3, len(positions)) / 4
    return {"positions": positions, "cutoff": 1.0, "box": [side] * 3}


@all_pairs({"boxes_away": [1, 3, 1e17], "sign": [-1, 1]}, reference.exact_pairs)
def outside_the_periodic_box(data, boxes_away, sign):
    positions = data.rng.random((60, 2)) * [5.3, 6.0] * sign * (boxes_away + 0.9)
    return {"positions": positions, "cutoff": 1.1, "box": [5.3, 6.0]}


@all_pairs({"size": [70, 1100], "periodic": BOTH})
def dense_cluster_in_a_gas(data, size, periodic):
    dense = clouds.clusters(data, [[0.2, 3.0, 3.0]], size, width=1.6)
    positions = np.vstack([clouds.gas(data, 100, [6.5] * 3), dense, dense[:9]])
    return {"positions": positions, "cutoff": 1.0, "box": [6.5] * 3 if periodic else None}


@all_pairs({"scale": [1e-150, 1e150]})
def extreme_cutoffs(data, scale):
    return {"positions": clouds.gas(data, 50, [6, 6]) * scale, "cutoff": scale}


def follow_motion(positions, steps, box):
    """Every snapshot is queried only at the end, after the one array that it was made from has moved on."""
    moving, snapshots = positions.copy(), []
    for step in steps:
        moving += step
        snapshots.append(CellList(moving, 1.0, box))
    return tuple(cells.pairs(sort=True) for cells in snapshots)


def pairs_after_each_step(positions, steps, box):
    found = []
    for step in steps:
        positions = positions + step
        found.append(reference.pairs(positions, 1.0, box))
    return tuple(found)


@check(
    kernel=follow_motion,
    reference=pairs_after_each_step,
    params={"dim": [1, 3], "periodic": BOTH},
    reproducible=True,
)
def motion(data, dim, periodic):
    steps = data.random_field(4, 90, dim, low=-2, high=2)
    return {
        "positions": clouds.gas(data, 90, [5] * dim),
        "steps": steps,
        "box": [5] * dim if periodic else None,
    }


def in_every_form(positions):
    return {
        "one_length": pairs(positions, 3, 12),
        "box_object": pairs(positions, 3, PeriodicBox([-2, 1], [10, 13])),
        "single_precision": pairs(positions.astype(np.float32), np.float32(3), 12),
        "integers": pairs(positions.astype(int).tolist(), 3, 12),
        "strided": pairs(np.asfortranarray(positions)[:, ::-1], 3, 12),
    }


def one_answer(positions):
    forms = ["one_length", "box_object", "single_precision", "integers", "strided"]
    return dict.fromkeys(forms, reference.pairs(positions, 3, [12, 12]))


@check(kernel=in_every_form, reference=one_answer, reproducible=True)
def argument_forms(data):
    return {"positions": data.rng.integers(0, 12, (60, 2)).astype(float)}


def stored_cells(positions, box):
    return CellList(positions, 1.0, box).occupied_cells


def distinct_points(positions, box):
    return len({tuple(point) for point in positions.tolist()})


@check(
    kernel=stored_cells,
    reference=distinct_points,
    params={"spacing": [2.5, 1e4, 1e9, 1e100], "periodic": BOTH},
    reproducible=True,
)
def only_occupied_cells_are_stored(data, spacing, periodic):
    positions = data.rng.integers(-4, 5, (300, 3)) * spacing
    return {"positions": positions, "box": [10 * spacing] * 3 if periodic else None}
