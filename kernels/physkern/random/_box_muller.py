"""The two factors of a Box-Muller normal, with our own logarithm and cosine: libm would keep loops scalar.

They use only correctly rounded operations, so vector lanes, loop tails and every CPU give the same bits.
"""

import math

import numpy as np

from physkern._jit import inline
from physkern.random._bits import bits_of, real_of, u64

# Taylor coefficients in x², highest first, of (atanh(x) - x) / x³ and (sin(x) - x) / x³.
_ATANH = tuple(1 / (2 * k + 1) for k in range(10, 0, -1))
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10, 0, -1))
_HALF_PI_REST = 6.123233995736766e-17  # π/2 less its nearest double
_ROOT_HALF_BITS = np.float64(math.sqrt(0.5)).view(u64)


@inline
def _odd_series(x: float, coefficients: tuple[float, ...]) -> float:
    # Two interleaved Horner chains, because one would leave the CPU waiting on each product.
    square = x * x
    fourth = square * square
    odd, even = coefficients[:2]
    for k in range(2, len(coefficients), 2):
        odd = odd * fourth + coefficients[k]
        even = even * fourth + coefficients[k + 1]
    return x + x * square * (odd * square + even)


@inline
def _log(x: float) -> float:
    """ln x for a normal double in (0, 1]."""
    # x = m / 2^halvings with m in [√½, √2), where ln m = 2 atanh((m - 1) / (m + 1)) converges quickly.
    bits = bits_of(x)
    halvings = (_ROOT_HALF_BITS + u64(2**52 - 1) - bits) >> u64(52)
    m = real_of(bits + (halvings << u64(52)))
    return 2 * _odd_series((m - 1) / (m + 1), _ATANH) - np.int32(halvings) * math.log(2)


@inline
def _cos(x: float) -> float:
    """cos x for x in [0, 2π], as the sine of the distance to the nearer zero."""
    quarters = 1.0 if x < math.pi else 3.0
    distance = (x - quarters * (math.pi / 2)) - quarters * _HALF_PI_REST
    return (quarters - 2) * _odd_series(distance, _SINE)


@inline
def radius(unit: float) -> float:
    """sqrt(-2 ln u), with the `unit` taken half a step up so that it is never 0."""
    return math.sqrt(-2 * _log(unit + 2.0**-54))


@inline
def cosine(unit: float) -> float:
    """cos(2π u)."""
    return _cos(math.tau * unit)
