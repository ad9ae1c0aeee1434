"""Dense, sparse and structured products against BLAS and SciPy."""

import operator
from types import SimpleNamespace

import numpy as np
from scipy import sparse
from scipy.linalg import blas, lapack

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern import math

CLOSE = Tolerance(atol=1e-10, rtol=2e-11)
NEVER_SLOWER = 0.95  # the rest is noise


def when_large(n):
    return NEVER_SLOWER if n > 100 else None


def scattered(data, n, per_row=8):
    """A matrix with about `per_row` entries at random places in each row, for SciPy and for us."""
    rows, columns = data.rng.integers(n, size=(2, n * per_row), dtype=np.int32)
    theirs = sparse.csr_array((data.rng.random(n * per_row), (rows, columns)), shape=(n, n))
    return math.Matrix.from_scipy(theirs), theirs


def entries(result):
    if isinstance(result, math.Matrix):
        return result.entries()
    if not sparse.issparse(result):
        return result
    result = result.tocoo()
    return result.row.astype(np.int64) * result.shape[1] + result.col, result.data


def in_full(result):
    return result.toarray() if sparse.issparse(result) else np.asarray(result)


@benchmark(params={"n": [10, 700]}, target=when_large)
def dense_matrix_product(data, n):
    a, b = data.rng.random((2, n, n))
    left, right = math.Matrix(a), math.Matrix(b)
    return Race(lambda: left @ right, {"blas": lambda: a @ b}, answer=np.asarray, tolerance=CLOSE)


@benchmark(params={"n": [10, 3000]}, target=when_large)
def dense_times_vector(data, n):
    a, x = data.rng.random((n, n)), data.rng.random(n)
    matrix = math.Matrix(a)
    return Race(lambda: matrix @ x, {"blas": lambda: a @ x}, tolerance=CLOSE)


@benchmark(params={"n": [12, 10_000, 300_000]}, target=when_large)
def sparse_times_vector(data, n):
    (ours, theirs), x = scattered(data, n), data.rng.random(n)
    return Race(lambda: ours @ x, {"scipy": lambda: theirs @ x}, tolerance=CLOSE)


@benchmark(params={"width": [3, 64]}, target=NEVER_SLOWER)
def sparse_times_dense(data, width):
    (ours, theirs), x = scattered(data, 20_000), data.rng.random((20_000, width))
    return Race(lambda: ours @ x, {"scipy": lambda: theirs @ x}, tolerance=CLOSE)


@benchmark(params={"height": [3, 64]}, target=NEVER_SLOWER)
def dense_times_sparse(data, height):
    (ours, theirs), x = scattered(data, 20_000), data.rng.random((height, 20_000))
    return Race(lambda: x @ ours, {"scipy": lambda: x @ theirs}, tolerance=CLOSE)


@benchmark(params={"n": [2000, 30_000], "per_row": [3, 12]}, target=NEVER_SLOWER)
def sparse_times_sparse(data, n, per_row):
    ours, theirs = scattered(data, n, per_row)

    def by_scipy():
        (result := theirs @ theirs).sort_indices()
        return result

    return Race(lambda: ours @ ours, {"scipy, sorted": by_scipy}, answer=entries, tolerance=CLOSE)


@benchmark(params={"n": [100_000]}, target=NEVER_SLOWER)
def sparse_transpose(data, n):
    ours, theirs = scattered(data, n)
    return Race(ours.transpose, {"scipy": lambda: theirs.T.tocsr()}, answer=entries, tolerance=CLOSE)


@benchmark(params={"operation": ["add", "multiply"]}, target=NEVER_SLOWER)
def sparse_arithmetic(data, operation):
    (a, x), (b, y) = scattered(data, 5000, 100), scattered(data, 5000, 100)
    peer = {"add": lambda: x + y, "multiply": lambda: x * y}[operation]
    return Race(lambda: getattr(a, operation)(b), {"scipy": peer}, answer=entries, tolerance=CLOSE)


