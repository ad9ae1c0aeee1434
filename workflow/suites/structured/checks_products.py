import numpy as np
import reference
from inputs import CLOSE, EXACT, SMALL, STRUCTURES, build, described, drawn, expected, one_matrix
from reference import each, in_full

from kernelproof import check
from physkern import math, mpi
from physkern.math import Matrix, Tensor, VectorList


def times_vectors(structure, n, free, scalar, x):
    m, vector, out = (
        build(structure, free, scalar),
        Tensor(x, scalar),
        Tensor.full(n, 7, scalar, backend="sparse"),
    )
    m.matmul(vector.to_sparse(), out=out)
    from_the_left = np.asarray(vector) @ m
    results = [m @ vector, m @ np.asarray(vector), out, m.matmul(vector, out=vector)]
    return {
        "products": [np.asarray(result) for result in results],
        "kinds": [f"{type(result).__name__} {getattr(result, 'backend', '')}" for result in results],
        "from_the_left": from_the_left,
        "trace": m.trace(),
        "max_abs": m.max_abs(),
    }


def times_vectors_by_hand(structure, n, free, scalar, x):
    rows = in_full(structure, n, free)
    return {
        "products": [reference.times_vector(rows, x)] * 4,
        "kinds": ["Tensor dense", "ndarray ", "Tensor sparse", "Tensor dense"],
        "from_the_left": reference.times_vector(reference.transpose(rows), x),
        "trace": reference.trace(rows),
        "max_abs": reference.largest_magnitude(rows),
    }


@check(
    kernel=times_vectors,
    reference=times_vectors_by_hand,
    params=[
        *SMALL,
        {"structure": STRUCTURES, "n": [71], "scalar": ["i16"]},
        {"structure": STRUCTURES, "n": [12, 13, 14, 15], "scalar": ["f64"]},  # each remainder of a band
        {"structure": ["Symmetric", "StrictlyLower"], "n": [255, 256, 531], "scalar": ["f64"]},
        {"structure": ["Antisymmetric", "Symmetric", "Lower"], "n": [37], "scalar": ["complex_f64"]},
    ],
    tolerance=CLOSE,
    reproducible=True,
)
def vector_product_trace_and_magnitude(data, structure, n, scalar):
    return one_matrix(data, structure, n, scalar) | {"x": drawn(data, n, scalar)}


def batched(structure, n, free, scalar, batch):
    m, vectors = build(structure, free, scalar), VectorList(batch, scalar)
    results = [m.apply(vectors), m.apply(np.asarray(vectors)), m.apply(vectors, out=vectors)]
    return [np.asarray(result) for result in results], f"{type(results[0]).__name__} {results[0].backend}"


def batched_by_hand(structure, n, free, scalar, batch):
    return [[reference.times_vector(in_full(structure, n, free), x) for x in batch]] * 3, "VectorList dense"


@check(
    kernel=batched,
    reference=batched_by_hand,
    params={"structure": STRUCTURES, "n": [6], "scalar": ["f64", "i128"]},
    tolerance=CLOSE,
)
def batched_products(data, structure, n, scalar):
    return one_matrix(data, structure, n, scalar) | {"batch": [drawn(data, n, scalar) for _ in range(4)]}


def few_vectors(structure, n, free, scalar, batch):
    m, rows, columns = build(structure, free, scalar), VectorList(batch), Matrix(np.transpose(batch))
    results = [m.apply(rows), m.apply(np.array(batch)), m @ columns, m @ np.transpose(batch)]
    kinds = [type(result).__name__ for result in results]
    shifted = np.concatenate([batch, batch[:1]])
    m.apply(shifted[:-1], out=shifted[1:])
    m.matmul(columns, out=columns)
    return np.array([*results[:2], shifted[1:]]), np.array([*results[2:], columns]), kinds


def few_vectors_by_hand(structure, n, free, scalar, batch):
    rows = [reference.times_vector(in_full(structure, n, free), x) for x in batch]
    return [rows] * 3, [reference.transpose(rows)] * 3, ["VectorList", "ndarray", "Matrix", "ndarray"]


@check(
    kernel=few_vectors,
    reference=few_vectors_by_hand,
    params={"structure": STRUCTURES, "n": [67], "count": [2, 3]},
    tolerance=CLOSE,
)
def products_with_few_vectors(data, structure, n, count):
    """Two vectors go through the packed product, and three through BLAS."""
    return one_matrix(data, structure, n, "f64") | {"batch": [drawn(data, n, "f64") for _ in range(count)]}


