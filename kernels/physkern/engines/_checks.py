"""The argument check that the engines share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

INT64_MAX = 2**63 - 1


def naturals(values: ArrayLike, name: str) -> NDArray[np.int64]:
    """`values` as a contiguous int64 array of the same shape. Each must be an integer in [0, 2⁶³)."""
    array = np.asarray(values)
    if array.size:
        if array.dtype.kind not in "iu":
            raise TypeError(f"{name} must be 64-bit integers, not {array.dtype}")
        if (lowest := array.item(array.argmin())) < 0:  # `min` takes 2 µs to start
            raise ValueError(f"{name} must not be negative, but one is {lowest}")
        if array.dtype.kind == "u" and (highest := array.max()) > INT64_MAX:
            raise ValueError(f"{name} must be below 2**63, but one is {highest}")
    # A read-only array is copied, since numba would compile every kernel a second time for it.
    return array if array.dtype == np.int64 and array.flags.carray else array.astype(np.int64, "C")
