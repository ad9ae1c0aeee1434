"""The function with which a mutant rounds an intermediate to f32, in Python and in compiled code."""

import builtins
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from kernelproof.mutation.faults import ROUND

NARROWER = {"float64": np.float32, "complex128": np.complex64}
met: set[str] = set()  # the types that it had to round. With none, there was no fault


def rounded_to_f32(value: Any) -> Any:
    """A value of the same type, with the digits of an f32."""
    name = np.dtype(type(value)).name if type(value) in (float, complex) else str(getattr(value, "dtype", ""))
    if name not in NARROWER:
        return value
    met.add(name)
    with np.errstate(all="ignore"):
        if hasattr(value, "astype"):
            return value.astype(NARROWER[name]).astype(name)
        return type(value)(NARROWER[name](value))


@overload(rounded_to_f32)
def _compiled(value):  # type: ignore[no-untyped-def]  # numba wants the signature of the lambdas
    name = str(getattr(value, "dtype", value))
    if name not in NARROWER:
        return lambda value: value
    met.add(name)
    narrow, wide = NARROWER[name], np.dtype(name).type
    if isinstance(value, types.Array):
        return lambda value: value.astype(narrow).astype(wide)
    return lambda value: wide(narrow(value))


def install() -> None:
    setattr(builtins, ROUND, rounded_to_f32)
