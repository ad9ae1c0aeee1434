"""Elementwise arithmetic: into a third array, in place, and allocating."""

import numpy as np

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern.math import elementwise

LARGE = 10_000_000


def race(data, operation, form, n, dtype):
    # Operands near 1, so that thousands of calls in place neither overflow nor reach the subnormals.
    a, b = (data.random_field(n, low=1 - 1e-6, high=1 + 1e-6, dtype=dtype) for _ in "ab")
    second = 1.000001 if operation == "scale" else b

    def side(function):
        out = None if form == "new" else a.copy()
        first = out if form == "in_place" else a
        return lambda: function(first, second, out)

    return Race(
        ours=side(getattr(elementwise, operation)),
        peers={"numpy": side(np.multiply if operation == "scale" else getattr(np, operation))},
        bytes_moved=(2 if operation == "scale" else 3) * a.nbytes,
        traffic="update" if form == "in_place" else "add",
        tolerance=Tolerance.bitwise(),
    )


@benchmark(
    params={"n": [100, 20_001, 300_001, LARGE], "dtype": ["float64", "float32"]},
    target=lambda n: 1.5 if n == LARGE else None,
    every_build=True,
)
def add_into(data, n, dtype):
    return race(data, "add", "into", n, dtype)


@benchmark(params={"operation": ["add", "divide", "scale"], "form": ["in_place", "new"]}, target=1.0)
def other_forms(data, operation, form):
    return race(data, operation, form, LARGE, "float64")