def many_vectors(structure, free, batch):
    m, results = build(structure, free, "f64"), {"applied": [], "from_the_left": []}
    for backend in ("dense", "sparse"):
        rows = Matrix(batch, backend=backend)
        columns, reused = rows.transpose(), rows.to_dense().copy()
        results["applied"] += [m.apply(rows), (m @ columns).transpose(), m.apply(reused, out=reused)]
        results["from_the_left"] += [rows @ m, rows.matmul(m, out=Matrix.full(rows.shape, 7.0))]
    return {name: np.array(found) for name, found in results.items()}


def many_vectors_by_hand(structure, free, batch):
    rows, batch = in_full(structure, batch.shape[1], free.tolist()), batch.tolist()
    columns = reference.transpose(rows)
    return {
        "applied": np.array([[reference.times_vector(rows, x) for x in batch]] * 6),
        "from_the_left": np.array([[reference.times_vector(columns, x) for x in batch]] * 4),
    }


@check(
    kernel=many_vectors,
    reference=many_vectors_by_hand,
    params=[{"structure": STRUCTURES[1:], "n": [135]}, {"structure": ["Lower"], "n": [128, 129]}],
    tolerance=CLOSE,
    timed=False,
)
def products_in_bands(data, structure, n):
    """A matrix of more than 128 rows is written out for BLAS in bands of so many."""
    free = data.random_field(len(reference.free_positions(structure, n)))
    return {
        "structure": structure,
        "free": free,
        "batch": np.array([drawn(data, n, "f64") for _ in range(5)]),
    }


def long_diagonal_operations(d, x):
    m = math.DiagonalMatrix(d)
    return m @ x, (m @ m + m * 2).buffer, m.apply(x[None])[0], m.to_sparse().entries(), m.trace(), m[-1, -1]


def long_diagonal_by_hand(d, x):
    d, n = d.tolist(), len(d)
    product = [a * b for a, b in zip(d, x.tolist(), strict=True)]
    return product, [a * a + a * 2 for a in d], product, ([i * n + i for i in range(n)], d), sum(d), d[-1]


@check(
    kernel=long_diagonal_operations,
    reference=long_diagonal_by_hand,
    params={"n": [15, 16, 17, 100_003]},
    tolerance=EXACT,
    reproducible=True,
)
def long_diagonals(data, n):
    """Multiples of 2⁻¹⁰, so that even the trace is exact."""
    return {"d": data.rng.integers(1, 1024, n) / 1024, "x": data.random_field(n)}


def by_row_blocks(structure, n, free, scalar, x, comm):
    """Rank 0's matrix goes out in sparse blocks of rows, and its free entries in equal parts."""
    whole = build(structure, free, scalar) if comm.rank == 0 else None
    rows = math.scatter(whole.to_sparse() if comm.rank == 0 else None, comm)
    product = rows.matmul(Tensor(x[mpi.share(n, comm)], scalar), comm=comm)
    doubled = math.scatter(Tensor(whole.buffer, scalar) if comm.rank == 0 else None, comm) * 2
    return {
        "product": math.gather(product, comm, everywhere=True),
        "doubled": described([build(structure, math.gather(doubled, comm, everywhere=True), None)]),
        "measures": [rows.trace(comm=comm), rows.max_abs(comm=comm)],
    }


def row_blocks_by_hand(structure, n, free, scalar, x):
    rows = in_full(structure, n, free)
    return {
        "product": reference.times_vector(rows, x),
        "doubled": expected(scalar, [(structure, each(lambda value: 2 * value, rows))]),
        "measures": [reference.trace(rows), reference.largest_magnitude(rows)],
    }


@check(
    kernel=by_row_blocks,
    reference=row_blocks_by_hand,
    params=[
        {"structure": STRUCTURES, "n": [2, 23], "scalar": ["f64"]},
        {"structure": ["Symmetric"], "n": [5], "scalar": ["complex_f64", "i16", "i128"]},
    ],
    tolerance=CLOSE,
    distributed=True,
    reproducible=True,
)
def row_block_products(data, structure, n, scalar):
    return one_matrix(data, structure, n, scalar) | {"x": drawn(data, n, scalar)}


def sent_and_returned(structure, n, free, scalar, comm):
    rows = math.scatter(build(structure, free, scalar).to_dense() if comm.rank == 0 else None, comm)
    return described([math.LowerMatrix.from_dense(math.gather(rows, comm, everywhere=True))])


@check(
    kernel=sent_and_returned,
    reference=lambda structure, n, free, scalar: expected(scalar, [(structure, in_full(structure, n, free))]),
    params={
        "scalar": [
            *(sign + width for sign in "iu" for width in ("8", "16", "32", "64", "size")),
            "f32",
            "complex_f32",
        ]
    },
    tolerance=EXACT,
    distributed=True,
    reproducible=True,
)
def every_width_across_ranks(data, scalar):
    return one_matrix(data, "Lower", 5, scalar)
