"""Operations on sparse entries: ascending int64 flat indices, and a non-zero value for each."""

import numpy as np

from physkern._jit import jit
from physkern.math.scalars import Array, Scalar, quiet

Entries = tuple[Array, Array]

_NO_INDICES = np.empty(0, np.int64)
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
_WORTH_SHRINKING = 256  # entries


def non_zero(values: Array) -> Array:
    """`values != 0`, in half the time on few values."""
    return quiet().run(values.astype, bool)


def entries_of(flat: Array) -> Entries:
    indices = (flat if len(flat) < 64 else non_zero(flat)).nonzero()[0]  # booleans are searched faster
    return indices, flat[indices]


def spread(indices: Array, values: Array, into: Array) -> None:
    """Write entries to a dense array, with zeros between them."""
    into.fill(0)
    into.ravel()[indices] = values


def without_zeros(indices: Array, values: Array) -> Entries:
    if _has_no_zero(values) if values.dtype.kind == "f" else np.count_nonzero(values) == len(values):
        return indices, values
    keep = non_zero(values)
    return indices[keep], values[keep]


@jit
def _has_no_zero(values: Array) -> bool:
    """NumPy is slow to count floats that are not zero."""
    zeros = 0
    for i in range(len(values)):
        zeros += values[i] == 0
    return zeros == 0


def coalesced(indices: Array, values: Array, scalar: Scalar) -> Entries:
    """Entries from indices in any order. The values at a repeated index add up."""
    order = np.argsort(indices, kind="stable")
    indices = indices[order]
    firsts = np.flatnonzero(np.diff(indices, prepend=-1))
    sums = quiet().run(np.add.reduceat, values[order], firsts, dtype=values.dtype)
    return without_zeros(indices[firsts], scalar.wrapped(sums))


def values_at(entries: Entries, wanted: Array) -> Array:
    """The value at each of the `wanted` indices, with zero where none is stored."""
    indices, values = entries
    if not len(indices):
        return np.zeros(wanted.shape, values.dtype)
    places = np.empty(wanted.shape, np.int64)
    _seek(indices, wanted.ravel(), places.ravel())
    result = values[places]
    result[places < 0] = 0
    return result


@jit
def _seek(indices: Array, wanted: Array, places: Array) -> None:
    """Where each wanted index is, or -1. They mostly ascend, so a search sets out from the last one's end."""
    low = 0
    for k in range(len(wanted)):
        low, step = low if indices[low] <= wanted[k] else 0, 1
        while low + step < len(indices) and indices[low + step] <= wanted[k]:
            low, step = low + step, 2 * step
        while step := step // 2:
            if low + step < len(indices) and indices[low + step] <= wanted[k]:
                low += step
        places[k] = low if indices[low] == wanted[k] else -1


def run_of(entries: Entries, first: int, length: int) -> Array:
    """The values at so many consecutive indices, with zero where none is stored."""
    indices, values = entries
    result, inside = np.zeros(length, values.dtype), slice(*indices.searchsorted((first, first + length)))
    result[indices[inside] - first] = values[inside]
    return result


def overwritten(entries: Entries, indices: Array, values: Array) -> Entries:
    """`entries` with new values, which may be zero, at some distinct indices."""
    keep = ~np.isin(entries[0], indices)
    old_indices, old_values = entries[0][keep], entries[1][keep]
    order = np.argsort(indices)
    indices, values = without_zeros(indices[order], values[order])
    places = np.searchsorted(old_indices, indices)
    return np.insert(old_indices, places, indices), np.insert(old_values, places, values)


def union(*indices: Array) -> Array:
    joined = np.concatenate(indices)
    joined.sort(kind="stable")  # which merges the runs that are in order already
    is_new = np.empty(len(joined), bool)
    is_new[:1], is_new[1:] = True, joined[1:] != joined[:-1]
    return joined[is_new]


def common(ai: Array, bi: Array) -> tuple[Array, Array]:
    """Where in each of two index arrays the indices are that both hold."""
    in_a, in_b = np.empty(len(ai), np.int64), np.empty(len(bi), np.int64)
    count = _intersect(ai, bi, in_a, in_b)
    return in_a[:count], in_b[:count]


@jit
def _intersect(ai: Array, bi: Array, in_a: Array, in_b: Array) -> int:
    i = j = count = 0
    while i < len(ai) and j < len(bi):
        p, q = ai[i], bi[j]
        in_a[count], in_b[count] = i, j
        count += p == q
        i += p <= q
        j += q <= p
    return count


def merged(
    operation: np.ufunc, ai: Array, av: Array, bi: Array, bv: Array, scalar: Scalar, into: Array | None
) -> tuple[Array | None, Array]:
    """The entries of a + b, a - b or a × b. Given a dense array, it writes them `into` that instead."""
    if into is None:
        room = len(ai) + len(bi)
        indices, values = np.empty(room, np.int64), np.empty(room, scalar.dtype)
    else:
        indices, values = _NO_INDICES, into.ravel()
        values.fill(0)
    code, choices = _CODES[operation], np.zeros(3, scalar.dtype)
    if scalar.is_wide:
        count = _merge.py_func(code, ai, av, bi, bv, choices, indices, values)
        if into is None:
            return without_zeros(indices[:count], scalar.wrapped(values[:count]))
        values[:] = scalar.wrapped(values)
    elif scalar.kind == "i":  # a sign does not change the bits, so compile only one
        kind = _UNSIGNED[av.itemsize]
        av, bv, choices, bits = av.view(kind), bv.view(kind), choices.view(kind), values.view(kind)
        count = _merge(code, ai, av, bi, bv, choices, indices, bits)
    else:
        count = _merge(code, ai, av, bi, bv, choices, indices, values)
    return first(count, indices, values) if into is None else (None, into)


def first(count: int, indices: Array, values: Array) -> Entries:
    """The entries that a kernel wrote to the start of new arrays. Large ones give up the rest."""
    if len(indices) < _WORTH_SHRINKING:
        return indices[:count], values[:count]
    indices.resize(count, refcheck=False)
    values.resize(count, refcheck=False)
    return indices, values


_ADD, _SUBTRACT, _MULTIPLY = range(3)
_CODES: dict[np.ufunc, int] = {np.add: _ADD, np.subtract: _SUBTRACT, np.multiply: _MULTIPLY}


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
        if len(indices):
            indices[count] = min(p, q)
        else:  # `values` is dense
            count = min(p, q)
        values[count] = x + y if code == _ADD else x - y if code == _SUBTRACT else x * y
        count += values[count] != 0
        i += from_a
        j += from_b
    return count
