"""Free entries for each structure, and the form in which matrices are compared."""

import numpy as np
import reference

from kernelproof import Tolerance
from physkern import math

STRUCTURES = list(reference.IS_FREE)
EXACT = Tolerance.exact()
CLOSE = Tolerance(atol=2e-13, rtol=2e-15)  # terms are below 2, and no sum has more than 600
SMALL = [
    {"structure": STRUCTURES, "n": [1, 2, 5], "scalar": ["f64"]},
    {"structure": STRUCTURES, "n": [4], "scalar": ["complex_f64", "i128"]},
]


def drawn(data, count, scalar, zeros=0.15):
    if scalar in ("f64", "complex_f64"):
        array = data.random_field(count, dtype=float if scalar == "f64" else complex)
    else:
        array = data.rng.integers(1, 4, count).astype(object) * (2**50 + 1 if scalar == "i128" else 1)
        array *= 1 if scalar[0] == "u" else data.random_sign(count, dtype=int)
    array[data.random_mask(count, probability=zeros)] = 0
    return array.tolist()


def one_matrix(data, structure, n, scalar):
    free = drawn(data, len(reference.free_positions(structure, n)), scalar)
    return {"structure": structure, "n": n, "free": free, "scalar": scalar}


def build(structure, free, scalar):
    return getattr(math, f"{structure}Matrix")(free, scalar)


def described(results):
    """Each result's class, backend and scalar, and all their logical values."""
    kinds = [f"{type(x).__name__} {x.backend} {x.scalar} {x.shape}" for x in results]
    return {"kinds": kinds, "values": np.concatenate([np.ravel(x) for x in results])}


def expected(scalar, results):
    """What `described` must give for pairs of a structure, "dense" or "sparse", and rows."""
    kinds = [f"{kind}Matrix packed" if kind in STRUCTURES else f"Matrix {kind}" for kind, _ in results]
    return {
        "kinds": [
            f"{kind} {scalar} {(len(rows), len(rows[0]))}"
            for kind, (_, rows) in zip(kinds, results, strict=True)
        ],
        "values": [x for _, rows in results for row in rows for x in row],
    }
