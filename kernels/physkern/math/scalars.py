"""The scalar types, and how NumPy holds them and computes with them."""

from collections.abc import Callable
from contextvars import Context
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def error_state(**settings: Any) -> Callable[[], Any]:
    """`state().run(function, *args)` is a call under `np.errstate(**settings)`, at a tenth of its cost."""
    context = Context()
    context.run(np.seterr, **settings)
    return context.copy  # only one thread at a time may be in a context


quiet = error_state(all="ignore")


class Scalar(StrEnum):
    """A scalar type. It is also its own name: `Scalar.f64 == "f64"`.

    `dtype` holds its values; for 128 bits that is `object`, with Python integers inside. `real_dtype` holds
    their real parts. `kind` is "i", "u", "f" or "c". `min` and `max` bound an integer type, and are 0 for the
    others.
    """

    # A dtype stands for the first member that has it.
    i8 = "i8", "int8"
    i16 = "i16", "int16"
    i32 = "i32", "int32"
    i64 = "i64", "int64"
    i128 = "i128", "object"
    isize = "isize", "int64"
    u8 = "u8", "uint8"
    u16 = "u16", "uint16"
    u32 = "u32", "uint32"
    u64 = "u64", "uint64"
    u128 = "u128", "object"
    usize = "usize", "uint64"
    f32 = "f32", "float32"
    f64 = "f64", "float64"
    complex_f32 = "complex_f32", "complex64"
    complex_f64 = "complex_f64", "complex128"

    def __new__(cls, name: str, *_: str) -> Scalar:
        member = str.__new__(cls, name)
        member._value_ = name
        return member

    def __init__(self, name: str, dtype: str = "") -> None:
        self.dtype = np.dtype(dtype)
        self.kind = name[0]
        self.is_integer = self.kind in "iu"
        self.is_wide = dtype == "object"
        self.zero: Any = 0 if self.is_wide else self.dtype.type(0)
        self.real_dtype = np.empty(0, dtype).real.dtype
        count = 2 ** (128 if self.is_wide else 8 * self.dtype.itemsize) if self.is_integer else 1
        self.min = -(count // 2) if self.kind == "i" else 0
        self.max = self.min + count - 1

    @staticmethod
    def of(scalar: Any) -> Scalar:
        """The member for one of our names, or for anything else that NumPy takes as a dtype."""
        if type(scalar) is Scalar:
            return scalar
        if isinstance(scalar, str):
            if scalar not in _BY_NAME:
                raise ValueError(f"unknown scalar {scalar!r}; the names are {', '.join(Scalar)}")
            return _BY_NAME[scalar]
        try:
            return BY_DTYPE[np.dtype(scalar).newbyteorder("=")]
        except KeyError:
            raise TypeError(f"no scalar holds {np.dtype(scalar)} values; cast them to one first") from None

    def wrapped(self, exact: Any) -> Any:
        """Results of arithmetic, with Python integers wrapped around as the fixed widths are."""
        return (exact - self.min) % 2**128 + self.min if self.is_wide else exact


_BY_NAME = {scalar.value: scalar for scalar in Scalar}
BY_DTYPE = {scalar.dtype: scalar for scalar in reversed(Scalar)}
