"""Operations on sparse entries: ascending int64 flat indices, and a non-zero value for each."""

import numpy as np

from physkern._jit import jit
from physkern.math.scalars import Array, Scalar

Entries = tuple[Array, Array]


def without_zeros(indices: Array, values: Array) -> Entries:
    if np.count_nonzero(keep := values != 0) == len(values):
        return indices, values
    return indices[keep], values[keep]


def coalesced(indices: Array, values: Array, scalar: Scalar) -> Entries:
    """Entries from indices in any order. The values at a repeated index add up."""
    order = np.argsort(indices, kind="stable")
    indices = indices[order]
    firsts = np.flatnonzero(np.diff(indices, prepend=-1))
    with np.errstate(all="ignore"):
        sums = np.add.reduceat(values[order], firsts, dtype=values.dtype)
    return without_zeros(indices[firsts], scalar.wrapped(sums))


def values_at(entries: Entries, wanted: Array) -> Array:
    """The value at each of the `wanted` indices, with zero where none is stored."""
    indices, values = entries
    result = np.zeros(wanted.shape, values.dtype)
    if len(indices):
        places = np.searchsorted(indices[:-1], wanted)
        found = indices[places] == wanted
        result[found] = values[places[found]]
    return result


def overwritten(entries: Entries, indices: Array, values: Array) -> Entries:
    """`entries` with new values, which may be zero, at some distinct indices."""
    keep = ~np.isin(entries[0], indices)
    old_indices, old_values = entries[0][keep], entries[1][keep]
    order = np.argsort(indices)
    indices, values = without_zeros(indices[order], values[order])
    places = np.searchsorted(old_indices, indices)
    return np.insert(old_indices, places, indices), np.insert(old_values, places, values)


@jit
def common(ai: Array, bi: Array) -> tuple[Array, Array]:
    """Where in each of two index arrays the indices are that both hold."""
    places = np.empty((2, min(len(ai), len(bi))), np.int64)
    i = j = count = 0
    while i < len(ai) and j < len(bi):
        p, q = ai[i], bi[j]
        places[0, count], places[1, count] = i, j
        count += p == q
        i += p <= q
        j += q <= p
    return places[0, :count], places[1, :count]


def merged(operation: str, a: Entries, b: Entries, scalar: Scalar) -> Entries:
    """The entries of a + b, a - b or a × b."""
    room = len(a[0]) + len(b[0])
    indices, values = np.empty(room, np.int64), np.empty(room, scalar.dtype)
    # These operations give the same bits with and without a sign, which saves compiling both.
    bits = f"u{scalar.dtype.itemsize}" if scalar.is_integer and not scalar.is_wide else scalar.dtype
    x, y, results = (array if scalar.is_wide else array.view(bits) for array in (a[1], b[1], values))
    merge = _merge.py_func if scalar.is_wide else _merge
    count = merge(_CODES[operation], a[0], x, b[0], y, np.zeros(3, bits), indices, results)
    del results
    for array in (indices, values):
        array.resize(count, refcheck=False)
    return without_zeros(indices, scalar.wrapped(values)) if scalar.is_wide else (indices, values)


_ADD, _SUBTRACT, _MULTIPLY = range(3)
_CODES = {"add": _ADD, "subtract": _SUBTRACT, "multiply": _MULTIPLY}


@jit
def _merge(
    code: int, ai: Array, av: Array, bi: Array, bv: Array, choices: Array, indices: Array, values: Array
) -> int:
    # Which side comes next cannot be predicted, and LLVM would branch to choose between floats. So an operand
    # is looked up in `choices`, which holds zero, the next of a, and the next of b.
    i = j = count = 0
    while i < len(ai) or j < len(bi):
        p = q = 2**63 - 1  # above every index
        if i < len(ai):
            p, choices[1] = ai[i], av[i]
        if j < len(bi):
            q, choices[2] = bi[j], bv[j]
        from_a, from_b = int(p <= q), int(q <= p)
        x, y = choices[from_a], choices[2 * from_b]
        indices[count] = min(p, q)
        values[count] = x + y if code == _ADD else x - y if code == _SUBTRACT else x * y
        count += values[count] != 0
        i += from_a
        j += from_b
    return count
