"""Elementwise arithmetic on arrays of one shape, with NumPy's result types and IEEE's special values.

`out` may be an operand, or overlap one in any way. With `comm`, the arrays are this rank's part, and bad
input on one rank raises on all.
"""

import numbers
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physkern._arrays import check_out, check_shape, together
from physkern._jit import jit, threaded
from physkern.math.streaming import CHUNK, LINE, finish_streaming, stream
from physkern.mpi import Comm

Array = NDArray[Any]

STREAM_BYTES = 1 << 24  # an `out` this large would not stay in the cache, so it is written past it

_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE = range(4)
_UFUNCS = (np.add, np.subtract, np.multiply, np.divide)
_COMPILED = (np.dtype(np.float64), np.dtype(np.float32))
_BYTES_PER_STEP = 16  # a vectorised loop is so quick that threads pay only from 512 KiB an array


def add(a: Any, b: Any, out: Array | None = None, *, comm: Comm = None) -> Array:
    return _binary(_ADD, a, b, out, comm)


def subtract(a: Any, b: Any, out: Array | None = None, *, comm: Comm = None) -> Array:
    return _binary(_SUBTRACT, a, b, out, comm)


def multiply(a: Any, b: Any, out: Array | None = None, *, comm: Comm = None) -> Array:
    return _binary(_MULTIPLY, a, b, out, comm)


def divide(a: Any, b: Any, out: Array | None = None, *, comm: Comm = None) -> Array:
    """True division: integers give floats, and a zero divisor gives inf or NaN without a warning."""
    return _binary(_DIVIDE, a, b, out, comm)


