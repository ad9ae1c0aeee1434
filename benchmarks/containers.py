"""A sweep of container operations against the NumPy expression for the same job."""

from types import SimpleNamespace

import numpy as np

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern import math
from physkern.math import Matrix, Tensor, VectorList

# `a`, `b` and `out` are containers over the (n, 3) arrays `x`, `y` and `z`.
OPERATIONS = {
    "add": (lambda s: s.a + s.b, lambda s: s.x + s.y),
    "add_into": (lambda s: s.a.add(s.b, s.out), lambda s: np.add(s.x, s.y, s.z)),
    "add_arrays": (lambda s: s.a.add(s.y, s.z), lambda s: np.add(s.x, s.y, s.z)),
    "multiply": (lambda s: s.a * s.b, lambda s: s.x * s.y),
    "divide_into": (lambda s: s.a.divide(s.y, s.out), lambda s: np.divide(s.x, s.y, s.z)),
    "scale": (lambda s: s.a * 3.0, lambda s: s.x * 3.0),
    "scale_into": (lambda s: s.a.scale(3, s.out), lambda s: np.multiply(s.x, 3, s.z)),
    "divide_by": (lambda s: s.a / 3.0, lambda s: s.x / 3.0),
    "negative": (lambda s: -s.a, lambda s: -s.x),
    "absolute": (lambda s: abs(s.a), lambda s: abs(s.x)),
    "sqrt": (lambda s: s.a.sqrt(), lambda s: np.sqrt(s.x)),
    "conjugate": (lambda s: s.a.conjugate(), lambda s: np.conjugate(s.x)),
    "map": (lambda s: s.a.map(np.square), lambda s: np.square(s.x)),
    "sum": (lambda s: s.a.sum(), lambda s: s.x.sum()),
    "dot": (lambda s: s.a.dot(s.b), lambda s: np.vdot(s.x, s.y)),
    "norm": (lambda s: s.a.norm(), lambda s: np.linalg.norm(s.x)),
    "max": (lambda s: s.a.max(), lambda s: s.x.max()),
    "max_abs": (lambda s: s.a.max_abs(), lambda s: abs(s.x).max()),
    "copy": (lambda s: s.a.copy(), lambda s: s.x.copy()),
    "cast_f32": (lambda s: s.a.cast("f32"), lambda s: s.x.astype(np.float32)),
    "cast_i32": (lambda s: s.a.cast("i32"), lambda s: s.x.astype(np.int32)),
    "transpose": (lambda s: s.a.transpose(), lambda s: s.x.T.copy()),
    "cross": (lambda s: s.a.cross(s.b), lambda s: np.cross(s.x, s.y)),
    "norms": (lambda s: s.a.norms(), lambda s: lengths(s.x)),
    "normalized": (lambda s: s.a.normalized(), lambda s: s.x / lengths(s.x)[:, None]),
    "scale_each": (lambda s: s.a.scale_each(s.factors), lambda s: s.x * s.factors[:, None]),
}
# `m` is a matrix with the 10 × 10 values `x`, and `v` is a vector with the values `y`.
ON_MATRICES = {
    "add": (lambda s: s.m + s.m, lambda s: s.x + s.x),
    "scale": (lambda s: s.m * 3.0, lambda s: s.x * 3.0),
    "times_vector": (lambda s: s.m @ s.v, lambda s: s.x @ s.y),
    "times_matrix": (lambda s: s.m @ s.m, lambda s: s.x @ s.x),
    "apply": (lambda s: s.m.apply(s.x), lambda s: s.x @ s.x.T),
    "transpose": (lambda s: s.m.hermitian_transpose(), lambda s: s.x.T.copy()),
    "trace": (lambda s: s.m.trace(), lambda s: s.x.trace()),
    "max_abs": (lambda s: s.m.max_abs(), lambda s: abs(s.x).max()),
    "cast": (lambda s: s.m.cast("f32"), lambda s: s.x.astype(np.float32)),
    "to_dense": (lambda s: s.m.to_dense(), lambda s: s.x.copy()),
    "element": (lambda s: s.m[3, 3], lambda s: s.x[3, 3]),
}
CLOSE = Tolerance(atol=2e-12, rtol=2e-11)
NEVER_SLOWER = 0.95  # the rest is noise


def lengths(x):
    return np.sqrt(np.einsum("ij,ij->i", x, x))


def race(sides, **operands):
    (ours, theirs), s = sides, SimpleNamespace(**operands)
    return Race(lambda: ours(s), {"numpy": lambda: theirs(s)}, answer=np.asarray, tolerance=CLOSE)


def on_lists(operation, x, y, backend="dense"):
    z, (a, b) = np.empty_like(x), (VectorList(values, backend=backend) for values in (x, y))
    return race(OPERATIONS[operation], x=x, y=y, z=z, a=a, b=b, out=VectorList(z), factors=x[:, 0].copy())


@benchmark(
    params={"operation": list(OPERATIONS), "n": [33, 700_001]},
    target=lambda n: NEVER_SLOWER if n > 33 else None,
)
def short_vectors(data, operation, n):
    return on_lists(operation, *data.rng.uniform(1, 9, (2, n, 3)))


@benchmark(params={"operation": list(OPERATIONS)})
def few_sparse_vectors(data, operation):
    x, y = data.rng.uniform(1, 9, (2, 33, 3))
    x[:, 1:] *= data.random_mask(33, 2, probability=0.2)
    return on_lists(operation, x, y, "sparse")


@benchmark(params={"operation": list(ON_MATRICES), "kind": ["dense", "sparse", "Diagonal", "Symmetric"]})
def small_matrices(data, operation, kind):
    if kind in ("dense", "sparse"):
        m = Matrix(data.rng.random((10, 10)) * data.random_mask(10, 10, probability=0.3), backend=kind)
    else:
        m = getattr(math, f"{kind}Matrix")(data.rng.random(10 if kind == "Diagonal" else 55))
    y = data.rng.random(10)
    return race(ON_MATRICES[operation], m=m, x=np.asarray(m), v=Tensor(y), y=y)


@benchmark(
    params={"operation": ["transpose", "norms", "normalized", "scale_each"], "n": [1024, 1501]},
    target=NEVER_SLOWER,
)
def square(data, operation, n):
    return on_lists(operation, *data.rng.uniform(1, 9, (2, n, n)))


@benchmark(
    params={
        "operation": ["add", "scale_into", "absolute", "sum", "transpose"],
        "dtype": ["int32", "complex128"],
    },
    target=NEVER_SLOWER,
)
def other_scalars(data, operation, dtype):
    return on_lists(operation, *data.rng.integers(1, 9, (2, 1001, 1001)).astype(dtype))


@benchmark(params={"n": [10, 1500]}, target=lambda n: NEVER_SLOWER if n > 10 else None)
def wedge(data, n):
    x, y = data.rng.random((2, n))
    a, b = Tensor(x), Tensor(y)
    peers = {"numpy": lambda: np.outer(x, y) - np.outer(y, x)}
    return Race(lambda: a.wedge(b), peers, answer=np.asarray, tolerance=CLOSE)


@benchmark(params={"n": [10, 1500]}, target=lambda n: NEVER_SLOWER if n > 10 else None)
def to_sparse(data, n):
    x = data.rng.random((n, n)) * (data.rng.random((n, n)) < 0.05)
    a = Matrix(x)
    return Race(lambda: a.to_sparse().buffer, {"numpy": lambda: x[x != 0]}, tolerance=CLOSE)
