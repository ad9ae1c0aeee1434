"""Matrix products. BLAS does the dense ones; in the others, an implicit zero contributes nothing."""

import numpy as np

from physkern._arrays import unaliased
from physkern._jit import threaded
from physkern.math.arithmetic import wrap
from physkern.math.container import Container
from physkern.math.rows import ByRows, by_rows, rows_before
from physkern.math.scalars import Array
from physkern.math.sparse_product import sparse_product
from physkern.math.storage import checked_shape


def product_shape(left: tuple[int, ...], right: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of a product of two matrices, or of a matrix and a vector."""
    if (len(left), len(right)) not in ((2, 2), (2, 1), (1, 2)) or left[-1] != right[0]:
        raise ValueError(f"cannot multiply shapes {left} and {right}")
    return left[:-1] + right[1:]


def product(
    a: Container, b: Container, shape: tuple[int, ...], into: Array | None
) -> tuple[Array | None, Array]:
    """The indices and values of a @ b. A dense result has no indices, and is written to `into` if given."""
    if a._indices is None and b._indices is None:
        return None, wrap(np.matmul(a._values, b._values, into), a._scalar)
    if len(a._shape) == 1:
        a = Container._new((1, a.size), a._scalar, a._indices, a._values)
    if len(b._shape) == 1 and b._indices is not None:
        b = Container._new((b.size, 1), b._scalar, b._indices, b._values)
    if a._scalar.is_wide or (a._indices is not None and b._indices is not None):
        checked_shape(shape)
        b = b if len(b._shape) == 2 else Container(b._values[:, None], b._scalar)
        return sparse_product(a.to_sparse(), b.to_sparse())
    out = np.empty(shape, a._scalar.dtype) if into is None else into
    if len(b._shape) == 1:
        times_vectors(a, b._values[None], out[None])
    elif a._indices is None:
        left, height = unaliased(a._values, out).reshape(a._shape), a._shape[0]
        work = height * len(b._values)
        _dense_times_sparse(height, left, *by_rows(b), b._values, out.reshape(height, b._shape[1]), work=work)
    else:
        right, count, width = unaliased(b._values, out), len(a._values), b._shape[1]
        rows = out.reshape(a._shape[0], width)
        _sparse_times_dense(count, *_cleared(a, out), a._values, right, rows, work=count * width)
    return None, out


def times_vectors(a: Container, vectors: Array, out: Array) -> None:
    """out[v] = a @ vectors[v] for a sparse matrix."""
    vectors, count = unaliased(vectors, out), len(a._values)
    _times_vectors(count, *_cleared(a, out), a._values, vectors, out, work=count * len(vectors))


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
    vectors: Array,
    out: Array,
) -> None:
    first, last = np.uint64(rows_before(starts, start)), np.uint64(rows_before(starts, stop))
    for v in range(len(vectors)):
        x, y, stops = vectors[v], out[v], starts[1:]
        for k in range(first, last):
            total = out.dtype.type(0)
            for entry in range(starts[k], stops[k]):
                total += values[entry] * x[columns[entry]]
            y[rows[k]] = total


@threaded
def _sparse_times_dense(
    start: int, stop: int, rows: Array, starts: Array, columns: Array, values: Array, right: Array, out: Array
) -> None:
    for k in range(rows_before(starts, start), rows_before(starts, stop)):
        row = rows[k]
        for j in range(out.shape[1]):
            out[row, j] = 0
        for entry in range(starts[k], starts[k + 1]):
            value, column = values[entry], columns[entry]
            for j in range(out.shape[1]):
                out[row, j] += value * right[column, j]


@threaded
def _dense_times_sparse(
    start: int, stop: int, left: Array, rows: Array, starts: Array, columns: Array, values: Array, out: Array
) -> None:
    # Four rows share each pass over the entries, and so the cost of their irregular loop.
    out[start:stop] = 0
    for top in range(start, stop, 4):
        x, y = left[top : min(top + 4, stop)], out[top : min(top + 4, stop)]
        for k in range(len(rows)):
            for entry in range(starts[k], starts[k + 1]):
                value, row, column = values[entry], rows[k], columns[entry]
                for i in range(min(len(y), 4)):
                    y[i, column] += x[i, row] * value
