"""Sums, dots and norms against NumPy and BLAS."""

import numpy as np

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern import math, mpi

CASES = [
    {"n": [100, 100_003, 10_000_000], "dtype": ["float64"]},
    {"n": [100_003, 10_000_000], "dtype": ["float32", "complex128"]},
]
CLOSE = Tolerance(atol=0, rtol=1e-3, reason="BLAS sums millions of f32 terms one after another")


def when_large(n):
    return 1.5 if n > 1_000_000 else None


def values(data, n, dtype):
    return data.rng.random(n).astype(dtype) * (1 + 2j if dtype == "complex128" else 1)


def reading(ours, peers, *arrays):
    tolerance = CLOSE if arrays[0].dtype == np.float32 else Tolerance(atol=0, rtol=1e-11)
    return Race(ours, peers, bytes_moved=sum(a.nbytes for a in arrays), traffic="read", tolerance=tolerance)


@benchmark(params=CASES, target=when_large)
def total(data, n, dtype):
    a = values(data, n, dtype)
    return reading(lambda: math.sum(a), {"numpy": a.sum}, a)


@benchmark(params=CASES, target=when_large)
def dot(data, n, dtype):
    a, b = values(data, n, dtype), values(data, n, dtype)
    return reading(lambda: math.hermitian_dot(a, b), {"blas": lambda: np.vdot(a, b)}, a, b)


@benchmark(params=CASES, target=when_large)
def norm(data, n, dtype):
    a = values(data, n, dtype)
    return reading(lambda: math.norm(a), {"blas": lambda: np.linalg.norm(a)}, a)


@benchmark(params={"n": [10_000_000]}, distributed=True)
def dot_across_ranks(data, comm, n):
    a, b = (values(data, n, "float64") for _ in range(2))
    x, y = a[mpi.share(n, comm)], b[mpi.share(n, comm)]
    return reading(lambda: math.dot(x, y, comm=comm), {"blas": lambda: comm.allreduce(x @ y)}, a, b)
