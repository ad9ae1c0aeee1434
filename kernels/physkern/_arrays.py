"""Argument checks shared by every layer. Each raises TypeError or ValueError, naming the argument."""

import math
import numbers
import operator
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from physkern.mpi import Comm

Shape = tuple[int | None, ...]  # None stands for any extent


def as_array(
    name: str, value: ArrayLike, shape: Shape | None = None, dtype: DTypeLike = np.float64
) -> NDArray[Any]:
    """`value` as an aligned, C-contiguous array of `dtype`, copied only if it is not one already.

    Refuses a change of kind that loses something: complex to real, real to integer, integer to boolean.
    """
    array = unmasked(name, value)
    if array.dtype != dtype and array.size and not np.can_cast(array.dtype, dtype, "same_kind"):
        raise TypeError(f"{name} must hold {np.dtype(dtype)} values, not {array.dtype}")
    if shape is not None:
        check_shape(name, array, shape)
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.aligned else array.copy()


def unmasked(name: str, value: ArrayLike) -> NDArray[Any]:
    """`np.asarray(value)`, which must not drop a mask."""
    if type(value) is np.ndarray:
        return value
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{name} must not be a masked array")
    return np.asarray(value)


def check_shape(name: str, array: NDArray[Any], shape: Shape) -> None:
    if array.shape != shape and not _fits(array.shape, shape):
        raise ValueError(f"{name} must have shape {str(shape).replace('None', 'any')}, not {array.shape}")


def _fits(actual: tuple[int, ...], wanted: Shape) -> bool:
    if len(actual) != len(wanted):
        return False
    for axis, extent in enumerate(wanted):  # noqa: SIM110, as a generator would take three times as long
        if extent is not None and extent != actual[axis]:
            return False
    return True


def check_finite(name: str, array: NDArray[Any]) -> None:
    if not (good := np.isfinite(array)).all():
        where = tuple(int(k) for k in np.unravel_index(good.argmin(), array.shape))
        raise ValueError(f"{name} must be finite, but holds {array[where]}" + f" at {where}" * bool(where))


def check_out(out: Any, shape: Shape, dtype: DTypeLike, name: str = "out") -> None:
    """Refuses a destination that cannot take a result of exactly this shape and dtype. It may be strided."""
    if type(out) is not np.ndarray and (not isinstance(out, np.ndarray) or np.ma.isMaskedArray(out)):
        raise TypeError(f"{name} must be a NumPy array, not {type(out).__name__}")
    if out.dtype != dtype:
        raise TypeError(f"{name} must have dtype {np.dtype(dtype)}, not {out.dtype}")
    check_shape(name, out, shape)
    if not out.flags.writeable:
        raise ValueError(f"{name} is read-only")


def unaliased(array: NDArray[Any], out: NDArray[Any]) -> NDArray[Any]:
    """`array`, or a copy of it if writing to `out` could change it."""
    return array.copy() if np.may_share_memory(array, out) else array


def contiguous(out: NDArray[Any]) -> AbstractContextManager[NDArray[Any]]:
    """`out` as a kernel wants it. A strided one is lent as a copy, written back if the block succeeds."""
    return nullcontext(out) if out.flags.c_contiguous and out.flags.aligned else _lent(out)


@contextmanager
def _lent(out: NDArray[Any]) -> Iterator[NDArray[Any]]:
    buffer = out.copy()
    yield buffer
    out[...] = buffer


def finite(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, (float, int, numbers.Real)):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    try:
        number = float(value)
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {number}")
    return number


def positive(name: str, value: Any) -> float:
    if (number := finite(name, value)) <= 0:
        raise ValueError(f"{name} must be positive, not {number}")
    return number


def non_negative(name: str, value: Any) -> float:
    if (number := finite(name, value)) < 0:
        raise ValueError(f"{name} must not be negative, but is {number}")
    return number


def integer(name: str, value: Any, low: int = 0, high: int = 2**63 - 1) -> int:
    """`value` as a Python integer from `low` to `high`, both included."""
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if not low <= (number := operator.index(value)) <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {number}")
    return number


def together(comm: Comm | None) -> AbstractContextManager[None]:
    """Wraps checks that may fail on some ranks only: if one rank raises, all do, so none is left waiting.

    Every rank must enter the block, which must not communicate. With `comm=None` it does nothing.
    """
    return _ALONE if comm is None else _together(comm)


_ALONE = nullcontext()


@contextmanager
def _together(comm: Comm) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        comm.allgather(error)
        raise
    for rank, other in enumerate(comm.allgather(None)):
        if other is not None:
            other.add_note(f"Raised on rank {rank}.")
            raise other
