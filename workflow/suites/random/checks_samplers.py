"""Vector samplers, distance kernels, pairs, and the initial values of a lattice."""

import numpy as np
import reference
from common import BITWISE, EPS, SHIFTED_NORMAL, STANDARD_NORMAL, alone_and_on_ranks, count, joined, part
from crafted import seed_for

from kernelproof import Tolerance, check
from physkern import random


def rows_of(function):
    """The kernel and reference of a sampler whose first argument counts its rows."""

    def kernel(n, comm=None, **given):
        return joined(getattr(random, function)(count(n, comm), comm=comm, **given), comm)

    return {"kernel": kernel, "reference": getattr(reference, function)}


@alone_and_on_ranks(
    **rows_of("uniform_vectors"), tolerance=BITWISE, params={"shape": [(0, 2), (2, 1), (1400, 3), (5, 6)]}
)
def uniform_vectors(data, shape):
    n, dim = shape
    return {"n": n, "dim": dim, "low": -0.3, "high": [0.9, -0.3, 7.1, -0.1, 0, 2][:dim], "seed": 31}


@alone_and_on_ranks(**rows_of("centred_box"), tolerance=BITWISE)
def centred_box(data):
    return {"n": 600, "size": [3.3, 0.0, 0.7], "seed": 32}


@alone_and_on_ranks(
    **rows_of("gaussian_vectors"), tolerance=SHIFTED_NORMAL, params={"std": [0.7, (0.0, 2.5)]}
)
def gaussian_vectors(data, std):
    return {"n": 515, "mean": [-4.1, 0.3], "std": std, "seed": 33}


@alone_and_on_ranks(
    **rows_of("jittered_lattice"),
    tolerance=SHIFTED_NORMAL,
    params={"shape": [(0, 2), (1, 3), (7, 1), (64, 3), (65, 3), (125, 3), (3, 5), (4100, 2)]},
)
def jittered_lattice(data, shape):
    n, dim = shape
    axes = np.arange(dim)
    return {"n": n, "spacing": 0.7 + 0.6 * axes, "sigma": 0.1 + 0.05 * axes, "seed": 34}


def maxwell_boltzmann_of(masses, comm=None, **given):
    return joined(random.maxwell_boltzmann(masses[part(len(masses), comm)], comm=comm, **given), comm)


@alone_and_on_ranks(
    kernel=maxwell_boltzmann_of,
    reference=reference.maxwell_boltzmann,
    tolerance=STANDARD_NORMAL,
    params={"case": [(0, 2, 1.0), (515, 3, 1.7), (4, 1, 0.0)]},
)
def maxwell_boltzmann(data, case):
    n, dim, temperature = case
    return {"masses": data.rng.uniform(0.1, 9, n), "dim": dim, "temperature": temperature, "seed": 35}


KINDS = {
    "nearest": random.NearestNeighbor,
    "uniform": random.UniformDistance,
    "power": random.PowerLawDistance,
}


def distances_of(kernel, n, comm=None, **given):
    return joined(KINDS[kernel[0]](*kernel[1:]).sample(count(n, comm), comm=comm, **given), comm)


@alone_and_on_ranks(
    kernel=distances_of,
    reference=reference.distances,
    # Two builds of libm need not round a power alike.
    tolerance=lambda kernel: Tolerance(atol=0, rtol=2 * EPS) if kernel[0] == "power" else BITWISE,
    params=[
        {"kernel": [("nearest", 1), ("nearest", 3), ("uniform", 0, 2**53), ("uniform", 2.5, 2.5)], "n": [99]},
        {"kernel": [("power", 1, 9, 1e-6), ("power", 0.5, 3, 1021)], "n": [20]},
        {"kernel": [("power", 1.5, 40, 0.7)], "n": [4099]},
    ],
)
def distances(data, kernel, n):
    return {"kernel": kernel, "n": n, "seed": 36} | ({"step": 3} if n > 20 else {})


def pairs_of(n, comm=None, kernel=None, **given):
    if kernel is None:
        pairs = random.independent_pairs(count(n, comm), comm=comm, **given)
    else:
        pairs = random.kernel_pairs(count(n, comm), kernel=KINDS[kernel[0]](*kernel[1:]), comm=comm, **given)
    whole = {name: joined(getattr(pairs, name), comm) for name in ("sources", "targets", "displacements")}
    return None if comm is not None and comm.rank else whole


