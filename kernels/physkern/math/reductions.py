"""Reductions whose bits depend on neither threads nor ranks.

Floats are summed in fixed blocks of the global index range, and the blocks' sums are summed in the same way.
Integers are summed in 64 bits, which wrap; 128-bit ones are summed exactly. With `comm`, each rank passes its
own part, of any length, and every rank gets the result for the parts joined in rank order.
"""

import builtins
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from physkern._arrays import together
from physkern._jit import BYTES_PER_STEP, PARALLEL_WORK, threaded
from physkern.math.casts import typed
from physkern.math.lanes import block_sum, sums_from
from physkern.math.scalars import Array, quiet
from physkern.mpi import Comm, gather_rows

BLOCK = 1024
_WIDE: dict[str, Any] = {"i": np.int64, "u": np.uint64, "O": np.object_}  # by the kind of an integer

# By the bytes of a float: the least sum of squares that underflow cannot have spoilt, and a factor that
# brings the terms of any smaller sum, or whose inverse brings those of an overflowing one, into safe range.
SAFE_SQUARES = {4: (2.0**-80, 2.0**90), 8: (2.0**-920, 2.0**600)}


def sum(values: Any, *, comm: Comm | None = None) -> Any:
    """The sum of all elements."""
    return total(_operand(values, comm), None, comm)


def dot(a: Any, b: Any, *, comm: Comm | None = None) -> Any:
    """Σ a[i] b[i] over all elements of two arrays of one shape and dtype."""
    return total(*_operands(a, b, comm), comm)


def hermitian_dot(a: Any, b: Any, *, comm: Comm | None = None) -> Any:
    """Σ conj(a[i]) b[i]."""
    return total(*_operands(a, b, comm), comm, conjugate=True)


def norm(values: Any, *, comm: Comm | None = None) -> Any:
    """sqrt(Σ |x|²), also where the squares overflow or underflow. Integers give an f64."""
    parts = real_parts(_operand(values, comm))
    squares = total(parts, parts, comm)
    smallest, rescue = SAFE_SQUARES[parts.itemsize]
    if smallest < squares < math.inf:
        return parts.dtype.type(math.sqrt(squares))
    with np.errstate(all="ignore"):
        unit = rescue if squares < 1 else 1 / rescue
        parts = parts * unit
        return np.sqrt(total(parts, parts, comm)) / unit


def real_parts(values: Array) -> Array:
    """Floats with the same sum of squares: real and imaginary parts side by side, or integers as f64."""
    if values.dtype.kind == "f":
        return values
    return values.view(values.real.dtype) if values.dtype.kind == "c" else values.astype(np.float64)


def min(values: Any, *, comm: Comm | None = None) -> Any:
    """The least element, or NaN if there is one."""
    return extreme(np.minimum, _operand(values, comm), comm)


def max(values: Any, *, comm: Comm | None = None) -> Any:
    """The greatest element, or NaN if there is one."""
    return extreme(np.maximum, _operand(values, comm), comm)


def max_abs(values: Any, *, comm: Comm | None = None) -> Any:
    """The largest magnitude, and 0 if there are no elements. For integers it is an exact Python integer."""
    flat = _operand(values, comm)
    if flat.dtype.kind in "fc":
        largest = _largest_magnitude(flat)
    else:
        largest = builtins.max(int(flat.max(initial=0)), -int(flat.min(initial=0)))
    if comm is None:
        return largest
    return np.array(comm.allgather(largest), object if isinstance(largest, int) else None).max()


def block_sums(
    sum_blocks: Callable[..., Array], *arrays: Array, comm: Comm | None, block: int = BLOCK
) -> Array:
    """One sum for each `block` rows of the global row range, in order, on every rank.

    `arrays` hold this rank's rows. `sum_blocks(*arrays)` must return the sums of rows 0 to `block`, `block`
    to `2 block` and so on; it can be given no rows. A block that spans ranks is summed by the one that has
    its first row, so each sends less than one block.
    """
    if comm is None:
        return sum_blocks(*arrays)
    count = len(arrays[0])
    stops = np.cumsum(comm.allgather(count))
    start = int(stops[comm.rank]) - count
    head = builtins.min(-start % block, count)
    tail = count - (count - head) % block
    outbox: list[Any] = [None] * comm.size
    if head:
        outbox[np.searchsorted(stops, start - start % block, side="right")] = [a[:head] for a in arrays]
    heads = [rows for rows in comm.alltoall(outbox) if rows is not None]
    last = [np.concatenate(pieces) for pieces in zip([a[tail:] for a in arrays], *heads, strict=True)]
    sums = np.concatenate([sum_blocks(*[a[head:tail] for a in arrays]), sum_blocks(*last)])
    return gather_rows(sums, comm, everywhere=True)


def _operand(values: Any, comm: Comm | None) -> Array:
    """The values as a flat, contiguous array, checked on all ranks."""
    if comm is None:
        array = typed(values)[0]
        return array.ravel() if array.flags.aligned else array.flatten()
    with together(comm):
        flat = _operand(values, None)
    check_dtypes(flat, comm)
    return flat


