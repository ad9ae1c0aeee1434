"""Indexed random numbers: a pure function of a seed and five coordinates, whatever the order of work.

Compiled kernels take a `key = IndexedRng(seed).key(step, domain)` as an argument, and call the functions here
with any non-negative integers as `item`, `component` and `draw`. For consecutive items, `prefixes` and then
`samples` gives the same numbers sooner.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physkern._arrays import contiguous, integer, together
from physkern._jit import inline, jit, threaded
from physkern.mpi import Comm
from physkern.random import _laws
from physkern.random._bits import BLOCK, GOLDEN, Words, bits_of, mix, to_unit, u64, wide_product
from physkern.random._box_muller import cosine, radius
from physkern.random._laws import BERNOULLI, CERTAIN, INTEGERS, NORMAL, Destination, store, word_sized

DRAW_WORK = 8  # a draw takes about as long as this many additions


@inline
def _scramble(coordinate: int) -> u64:
    return mix(u64(coordinate) + GOLDEN)


@inline
def _absorb(x: u64, coordinate: int) -> u64:
    return mix(x ^ _scramble(coordinate))


@jit
def _key(seed: u64, step: int, domain: int) -> u64:
    return _absorb(_absorb(mix(seed ^ u64(0x6A09E667F3BCC909)), step), domain)


@inline
def _prefix(key: u64, item: int, component: int) -> u64:
    return _absorb(_absorb(u64(key), item), component)


@inline
def word(key: u64, item: int, component: int, draw: int) -> u64:
    """64 random bits."""
    return _absorb(_prefix(key, item, component), draw)


@inline
def unit(key: u64, item: int, component: int, draw: int) -> float:
    """A multiple of 2⁻⁵³ in [0, 1)."""
    return to_unit(word(key, item, component, draw))


@inline
def normal(key: u64, item: int, component: int) -> float:
    """A standard normal, by Box-Muller from draws 0 and 1."""
    return radius(unit(key, item, component, 0)) * cosine(unit(key, item, component, 1))


@inline
def _bounded(prefix: u64, n: u64) -> u64:
    draw = 0
    while True:
        high, low = wide_product(_absorb(prefix, draw), n)
        # 2⁶⁴ mod n is below n, so the first test nearly always spares the division.
        if low >= n or low >= (u64(0) - n) % n:
            return high
        draw += 1


@inline
def index(key: u64, item: int, component: int, n: int) -> u64:
    """An unbiased uint64 below `n`, which must be positive."""
    return _bounded(_prefix(key, item, component), u64(n))


@inline
def workspace() -> tuple[Words, Words, NDArray[np.float64]]:
    """Room for the items, the scratch and the samples of a block."""
    return np.empty(BLOCK, u64), np.empty(BLOCK, u64), np.empty(BLOCK, np.float64)


@jit
def prefixes(items: Words, n: int, key: u64, first: int) -> None:
    """Prepare `n` items from `first` on for `samples`, for any number of components."""
    for i in range(n):
        items[i] = key ^ _scramble(u64(first) + u64(i))
    for i in range(n):
        items[i] = mix(items[i])


@jit
def samples(
    out: NDArray[np.float64], n: int, items: Words, component: int, gaussian: bool, scratch: Words
) -> None:
    """`normal`, or else `unit` at draw 0, for each of `n` prepared `items`."""
    for i in range(n):
        scratch[i] = _absorb(items[i], component)
    for i in range(n):
        out[i] = to_unit(_absorb(scratch[i], 0))
    if gaussian:
        for i in range(n):
            scratch[i] = _absorb(scratch[i], 1)
        for i in range(n):
            out[i] = radius(out[i])
        for i in range(n):
            out[i] *= cosine(to_unit(scratch[i]))


@threaded
def _fill(start: int, stop: int, out: Destination, key: u64, first: int, law: tuple[Any, ...]) -> None:
    kind, offset, scale, low, span, threshold, one = law
    items, words, reals = workspace()
    for at in range(start, stop, BLOCK):
        n = min(BLOCK, stop - at)
        prefixes(items, n, key, first + at)
        if (kind == BERNOULLI) | (kind == INTEGERS):
            for i in range(n):
                words[i] = _absorb(items[i], 0)
        if kind == BERNOULLI:
            for i in range(n):
                words[i] = one * u64(_absorb(words[i], 0) < threshold)
        elif kind == INTEGERS:
            for i in range(n):
                words[i] = low + (_bounded(words[i], span) if span else _absorb(words[i], 0))
        else:
            samples(reals, n, items, np.int64(0), kind == NORMAL, words)
            for i in range(n):
                words[i] = bits_of(offset + scale * reals[i])
        store(out, at, words, n)


@dataclass(frozen=True)
class IndexedRng:
    """Random numbers addressed by (step, domain, item, component, draw), each in [0, 2⁶⁴).

    A fill gives the element at flat index i the item `start + i` and component 0, and returns `out`. Its
    keywords are `step`, `domain` and `start`, all 0 by default, and `comm`. With `comm`, `out` is this rank's
    part of one array, and the parts follow each other in rank order.
    """

    seed: int

    def __post_init__(self) -> None:
        word_sized("seed", self.seed)

    def key(self, step: int, domain: int) -> u64:
        """The seed, step and domain in one word, for the compiled functions of this module."""
        return u64(_key(u64(self.seed), word_sized("step", step), word_sized("domain", domain)))

    def _at(self, step: int, domain: int, item: int, component: int) -> tuple[u64, u64, u64]:
        return self.key(step, domain), word_sized("item", item), word_sized("component", component)

    def word(self, step: int, domain: int, item: int, component: int, draw: int) -> int:
        """64 random bits."""
        return word(*self._at(step, domain, item, component), word_sized("draw", draw))

    def unit(self, step: int, domain: int, item: int, component: int, draw: int = 0) -> float:
        """A multiple of 2⁻⁵³ in [0, 1)."""
        return unit(*self._at(step, domain, item, component), word_sized("draw", draw))

    def normal(self, step: int, domain: int, item: int, component: int) -> float:
        """A standard normal, from draws 0 and 1."""
        return normal(*self._at(step, domain, item, component))

    def index(self, step: int, domain: int, item: int, component: int, n: int) -> int | None:
        """An unbiased integer in `range(n)`, or None if that is empty."""
        at, count = self._at(step, domain, item, component), word_sized("n", n)
        return index(*at, count) if count else None

    def fill_uniform(self, out: NDArray[Any], low: float = 0, high: float = 1, **where: Any) -> NDArray[Any]:
        """`low + (high - low) × unit`."""
        return self._fill(_laws.uniform, out, low, high, **where)

    def fill_normal(self, out: NDArray[Any], mean: float = 0, std: float = 1, **where: Any) -> NDArray[Any]:
        """`mean + std × normal`."""
        return self._fill(_laws.normal, out, mean, std, **where)

    def fill_bernoulli(self, out: NDArray[Any], p: float, **where: Any) -> NDArray[Any]:
        """1 with probability `p`, and otherwise 0."""
        return self._fill(_laws.bernoulli, out, p, **where)

    def fill_integers(self, out: NDArray[Any], low: int, high: int, **where: Any) -> NDArray[Any]:
        """Integers from `low` to `high`, both included."""
        return self._fill(_laws.integers, out, low, high, **where)

    def _fill(
        self,
        check_law: Callable[..., _laws.Law],
        out: NDArray[Any],
        *parameters: float,
        step: int = 0,
        domain: int = 0,
        start: int = 0,
        comm: Comm | None = None,
    ) -> NDArray[Any]:
        with together(comm):
            law, key = check_law(out, *parameters), self.key(step, domain)
            start = integer("start", start, high=2**62)
        first, _ = _laws.place(out.size, comm, key, start, law)
        if law.kind == CERTAIN:
            out[...] = 1
            return out
        with contiguous(out) as buffer:
            _fill(
                out.size, _laws.destination(buffer), key, start + first, tuple(law), work=DRAW_WORK * out.size
            )
        return out
