"""Elementwise arithmetic on containers, for every mix of dense and sparse operands and destinations."""

import cmath
from typing import Any

import numpy as np

from physkern._jit import threaded
from physkern.math import elementwise, reductions, sparse
from physkern.math.bands import bands, in_bands, needs_bands
from physkern.math.container import Container
from physkern.math.operands import apart, deliver, destination, filled, for_scalar, operand, wrap
from physkern.math.scalars import Array, Scalar, quiet
from physkern.math.storage import RawStorage

_FEW = 128  # elements, which are written out in less time than it takes to set their zeros apart


def combine(operation: np.ufunc, a: Container, b: Any, out: Any) -> Any:
    """NumPy's add, subtract, multiply or divide, into `out` or into a new container like `a`."""
    scalar, shape = a._scalar, a._shape
    b, into = operand(b, scalar, shape, in_bands=True), destination(out, scalar, shape)
    indices = None
    if b._is_bulky:
        values = written_out(operation, a, b, into)
    elif a._indices is None and b._indices is None:
        values = on_arrays(operation, a._values, b._values, scalar, into)
    elif a._indices is None or b._indices is None:
        indices, values = _mixed(operation, a, b, into)
    elif operation is not np.divide:
        indices, values = sparse.merged(operation, a._indices, a._values, b._indices, b._values, scalar, into)
    else:
        if scalar.is_integer:
            _check_divisor(b._values, b.size)
        if into is None:
            indices, values = _mixed(operation, a, filled(b), None)
        else:
            values = written_out(operation, a, b, into)
    return out if values is into else deliver(a._new(shape, scalar, indices, values), a, out)


def with_number(operation: np.ufunc, a: Container, number: Any, out: Any) -> Any:
    """`a` times or over a number, which has its scalar."""
    scalar = a._scalar
    into = destination(out, scalar, a._shape)
    if a._indices is None:
        values = on_arrays(operation, a._values, number, scalar, into)
    elif keeps_zero(operation, number, scalar):
        if scalar.is_integer:
            values = on_arrays(operation, a._values, number, scalar)
        else:  # without threads, so that the search for zeros finds the values in this core's cache
            values = quiet().run(operation, a._values, number)
        if into is None:
            return deliver(a._with_stored(values, scalar), a, out)
        sparse.spread(a._indices, values, into)
        return out
    else:
        values = written_out(operation, a if into is not None else filled(a), number, into)
    return out if values is into else deliver(a._new(a._shape, scalar, None, values), a, out)


def keeps_zero(operation: np.ufunc, number: Any, scalar: Scalar) -> bool:
    """Whether zero times or over this number is zero, and not NaN."""
    return scalar.is_integer or (cmath.isfinite(number) if operation is np.multiply else abs(number) > 0)


def written_out(operation: np.ufunc, a: Any, b: Any, into: Array | None) -> Array:
    """All the values of the operation on operands of any backends, or on one and a number."""
    scalar = a._scalar
    is_number = not isinstance(b, RawStorage)
    if not needs_bands(a):
        return on_arrays(operation, a._whole(), b if is_number else b._whole(), scalar, into)
    if is_number:
        return in_bands(lambda x, out: on_arrays(operation, x, b, scalar, out), [a], into)
    if scalar.is_integer and operation is np.divide:
        for band in bands(b.size):
            _check_divisor(b._band(band), band.stop - band.start)
    return in_bands(lambda x, y, out: on_arrays(operation, x, y, scalar, out), [a, b], into)


def on_arrays(operation: np.ufunc, a: Array, b: Any, scalar: Scalar, out: Array | None = None) -> Array:
    """The operation on a C-contiguous array, and another or a number. Integers wrap, or truncate."""
    if scalar.is_integer and operation is np.divide:
        return _divide_integers(a, np.asarray(b, a.dtype), scalar, out)
    values = elementwise.unchecked(operation, a, b, out)
    return wrap(values, scalar) if scalar.is_wide else values


def _divide_integers(a: Array, b: Array, scalar: Scalar, into: Array | None) -> Array:
    _check_divisor(b, b.size)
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


def _check_divisor(stored: Array, size: int) -> None:
    if np.count_nonzero(stored) < size:
        raise ZeroDivisionError("integer division by zero")


def _mixed(operation: np.ufunc, a: Any, b: Any, into: Array | None) -> tuple[Array | None, Array]:
    """One operand is sparse. The stored entries are worked out apart from the rest, where it is zero."""
    scalar, (thin, full) = a._scalar, (b, a) if a._indices is None else (a, b)
    if full._values.size < _FEW:
        return None, on_arrays(operation, a._whole(), b._whole(), scalar, into)
    is_integer_division = scalar.is_integer and operation is np.divide
    if is_integer_division:
        _check_divisor(b._values, b.size)
    picked = full._values.ravel()[thin._indices]
    pair = (thin._values, picked) if thin is a else (picked, thin._values)
    stored = on_arrays(operation, *pair, scalar)
    if into is None and thin is a and _keeps_zeros(operation, full):
        return sparse.without_zeros(thin._indices, stored)
    if is_integer_division:  # zero over anything is zero, and a sparse divisor has stored every element
        operation = np.multiply
    if thin is a and operation in (np.subtract, np.divide):
        values = quiet().run(operation, scalar.zero, full._values, into)
    else:
        values = elementwise.unchecked(operation, full._values, scalar.zero, into)
    wrap(values, scalar).ravel()[thin._indices] = stored
    return None, values


def _keeps_zeros(operation: np.ufunc, dense: Container) -> bool:
    """Whether zero with each of these values on its right is sure to give zero."""
    if operation is np.multiply:
        return dense._scalar.is_integer or cmath.isfinite(reductions.total(dense._values.ravel()))
    return operation is np.divide and _keeps_zeros(np.multiply, dense) and bool(dense._values.all())
