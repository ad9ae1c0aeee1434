"""Indexed random numbers: a pure function of a seed and five coordinates, so no order of work can change them.

Compiled kernels take a `key = IndexedRng(seed).key(step, domain)` as an argument, and call the functions here
with any non-negative integers as `item`, `component` and `draw`.
"""

import math
import operator

import numpy as np

from physkern._jit import inline, jit
from physkern.random import _elementary
from physkern.random._bits import GOLDEN, is_fair, mix, u64, wide_product


@inline
def _absorb(x: u64, coordinate: int) -> u64:
    return mix(x ^ mix(u64(coordinate) + GOLDEN))


@jit
def _key(seed: u64, step: int, domain: int) -> u64:
    return _absorb(_absorb(mix(seed ^ u64(0x6A09E667F3BCC909)), step), domain)


@inline
def word(key: u64, item: int, component: int, draw: int) -> u64:
    """64 random bits."""
    return _absorb(_absorb(_absorb(u64(key), item), component), draw)


@inline
def unit(key: u64, item: int, component: int, draw: int) -> float:
    """A multiple of 2⁻⁵³ in [0, 1)."""
    return np.float64(word(key, item, component, draw) >> u64(11)) * 2.0**-53


@inline
def normal(key: u64, item: int, component: int) -> float:
    """A standard normal, by Box-Muller from draws 0 and 1."""
    radius = math.sqrt(-2 * _elementary.log(unit(key, item, component, 0) + 2.0**-54))
    return radius * _elementary.cos(math.tau * unit(key, item, component, 1))


@inline
def index(key: u64, item: int, component: int, n: int) -> u64:
    """An unbiased uint64 below `n`, which must be positive."""
    draw = 0
    while True:
        high, low = wide_product(word(key, item, component, draw), n)
        if is_fair(low, u64(n)):
            return high
        draw += 1


def _as_word(name: str, value: int) -> u64:
    if not 0 <= operator.index(value) < 2**64:
        raise ValueError(f"{name} must be in [0, 2**64), not {value}")
    return u64(value)


class IndexedRng:
    """Random numbers addressed by (step, domain, item, component, draw), each in [0, 2⁶⁴)."""

    def __init__(self, seed: int) -> None:
        self.seed = int(_as_word("seed", seed))

    def key(self, step: int, domain: int) -> u64:
        """The seed, step and domain in one word, for the compiled functions of this module."""
        return u64(_key(u64(self.seed), _as_word("step", step), _as_word("domain", domain)))

    def word(self, step: int, domain: int, item: int, component: int, draw: int) -> int:
        """64 random bits."""
        return word(self.key(step, domain), _as_word("item", item), _as_word("c", component), _as_word("d", draw))