# `a` and `b` are our sparse matrices, `x` and `y` are SciPy's, and `v` is a vector.
ON_SPARSE = {
    "scale": (lambda s: s.a * 2.0, lambda s: s.x * 2.0),
    "absolute": (lambda s: abs(s.a), lambda s: abs(s.x)),
    "map": (lambda s: s.a.map(np.sin), lambda s: s.x.sin()),
    "cast": (lambda s: s.a.cast("f32"), lambda s: s.x.astype(np.float32)),
    "trace": (lambda s: s.a.trace(), lambda s: s.x.trace()),
    "max": (lambda s: s.a.max(), lambda s: s.x.max()),
    "dot": (lambda s: s.a.dot(s.b), lambda s: (s.x * s.y).sum()),
    "row": (lambda s: s.a[5], lambda s: s.x[5].toarray()),
    "column": (lambda s: s.a[:, 5], lambda s: s.x[:, 5].toarray()),
    "from_the_left": (lambda s: s.v @ s.a, lambda s: s.v @ s.x),
}


@benchmark(params={"operation": list(ON_SPARSE)}, target=NEVER_SLOWER)
def other_sparse_operations(data, operation):
    (a, x), (b, y) = scattered(data, 30_000, 50), scattered(data, 30_000, 50)
    s, (ours, theirs) = SimpleNamespace(a=a, b=b, x=x, y=y, v=data.rng.random(30_000)), ON_SPARSE[operation]
    return Race(lambda: ours(s), {"scipy": lambda: theirs(s)}, answer=entries, tolerance=CLOSE)


@benchmark(params={"operation": ["add", "mul"], "sparse_first": [False, True]}, target=NEVER_SLOWER)
def sparse_with_dense(data, operation, sparse_first, n=1501):
    (ours, theirs), x = scattered(data, n, 30), data.rng.random((n, n))
    dense, apply = math.Matrix(x), getattr(operator, operation)
    pair, their_pair = ((ours, dense), (theirs, x)) if sparse_first else ((dense, ours), (x, theirs))
    # Our result has the left operand's backend, so SciPy's is converted where it has the other.
    convert = sparse.csr_array if sparse_first else in_full
    return Race(
        lambda: apply(*pair), {"scipy": lambda: convert(apply(*their_pair))}, answer=in_full, tolerance=CLOSE
    )


WITH_DENSE = [{"operation": ["add"], "width": [1501]}, {"operation": ["matmul"], "width": [3, 300]}]


@benchmark(params=WITH_DENSE, target=NEVER_SLOWER)
def diagonal_with_dense(data, operation, width, n=1501):
    free, x, apply = data.rng.random(n), data.rng.random((n, width)), getattr(operator, operation)
    ours, theirs = math.DiagonalMatrix(free), sparse.diags_array(free).tocsr()
    peers = {"scipy": lambda: apply(theirs, x)}
    return Race(lambda: apply(ours, x), peers, answer=np.asarray, tolerance=CLOSE)


@benchmark(
    params=[
        row | {"structure": ["Symmetric", "Upper"], "peer": ["packed", "unpacked"]} for row in WITH_DENSE
    ],
    target=lambda peer: NEVER_SLOWER if peer == "packed" else None,
)
def packed_with_dense(data, structure, operation, width, peer, n=1501):
    """SciPy starts from the same packed entries. NumPy on a copy that is unpacked already has less to do."""
    free, x = data.rng.random(n * (n + 1) // 2), data.rng.random((n, width))
    ours, apply = getattr(math, f"{structure}Matrix")(free), getattr(operator, operation)
    full = np.asarray(ours)

    def by_scipy():
        lower = lapack.dtpttr(n, free, uplo="L")[0]  # in Fortran's order, so the transpose of ours
        if operation == "add":
            return (lower.T + np.tril(lower, -1) if structure == "Symmetric" else lower.T) + x
        multiply = blas.dsymm if structure == "Symmetric" else blas.dtrmm
        return multiply(1.0, lower, x.T, side=1, lower=1).T

    peers = {"scipy": by_scipy} if peer == "packed" else {"numpy": lambda: apply(full, x)}
    return Race(lambda: apply(ours, x), peers, answer=np.asarray, tolerance=CLOSE)


@benchmark(params={"structure": ["Symmetric", "Upper"], "n": [500, 4000]}, target=NEVER_SLOWER)
def packed_times_vector(data, structure, n):
    free, x = data.rng.random(n * (n + 1) // 2), data.rng.random(n)
    ours = getattr(math, f"{structure}Matrix")(free)
    full = np.asarray(ours)
    packed = {
        "Symmetric": lambda: blas.dspmv(n, 1.0, free, x, lower=1),
        "Upper": lambda: blas.dtpmv(n, free, x, lower=1, trans=1),
    }
    return Race(
        lambda: ours @ x, {"blas, packed": packed[structure], "blas": lambda: full @ x}, tolerance=CLOSE
    )
