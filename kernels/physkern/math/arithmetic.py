"""Elementwise arithmetic on containers, for every mix of dense and sparse operands and destinations."""

import cmath
from typing import Any, TypeVar

import numpy as np

from physkern._jit import threaded
from physkern.math import elementwise, reductions, sparse
from physkern.math.container import Container
from physkern.math.scalars import Array, Scalar
from physkern.math.storage import RawStorage

C = TypeVar("C", bound=Container)

OPERANDS = (np.ndarray, RawStorage)
_FEW = 4096  # below this many elements the cost is in the call, and NumPy's is the cheaper
_LARGE = {name: getattr(elementwise, name) for name in ("add", "subtract", "multiply", "divide")}
_SMALL = {name: np.errstate(all="ignore")(getattr(np, name)) for name in _LARGE}


def combine(operation: str, a: C, b: Any, out: Any) -> Any:
    """a + b, a - b, a × b or a / b, into `out` or into a new container like `a`."""
    scalar, shape = a._scalar, a._shape
    b = operand(b, scalar, shape)
    target = destination(out, scalar, shape)
    if a._indices is None and b._indices is None:
        values = on_arrays(operation, a._values, b._values, scalar, dense_values(target))
        return deliver(a._new(shape, scalar, None, values), a, target, out)
    if a._indices is not None and b._indices is not None:
        return deliver(_both_sparse(operation, a, b), a, target, out)
    return deliver(_mixed(operation, a, b, dense_values(target)), a, target, out)


def scale(a: C, factor: Any, out: Any) -> Any:
    factor, scalar = a._element(factor), a._scalar
    target = destination(out, scalar, a._shape)
    # An infinite factor turns implicit zeros into NaN.
    source = a if a._indices is None or scalar.is_integer or cmath.isfinite(factor) else filled(a)
    into = dense_values(target) if source._indices is None else None
    values = (_SMALL["multiply"] if source._values.size < _FEW else elementwise.scale)(
        source._values, factor, into
    )
    return deliver(source._with_stored(wrap(values, scalar), scalar), a, target, out)


def divide_by(a: C, divisor: Any, out: Any) -> Any:
    divisor, scalar = a._element(divisor), a._scalar
    target = destination(out, scalar, a._shape)
    if scalar.is_integer and divisor == 0:
        raise ZeroDivisionError("integer division by zero")
    source = a if a._indices is None or scalar.is_integer or abs(divisor) > 0 else filled(a)
    into = dense_values(target) if source._indices is None else None
    if scalar.is_integer:
        values = on_arrays("divide", source._values, np.full_like(source._values, divisor), scalar, into)
    else:
        values = _SMALL["divide"](source._values, divisor, into)
    return deliver(source._with_stored(values, scalar), a, target, out)


def operand(
    value: Any, scalar: Scalar, shape: tuple[int, ...] | None = None, name: str = "the right operand"
) -> Container:
    """`value` as a container, which must have this scalar and shape. An array is shared."""
    if not isinstance(value, Container):
        if not isinstance(value, OPERANDS):
            raise TypeError(f"{name} must be a container or a NumPy array, not {type(value).__name__}")
        if isinstance(value, RawStorage):
            value = Container(value, backend=value._operand_backend)
        elif _is_buffer(value, scalar) and value.ndim and not scalar.is_wide:
            value = Container._new(value.shape, scalar, None, value)
        else:
            value = Container(value, scalar if value.dtype == scalar.dtype else None)
    if value._scalar is not scalar:
        raise TypeError(f"{name} must hold {scalar}, not {value._scalar}; cast it first")
    if value._shape != shape and shape is not None:
        raise ValueError(f"{name} must have shape {shape}, not {value._shape}")
    return value


def destination(out: Any, scalar: Scalar, shape: tuple[int, ...]) -> Container | None:
    """`out`, a container or a C-contiguous array, as a container that can take the result."""
    if out is None:
        return None
    if isinstance(out, Container):
        target = operand(out, scalar, shape, "out")
    elif _is_buffer(out, scalar):
        target = operand(Container._new(out.shape, scalar, None, out), scalar, shape, "out")
    else:
        raise TypeError(f"out must be a container, or a C-contiguous NumPy array of {scalar.dtype}")
    if not target._values.flags.writeable:
        raise ValueError("out is read-only")
    return target


def _is_buffer(value: Any, scalar: Scalar) -> bool:
    """Whether `value` is an array that a dense container could hold as it is."""
    return (
        type(value) is np.ndarray
        and value.dtype == scalar.dtype
        and (flags := value.flags).c_contiguous
        and flags.aligned
    )


