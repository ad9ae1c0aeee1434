"""A logarithm and a cosine for Box-Muller. Calls to libm would keep its loop scalar.

They use only correctly rounded operations, so vector lanes, loop tails and every CPU give the same bits.
"""

import math

import numpy as np

from physkern._jit import inline

u64 = np.uint64

# Taylor coefficients in x², highest first, of (atanh(x) - x) / x³ and (sin(x) - x) / x³.
_ATANH = tuple(1 / (2 * k + 1) for k in range(9, 0, -1))
_SINE = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10, 0, -1))
_HALF_PI_REST = 6.123233995736766e-17  # π/2 less its nearest double
_ROOT_HALF_BITS = np.float64(math.sqrt(0.5)).view(u64)


@inline
def _odd_series(x: float, coefficients: tuple[float, ...]) -> float:
    square = x * x
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * square + coefficient
    return x + x * square * total


@inline
def log(x: float) -> float:
    """ln x for a normal double in (0, 1]."""
    # x = m / 2^halvings with m in [√½, √2), where ln m = 2 atanh((m - 1) / (m + 1)) converges quickly.
    bits = np.float64(x).view(u64)
    halvings = (_ROOT_HALF_BITS + u64(2**52 - 1) - bits) >> u64(52)
    m = u64(bits + (halvings << u64(52))).view(np.float64)
    return 2 * _odd_series((m - 1) / (m + 1), _ATANH) - np.int32(halvings) * math.log(2)


@inline
def cos(x: float) -> float:
    """cos x for x in [0, 2π], as the sine of the distance to the nearer zero."""
    quarters = 1.0 if x < math.pi else 3.0
    distance = (x - quarters * (math.pi / 2)) - quarters * _HALF_PI_REST
    return (quarters - 2) * _odd_series(distance, _SINE)
