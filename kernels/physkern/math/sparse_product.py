"""The product of two sparse matrices, with its entries in order."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from physkern._jit import PARALLEL_WORK, inline, threaded
from physkern.math import sparse
from physkern.math.rows import as_csr, by_rows, rows_before
from physkern.math.scalars import Array, quiet
from physkern.math.storage import MAX_SIZE, checked_shape


def sparse_product(a: Any, b: Any) -> sparse.Entries:
    """The entries of a @ b, for sparse containers of two axes."""
    (height, inner), width, count = a._shape, b._shape[1], len(a._values)
    if height * width > MAX_SIZE:
        checked_shape((height, width))
    if a._scalar.is_wide or inner + width > 16 * (count + len(b._values)):
        return _by_listing_terms(a, b)
    (rows, starts, terms), (pointers, columns) = by_rows(a), as_csr(b)
    work = count * (1 + len(columns) // (inner or 1))
    places = np.zeros(len(starts), np.int64)
    room = len(rows) * width
    if work >= PARALLEL_WORK or room >= PARALLEL_WORK:  # else one thread writes row after row
        _count_columns(count, starts, terms, pointers, columns, width, places[1:], work=work)
        room = np.add.accumulate(places, out=places)[-1]
    indices, values = np.empty(room, np.int64), np.empty(room, a._scalar.dtype)
    x, y = a._values, b._values
    _sum_rows(count, starts, terms, pointers, columns, width, rows, x, y, places, indices, values, work=work)
    indices, values = sparse.first(places.item(-1), indices, values)
    return sparse.without_zeros(indices, values)


def _by_listing_terms(a: Any, b: Any) -> sparse.Entries:
    """Slower, but it takes Python integers, and needs no memory in proportion to an extent."""
    rows, inner = np.divmod(a._indices, a._shape[1])
    width = b._shape[1]
    firsts, stops = (np.searchsorted(b._indices, k * width) for k in (inner, inner + 1))
    left = np.repeat(np.arange(len(inner)), stops - firsts)
    right = np.arange(len(left)) + (stops - np.cumsum(stops - firsts))[left]
    terms = quiet().run(np.multiply, a._values[left], b._values[right])
    return sparse.coalesced((rows - inner)[left] * width + b._indices[right], terms, a._scalar)


@threaded
def _count_columns(
    start: int,
    stop: int,
    starts: Array,
    inner: Array,
    pointers: Array,
    columns: Array,
    width: int,
    counts: Array,
) -> None:
    last_row_in = np.zeros(width, np.int64)
    for k in range(rows_before(starts, start), rows_before(starts, stop)):
        count = 0
        for entry in range(starts[k], starts[k + 1]):
            for other in range(pointers[inner[entry]], pointers[inner[entry] + np.uint64(1)]):
                count += last_row_in[columns[other]] != k + 1
                last_row_in[columns[other]] = k + 1
        counts[k] = count


@threaded
def _sum_rows(
    start: int,
    stop: int,
    starts: Array,
    inner: Array,
    pointers: Array,
    columns: Array,
    width: int,
    rows: Array,
    a: Array,
    b: Array,
    places: Array,
    indices: Array,
    values: Array,
) -> None:
    # A row is summed in a dense array. A tree of bits, 64 to a node, marks the columns in use: `leaves` has
    # a bit for each column, `twigs` for each leaf, `branches` for each twig. A walk lists them in order.
    sums = np.empty(width, a.dtype)
    for j in range(width):  # np.zeros would be compiled anew for each dtype
        sums[j] = 0
    leaves = np.zeros((width >> 6) + 1, np.int64)
    twigs = np.zeros((width >> 12) + 1, np.int64)
    branches = np.zeros((width >> 18) + 1, np.int64)
    for k in range(rows_before(starts, start), rows_before(starts, stop)):
        for entry in range(starts[k], starts[k + 1]):
            for other in range(pointers[inner[entry]], pointers[inner[entry] + np.uint64(1)]):
                column = np.int64(columns[other])
                sums[column] += a[entry] * b[other]
                leaves[column >> 6] |= 1 << (column & 63)
                twigs[column >> 12] |= 1 << (column >> 6 & 63)
                branches[column >> 18] |= 1 << (column >> 12 & 63)
        place, offset = places[k], np.int64(rows[k]) * width
        for branch in range(len(branches)):
            while branches[branch]:
                twig = _pop_child(branches, branch)
                while twigs[twig]:
                    leaf = _pop_child(twigs, twig)
                    while leaves[leaf]:
                        column = _pop_child(leaves, leaf)
                        indices[place], values[place] = offset + column, sums[column]
                        sums[column] = 0
                        place += 1
        places[k + 1] = place


@inline
def _pop_child(nodes: Array, node: int) -> int:
    """Clear a node's lowest bit, and give the child that it stood for."""
    bits = nodes[node]
    nodes[node] = bits & (bits - 1)
    return 64 * node + trailing_zeros(bits)