@alone_and_on_ranks(
    kernel=pairs_of,
    reference=reference.independent_pairs,
    params={"case": [(0, (2, 2)), (50, (1,)), (50, (2**31, 1, 2**31)), (4099, (5, 7, 3))]},
)
def independent_pairs(data, case):
    n, shape = case
    return {"n": n, "shape": shape, "seed": 37} | ({"step": 9} if n > 50 else {})


@alone_and_on_ranks(
    kernel=pairs_of,
    reference=reference.kernel_pairs,
    params=[
        {"dim": [1, 2, 3, 4], "kind": ["nearest", "uniform"], "source": ["random"], "n": [90]},
        {"dim": [2, 5], "kind": ["nearest", "power"], "source": ["origin"], "n": [90]},
        {"dim": [3], "kind": ["nearest", "power"], "source": ["random"], "n": [4099]},
    ],
)
def kernel_pairs(data, dim, kind, source, n):
    # The uniform lengths are long, so that truncation hides no small fault in a direction.
    kernel = {"nearest": (dim,), "uniform": (1e9, 2e10), "power": (1.5, 300, 0.6)}[kind]
    options = {"source": source, "step": 4} if source == "origin" or n > 90 else {}
    return {"n": n, "shape": (5, 8, 3, 2, 7)[:dim], "kernel": (kind, *kernel), "seed": 38, **options}


def choices_of(shape, comm=None, **given):
    return joined(random.choices(shape=(count(shape[0], comm), *shape[1:]), comm=comm, **given), comm)


WEIGHTS = {
    "none": None,
    "few": [0, 0.1, 0, 2.5, 0.7, 0],
    "one": [0, 3, 0, 0, 0, 0],
    "many": [k * 7 % 5 / 10 for k in range(50)],
}


@alone_and_on_ranks(kernel=choices_of, reference=reference.choices, params={"weights": list(WEIGHTS)})
def lattice_choices(data, weights):
    options = np.arange(50 if weights == "many" else 6) * 3 - 7
    given = {"shape": (65, 64), "start": 5} if weights in ("few", "none") else {"shape": (9, 5, 11)}
    return {"options": options, "weights": WEIGHTS[weights], "seed": 39, **given}


@check(
    kernel=lambda weights, seeds: [int(random.choices(range(len(weights)), 1, s, weights)[0]) for s in seeds],
    reference=lambda weights, seeds: [
        int(reference.choices(range(len(weights)), 1, s, weights)[0]) for s in seeds
    ],
    params=[
        {"weights": ["whole", "fractional"], "k": [6, 48]},
        {"weights": ["tiny", "subnormal"], "k": [48]},
    ],
    reproducible=True,
    timed=False,
)
def lattice_choices_between_weights(data, weights, k):
    """Tickets on and beside each boundary, where a running sum and the walk can round apart."""
    table = [0, 1, 0, 1, 2, 0] * (k // 6) if weights == "whole" else [*data.rng.random(k - 1).tolist(), 0]
    if weights == "tiny":  # far below the range of f32, and the first two far below the rest
        table = [1e-220, 1e-220, *(1e-200 * weight for weight in table)]
    if weights == "subnormal":  # every sum is exact, and the margin for rounding underflows to 0
        table = [5e-324 * (1 + j % 3) for j in range(k)]
    ends = np.cumsum([0, *table]) / sum(table)
    units = {min(max(int(end * 2**53) + d, 0), 2**53 - 1) for end in ends for d in range(-6, 7)}
    return {"weights": table, "seeds": [seed_for(u << 11, 0xC762BA71B5A78F31) for u in sorted(units)]}


@check(
    kernel=random.shuffled,
    reference=reference.shuffled,
    params={"shape": [(0,), (1,), (2, 2), (7, 11, 13)], "dtype": ["float64", "int16"]},
    reproducible=True,
)
def lattice_shuffle(data, shape, dtype):
    return {"values": np.arange(np.prod(shape), dtype=dtype).reshape(shape).T, "seed": 40}


@check(kernel=random.shuffled, reference=lambda values, seed: np.array([[2, 1], [3, 4]]), reproducible=True)
def published_shuffle(data):
    """A lattice that physics_in_parallel 4.1 wrote."""
    return {"values": np.array([[1, 2], [3, 4]]), "seed": 17}
