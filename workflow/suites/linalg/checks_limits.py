"""Extreme shapes, and destinations that overlap an operand in part."""

import numpy as np
import reference

from kernelproof import Tolerance, check
from physkern.math import Matrix, Tensor, VectorList

EXACT = {"tolerance": Tolerance.exact(), "timed": False}


def corner(height, width, value=2.0):
    return Matrix.from_entries((height, width), [height * width - 1], [value])


def columns_in_scipy(width):
    theirs = corner(2, width).to_scipy()
    return theirs.indices, theirs.indptr, str(theirs.indices.dtype)


@check(
    kernel=columns_in_scipy,
    reference=lambda width: ([width - 1], [0, 0, 1], "int32" if width <= 2_147_483_647 else "int64"),
    params={"width": [200, 2**31 - 1, 2**31, 2**31 + 1, 2**32, 2**32 + 1]},
    **EXACT,
)
def column_indices_around_32_bits(data, width):
    return {"width": width}


def corner_products(m, k, n):
    product = corner(m, k) @ corner(k, n, 3.0)
    return product.entries(), product.transpose().entries()


@check(
    kernel=corner_products,
    reference=lambda m, k, n: (([m * n - 1], [6.0]),) * 2,
    params={"sizes": [(2**58, 2, 2), (2, 2**58, 2), (2, 2, 2**58)]},
    **EXACT,
)
def one_huge_extent_costs_no_memory(data, sizes):
    return dict(zip("mkn", sizes, strict=True))


def wide_product(a, width, indices, values):
    return (Matrix(a, backend="sparse") @ Matrix.from_entries((len(a[0]), width), indices, values)).entries()


def wide_product_in_full(a, width, indices, values):
    b = np.zeros((len(a[0]), width))
    b.flat[indices] = values
    flat = np.concatenate([sum(x * line for x, line in zip(row, b, strict=True)) for row in a])
    return np.flatnonzero(flat), flat[flat != 0]


@check(kernel=wide_product, reference=wide_product_in_full, reproducible=True, **EXACT)
def product_with_many_columns_in_use(data):
    """An entry for every eighth column, so rows are summed in a dense array, of more than 2 × 64³ columns."""
    width = 2**19 + 70
    few = [0, 63, 64, 4095, 4096, 2**18 - 1, 2**18, 2**19, width - 1]
    many = np.sort(data.rng.choice(width, width // 8, replace=False))
    indices = np.concatenate([few, width + many])
    values = data.rng.integers(1, 9, len(indices)).astype(float)
    return {"a": [[1.0, 0.0], [2.0, 3.0], [5.0, 0.0]], "width": width, "indices": indices, "values": values}


def empty_products(m, k, n):
    a, b = Matrix.zeros((m, k), backend="sparse"), Matrix.zeros((k, n), backend="sparse")
    products = a @ b, a @ b.to_dense(), a.to_dense() @ b
    return np.array(products), np.asarray(a.transpose()), a.apply(np.zeros((n, k)))


@check(
    kernel=empty_products,
    reference=lambda m, k, n: (np.zeros((3, m, n)), np.zeros((k, m)), np.zeros((n, m))),
    params={"sizes": [(2, 0, 0), (2, 0, 3), (0, 2, 3), (2, 2, 2)]},
    **EXACT,
)
def products_without_entries(data, sizes):
    return dict(zip("mkn", sizes, strict=True))


def into_old_values(a, b):
    out = np.full((len(a), b.shape[1]), 7.0)
    return Matrix(a, backend="sparse").matmul(b, out)


@check(
    kernel=into_old_values,
    reference=lambda a, b: reference.product(a.tolist(), b.tolist()),
    params={"width": [1, 7, 8, 9]},
    **EXACT,
)
def one_empty_row_of_a_tall_matrix(data, width):
    a = np.array([[1.0, 2], [0, 0], [3, 4], [0, 5]])
    return {"a": a, "b": data.rng.integers(1, 9, (2, width)).astype(float)}


def sparse(a):
    return Matrix(a, backend="sparse")


# For 3 × 3 arrays: the call, and its formula on lists of rows.
OVERLAPPING = {
    "cross": (
        lambda a, b, out: VectorList(a).cross(b, out),
        lambda a, b: list(map(reference.cross, a, b, strict=True)),
    ),
    "wedge": (lambda a, b, out: Tensor(a[0]).wedge(b[0], out), lambda a, b: reference.wedge(a[0], b[0])),
    "scale_each": (
        lambda a, b, out: VectorList(a).scale_each(b[0], out),
        lambda a, b: reference.scale_each(a, b[0]),
    ),
    "sparse_times_dense": (lambda a, b, out: sparse(a).matmul(b, out), reference.product),
    "dense_times_sparse": (lambda a, b, out: Matrix(a).matmul(sparse(b), out), reference.product),
    "apply": (
        lambda a, b, out: sparse(a).apply(b, out),
        lambda a, b: [reference.times_vector(a, row) for row in b],
    ),
}


def squares_in(memory, *starts):
    return [memory[start : start + 9].reshape(3, 3) for start in starts]


def overlapped(operation, memory, starts):
    return [OVERLAPPING[operation][0](*squares_in(memory.copy(), 4, 17, start)) for start in starts]


@check(
    kernel=lambda **arguments: np.array(overlapped(**arguments)),
    reference=lambda operation, memory, starts: (
        [OVERLAPPING[operation][1](*(x.tolist() for x in squares_in(memory, 4, 17)))] * len(starts)
    ),
    params={"operation": list(OVERLAPPING)},
    **EXACT,
)
def destination_overlaps_an_operand_in_part(data, operation):
    memory = 1.0 + data.rng.permutation(30)
    return {"operation": operation, "memory": memory, "starts": [1, 4, 5, 7, 14, 17, 18, 20]}
