"""The last value that each limit lets through, and samples that only a crafted seed or state reaches."""

import sys

import numpy as np
import reference
from common import BITWISE
from crafted import seed_for

from kernelproof import check
from physkern import random as r

LARGEST = 2**64 - 1

# A call, a value that it takes, and one just beyond, which it refuses.
LIMITS = {
    "dim": (lambda x: r.NearestNeighbor(x), 2**62, 2**62 + 1),
    "first_site": (lambda x: r.choices([1, 2], 1, 0, [1, 1], start=x), 2**62, 2**62 + 1),
    "std": (
        lambda x: r.IndexedRng(1).fill_normal(np.empty(1), 0, x),
        sys.float_info.max / 9.000001,
        sys.float_info.max / 8.999999,
    ),
}


def refused(call, value):
    try:
        call(value)
    except ValueError:
        return True
    return False


def both_sides(limit):
    call, inside, outside = LIMITS[limit]
    return [refused(call, inside), refused(call, outside)]


@check(kernel=both_sides, reference=lambda limit: [False, True], params={"limit": list(LIMITS)}, timed=False)
def limits(data, limit):
    return {"limit": limit}


def shapes_of_nothing():
    power = r.PowerLawDistance(1, 2, 1)
    pairs = [r.kernel_pairs(0, (3, 3), kernel, 0).targets for kernel in (power, r.NearestNeighbor(2))]
    return tuple(list(x.shape) for x in (power.sample(0, 0), r.choices([1, 2], (0, 3), 0, [1, 1]), *pairs))


@check(kernel=shapes_of_nothing, reference=lambda: ([0], [0, 3], [0, 2], [0, 2]), timed=False)
def no_samples(data):
    return {}


@check(
    kernel=lambda tables, seed: [int(r.choices(range(len(w)), 1, seed, w)[0]) for w in tables],
    reference=lambda tables, seed: [int(reference.choices(range(len(w)), 1, seed, w)[0]) for w in tables],
    params={"k": [20, 40]},
    reproducible=True,
    timed=False,
)
def lattice_choices_at_the_last_ticket(data, k):
    """For some tables, rounding carries the walk past every weight."""
    return {"tables": data.rng.random((60, k)).tolist(), "seed": seed_for(LARGEST, 0xC762BA71B5A78F31)}


@check(
    kernel=lambda seeds: np.array([r.maxwell_boltzmann([1.0], 1, 1, seed) for seed in seeds]),
    reference=lambda seeds: np.array([reference.maxwell_boltzmann([1.0], 1, 1, seed) for seed in seeds]),
    tolerance=BITWISE,
    reproducible=True,
    timed=False,
)
def velocities_of_zero_keep_their_sign(data):
    """The largest words give a radius of zero."""
    return {"seeds": [seed_for(LARGEST - k, 0xF4D4B3019EAB6342) for k in range(20)]}


@check(
    kernel=lambda values, dtype: r.shuffled(np.array(values, dtype), 41).astype(np.int64),
    reference=lambda values, dtype: reference.shuffled(np.array(values), 41),
    params={"dtype": ["object", "S9"]},
    reproducible=True,
    timed=False,
)
def lattice_shuffle_of_other_types(data, dtype):
    return {"values": list(range(1000, 1013)), "dtype": dtype}
