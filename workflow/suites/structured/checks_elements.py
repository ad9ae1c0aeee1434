import operator

import numpy as np
import reference
from inputs import CLOSE, EXACT, SMALL, STRUCTURES, build, described, expected, one_matrix
from reference import each, in_full

from kernelproof import check
from physkern.math import Matrix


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


@check(
    kernel=lambda structure, n, free, scalar: np.asarray(build(structure, free, scalar)),
    reference=lambda structure, n, free, scalar: np.array(in_full(structure, n, free)),
    params=[
        {"structure": STRUCTURES, "n": [65], "scalar": ["f64"]},
        {"structure": ["Antisymmetric"], "n": [64, 183], "scalar": ["f64"]},
        {"structure": ["Antisymmetric"], "n": [65], "scalar": ["i128"]},
    ],
    tolerance=EXACT,
    reproducible=True,
)
def large_dense_form(data, structure, n, scalar):
    return one_matrix(data, structure, n, scalar)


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


def in_bands(structure, free, dense):
    m, left, right = build(structure, free, "f64"), dense.copy(), dense.copy()
    return [Matrix(left).subtract(m, left), m.subtract(right, right), m.scale(3, np.empty_like(dense))]


def in_bands_by_hand(structure, free, dense):
    full = np.array(in_full(structure, len(dense), free.tolist()))
    return [dense - full, full - dense, 3 * full]


@check(
    kernel=in_bands,
    reference=in_bands_by_hand,
    params={"structure": ["Antisymmetric"], "n": [131, 449]},
    tolerance=EXACT,
    reproducible=True,
    timed=False,
)
def arithmetic_in_bands(data, structure, n):
    """A band of 196,608 elements ends inside a row."""
    return {
        "structure": structure,
        "free": data.random_field(n * (n - 1) // 2),
        "dense": data.random_field(n, n),
    }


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


def divided(structure, n, free, scalar):
    m = build(structure, free, scalar)
    return described([m / 1, m / 0.5])


def divided_by_hand(structure, n, free, scalar):
    rows = in_full(structure, n, free)
    return expected(scalar, [(structure, rows), (structure, each(lambda x: 2 * x, rows))])


check(
    name="small_divisors_keep_the_structure",
    kernel=divided,
    reference=divided_by_hand,
    params={"structure": ["Upper", "Antisymmetric"], "n": [3], "scalar": ["f64"]},
    tolerance=EXACT,
)(one_matrix)
