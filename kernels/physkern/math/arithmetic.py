"""Elementwise arithmetic on containers, for every mix of dense and sparse operands and destinations."""

import cmath
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from physkern._arrays import check_shape
from physkern._jit import threaded
from physkern.math import elementwise, reductions, sparse
from physkern.math.container import Container
from physkern.math.scalars import Array, Scalar, quiet
from physkern.math.storage import RawStorage

C = TypeVar("C", bound=Container)

OPERANDS = (np.ndarray, RawStorage)


def combine(operation: np.ufunc, a: Container, b: Any, out: Any) -> Any:
    """NumPy's add, subtract, multiply or divide, into `out` or into a new container like `a`."""
    scalar, shape = a._scalar, a._shape
    b, into = operand(b, scalar, shape), destination(out, scalar, shape)
    if a._indices is None and b._indices is None:
        result = a._new(shape, scalar, None, on_arrays(operation, a._values, b._values, scalar, into))
    elif a._indices is None or b._indices is None:
        result = _mixed(operation, a, b, into)
    else:
        result = _both_sparse(operation, a, b)
    return deliver(result, a, out)


def with_number(operation: np.ufunc, a: Container, number: Any, out: Any) -> Any:
    """`a` times or over one number."""
    scalar, number = a._scalar, a._element(number)
    into = destination(out, scalar, a._shape)
    source = a if a._indices is None or keeps_zero(operation, number, scalar) else filled(a)
    if source._indices is None:
        values = on_arrays(operation, source._values, number, scalar, into)
    elif scalar.is_integer:
        values = on_arrays(operation, source._values, number, scalar)
    else:  # without threads, so that the search for zeros finds the values in this core's cache
        values = quiet().run(operation, source._values, number)
    return deliver(source._with_stored(values, scalar), a, out)


def keeps_zero(operation: np.ufunc, number: Any, scalar: Scalar) -> bool:
    """Whether zero times or over this number is zero, and not NaN."""
    return scalar.is_integer or (cmath.isfinite(number) if operation is np.multiply else abs(number) > 0)


def operand(
    value: Any, scalar: Scalar, shape: tuple[int, ...] | None = None, name: str = "the right operand"
) -> Container:
    """`value` as a container, which must have this scalar and shape. An array is shared."""
    if not isinstance(value, Container):
        if _is_buffer(value, scalar) and value.ndim and not scalar.is_wide:
            value = Container._new(value.shape, scalar, None, value)
        elif isinstance(value, RawStorage):
            value = value._as_container()
        elif isinstance(value, np.ndarray):
            value = Container(value, scalar if value.dtype == scalar.dtype else None)
        else:
            raise TypeError(f"{name} must be a container or a NumPy array, not {type(value).__name__}")
    if value._scalar is not scalar:
        raise TypeError(f"{name} must hold {scalar}, not {value._scalar}; cast it first")
    if value._shape != shape and shape is not None:
        raise ValueError(f"{name} must have shape {shape}, not {value._shape}")
    return value


def destination(out: Any, scalar: Scalar, shape: tuple[int, ...]) -> Array | None:
    """Checks that `out` can take the result. If it is dense, gives the array that a kernel can write to."""
    if out is None:
        return None
    if isinstance(out, Container):
        values = operand(out, scalar, shape, "out")._values
        into = values if out._indices is None else None
    elif _is_buffer(out, scalar):
        check_shape("out", out, shape)
        values = into = out
    else:
        raise TypeError(f"out must be a container, or a C-contiguous NumPy array of {scalar.dtype}")
    if not values.flags.writeable:
        raise ValueError("out is read-only")
    return into


def _is_buffer(value: Any, scalar: Scalar) -> bool:
    """Whether `value` is an array that a dense container could hold as it is."""
    return (
        type(value) is np.ndarray
        and value.dtype == scalar.dtype
        and (flags := value.flags).c_contiguous
        and flags.aligned
    )


def deliver(result: Container, left: Container, out: Any) -> Any:
    """A fresh result in the left operand's backend, or else `out`, which `destination` has checked."""
    if out is None:
        return result.to_dense() if left._indices is None else result.to_sparse()
    if result._values is not out:
        target = result._like(None, out) if type(out) is np.ndarray else out
        if result._values is not target._values:
            target._assign(result)
    return out


def filled(a: C) -> C:
    """`a` in the dense backend, for an operation that does not map zero to zero."""
    a._filled_size()
    return a.to_dense()


