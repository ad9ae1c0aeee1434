"""The seven structures, against their matrices written out in full."""

import operator

import numpy as np
import reference
from checks_refusals import *  # noqa: F403
from reference import each, in_full

from kernelproof import Tolerance, check
from physkern import math, mpi
from physkern.math import Matrix, Tensor, VectorList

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


def read(structure, n, free, scalar):
    m, around = build(structure, free, scalar), range(-n - 1, 2 * n + 1)
    return {
        "wrapped": [[m[i, j] for j in around] for i in around],
        "flat": [m.get_flat(k) for k in range(n * n)],
        "stored": (m.stored_indices(), m.buffer),
        "entries": m.entries(),
        "sparse_entries": m.to_sparse().entries(),
        "forms": described(
            [
                m,
                m.to_dense(),
                m.to_sparse(),
                type(m).from_dense(np.asarray(m), scalar),
                type(m).zeros(n, scalar),
            ]
        ),
        "equal": [m == m.copy(), m == m.to_dense(), m.to_sparse() == m, m == Matrix.full((n, n), 9, scalar)],
    }


def read_by_hand(structure, n, free, scalar):
    rows, around = in_full(structure, n, free), range(-n - 1, 2 * n + 1)
    forms = [(kind, rows) for kind in (structure, "dense", "sparse", structure)] + [
        (structure, [[0] * n] * n)
    ]
    return {
        "wrapped": [[rows[i % n][j % n] for j in around] for i in around],
        "flat": [x for row in rows for x in row],
        "stored": ([i * n + j for i, j in reference.free_positions(structure, n)], free),
        "entries": reference.non_zeros(rows),
        "sparse_entries": reference.non_zeros(rows),
        "forms": expected(scalar, forms),
        "equal": [True, True, True, False],
    }


check(name="access", kernel=read, reference=read_by_hand, params=SMALL, tolerance=EXACT)(one_matrix)


def writes(structure, n):
    """A value for every element, from outside the matrix. It is zero where the structure allows no other."""
    free = set(reference.free_positions(structure, n))
    free |= {(j, i) for i, j in free if "ymmetric" in structure}
    return [(i - n, j + n, (i * n + j + 1) * ((i, j) in free)) for i in range(n) for j in range(n)]


def written(structure, n, free, scalar):
    original = build(structure, free, scalar)
    m, flat = original.copy(), original.copy()
    for i, j, value in writes(structure, n):
        m[i, j] = value
        flat.set_flat(i % n * n + j % n, value)
    flat.update(lambda stored: 2 * stored)
    return described([original, m, flat])


def written_by_hand(structure, n, free, scalar):
    rows = in_full(structure, n, free)
    for i, j, value in writes(structure, n):
        reference.write(structure, rows, i, j, value)
    return expected(
        scalar, [(structure, r) for r in (in_full(structure, n, free), rows, each(lambda x: 2 * x, rows))]
    )


check(
    name="mutation",
    kernel=written,
    reference=written_by_hand,
    params={"structure": STRUCTURES, "n": [4], "scalar": ["f64", "i128"]},
    tolerance=EXACT,
)(one_matrix)


