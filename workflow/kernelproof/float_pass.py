"""The comparator's one pass over real or complex floats."""

import math
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

BLOCK = 2048  # a block that needs a second look is still in the cache

_compile = numba.njit(cache=True, nogil=True, error_model="numpy")
_formula = numba.njit(error_model="numpy", forceinline=True)


@_compile
def measure(
    actual: NDArray[Any], expected: NDArray[Any], scale: NDArray[Any], atol: float, rtol: float, bitwise: bool
) -> tuple[float, float, int, float, int, int]:
    """Returns the worst element's fraction, error and index, then the largest error, failures and NaNs.

    The arrays are flat, and `scale` may be empty. The index means something only if there is a failure.
    """
    worst_fraction = worst_error = largest = 0.0
    worst = failures = nans = 0
    for start in range(0, len(actual), BLOCK):
        a, e, s = actual[start : start + BLOCK], expected[start : start + BLOCK], scale[start : start + BLOCK]
        error, fraction = _glance(a, e, s, atol, rtol, bitwise)
        if fraction <= 1 and error < math.inf:
            largest, worst_fraction = max(largest, error), max(worst_fraction, fraction)
            continue
        for i in range(len(a)):
            error = math.hypot(_gap(a[i].real, e[i].real), _gap(a[i].imag, e[i].imag))
            size = math.hypot(_finite(e[i].real), _finite(e[i].imag))
            fraction = math.inf if error == math.inf else _fraction(error, size, s, i, atol, rtol)
            if bitwise and (_other_zero(a[i].real, e[i].real) or _other_zero(a[i].imag, e[i].imag)):
                fraction = math.inf
            nans += np.isnan(a[i]) and np.isnan(e[i])
            failures += fraction > 1
            largest = max(largest, error)
            if fraction > worst_fraction or (fraction == worst_fraction and error > worst_error):
                worst_fraction, worst_error, worst = fraction, error, start + i
    return worst_fraction, worst_error, worst, largest, failures, nans


@_formula
def _glance(a: Any, e: Any, scale: Any, atol: float, rtol: float, bitwise: bool) -> tuple[float, float]:
    """The largest error and fraction of a block, not finite if any value is not."""
    # Floats without a sign order as their bits do, with NaN on top, and a maximum of integers vectorises.
    errors = fractions = signs = 0
    for i in range(len(a)):
        error = abs(a[i] - e[i])
        errors = max(errors, _bits(abs(error)))  # a complex modulus can be a NaN with its sign set
        fractions = max(fractions, _bits(_fraction(error, abs(e[i]), scale, i, atol, rtol)))
        signs |= (_bits(a[i].real) ^ _bits(e[i].real)) | (_bits(a[i].imag) ^ _bits(e[i].imag))
    fraction = math.inf if bitwise and signs < 0 else np.int64(fractions).view(np.float64)
    return np.int64(errors).view(np.float64), fraction


@_formula
def _fraction(error: float, size: float, scale: Any, i: int, atol: float, rtol: float) -> float:
    if len(scale):
        size = max(size, scale[i])
    # A modulus can overflow, and must not then allow everything.
    return 0.0 if error == 0 else error / (atol + rtol * min(size, 1.7976931348623157e308))


@_formula
def _gap(x: float, y: float) -> float:
    if x == y or (math.isnan(x) and math.isnan(y)):
        return 0.0
    return abs(x - y) if math.isfinite(x) and math.isfinite(y) else math.inf


@_formula
def _finite(x: float) -> float:
    return abs(x) if math.isfinite(x) else 0.0


@_formula
def _other_zero(x: float, y: float) -> bool:
    return x == y and _bits(x) != _bits(y)


@_formula
def _bits(x: float) -> Any:
    return np.float64(x).view(np.int64)
