from functools import partial

import numpy as np
import reference
from inputs import (
    BACKENDS,
    DESTINATIONS,
    FLOATS,
    MIXES,
    described,
    drawn,
    expected,
    in_every_destination,
    into,
    rounding,
)

from kernelproof import Tolerance, check
from physkern import math, mpi
from physkern.math import Matrix, Tensor, VectorList


def products(a, b, scalar, mixes):
    """Matrix by matrix, by a column and by a batch of rows, and a row by a matrix."""
    (m, _), n, results = np.shape(a), len(b[0]), []
    for left, right in mixes:
        x, y = Matrix(a, scalar, backend=left), Matrix(b, scalar, backend=right)
        row, column = Tensor(x[0], scalar, backend=left), Tensor(y[:, 0], scalar, backend=right)
        batch = VectorList(np.asarray(y).T, scalar, backend=right)
        calls = [
            (x.matmul, y, (m, n)),
            (x.matmul, column, (m,)),
            (row.matmul, y, (n,)),
            (x.apply, batch, (n, m)),
        ]
        for method, other, shape in calls:
            results += [into(partial(method, other), shape, scalar, to) for to in DESTINATIONS]
        if right == "dense":
            results += [x @ np.asarray(y), x @ np.asarray(column), x.apply(np.asarray(batch))]
        if left == "dense":
            results += [np.asarray(x) @ y, np.asarray(row) @ y]
    return described(results)


def products_by_loops(a, b, scalar, mixes):
    whole, results = reference.product(a, b), []
    column, batch = reference.times_vector(a, [row[0] for row in b]), reference.transpose(whole)
    for left, right in mixes:
        for kind, nested in (
            ("Matrix", whole),
            ("Tensor", column),
            ("Tensor", whole[0]),
            ("VectorList", batch),
        ):
            results += in_every_destination(kind, left, nested)
        arrays = [whole, column, batch] * (right == "dense") + [whole, whole[0]] * (left == "dense")
        results += [("ndarray", None, nested) for nested in arrays]
    return expected(scalar, results)


PRODUCTS = [
    {"scalar": [*FLOATS, "i8", "i128"], "sizes": [(5, 7, 6)], "zeros": [0.5]},
    {"scalar": ["f64"], "sizes": [(1, 1, 1), (9, 1, 8), (2, 33, 1)], "zeros": [0, 0.8, 1]},
    {"scalar": ["f64"], "sizes": [(3, 90, 70)], "zeros": [0.999]},
]


def factors(data, scalar, sizes, zeros):
    return {
        "a": drawn(data, sizes[:2], scalar, zeros),
        "b": drawn(data, sizes[1:], scalar, zeros),
        "scalar": scalar,
    }


@check(kernel=products, reference=products_by_loops, params=PRODUCTS, tolerance=rounding)
def dense_products(data, scalar, sizes, zeros):
    return factors(data, scalar, sizes, zeros) | {"mixes": MIXES[:1]}


@check(
    kernel=products,
    reference=products_by_loops,
    params=[*PRODUCTS, {"scalar": ["f64"], "sizes": [(37, 121, 35)], "zeros": [0.6]}],
    tolerance=rounding,
    reproducible=True,
)
def sparse_products(data, scalar, sizes, zeros):
    return factors(data, scalar, sizes, zeros) | {"mixes": MIXES[1:]}


def from_map(entries, shape):
    return Matrix.from_coordinates(shape, list(entries), list(entries.values()))


def as_map(matrix):
    indices, values = matrix.entries()
    return np.column_stack(np.divmod(indices, matrix.shape[1])), values


def wide_operations(a, b, inner, width):
    x, y = from_map(a, (inner, inner)), from_map(b, (inner, width))
    return as_map(x @ y), as_map(y.transpose()), x.trace()


def wide_by_loops(a, b, inner, width):
    maps = reference.product_of_entries(a, b), dict(sorted(((j, i), x) for (i, j), x in b.items()))
    return *((list(m), list(m.values())) for m in maps), sum(x for (i, j), x in a.items() if i == j)


@check(
    kernel=wide_operations,
    reference=wide_by_loops,
    params=[
        {"inner": [10**9], "width": [2**33], "count": [40]},
        {"inner": [50], "width": [270_000], "count": [34_000]},
    ],
    tolerance=rounding("f64"),
    reproducible=True,
)
def very_wide_sparse_matrices(data, inner, width, count):
    lines = [0, 17, inner - 1]
    a = {(i, k): data.rng.random() for i in lines for k in lines if i != 17 or k == 17}
    columns = [0, width - 1, *data.rng.integers(width, size=count).tolist()]
    b = {(lines[k % 3], j): data.rng.random() for k, j in enumerate(columns)}
    return {"a": a, "b": b, "inner": inner, "width": width}


