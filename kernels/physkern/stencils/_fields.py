"""Fields as the kernels take them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physkern._arrays import as_array, check_out

Array = NDArray[Any]


def as_field(name: str, value: ArrayLike) -> Array:
    """Single precision stays single, and any other real type becomes double."""
    single = isinstance(value, np.ndarray) and value.dtype.type is np.float32
    return as_array(name, value, dtype=np.float32 if single else np.float64)


def destination(out: Array | None, shape: tuple[int, ...], dtype: np.dtype) -> Array:
    if out is None:
        return np.empty(shape, dtype)
    check_out(out, shape, dtype)
    return out


def source(array: Array, shape: int | tuple[int, ...]) -> Array:
    """A read-only view. numba would compile anew for each mix of writeable and read-only arguments."""
    view = array.reshape(shape)
    view.setflags(write=False)
    return view
