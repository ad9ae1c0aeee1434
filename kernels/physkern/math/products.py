"""Matrix products. BLAS does the dense ones; in the others, an implicit zero contributes nothing."""

from typing import Any

import numpy as np

from physkern._jit import threaded
from physkern.math.container import Container
from physkern.math.operands import apart, wrap
from physkern.math.rows import ByRows, by_rows, row_of_each, rows_before
from physkern.math.scalars import Array, Scalar, quiet
from physkern.math.sparse_product import sparse_product
from physkern.math.transposes import transposed

_SMALL = 1 << 12  # elements


def product_shape(left: tuple[int, ...], right: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of a product of two matrices, or of a matrix and a vector."""
    if left[-1] == right[0]:
        if len(left) == 2 and len(right) <= 2:
            return (left[0], right[1]) if len(right) == 2 else (left[0],)
        if len(left) == 1 and len(right) == 2:
            return (right[1],)
    raise ValueError(f"cannot multiply shapes {left} and {right}")


def dense_product(a: Array, b: Array, scalar: Scalar, into: Array | None) -> Array:
    # `dot` is the quicker call. But it clears its result first, and where it only scales, 0 × inf is 0.
    multiply = np.ndarray.dot if len(b) > 1 and a.size + b.size < _SMALL else np.matmul
    values = quiet().run(multiply, a, b, into)
    return wrap(values, scalar) if scalar.is_wide else values


def product(a: Container, b: Any, shape: tuple[int, ...], into: Array | None) -> tuple[Array | None, Array]:
    """The indices and values of a @ b. A dense result has no indices, and is written to `into` if given."""
    scalar = a._scalar
    if b._is_bulky:
        return None, b._left_times(a, into)
    if a._indices is None and b._indices is None:
        return None, dense_product(a._values, b._values, scalar, into)
    if len(a._shape) == 1:
        a = Container._new((1, a.size), scalar, a._indices, a._values)
    if len(b._shape) == 1 and (b._indices is not None or scalar.is_wide):
        b = b.reshape((b.size, 1))
    if a._indices is not None and b._indices is not None:
        return sparse_product(a, b)
    if scalar.is_wide:
        return sparse_product(a.to_sparse(), b.to_sparse())
    if len(b._shape) == 1:
        return None, _sparse_times_vectors(a, b._values, shape, into)
    out = np.empty(shape, scalar.dtype) if into is None else into
    if a._indices is None:
        left, height = apart(a._values, into).reshape(a._shape), a._shape[0]
        entries, rows = (row_of_each(b), by_rows(b).columns, b._values), out.reshape(height, b._shape[1])
        _dense_times_sparse(height, left, *entries, rows, work=height * len(b._values))
    else:
        right, count, width = apart(b._values, into), len(a._values), b._shape[1]
        rows = out.reshape(a._shape[0], width)
        _sparse_times_dense(count, *_cleared(a, out), a._values, right, rows, work=count * width)
    return None, out


def times_rows(
    a: Container, rows: Container, shape: tuple[int, ...], into: Array | None
) -> tuple[Array | None, Array]:
    """The `product` of `a` with each of the rows."""
    if rows._indices is not None or (a._indices is not None and a._scalar.is_wide):
        return product(rows, transposed(a), shape, into)
    if a._indices is None:
        return None, dense_product(rows._values, a._values.T, a._scalar, into)
    return None, _sparse_times_vectors(a, rows._values, shape, into)


def _sparse_times_vectors(a: Container, vectors: Array, shape: tuple[int, ...], into: Array | None) -> Array:
    """A sparse matrix times one vector, or times each row of a batch."""
    if into is None:
        out = np.empty(shape, vectors.dtype)
    else:
        out, vectors = into, apart(vectors, into)
    (rows, starts, columns), count = _cleared(a, out), len(a._values)
    x, y = vectors.ravel(), out.ravel()
    batch = shape[0] if len(shape) == 2 else 1
    _times_vectors(count, rows, starts, columns, a._values, batch, x, y, work=count * batch)
    return out


def _cleared(a: Container, out: Array) -> ByRows:
    """The layout of `a`, with zeros in `out` if the kernels will pass over an empty row."""
    layout = by_rows(a)
    if len(layout.rows) < a._shape[0]:
        out.fill(0)
    return layout


@threaded
def _times_vectors(
    start: int,
    stop: int,
    rows: Array,
    starts: Array,
    columns: Array,
    values: Array,
    batch: int,
    vectors: Array,
    out: Array,
) -> None:
    first, last = np.uint64(rows_before(starts, start)), np.uint64(rows_before(starts, stop))
    for v in range(batch):
        x, y = vectors[len(vectors) // batch * v :], out[len(out) // batch * v :]
        for k in range(first, last):
            total = values.dtype.type(0)
            for entry in range(starts[k], starts[k + np.uint64(1)]):
                total += values[entry] * x[columns[entry]]
            y[rows[k]] = total


@threaded
def _sparse_times_dense(
    start: int, stop: int, rows: Array, starts: Array, columns: Array, values: Array, right: Array, out: Array
) -> None:
    for k in range(rows_before(starts, start), rows_before(starts, stop)):
        row = rows[k]
        if out.shape[1] < 8:  # too narrow to vectorise, so keep each sum in a register
            for j in range(out.shape[1]):
                total = values.dtype.type(0)
                for entry in range(starts[k], starts[k + 1]):
                    total += values[entry] * right[columns[entry], j]
                out[row, j] = total
            continue
        for j in range(out.shape[1]):
            out[row, j] = 0
        for entry in range(starts[k], starts[k + 1]):
            value, column = values[entry], columns[entry]
            for j in range(out.shape[1]):
                out[row, j] += value * right[column, j]


@threaded
def _dense_times_sparse(
    start: int, stop: int, left: Array, rows: Array, columns: Array, values: Array, out: Array
) -> None:
    for i in range(start, stop):
        x, y = left[i], out[i]
        for j in range(len(y)):
            y[j] = 0
        # One flat loop over the entries: a loop for each short row would end at an unpredictable time.
        for entry in range(len(values)):
            y[columns[entry]] += x[rows[entry]] * values[entry]