def scale(a: Any, factor: Any, out: Array | None = None, *, comm: Comm = None) -> Array:
    """`a × factor`. A Python number keeps the precision of `a`."""
    if comm is not None or type(factor) is not float or not _ready(a, a, out):
        with together(comm):
            a = _numeric("a", a)
            if not isinstance(factor, numbers.Complex):
                raise TypeError(f"factor must be a number, not {type(factor).__name__}")
            dtype = _numeric("factor", np.empty(0, a.dtype) * factor).dtype
            out = _destination(out, a.shape, dtype)
        if not _ready(a, a, out):
            return _by_numpy(np.multiply, a, factor, out)
    if out is None:
        out = np.empty_like(a)
    x, z = a.ravel(), out.ravel()
    _scale(z.size, x, z.dtype.type(factor), z, work=z.nbytes // _BYTES_PER_STEP)
    return out


def _binary(operation: int, a: Any, b: Any, out: Any, comm: Comm) -> Array:
    if comm is not None or not _ready(a, b, out):
        with together(comm):
            a, b = _numeric("a", a), _numeric("b", b)
            check_shape("b", b, a.shape)
            out = _destination(out, a.shape, _UFUNCS[operation].resolve_dtypes((a.dtype, b.dtype, None))[2])
        if operation in (_ADD, _SUBTRACT) and all(_splits(x, out.dtype) for x in (a, b, out)):
            _binary(operation, _parts(a), _parts(b), _parts(out), None)
            return out
        if not _ready(a, b, out):
            return _by_numpy(_UFUNCS[operation], a, b, out)
    streaming = out is not None and out.nbytes >= STREAM_BYTES  # new pages arrive in the cache anyway
    if out is None:
        out = np.empty_like(a)
    z = out.ravel()
    _combine(z.size, operation, a.ravel(), b.ravel(), z, streaming, work=z.nbytes // _BYTES_PER_STEP)
    return out


def _ready(a: Any, b: Any, out: Any) -> bool:
    """Whether a compiled loop can take these as they are. The usual call needs no other check."""
    if type(a) is not np.ndarray or (dtype := a.dtype) not in _COMPILED or not a.flags.carray:
        return False
    for other in (b,) if out is None else (b, out):
        if other is not a and not (
            type(other) is np.ndarray
            and other.dtype == dtype
            and other.shape == a.shape
            and other.flags.carray
        ):
            return False
    return out is None or not (_shifted(a, out) or _shifted(b, out))


def _shifted(operand: Array, out: Array) -> bool:
    """Whether two contiguous arrays overlap without coinciding."""
    if operand is out or (operand.base is None and out.base is None):
        return False
    return np.may_share_memory(operand, out) and operand.ctypes.data != out.ctypes.data


def _numeric(name: str, value: Any) -> Array:
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} must not be a masked array")
    array = np.asarray(value)
    if array.dtype.kind not in "fciuO":  # objects are the Python integers that carry 128 bits
        raise TypeError(f"{name} must hold numbers, not {array.dtype}")
    return array


def _destination(out: Any, shape: tuple[int, ...], dtype: np.dtype) -> Array:
    if out is None:
        return np.empty(shape, dtype)
    check_out(out, shape, dtype)
    return out


def _splits(array: Array, dtype: np.dtype) -> bool:
    return dtype.kind == "c" and array.dtype == dtype and array.flags.c_contiguous


def _parts(array: Array) -> Array:
    """A contiguous complex array, seen as its real and imaginary parts in turn."""
    return array.reshape(-1).view(array.real.dtype)


def _by_numpy(ufunc: np.ufunc, a: Array, b: Any, out: Array) -> Array:
    """Rare dtypes, strides and overlaps, for which a compiled loop would not repay its compilation."""
    with np.errstate(all="ignore"):
        if out.dtype == object:  # Python arithmetic can raise half way
            out[...] = ufunc(a, b)
        else:
            ufunc(a, b, out=out)
    return out


@partial(jit, inline="always")  # pasted in before LLVM vectorises, so that it sees which arrays are the same
def _loop(operation: int, a: Array, b: Array, out: Array) -> None:
    if operation == _ADD:
        for i in range(len(out)):
            out[i] = a[i] + b[i]
    elif operation == _SUBTRACT:
        for i in range(len(out)):
            out[i] = a[i] - b[i]
    elif operation == _MULTIPLY:
        for i in range(len(out)):
            out[i] = a[i] * b[i]
    else:
        for i in range(len(out)):
            out[i] = a[i] / b[i]


@jit
def _apart(operation: int, a: Array, b: Array, out: Array) -> None:
    _loop(operation, a, b, out)


@partial(jit, _nrt=False)  # counting references to the slices would take a lock, which stalls the stream
def _streamed(operation: int, a: Array, b: Array, out: Array, chunk: Array) -> None:
    head = min(-int(np.int64(out.ctypes.data)) % LINE // out.itemsize, len(out))
    tail = len(out) - (len(out) - head) % len(chunk)
    _apart(operation, a, b, out[:head])
    for at in range(head, tail, len(chunk)):
        _apart(operation, a[at:], b[at:], chunk)
        stream(out[at:], chunk)
    finish_streaming()
    _apart(operation, a[tail:], b[tail:], out[tail:])


@threaded
def _combine(start: int, stop: int, operation: int, a: Array, b: Array, out: Array, streaming: bool) -> None:
    # LLVM falls back to scalar code when two names share memory, so each aliasing has a loop with one name.
    into_a, into_b = a.ctypes.data == out.ctypes.data, b.ctypes.data == out.ctypes.data
    x, y, z = a[start:stop], b[start:stop], out[start:stop]
    if into_a and into_b:
        _loop(operation, z, z, z)
    elif into_a:
        _loop(operation, z, y, z)
    elif into_b:
        _loop(operation, x, z, z)
    elif streaming:
        _streamed(operation, x, y, z, np.empty(CHUNK // z.itemsize, z.dtype))
    else:
        _apart(operation, x, y, z)


@threaded
def _scale(start: int, stop: int, a: Array, factor: float, out: Array) -> None:
    in_place = a.ctypes.data == out.ctypes.data
    a, out = a[start:stop], out[start:stop]
    if in_place:
        for i in range(len(out)):
            out[i] *= factor
    else:
        for i in range(len(out)):
            out[i] = a[i] * factor
