"""The 64-bit arithmetic that the generators share. Everything wraps modulo 2⁶⁴."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic
from numpy.typing import NDArray

from physkern._jit import inline

u64 = np.uint64
Words = NDArray[u64]
GOLDEN = u64(0x9E3779B97F4A7C15)
BITS_OF_ONE = np.float64(1).view(u64)

# Fills work through blocks of this many words, in several short loops. A block stays in the cache, and
# short loops let the CPU overlap their iterations, which one long chain of multiplications prevents.
BLOCK = 512


@inline
def mix(state: u64) -> u64:
    """SplitMix64's output for `state`."""
    z = state + GOLDEN
    z = (z ^ (z >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> u64(27))) * u64(0x94D049BB133111EB)
    return z ^ (z >> u64(31))


@intrinsic
def _high_half(context: Any, a: Any, b: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(*(builder.zext(arg, wide) for arg in args))
        return builder.trunc(builder.lshr(product, wide(64)), args[0].type)

    return a(a, b), emit


@inline
def wide_product(a: u64, b: u64) -> tuple[u64, u64]:
    """The high and low halves of the 128-bit product."""
    return _high_half(u64(a), u64(b)), u64(a) * u64(b)


@inline
def to_unit(word: u64) -> float:
    """The word's top 53 bits as a fraction in [0, 1)."""
    return np.float64(word >> u64(11)) * 2.0**-53


@inline
def bits_of(x: float) -> u64:
    return np.float64(x).view(u64)


@inline
def real_of(bits: u64) -> float:
    return u64(bits).view(np.float64)
