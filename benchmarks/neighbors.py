"""Neighbour pairs beside vesin and SciPy's k-d tree."""

import numba
import numpy as np
from scipy.spatial import cKDTree

from kernelproof.benchmark import Race, benchmark
from physkern.space import neighbor_pairs

DENSITY, CUTOFF = 0.8442, 2.5  # a Lennard-Jones liquid near its triple point


def as_sorted_keys(pairs):
    i, j = np.asarray(pairs, np.int64).T
    return np.sort(np.minimum(i, j) << 32 | np.maximum(i, j))


def liquid(data, n, density=DENSITY, dim=3):
    side = (n / density) ** (1 / dim)
    return data.rng.random((n, dim)) * side, side


def vesin_pairs(positions, side):
    """vesin at its best: one object that keeps its buffers, no copy, and our number of threads."""
    import vesin

    search = vesin.NeighborList(cutoff=CUTOFF, full_list=False, n_threads=numba.get_num_threads())
    return lambda: search.compute(positions, np.eye(3) * side, True, "P", copy=False)[0]


def tree_pairs(positions, side):
    return lambda: cKDTree(positions, boxsize=side).query_pairs(CUTOFF, output_type="ndarray")


@benchmark(params={"n": [500, 20_000, 250_000]}, target=lambda n: 2.5 if n == 250_000 else None)
def periodic_liquid(data, n):
    positions, side = liquid(data, n)
    peers = {"vesin": vesin_pairs(positions, side)}
    if n <= 20_000:  # beyond, it only takes up time
        peers["cKDTree"] = tree_pairs(positions, side)
    return Race(ours=lambda: neighbor_pairs(positions, CUTOFF, side), peers=peers, answer=as_sorted_keys)


@benchmark(params={"n": [50_000]})
def periodic_gas(data, n):
    positions, side = liquid(data, n, density=0.02)
    peers = {"vesin": vesin_pairs(positions, side), "cKDTree": tree_pairs(positions, side)}
    return Race(ours=lambda: neighbor_pairs(positions, CUTOFF, side), peers=peers, answer=as_sorted_keys)


def droplets(data, n):
    centres = data.rng.random((n // 500, 3)) * 1e4
    return np.repeat(centres, 500, axis=0) + data.rng.normal(0, 2.5, (n, 3)), None


ARRANGEMENTS = {
    "droplets": droplets,
    "far_outlier": lambda data, n: (np.vstack([liquid(data, n)[0], [[1e15] * 3]]), None),
    "huge_box": lambda data, n: (liquid(data, n)[0], 1e12),
    "plane": lambda data, n: liquid(data, n, dim=2),
    "five_dimensions": lambda data, n: liquid(data, n, density=0.02, dim=5),
}


@benchmark(params={"arrangement": list(ARRANGEMENTS)}, target=2.0)
def awkward_arrangement(data, arrangement):
    positions, side = ARRANGEMENTS[arrangement](data, 20_000)
    return Race(
        ours=lambda: neighbor_pairs(positions, CUTOFF, side),
        peers={"cKDTree": tree_pairs(positions, side)},
        answer=as_sorted_keys,
    )