def dense_values(target: Container | None) -> Array | None:
    """The array of a dense destination, which a kernel can write to directly."""
    return target._values if target is not None and target._indices is None else None


def deliver(result: Container, left: Container, target: Container | None, out: Any) -> Any:
    """A fresh result, in the left operand's backend or else written to `out`, whose container is `target`."""
    if target is None:
        return result.to_dense() if left._indices is None else result.to_sparse()
    if result._values is not target._values:
        target._assign(result)
    return out


def filled(a: C) -> C:
    """`a` in the dense backend, for an operation that does not map zero to zero."""
    a._filled_size()
    return a.to_dense()


def on_arrays(operation: str, a: Array, b: Array, scalar: Scalar, out: Array | None = None) -> Array:
    """The operation on C-contiguous arrays. Integers wrap, and their quotients are truncated toward zero."""
    if scalar.is_integer and operation == "divide":
        if not b.all():
            raise ZeroDivisionError("integer division by zero")
        return _divide_integers(a, b, scalar, out)
    return wrap((_SMALL if a.size < _FEW else _LARGE)[operation](a, b, out), scalar)


def wrap(values: Array, scalar: Scalar) -> Array:
    """Wrap 128-bit results around, in place."""
    if scalar.is_wide:
        values[...] = scalar.wrapped(values)
    return values


def apart(array: Array, into: Array | None, *, in_step: bool = False) -> Array:
    """`array`, copied if it overlaps `into`. A kernel that reads and writes `in_step` lets them coincide."""
    if into is None or not np.may_share_memory(array, into):
        return array
    coincide = (array.ctypes.data, array.shape) == (into.ctypes.data, into.shape)
    return array if in_step and coincide else array.copy()


def run(kernel: threaded, scalar: Scalar, n: int, *args: Any, work: int) -> None:
    """Call a kernel: compiled, or as plain Python on 128-bit integers."""
    if scalar.is_wide:
        kernel.serial.py_func(0, n, *args)
    else:
        kernel(n, *args, work=work)


def _divide_integers(a: Array, b: Array, scalar: Scalar, into: Array | None) -> Array:
    if scalar.kind == "u":
        return np.floor_divide(a, b, out=into)
    a, b = apart(a, into, in_step=True), apart(b, into, in_step=True)
    out = np.empty_like(a) if into is None else into
    run(_truncated_quotients, scalar, out.size, a.ravel(), b.ravel(), out.ravel(), work=out.size)
    return wrap(out, scalar)


@threaded
def _truncated_quotients(start: int, stop: int, a: Array, b: Array, out: Array) -> None:
    for i in range(start, stop):
        if b[i] == -1:  # the processor traps on the least integer over -1
            out[i] = -a[i]
        else:
            floor, remainder = divmod(a[i], b[i])
            out[i] = floor + ((floor < 0) & (remainder != 0))


def _both_sparse(operation: str, a: Any, b: Any) -> Container:
    if operation != "divide":
        return a._like(*sparse.merged(operation, (a._indices, a._values), (b._indices, b._values), a._scalar))
    _check_divisor(b)
    return _mixed(operation, a, filled(b), None)


def _mixed(operation: str, a: Container, b: Container, into: Array | None) -> Container:
    """One operand is sparse. The stored entries are worked out apart from the rest, where it is zero."""
    scalar, (thin, full) = a._scalar, (b, a) if a._indices is None else (a, b)
    if operation == "divide":
        _check_divisor(b)
    picked = full._values.ravel()[thin._indices]
    pair = (thin._values, picked) if thin is a else (picked, thin._values)
    stored = on_arrays(operation, *pair, scalar)
    if _keeps_zeros(operation, thin is a, full):
        return a._like(*sparse.without_zeros(thin._indices, stored))  # type: ignore[arg-type]
    rest = (scalar.zero, full._values) if thin is a else (full._values, scalar.zero)
    # Integers get here with a sparse divisor only if it stores every element, so any values will do.
    values = _SMALL["add" if scalar.is_integer and operation == "divide" else operation](*rest, into)
    wrap(values, scalar).ravel()[thin._indices] = stored
    return a._like(None, values)


def _keeps_zeros(operation: str, zero_is_left: bool, full: Container) -> bool:
    """Whether the operation is sure to give zero between zero and each value of `full`."""
    if operation == "multiply":
        return full._scalar.is_integer or cmath.isfinite(reductions.sum(full._values))
    if operation == "divide" and zero_is_left:
        return _keeps_zeros("multiply", True, full) and bool(full._values.all())
    return False


def _check_divisor(b: Container) -> None:
    if b._scalar.is_integer and np.count_nonzero(b._values) < b.size:
        raise ZeroDivisionError("integer division by zero")
