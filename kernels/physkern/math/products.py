"""Matrix products. BLAS does the dense ones; in the others, an implicit zero contributes nothing."""

from typing import Any, NamedTuple

import numpy as np

from physkern._arrays import unaliased
from physkern._jit import inline, jit, threaded
from physkern.math import sparse
from physkern.math.arithmetic import wrap
from physkern.math.container import Container
from physkern.math.scalars import Array
from physkern.math.storage import checked_shape
from physkern.math.transposes import transposed


class ByRows(NamedTuple):
    """The layout of a sparse matrix: row `rows[k]` has the entries from `starts[k]` to `starts[k + 1]`.

    Empty rows are left out, so its size follows the entries whatever the shape.
    """

    rows: Array
    starts: Array
    columns: Array


def by_rows(a: Any) -> ByRows:
    """The layout of a sparse container of two axes, kept until its indices change."""
    kept = getattr(a, "_by_rows", None)
    if kept is None or kept[0] is not a._indices:
        (height, width), count = a._shape, len(a._indices)
        rows, starts = np.empty(min(height, count), np.uint64), np.empty(min(height, count) + 1, np.uint64)
        columns = np.empty(count, np.uint32 if width < 2**32 else np.uint64)
        used = _group(a._indices, width, rows, starts, columns)
        kept = a._by_rows = a._indices, ByRows(rows[:used], starts[: used + 1], columns)
    return kept[1]


def product_shape(a: Container, b: Container) -> tuple[int, ...]:
    """The shape of a @ b, where one of the two may be a vector."""
    if (
        not (len(a._shape) + len(b._shape) > 2 >= max(len(a._shape), len(b._shape)))
        or a._shape[-1] != b._shape[0]
    ):
        raise ValueError(f"cannot multiply shapes {a._shape} and {b._shape}")
    return a._shape[:-1] + b._shape[1:]


def product(
    a: Container, b: Container, shape: tuple[int, ...], into: Array | None
) -> tuple[Array | None, Array]:
    """The indices and values of a @ b. A dense result has no indices, and is written to `into` if given."""
    scalar = a._scalar
    if a._indices is None and b._indices is None:
        return None, wrap(np.matmul(a._values, b._values, out=into), scalar)
    if scalar.is_wide or (a._indices is not None and b._indices is not None):
        checked_shape(shape)
        return _both_sparse(_as_matrix(a.to_sparse(), (1, a.size)), _as_matrix(b.to_sparse(), (b.size, 1)))
    out = np.empty(shape, scalar.dtype) if into is None else into
    if a._indices is None:
        times_vectors(transposed(_as_matrix(b, (b.size, 1))), a._values, out)
    elif len(b._shape) == 1:
        times_vectors(a, b._values, out)
    else:
        a = _as_matrix(a, (1, a.size))
        count, right = len(a._values), unaliased(b._values, out)
        layout = _cleared(a, out)
        _times_matrix(
            count, *layout, a._values, right, out.reshape(a._shape[0], shape[-1]), work=count * shape[-1]
        )
    return None, out


def times_vectors(a: Container, vectors: Array, out: Array) -> None:
    """out[v] = a @ vectors[v] for a sparse matrix and dense rows, or one dense vector."""
    vectors, count = unaliased(vectors, out), len(a._values)
    if vectors.ndim == 1:
        vectors, out = vectors[None], out.reshape(1, a._shape[0])
    elif out.ndim == 1:
        out = out[:, None]
    _times_vectors(count, *_cleared(a, out), a._values, vectors, out, work=count * len(vectors))


def _cleared(a: Container, out: Array) -> ByRows:
    """The layout of `a`, with zeros in `out` if the kernels will pass over an empty row."""
    layout = by_rows(a)
    if len(layout.rows) < a._shape[0]:
        out.fill(0)
    return layout


def _as_matrix(a: Container, shape_of_vector: tuple[int, int]) -> Container:
    return a if len(a._shape) == 2 else Container._new(shape_of_vector, a._scalar, a._indices, a._values)


def _both_sparse(a: Container, b: Container) -> sparse.Entries:
    # SciPy has no 128-bit integers, and its work grows with the extents.
    if a._scalar.is_wide or max(*a._shape, *b._shape) > 8 * (len(a._values) + len(b._values)):
        return _sum_all_terms(a, b)
    result = to_scipy(a) @ to_scipy(b)
    result.sort_indices()
    return scipy_entries(result)


def _sum_all_terms(a: Any, b: Any) -> sparse.Entries:
    rows, inner = np.divmod(a._indices, max(a._shape[1], 1))
    width = b._shape[1]
    firsts, stops = (np.searchsorted(b._indices, k * width) for k in (inner, inner + 1))
    left = np.repeat(np.arange(len(inner)), stops - firsts)
    right = np.arange(len(left)) + (stops - np.cumsum(stops - firsts))[left]
    with np.errstate(all="ignore"):
        terms = a._values[left] * b._values[right]
    return sparse.coalesced((rows - inner)[left] * width + b._indices[right], terms, a._scalar)


def to_scipy(a: Container) -> Any:
    """A sparse container of two axes as a SciPy CSR array that shares its values."""
    from scipy.sparse import csr_array

    rows, starts, columns = by_rows(a)
    index = np.int32 if max(len(columns), *a._shape) < 2**31 else np.int64
    pointers = np.zeros(a._shape[0] + 1, index)
    pointers[1:][rows] = starts[1:]
    return csr_array((a._values, columns.astype(index), np.maximum.accumulate(pointers)), shape=a._shape)


def scipy_entries(csr: Any) -> sparse.Entries:
    """The entries of a CSR array whose columns are sorted and distinct in each row."""
    indices = np.repeat(np.arange(csr.shape[0]) * csr.shape[1], np.diff(csr.indptr))
    indices += csr.indices
    return sparse.without_zeros(indices, csr.data)


@jit
def _group(indices: Array, width: int, rows: Array, starts: Array, columns: Array) -> int:
    used = row_end = 0
    for k, index in enumerate(indices):
        if index >= row_end:
            rows[used], starts[used] = index // width, k
            row_end = (index // width + 1) * width
            used += 1
        columns[k] = index - (row_end - width)
    starts[used] = len(indices)
    return used


@inline
def _rows_before(starts: Array, entry: int) -> int:
    """How many rows begin before an entry. Threads share out entries, not rows, to get equal work."""
    low, high = 0, len(starts) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if starts[middle] < entry else (low, middle)
    return low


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
    first, last = np.uint64(_rows_before(starts, start)), np.uint64(_rows_before(starts, stop))
    for v in range(len(vectors)):
        x, y, stops = vectors[v], out[v], starts[1:]
        for k in range(first, last):
            total = out.dtype.type(0)
            for entry in range(starts[k], stops[k]):
                total += values[entry] * x[columns[entry]]
            y[rows[k]] = total


@threaded
def _times_matrix(
    start: int, stop: int, rows: Array, starts: Array, columns: Array, values: Array, right: Array, out: Array
) -> None:
    for k in range(_rows_before(starts, start), _rows_before(starts, stop)):
        row = rows[k]
        for j in range(out.shape[1]):
            out[row, j] = 0
        for entry in range(starts[k], starts[k + 1]):
            value, column = values[entry], columns[entry]
            for j in range(out.shape[1]):
                out[row, j] += value * right[column, j]
