"""Matrix products. BLAS does the dense ones; in the others, an implicit zero contributes nothing."""

import numpy as np

from physkern._jit import threaded
from physkern.math.arithmetic import apart, wrap
from physkern.math.container import Container
from physkern.math.rows import ByRows, by_rows, row_of_each, rows_before
from physkern.math.scalars import Array, quiet
from physkern.math.sparse_product import sparse_product
from physkern.math.storage import checked_shape


def product_shape(left: tuple[int, ...], right: tuple[int, ...]) -> tuple[int, ...]:
    """The shape of a product of two matrices, or of a matrix and a vector."""
    match left, right:
        case (height, inner), (other, width) if inner == other:
            return height, width
        case ((extent, inner), (other,)) | ((inner,), (other, extent)) if inner == other:
            return (extent,)
    raise ValueError(f"cannot multiply shapes {left} and {right}")


def product(
    a: Container, b: Container, shape: tuple[int, ...], into: Array | None
) -> tuple[Array | None, Array]:
    """The indices and values of a @ b. A dense result has no indices, and is written to `into` if given."""
    if a._indices is None and b._indices is None:
        return None, wrap(quiet().run(np.matmul, a._values, b._values, into), a._scalar)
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
        times_vectors(a, apart(b._values, into)[None], out[None])
    elif a._indices is None:
        left, height = apart(a._values, into).reshape(a._shape), a._shape[0]
        entries, rows = (row_of_each(b), by_rows(b).columns, b._values), out.reshape(height, b._shape[1])
        _dense_times_sparse(height, left, *entries, rows, work=height * len(b._values))
    else:
        right, count, width = apart(b._values, into), len(a._values), b._shape[1]
        rows = out.reshape(a._shape[0], width)
        _sparse_times_dense(count, *_cleared(a, out), a._values, right, rows, work=count * width)
    return None, out


def times_vectors(a: Container, vectors: Array, out: Array) -> None:
    """out[v] = a @ vectors[v] for a sparse matrix. `out` must not overlap the vectors."""
    count = len(a._values)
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
        x, y = vectors[v], out[v]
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
