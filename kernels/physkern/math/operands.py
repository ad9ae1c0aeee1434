"""What goes into an operation on containers and what comes out: operands, `out`, and their overlaps."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from physkern._arrays import check_shape
from physkern.math.container import Container
from physkern.math.scalars import Array, Scalar
from physkern.math.storage import RawStorage

OPERANDS = (np.ndarray, RawStorage)


def operand(
    value: Any,
    scalar: Scalar,
    shape: tuple[int, ...] | None = None,
    name: str = "the right operand",
    in_bands: bool = False,
) -> Any:
    """`value` as a container, which must have this scalar and shape. An array is shared.

    For a caller that can work `in_bands`, a large structured matrix stays as it is.
    """
    if type(value) is np.ndarray and _is_buffer(value, scalar) and value.ndim and not scalar.is_wide:
        value = Container._new(value.shape, scalar, None, value)
    elif not isinstance(value, Container):
        if isinstance(value, RawStorage):
            value = value if in_bands and value._is_bulky else value._as_container()
        elif isinstance(value, np.ndarray):
            value = Container(value, scalar if value.dtype == scalar.dtype else None)
        else:
            raise TypeError(f"{name} must be a container or a NumPy array, not {type(value).__name__}")
    if value._scalar is not scalar:
        raise TypeError(f"{name} must hold {scalar}, not {value._scalar}; cast it first")
    if shape is not None and value._shape != shape:
        raise ValueError(f"{name} must have shape {shape}, not {value._shape}")
    return value


def destination(out: Any, scalar: Scalar, shape: tuple[int, ...]) -> Array | None:
    """Checks that `out` can take the result. If it is dense, gives the array that a kernel can write to."""
    if out is None:
        return None
    if type(out) is np.ndarray and _is_buffer(out, scalar):
        check_shape("out", out, shape)
        values, is_dense = out, True
    elif isinstance(out, Container):
        values, is_dense = operand(out, scalar, shape, "out")._values, out._indices is None
    else:
        raise TypeError(f"out must be a container, or a C-contiguous NumPy array of {scalar.dtype}")
    if not values.flags.writeable:
        raise ValueError("out is read-only")
    return values if is_dense else None


def _is_buffer(array: Array, scalar: Scalar) -> bool:
    """Whether a dense container could hold the array as it is."""
    return array.dtype == scalar.dtype and (flags := array.flags).c_contiguous and flags.aligned


def deliver(result: Container, left: Any, out: Any) -> Any:
    """A fresh result in the left operand's backend, or else `out`, which `destination` has checked."""
    if out is None:
        if left._indices is None:
            return result if result._indices is None else result.to_dense()
        return result.to_sparse() if result._indices is None else result
    if result._values is not out:
        target = result._like(None, out) if type(out) is np.ndarray else out
        if result._values is not target._values:
            target._assign(result)
    return out


def filled[C: Container](a: C) -> C:
    """`a` in the dense backend, for an operation that does not map zero to zero."""
    a._filled_size()
    return a.to_dense()


def wrap(values: Array, scalar: Scalar) -> Array:
    """Wrap 128-bit results around, in place."""
    if scalar.is_wide:
        values[...] = scalar.wrapped(values)
    return values


def apart(array: Array, into: Array | None, in_step: bool = False) -> Array:
    """`array`, copied if it overlaps `into`. A kernel that reads and writes `in_step` lets them coincide."""
    if into is None or (in_step and array is into) or not np.may_share_memory(array, into):
        return array
    coincide = (array.ctypes.data, array.shape) == (into.ctypes.data, into.shape)
    return array if in_step and coincide else array.copy()


def unshared(storage: Any, into: Array | None, in_step: bool = False) -> Any:
    """`apart`, for a container or a structured matrix."""
    values = storage._values if isinstance(storage, Container) else storage.buffer
    return storage if apart(values, into, in_step) is values else storage.copy()


def for_scalar(kernel: Any, scalar: Scalar) -> Callable[..., None]:
    """A threaded kernel itself, or for 128-bit integers its plain Python."""
    return partial(_in_python, kernel.__wrapped__) if scalar.is_wide else kernel


def _in_python(body: Callable[..., None], n: int, *args: Any, work: int | None = None) -> None:
    body(0, n, *args)