def on_arrays(operation: np.ufunc, a: Array, b: Any, scalar: Scalar, out: Array | None = None) -> Array:
    """The operation on a C-contiguous array, and another or a number. Integers wrap, or truncate."""
    if scalar.is_integer and operation is np.divide:
        return _divide_integers(a, np.asarray(b, a.dtype), scalar, out)
    return wrap(elementwise.unchecked(operation, a, b, out), scalar)


def wrap(values: Array, scalar: Scalar) -> Array:
    """Wrap 128-bit results around, in place."""
    if scalar.is_wide:
        values[...] = scalar.wrapped(values)
    return values


def apart(array: Array, into: Array | None, *, in_step: bool = False) -> Array:
    """`array`, copied if it overlaps `into`. A kernel that reads and writes `in_step` lets them coincide."""
    if into is None or (in_step and array is into) or not np.may_share_memory(array, into):
        return array
    coincide = (array.ctypes.data, array.shape) == (into.ctypes.data, into.shape)
    return array if in_step and coincide else array.copy()


def for_scalar(kernel: threaded, scalar: Scalar) -> Callable[..., None]:
    """The kernel itself, or for 128-bit integers its plain Python."""
    return partial(_in_python, kernel) if scalar.is_wide else kernel


def _in_python(kernel: threaded, n: int, *args: Any, work: int | None = None) -> None:
    kernel.serial.py_func(0, n, *args)


def _divide_integers(a: Array, b: Array, scalar: Scalar, into: Array | None) -> Array:
    if np.count_nonzero(b) < b.size:
        raise ZeroDivisionError("integer division by zero")
    if scalar.kind == "u":
        return np.floor_divide(a, b, out=into)
    a, b = apart(a, into, in_step=True), apart(b, into, in_step=True)
    out = np.empty_like(a) if into is None else into
    for_scalar(_truncated_quotients, scalar)(out.size, a.ravel(), b.ravel(), out.ravel())
    return wrap(out, scalar)


@threaded
def _truncated_quotients(start: int, stop: int, a: Array, b: Array, out: Array) -> None:
    """`b` has a divisor for each element, or one for all."""
    has_many = len(b) > 1
    a, b, out = a[start:stop], b[start if has_many else 0 :], out[start:stop]
    for i in range(len(out)):
        divisor = b[i] if has_many else b[0]
        if divisor == -1:  # the processor traps on the least integer over -1
            out[i] = -a[i]
        elif a.itemsize < 8:  # f64 divides these exactly enough, and in vectors
            out[i] = np.int32(a[i] / divisor)
        else:
            floor, remainder = divmod(a[i], divisor)
            out[i] = floor + ((floor < 0) & (remainder != 0))


def _both_sparse(operation: np.ufunc, a: Any, b: Any) -> Container:
    if operation is not np.divide:
        indices, values = sparse.merged(operation, a._indices, a._values, b._indices, b._values, a._scalar)
        return a._like(indices, values)
    _check_divisor(b)
    return _mixed(operation, a, filled(b), None)


def _mixed(operation: np.ufunc, a: Container, b: Container, into: Array | None) -> Container:
    """One operand is sparse. The stored entries are worked out apart from the rest, where it is zero."""
    scalar, (thin, full) = a._scalar, (b, a) if a._indices is None else (a, b)
    if operation is np.divide:
        _check_divisor(b)
    picked = full._values.ravel()[thin._indices]
    pair = (thin._values, picked) if thin is a else (picked, thin._values)
    stored = on_arrays(operation, *pair, scalar)
    if _keeps_zeros(operation, thin is a, full):
        return a._like(*sparse.without_zeros(thin._indices, stored))  # type: ignore[arg-type]
    rest = (scalar.zero, full._values) if thin is a else (full._values, scalar.zero)
    # Integers get here with a sparse divisor only if it stores every element, so any values will do.
    values = quiet().run(np.add if scalar.is_integer and operation is np.divide else operation, *rest, into)
    wrap(values, scalar).ravel()[thin._indices] = stored
    return a._like(None, values)


def _keeps_zeros(operation: np.ufunc, zero_is_left: bool, full: Container) -> bool:
    """Whether the operation is sure to give zero between zero and each value of `full`."""
    if operation is np.multiply:
        return full._scalar.is_integer or cmath.isfinite(reductions.total(full._values.ravel()))
    if operation is np.divide and zero_is_left:
        return _keeps_zeros(np.multiply, True, full) and bool(full._values.all())
    return False


def _check_divisor(b: Container) -> None:
    if b._scalar.is_integer and np.count_nonzero(b._values) < b.size:
        raise ZeroDivisionError("integer division by zero")
