"""Random initial values for the sites of a lattice."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physkern._arrays import as_array, integer, together
from physkern._jit import inline, jit, threaded
from physkern.mpi import Comm
from physkern.random._bits import BLOCK, u64
from physkern.random._laws import place
from physkern.random.indexed import DRAW_WORK, IndexedRng, index, prefixes, samples, workspace

_CHOICES = 0xC762BA71B5A78F31
_SHUFFLE = 0x899F2C5E12BDBA4D
_FEW_WEIGHTS = 32  # up to this many, a walk without branches beats a binary search


@inline
def _walk(ticket: float, weights: NDArray[np.float64]) -> int:
    passed = 0
    for j in range(len(weights) - 1):
        ticket -= weights[j]
        passed += ticket >= 0
    return passed


@threaded
def _pick(
    start: int, stop: int, out: NDArray[np.int64], key: u64, first: int, weights: Any, ends: Any
) -> None:
    # The walk's subtractions and the sums in `ends` round differently, but by less than this.
    doubt = ends[-1] * (len(ends) * 2.0**-51)
    items, scratch, draws = workspace()
    for at in range(start, stop, BLOCK):
        n = min(BLOCK, stop - at)
        prefixes(items, n, key, first + at)
        samples(draws, n, items, np.int64(0), np.bool_(False), scratch)
        for i in range(n):
            ticket = draws[i] * ends[-1]
            if len(ends) > _FEW_WEIGHTS:
                out[at + i] = pick = np.searchsorted(ends, ticket - doubt)
                if ends[pick] > ticket + doubt:
                    continue
            out[at + i] = _walk(ticket, weights)


def _checked_weights(weights: ArrayLike, count: int) -> NDArray[np.float64]:
    table = as_array("weights", weights, (count,))
    if not (table >= 0).all() or not 0 < sum(table.tolist()) < math.inf:
        raise ValueError("weights must not be negative, and their sum must be positive and finite")
    # Rounding can carry a walk to the last weight, which must then be one that can be chosen.
    return np.trim_zeros(table, "b").copy()


def choices(
    options: ArrayLike,
    shape: int | tuple[int, ...],
    seed: int,
    weights: ArrayLike | None = None,
    *,
    start: int = 0,
    comm: Comm | None = None,
) -> NDArray[Any]:
    """An array whose sites each hold one of the 1-D `options`, equally likely or in proportion to `weights`.

    `start` is the flat index of the first site. With `comm`, `shape` is that of this rank's slab.
    """
    with together(comm):
        rng, options, picks = IndexedRng(seed), np.asarray(options), np.empty(shape, np.int64)
        if options.ndim != 1 or not len(options):
            raise ValueError(f"options must be a non-empty 1-D sequence, not of shape {options.shape}")
        table = np.empty(0) if weights is None else _checked_weights(weights, len(options))
        start = integer("start", start, high=2**62)
    first = start + place(picks.size, comm, rng, start, len(options), table.tobytes())[0]
    if weights is None:
        rng.fill_integers(picks, 0, len(options) - 1, domain=_CHOICES, start=first)
    else:
        key = rng.key(0, _CHOICES)
        _pick(picks.size, picks.reshape(-1), key, first, table, table.cumsum(), work=DRAW_WORK * picks.size)
    return options.take(picks.reshape(-1)).reshape(picks.shape)


@jit
def _permute(values: NDArray[np.int64], key: u64) -> None:
    # With the partners known beforehand, the cache misses of many swaps overlap.
    partners = np.empty(BLOCK, u64)
    for first in range(0, len(values), BLOCK):
        left = len(values) - first
        for k in range(min(BLOCK, left)):
            partners[k] = index(key, first + k, 0, left - k)
        for k in range(min(BLOCK, left)):
            last, other = left - k - 1, partners[k]
            values[last], values[other] = values[other], values[last]


def shuffled(values: ArrayLike, seed: int) -> NDArray[Any]:
    """A copy of `values` with its elements in a random order, over all axes. The shape stays."""
    values, key = np.asarray(values), IndexedRng(seed).key(0, _SHUFFLE)
    if values.itemsize == 8 and not values.dtype.hasobject:
        out = values.flatten()
        _permute(out.view(np.int64), key)
    else:
        order = np.arange(values.size)
        _permute(order, key)
        out = values.take(order)
    return out.reshape(values.shape)
