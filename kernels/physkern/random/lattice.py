"""Random initial values for the sites of a lattice."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physkern._jit import jit, threaded
from physkern.random._bits import u64
from physkern.random.indexed import IndexedRng, index, unit

CHOICES = 0xC762BA71B5A78F31
SHUFFLE = 0x899F2C5E12BDBA4D


@threaded
def _pick(start: int, stop: int, out: NDArray[np.int64], key: u64, first: int, k: int, weights: Any) -> None:
    total = weights.sum()
    for i in range(start, stop):
        if len(weights) == 0:
            out[i] = index(key, first + i, 0, k)
            continue
        rest = unit(key, first + i, 0, 0) * total
        j = 0
        while j < k - 1 and rest >= weights[j]:
            rest -= weights[j]
            j += 1
        out[i] = j


def choices(
    options: ArrayLike, shape: int | tuple[int, ...], seed: int, weights: ArrayLike | None = None, *, start: int = 0
) -> NDArray[Any]:
    """An array of `shape` whose sites each hold one of `options`. `start` is the flat index of the first."""
    options = np.asarray(options)
    picks = np.empty(shape, np.int64)
    table = np.empty(0) if weights is None else np.array(weights, np.float64)
    _pick(picks.size, picks.reshape(-1), IndexedRng(seed).key(0, CHOICES), start, len(options), table)
    return options[picks]


@jit
def _permute(order: NDArray[np.int64], key: u64) -> None:
    for item in range(len(order)):
        n = len(order) - item
        other = index(key, item, 0, n)
        order[n - 1], order[other] = order[other], order[n - 1]


def shuffled(values: ArrayLike, seed: int) -> NDArray[Any]:
    """A copy of `values` with all its elements, in row-major order, in a random order."""
    values = np.asarray(values)
    order = np.arange(values.size)
    _permute(order, IndexedRng(seed).key(0, SHUFFLE))
    return values.reshape(-1)[order].reshape(values.shape)
