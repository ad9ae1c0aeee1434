"""Elementwise arithmetic on arrays of one shape, with NumPy's result types and IEEE's special values.

`out` may be an operand, or overlap one in any way. With `comm`, the arrays are this rank's part, and bad
input on one rank raises on all.
"""

import numbers
from functools import partial
from typing import Any

import numpy as np

from physkern._arrays import check_out, check_shape, together, unmasked
from physkern._jit import BYTES_PER_STEP, jit, threaded
from physkern._prefetch import CACHE_LINE
from physkern.math.scalars import Array, quiet
from physkern.math.streaming import CHUNK, finish_streaming, stream
from physkern.mpi import Comm

COMPILED_BYTES = 1 << 19  # a smaller array is too quick for threads, and NumPy's call is the cheaper
STREAM_BYTES = 1 << 24  # an `out` this large would not stay in the cache, so it is written past it

_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE = range(4)
_CODES: dict[np.ufunc, int] = {
    np.add: _ADD,
    np.subtract: _SUBTRACT,
    np.multiply: _MULTIPLY,
    np.divide: _DIVIDE,
}
_REALS = (np.dtype(np.float64), np.dtype(np.float32))
_COMPILED = (*_REALS, np.dtype(np.int64), np.dtype(np.int32))
_COMPLEX = (np.dtype(np.complex128), np.dtype(np.complex64))


def add(a: Any, b: Any, out: Array | None = None, *, comm: Comm = None) -> Array:
    return _binary(np.add, a, b, out, comm)


def subtract(a: Any, b: Any, out: Array | None = None, *, comm: Comm = None) -> Array:
    return _binary(np.subtract, a, b, out, comm)


def multiply(a: Any, b: Any, out: Array | None = None, *, comm: Comm = None) -> Array:
    return _binary(np.multiply, a, b, out, comm)


def divide(a: Any, b: Any, out: Array | None = None, *, comm: Comm = None) -> Array:
    """True division: integers give floats, and a zero divisor gives inf or NaN without a warning."""
    return _binary(np.divide, a, b, out, comm)


def scale(a: Any, factor: Any, out: Array | None = None, *, comm: Comm = None) -> Array:
    """`a × factor`. A Python number keeps the precision of `a`."""
    if comm is not None or type(factor) is not float or not _plainly_right(a, a, out):
        with together(comm):
            a = _numeric("a", a)
            if not isinstance(factor, numbers.Complex):
                raise TypeError(f"factor must be a number, not {type(factor).__name__}")
            out = _destination(out, a.shape, _numeric("factor", np.empty(0, a.dtype) * factor).dtype)
    return unchecked(np.multiply, a, factor, out)


def _binary(operation: np.ufunc, a: Any, b: Any, out: Any, comm: Comm) -> Array:
    if comm is not None or not _plainly_right(a, b, out):
        with together(comm):
            a, b = _numeric("a", a), _numeric("b", b)
            check_shape("b", b, a.shape)
            out = _destination(out, a.shape, operation.resolve_dtypes((a.dtype, b.dtype, None))[2])
    return unchecked(operation, a, b, out)


def _plainly_right(a: Any, b: Any, out: Any) -> bool:
    """Whether these are floats of one type and shape. The usual call needs no other check."""
    if type(a) is not np.ndarray or (dtype := a.dtype) not in _REALS or not (shape := a.shape):
        return False
    for other in (b,) if out is None else (b, out):
        if type(other) is not np.ndarray or other.dtype != dtype or other.shape != shape:
            return False
    return out is None or out.flags.writeable


def _numeric(name: str, value: Any) -> Array:
    array = unmasked(name, value)
    if array.dtype.kind not in "fciuO":  # objects are the Python integers that carry 128 bits
        raise TypeError(f"{name} must hold numbers, not {array.dtype}")
    return array


def _destination(out: Any, shape: tuple[int, ...], dtype: np.dtype) -> Array:
    if out is None:
        return np.empty(shape, dtype)
    check_out(out, shape, dtype)
    return out


def unchecked(operation: np.ufunc, a: Array, b: Any, out: Array | None) -> Array:
    """The operation on operands that the caller has checked. `b` is an array, or one number.

    `out` may be None only if the result has the dtype of `a`.
    """
    if a.nbytes >= COMPILED_BYTES and (result := _compiled(operation, a, b, out)) is not None:
        return result
    if out is not None and out.dtype.hasobject:  # Python arithmetic can raise half way
        out[...] = quiet().run(operation, a, b)
        return out
    return quiet().run(operation, a, b, out)


def _compiled(operation: np.ufunc, a: Array, b: Any, out: Array | None) -> Array | None:
    """The result, unless its dtype, strides or overlaps are so rare that a loop would not repay compiling."""
    has_array, dtype = isinstance(b, np.ndarray), a.dtype
    if dtype not in _COMPILED and not (
        has_array and dtype in _COMPLEX and operation in (np.add, np.subtract)
    ):
        return None
    if operation is np.divide and not has_array:
        return None
    for x in (a, b, out) if has_array else (a, out):
        if x is not None and not (type(x) is np.ndarray and x.dtype == dtype and x.flags.carray):
            return None
    if out is not None and (_shifted(a, out) or (has_array and _shifted(b, out))):
        return None
    streaming = out is not None and out.nbytes >= STREAM_BYTES  # new pages arrive in the cache anyway
    out = np.empty_like(a) if out is None else out
    x, z, work = _parts(a), _parts(out), a.nbytes // BYTES_PER_STEP
    if has_array:
        _combine(z.size, _CODES[operation], x, _parts(b), z, streaming, work=work)
    elif operation is np.multiply:  # adding -0.0 changes nothing, not even a zero's sign
        _affine(z.size, x, quiet().run(dtype.type, b), dtype.type(-0.0), z, work=work)
    else:
        _affine(z.size, x, dtype.type(1), b if operation is np.add else -b, z, work=work)
    return out


def _shifted(array: Array, out: Array) -> bool:
    """Whether two contiguous arrays overlap without coinciding."""
    if array is out or (array.base is None and out.base is None):
        return False
    return np.may_share_memory(array, out) and array.ctypes.data != out.ctypes.data


def _parts(array: Array) -> Array:
    """A contiguous array as a flat one of reals. Real and imaginary parts come in turn."""
    return array.ravel().view(array.real.dtype) if array.dtype.kind == "c" else array.ravel()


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
    head = min(-int(np.int64(out.ctypes.data)) % CACHE_LINE // out.itemsize, len(out))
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
def _affine(start: int, stop: int, a: Array, factor: float, offset: float, out: Array) -> None:
    in_place = a.ctypes.data == out.ctypes.data
    a, out = a[start:stop], out[start:stop]
    if in_place:
        for i in range(len(out)):
            out[i] = out[i] * factor + offset
    else:
        for i in range(len(out)):
            out[i] = a[i] * factor + offset
