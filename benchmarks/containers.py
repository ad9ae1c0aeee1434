"""A sweep of container operations against the NumPy expression for the same job."""

from types import SimpleNamespace

import numpy as np

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern.math import Matrix, Tensor, VectorList

# `a`, `b` and `out` are containers over the (n, 3) arrays `x`, `y` and `z`.
OPERATIONS = {
    "add": (lambda s: s.a + s.b, lambda s: s.x + s.y),
    "add_into": (lambda s: s.a.add(s.b, s.out), lambda s: np.add(s.x, s.y, s.z)),
    "divide_into": (lambda s: s.a.divide(s.b, s.out), lambda s: np.divide(s.x, s.y, s.z)),
    "scale": (lambda s: s.a * 3.0, lambda s: s.x * 3.0),
    "scale_into": (lambda s: s.a.scale(3, s.out), lambda s: np.multiply(s.x, 3, s.z)),
    "absolute": (lambda s: abs(s.a), lambda s: abs(s.x)),
    "sum": (lambda s: s.a.sum(), lambda s: s.x.sum()),
    "dot": (lambda s: s.a.dot(s.b), lambda s: np.vdot(s.x, s.y)),
    "max": (lambda s: s.a.max(), lambda s: s.x.max()),
    "max_abs": (lambda s: s.a.max_abs(), lambda s: abs(s.x).max()),
    "cast_f32": (lambda s: s.a.cast("f32"), lambda s: s.x.astype(np.float32)),
    "cast_i32": (lambda s: s.a.cast("i32"), lambda s: s.x.astype(np.int32)),
    "transpose": (lambda s: s.a.transpose(), lambda s: s.x.T.copy()),
    "cross": (lambda s: s.a.cross(s.b), lambda s: np.cross(s.x, s.y)),
    "norms": (lambda s: s.a.norms(), lambda s: np.sqrt(np.einsum("ij,ij->i", s.x, s.x))),
    "normalized": (lambda s: s.a.normalized(), lambda s: s.x / np.linalg.norm(s.x, axis=1, keepdims=True)),
    "scale_each": (lambda s: s.a.scale_each(s.factors), lambda s: s.x * s.factors[:, None]),
}
CLOSE = Tolerance(atol=2e-12, rtol=2e-11)
NEVER_SLOWER = 0.95  # the rest is noise


def race(operation, x, y):
    z, (ours, theirs) = np.empty_like(x), OPERATIONS[operation]
    s = SimpleNamespace(
        x=x, y=y, z=z, a=VectorList(x), b=VectorList(y), out=VectorList(z), factors=x[:, 0].copy()
    )
    return Race(lambda: ours(s), {"numpy": lambda: theirs(s)}, answer=np.asarray, tolerance=CLOSE)


@benchmark(
    params={"operation": list(OPERATIONS), "n": [33, 700_001]},
    target=lambda n: NEVER_SLOWER if n > 33 else None,
)
def short_vectors(data, operation, n):
    return race(operation, *data.rng.uniform(1, 9, (2, n, 3)))


@benchmark(
    params={"operation": ["transpose", "norms", "normalized", "scale_each"], "n": [1024, 1501]},
    target=NEVER_SLOWER,
)
def square(data, operation, n):
    return race(operation, *data.rng.uniform(1, 9, (2, n, n)))


@benchmark(
    params={"operation": ["add", "scale_into", "sum", "transpose"], "dtype": ["int32", "complex128"]},
    target=NEVER_SLOWER,
)
def other_scalars(data, operation, dtype):
    x, y = data.rng.integers(1, 9, (2, 1001, 1001)).astype(dtype)
    return race(operation, x, y)


@benchmark(params={"n": [1500]}, target=NEVER_SLOWER)
def wedge(data, n):
    x, y = data.rng.random((2, n))
    a, b = Tensor(x), Tensor(y)
    peers = {"numpy": lambda: np.outer(x, y) - np.outer(y, x)}
    return Race(lambda: a.wedge(b), peers, answer=np.asarray, tolerance=CLOSE)


@benchmark(params={"n": [1500]}, target=NEVER_SLOWER)
def to_sparse(data, n):
    x = data.rng.random((n, n)) * (data.rng.random((n, n)) < 0.05)
    a = Matrix(x)
    return Race(lambda: a.to_sparse().buffer, {"numpy": lambda: x[x != 0]}, tolerance=CLOSE)
