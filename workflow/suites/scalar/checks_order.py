"""The very bits of reductions."""

import numpy as np
import reference_order
from inputs import FLOATS

from kernelproof import Tolerance, check
from physkern import math

BITWISE = {"tolerance": Tolerance.bitwise(), "reproducible": True, "timed": False}
LENGTHS = [7, 15, 16, 17, 31, 32, 33, 63, 100, 1023, 1024, 1025, 2049, 3072, 5000]


@check(
    kernel=lambda a: np.array([math.sum(a[:n]) for n in LENGTHS]),
    reference=lambda a: np.array([reference_order.total(a[:n]) for n in LENGTHS]),
    params={"scalar": list(FLOATS)},
    **BITWISE,
)
def order_of_a_sum(data, scalar):
    return {"a": data.random_field(LENGTHS[-1], dtype=FLOATS[scalar])}


@check(
    kernel=lambda a, b: np.array([math.dot(a[:n], b[:n]) for n in LENGTHS]),
    reference=lambda a, b: np.array([reference_order.total(a[:n] * b[:n]) for n in LENGTHS]),
    params={"scalar": ["f32", "f64"]},
    **BITWISE,
)
def order_of_a_dot_product(data, scalar):
    return {name: data.random_field(LENGTHS[-1], dtype=FLOATS[scalar]) for name in "ab"}


@check(
    kernel=lambda a, power: np.array([math.norm(row) for row in np.ldexp(a, power)]),
    reference=lambda a, power: np.ldexp(np.sqrt([reference_order.total(row * row) for row in a]), power),
    params=[
        {"scalar": ["f32"], "power": [-100, -65, 0, 64, 120]},
        {"scalar": ["f64"], "power": [-900, -515, 0, 512, 1000]},
    ],
    **BITWISE,
)
def rescaling_a_norm_is_exact(data, scalar, power):
    return {"a": data.random_field(20, 9, dtype=FLOATS[scalar]), "power": power}


def lengths_and_directions(a, power):
    lengths = np.array([reference_order.vector_length(row) for row in a])
    return np.ldexp(lengths, power), a / lengths[:, None]


@check(
    kernel=lambda a, power: math.VectorList(np.ldexp(a, power)).polar(),
    reference=lengths_and_directions,
    params=[{"dim": [31, 32, 1100], "power": [0]}, {"dim": [5], "power": [-900, -515, 512, 1000]}],
    **BITWISE,
)
def order_of_a_vector_length(data, dim, power):
    return {"a": data.random_field(20, dim), "power": power}


def with_a_spike(spike, places):
    return np.array([math.max_abs(np.where(np.arange(n) == at, -spike, spike / 4)) for n, at in places])


@check(
    kernel=with_a_spike,
    reference=lambda spike, places: np.full(len(places), spike),
    params={"scalar": ["f32", "f64"]},
    **BITWISE,
)
def largest_magnitude_at_the_ends_of_blocks(data, scalar):
    spike = np.nextafter(np.dtype(FLOATS[scalar]).type(2), 0)  # every bit of its mantissa is set
    threaded = 2**19 // spike.itemsize
    places = [(n, at) for n in (1, threaded - 1, threaded, threaded + 1) for at in (0, n - 1)]
    return {"spike": spike, "places": places + [(threaded, at) for at in (1, 1022, 1023, 1024, 2047, 2048)]}
