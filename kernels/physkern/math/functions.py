"""Functions of one number, applied to each element of an array. `scalar=` casts the input first."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from physkern._jit import BYTES_PER_STEP, threaded
from physkern.math.casts import typed
from physkern.math.operands import for_scalar
from physkern.math.scalars import Array, Scalar, quiet


def sqrt(x: Any, scalar: Any = None) -> Any:
    """The principal root. For integers it is the exact floor root, and 0 for negatives."""
    return _apply(_sqrt, x, scalar)


def absolute(x: Any, scalar: Any = None) -> Any:
    """|x|, which is real for complex x. Integers saturate."""
    return _apply(_absolute, x, scalar)


def norm_squared(x: Any, scalar: Any = None) -> Any:
    """|x|², which is real for complex x. Integers saturate."""
    return _apply(_norm_squared, x, scalar)


def real(x: Any, scalar: Any = None) -> Any:
    return _apply(lambda values, _: values.real.copy(), x, scalar)


def imag(x: Any, scalar: Any = None) -> Any:
    return _apply(
        lambda values, scalar: values.imag.copy() if scalar.kind == "c" else np.zeros_like(values), x, scalar
    )


def conjugate(x: Any, scalar: Any = None) -> Any:
    return _apply(lambda values, _: np.conjugate(values), x, scalar)


def _apply(formula: Callable[[Array, Scalar], Array], x: Any, scalar: Any) -> Any:
    array, scalar = typed(x, scalar)
    if not array.ndim:
        return quiet().run(formula, array.reshape(1), scalar)[0]
    return quiet().run(formula, array, scalar)


def _sqrt(values: Array, scalar: Scalar) -> Array:
    if not scalar.is_integer:
        return np.sqrt(values)
    values = np.maximum(values, 0)
    if scalar.is_wide:
        return np.asarray(np.frompyfunc(math.isqrt, 1, 1)(values))
    # Rounding to f64 can make the root one too large, but never too small.
    roots = np.minimum(np.sqrt(values, dtype=float), math.isqrt(scalar.max)).astype(values.dtype)
    return roots - (roots * roots > values)


def _absolute(values: Array, scalar: Scalar) -> Array:
    if scalar.kind != "i":
        return np.abs(values)
    flat = values.ravel() if values.flags.carray else values.flatten()
    magnitudes, top = np.empty(values.shape, values.dtype), scalar.dtype.type(scalar.max)
    for_scalar(_saturated, scalar)(
        flat.size, flat, top, magnitudes.ravel(), work=flat.nbytes // BYTES_PER_STEP
    )
    return magnitudes


@threaded
def _saturated(start: int, stop: int, values: Array, top: Any, magnitudes: Array) -> None:
    values, magnitudes = values[start:stop], magnitudes[start:stop]
    for i in range(len(values)):
        magnitudes[i] = top if values[i] < -top else abs(values[i])


def _norm_squared(values: Array, scalar: Scalar) -> Array:
    if scalar.kind == "c":
        return values.real * values.real + values.imag * values.imag
    squares = values * values
    if scalar.is_integer:
        squares[_absolute(values, scalar) > math.isqrt(scalar.max)] = scalar.max
    return squares