def operations(structure, n, free, scalar):
    a, b = build(structure, free, scalar), build(structure, free[::-1], scalar)
    other = build("Lower" if structure == "Upper" else "Upper", [2] * (n * (n + 1) // 2), scalar)
    reused, dense = type(a).zeros(n, scalar), Matrix.full((n, n), 7, scalar)
    reused += a
    reused *= 3
    a.subtract(b, out=dense)
    ones = np.asarray(Matrix.full((n, n), 1, scalar))
    results = [a + b, a - b, a * 3, -a, a.conjugate(), reused, a * b, a.transpose(), a.hermitian_transpose()]
    return described(
        [*results, a @ b, dense, a + other, a / ones, ones - a, dense + a, a @ other, a @ other.to_sparse()]
    )


def operations_by_hand(structure, n, free, scalar):
    a, b = in_full(structure, n, free), in_full(structure, n, free[::-1])
    other = in_full("Lower" if structure == "Upper" else "Upper", n, [2] * (n * (n + 1) // 2))
    difference, tripled = each(operator.sub, a, b), each(lambda x: 3 * x, a)
    conjugate = each(lambda x: x.conjugate(), a)
    inside = [each(operator.add, a, b), difference, tripled, each(operator.neg, a), conjugate, tripled]
    transposed = structure if structure in ("Diagonal", "Symmetric", "Antisymmetric") else "dense"
    depends = [
        ("dense" if structure == "Antisymmetric" else structure, each(operator.mul, a, b)),
        (transposed, reference.transpose(a)),
        (transposed, reference.transpose(conjugate)),
        (structure if structure == "Diagonal" else "dense", reference.product(a, b)),
    ]
    outside = [
        difference,
        each(operator.add, a, other),
        a,
        each(lambda x: 1 - x, a),
        each(operator.add, difference, a),
    ]
    outside += [reference.product(a, other)] * 2
    return expected(scalar, [(structure, r) for r in inside] + depends + [("dense", r) for r in outside])


check(name="arithmetic", kernel=operations, reference=operations_by_hand, params=SMALL, tolerance=CLOSE)(
    one_matrix
)


def touching_zeros(structure, free):
    m = build(structure, free, "f64")
    return described([m / 4, m * np.inf, m / 0, m / m])


def touching_zeros_by_hand(structure, free):
    rows, kind = in_full(structure, 3, free), "Symmetric" if structure == "Symmetric" else "dense"
    infinite = each(lambda x: x * np.inf, rows)
    forms = [(kind, r) for r in (infinite, infinite, each(lambda x: 1 if x else np.nan, rows))]
    return expected("f64", [(structure, each(lambda x: x / 4, rows)), *forms])


@check(
    kernel=touching_zeros, reference=touching_zeros_by_hand, params={"structure": STRUCTURES}, tolerance=EXACT
)
def zeros_that_become_nan_leave_the_structure(data, structure):
    return {"structure": structure, "free": one_matrix(data, structure, 3, "f64")["free"]}


def casts(structure, n, free, scalar):
    m = (build(structure, free, scalar) * 100).cast("i8")
    return described([m, m * 1, m / 7]), repr(build(structure, [1], "i8"))


def casts_by_hand(structure, n, free, scalar):
    rows = each(lambda x: int(100 * x), in_full(structure, n, free))
    forms = [(structure, r) for r in (rows, rows, each(lambda x: int(x / 7), rows))]
    return expected("i8", forms), f"{structure}Matrix([1], 'i8')"


check(
    name="cast",
    kernel=casts,
    reference=casts_by_hand,
    params={"structure": STRUCTURES, "n": [4], "scalar": ["f64"]},
)(one_matrix)


def times_vectors(structure, n, free, scalar, x):
    m, vector, out = (
        build(structure, free, scalar),
        Tensor(x, scalar),
        Tensor.full(n, 7, scalar, backend="sparse"),
    )
    m.matmul(vector.to_sparse(), out=out)
    results = [m @ vector, m @ np.asarray(vector), out, m.matmul(vector, out=vector)]
    return {
        "products": [np.asarray(result) for result in results],
        "kinds": [f"{type(result).__name__} {getattr(result, 'backend', '')}" for result in results],
        "trace": m.trace(),
        "max_abs": m.max_abs(),
    }


def times_vectors_by_hand(structure, n, free, scalar, x):
    rows = in_full(structure, n, free)
    return {
        "products": [reference.times_vector(rows, x)] * 4,
        "kinds": ["Tensor dense", "ndarray ", "Tensor sparse", "Tensor dense"],
        "trace": reference.trace(rows),
        "max_abs": reference.largest_magnitude(rows),
    }


@check(
    kernel=times_vectors,
    reference=times_vectors_by_hand,
    params=[
        *SMALL,
        {"structure": STRUCTURES, "n": [71], "scalar": ["i16"]},
        {"structure": ["Symmetric", "StrictlyLower"], "n": [255, 256, 531], "scalar": ["f64"]},
        {"structure": ["Antisymmetric"], "n": [37], "scalar": ["f64", "complex_f64"]},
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
    params={"n": [15, 16, 17, 4095, 4097, 100_003]},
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