def check_dtypes(part: Array, comm: Comm) -> None:
    if len(set(dtypes := comm.allgather(str(part.dtype)))) > 1:
        raise TypeError(f"the ranks' parts differ in dtype: {dtypes}")


def _operands(a: Any, b: Any, comm: Comm | None) -> tuple[Array, Array]:
    if comm is not None:
        with together(comm):
            a, b = _operands(a, b, None)
        return _operand(a, comm), b
    a, b = typed(a)[0], typed(b)[0]
    if a.shape != b.shape:
        raise ValueError(f"the operands differ in shape: {a.shape} and {b.shape}")
    if a.dtype != b.dtype:
        raise TypeError(f"the operands differ in dtype: {a.dtype} and {b.dtype}")
    return (a.ravel(), b.ravel()) if a.flags.aligned and b.flags.aligned else (a.flatten(), b.flatten())


def total(a: Array, b: Array | None = None, comm: Comm | None = None, conjugate: bool = False) -> Any:
    """Σ a or Σ a b, for flat, contiguous arrays that the caller has checked."""
    if a.dtype.kind not in "fc":
        wide = _WIDE[a.dtype.kind]
        own = np.add.reduce(a, 0, wide) if b is None else np.einsum("i,i", a, b, dtype=wide) if len(a) else 0
        return wide(own) if comm is None else np.array(comm.allgather(own), wide).sum()
    if comm is not None:
        arrays = [a] if b is None else [a, b]
        return total(block_sums(partial(_sums_of_blocks, conjugate=conjugate), *arrays, comm=comm))
    if len(a) > BLOCK:
        return total(_sums_of_blocks(a, b, conjugate))
    return a.dtype.type(block_sum(a, b, conjugate))


def _sums_of_blocks(a: Array, b: Array | None = None, conjugate: bool = False) -> Array:
    count = -(-len(a) // BLOCK)
    sums = np.empty(count, a.dtype)
    _sum_blocks(count, a, b, conjugate, sums, work=a.nbytes // BYTES_PER_STEP)
    return sums


def extreme(pick: np.ufunc, flat: Array, comm: Comm | None, and_zero: bool = False) -> Any:
    """The minimum or maximum of flat values, and of a zero besides if so told."""
    if comm is not None:
        check_dtypes(flat, comm)
    if flat.dtype.kind == "c":
        raise TypeError("complex numbers have no order")
    if comm is not None:
        own = [extreme(pick, flat, None, and_zero)] if len(flat) or and_zero else []
        return extreme(pick, np.concatenate(comm.allgather(np.array(own, flat.dtype))), None)
    if not len(flat):
        if and_zero:
            return flat.dtype.type(0)
        raise ValueError("there are no elements to choose from")
    if len(flat) > BLOCK:
        found = pick.reduce(flat)
    else:  # a quicker call, but a slower loop
        found = flat[flat.argmax() if pick is np.maximum else flat.argmin()]
    is_beaten = and_zero and (found < 0 if pick is np.maximum else found > 0)
    # Which of 0.0 and -0.0 wins depends on the order; adding zero makes both 0.0.
    return flat.dtype.type(0) if is_beaten else found + 0


def _largest_magnitude(flat: Array) -> Any:
    if flat.dtype.kind == "f" and (work := flat.nbytes // BYTES_PER_STEP) >= PARALLEL_WORK:
        # Without their sign bits, floats are ordered as integers are, with NaN above infinity.
        bits = flat.view(f"i{flat.itemsize}")
        tops, mask = np.empty(-(-len(flat) // BLOCK), bits.dtype), np.iinfo(bits.dtype).max
        _block_maxima(len(tops), bits, bits.dtype.type(mask), tops, work=work)
        return tops.max().view(flat.dtype)
    magnitudes = quiet().run(np.abs, flat)
    return magnitudes[magnitudes.argmax()] if len(flat) else magnitudes.dtype.type(0)


@threaded
def _block_maxima(start: int, stop: int, bits: Array, mask: int, tops: Array) -> None:
    for k in range(start, stop):
        block, top = bits[k * BLOCK : (k + 1) * BLOCK], bits.dtype.type(0)
        for i in range(len(block)):
            top = np.maximum(top, bits.dtype.type(block[i] & mask))
        tops[k] = top


@threaded
def _sum_blocks(start: int, stop: int, a: Array, b: Array | None, conjugate: bool, sums: Array) -> None:
    # Two distant blocks at a time, as a core reads two streams from memory faster than one.
    half = (builtins.min(stop, len(a) // BLOCK) - start) // 2
    for k in range(start, start + half):
        sums[k], sums[k + half] = sums_from(a, b, conjugate, (k * BLOCK, (k + half) * BLOCK), BLOCK)
    for k in range(start + 2 * half, stop):
        sums[k] = sums_from(a, b, conjugate, (k * BLOCK,), builtins.min(BLOCK, len(a) - k * BLOCK))[0]