def reused(a, x):
    """The product after each change to a sparse matrix, which keeps its layout between products."""
    matrix, results = Matrix(a, backend="sparse"), []
    for key, value in ((0, 0), 2.0), ((0, 0), 3.0), (1, 0.0):
        matrix[key] = value
        results.append(matrix @ np.array(x))
    return results


def reused_by_loops(a, x):
    states = [
        [[first, *a[0][1:]], second, *a[2:]] for first, second in ((2, a[1]), (3, a[1]), (3, [0] * len(x)))
    ]
    return [reference.times_vector(state, x) for state in states]


@check(kernel=reused, reference=reused_by_loops, tolerance=rounding("f64"))
def product_after_mutation(data):
    return {"a": [[0.0, 1.0, 2.0], *drawn(data, (3, 3), "f64", 0)], "x": drawn(data, (3,), "f64", 0)}


def in_place(a, b):
    results = []
    for left, right in MIXES:
        for target in (0, 1):
            pair = Matrix(a, backend=left), Matrix(b, backend=right)
            results.append(pair[0].matmul(pair[1], out=pair[target]))
    for backend in BACKENDS:
        vector, square = np.array(b[0]), Matrix(a, backend=backend)
        square.matmul(vector, out=vector)
        results += [Matrix([vector] * len(a)), square.transpose(out=square)]
    return [np.asarray(result) for result in results]


@check(
    kernel=in_place,
    reference=lambda a, b: (
        [reference.product(a, b)] * 8
        + [[reference.times_vector(a, b[0])] * len(a), reference.transpose(a)] * 2
    ),
    tolerance=rounding("f64"),
)
def destination_is_an_operand(data):
    return {"a": drawn(data, (6, 6), "f64"), "b": drawn(data, (6, 6), "f64")}


def by_row_blocks(a, b, scalar, mixes, comm):
    results = []
    for left, right in mixes:
        wholes = Matrix(a, scalar, backend=left), Matrix(b, scalar, backend=right)
        x, y = (math.scatter(whole if comm.rank == 0 else None, comm) for whole in wholes)
        results.append(math.gather(x.matmul(y, comm=comm), comm, everywhere=True))
        out = Tensor.zeros(len(x), scalar)
        x.matmul(Tensor(y[:, 0], scalar, backend=right), out, comm=comm)
        results.append(math.gather(out, comm, everywhere=True))
        if right == "dense" and scalar != "i128":
            results.append(mpi.gather_rows(x.matmul(y[:, 0], comm=comm), comm, everywhere=True))
    return described(results)


def row_blocks_by_loops(a, b, scalar, mixes):
    whole = reference.product(a, b)
    column = [row[0] for row in whole]
    results = []
    for left, right in mixes:
        results += [("Matrix", left, whole), ("Tensor", "dense", column)]
        results += [("ndarray", None, column)] * (right == "dense" and scalar != "i128")
    return expected(scalar, results)


ROW_BLOCKS = [
    {"scalar": [*FLOATS, "i8", "i128"], "sizes": [(7, 5, 4)]},
    {"scalar": ["f64"], "sizes": [(1, 2, 3), (2, 1, 1), (31, 17, 5)]},
]


@check(
    kernel=by_row_blocks,
    reference=row_blocks_by_loops,
    params=ROW_BLOCKS,
    tolerance=rounding,
    distributed=True,
)
def dense_row_block_products(data, scalar, sizes):
    return factors(data, scalar, sizes, 0.3) | {"mixes": MIXES[:1]}


@check(
    kernel=by_row_blocks,
    reference=row_blocks_by_loops,
    params=ROW_BLOCKS,
    tolerance=rounding,
    distributed=True,
    reproducible=True,
)
def sparse_row_block_products(data, scalar, sizes):
    return factors(data, scalar, sizes, 0.3) | {"mixes": MIXES[1:]}


def wrapping(a):
    return [np.asarray(Matrix(a, "i128", backend=x) @ Matrix(a, "i128", backend=y)) for x, y in MIXES]


@check(kernel=wrapping, reference=lambda a: [[[(a[0][0] ** 2 + 2**127) % 2**128 - 2**127]]] * 4)
def products_wrap_at_128_bits(data):
    return {"a": [[2**100 + 2**26 + 1]]}


def through_scipy(a):
    theirs = Matrix(a).to_scipy()
    return theirs.toarray(), described([Matrix.from_scipy(theirs.tocsc())])


@check(
    kernel=through_scipy,
    reference=lambda a: (a, expected("f64", [("Matrix", "sparse", a)])),
    tolerance=Tolerance.exact(),
    timed=False,
)
def scipy_conversion(data):
    return {"a": [*drawn(data, (3, 6), "f64"), [0.0] * 6, *drawn(data, (1, 6), "f64"), [0.0] * 6]}
