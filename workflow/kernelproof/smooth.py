"""Smooth test fields: a short sum of products, with one smooth factor for each axis."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

FREQUENCIES = (1, 1, 2, 3)  # periods along a structured axis, one for each term of the sum
ROUNDS = 32  # of averaging over mesh neighbours
RETAINED = 0.02  # share of the unsmoothed field on a mesh axis


def smooth_values(
    rng: np.random.Generator,
    dims: Sequence[Any],
    shape: Sequence[int],
    rounds: int = ROUNDS,
    retained: float = RETAINED,
) -> Floats:
    """A smooth field of `shape` that spans at least 96% of (0, 1), unless it has a single value.

    A dim is a length or a mesh location, and `shape` holds their lengths with any extra entries.
    """
    low, high = rng.uniform(0.001, 0.02), rng.uniform(0.98, 0.999)
    if np.prod(shape, dtype=np.int64) <= 1:
        return rng.uniform(low, high, tuple(shape))
    *leading, last = (
        # Extra entries are no part of a mesh, and repeat its last element.
        np.pad(_averaged_noise(rng, dim.neighbours, rounds, retained), ((0, n - len(dim)), (0, 0)), "edge")
        if hasattr(dim, "neighbours")
        else _waves(rng, n)
        for dim, n in zip(dims, shape, strict=True)
    )
    rows = rng.uniform(0.5, 1, (1, len(FREQUENCIES)))
    for factor in leading:
        rows = (rows[:, None] * factor).reshape(-1, len(FREQUENCIES))
    # einsum, unlike a matrix product, never calls BLAS, whose bits can depend on its thread count.
    field = np.einsum("it,tk->ik", rows, np.ascontiguousarray(last.T))
    return _stretch(field, low, high).reshape(shape)


def _averaged_noise(
    rng: np.random.Generator, neighbours: NDArray[Any], rounds: int, retained: float
) -> Floats:
    """`(n, terms)` fields in [-1, 1] that vary little between an element and its `(n, k)` neighbours.

    Each round replaces a value by the mean of itself and its neighbours. A neighbour of -1 is left out.
    """
    n, terms = len(neighbours), len(FREQUENCIES)
    noise = rng.uniform(-1, 1, (n, terms))
    # Row -1 stays zero, so a missing neighbour adds nothing. Single precision halves the memory traffic,
    # and the retained noise fills the low bits again.
    field = np.zeros((n + 1, terms), np.float32)
    field[:n] = noise
    columns = np.ascontiguousarray(neighbours.T, dtype=np.intp)
    weight = np.repeat(1 / (1 + (columns >= 0).sum(axis=0)), terms).reshape(n, terms).astype(np.float32)
    total, gathered = np.empty_like(weight), np.empty_like(weight)
    for _ in range(rounds):
        total[:] = field[:n]
        for column in columns:
            total += field.take(column, axis=0, out=gathered, mode="wrap")
        np.multiply(total, weight, out=field[:n])
    # An island is averaged over few values, and its extremes would squeeze the rest into a narrow band.
    mean, spread = field[:n].mean(), 3 * field[:n].std()
    averaged = np.clip(field[:n], mean - spread, mean + spread).astype(np.float64)
    return _stretch(averaged, retained - 1, 1 - retained) + retained * noise


def _waves(rng: np.random.Generator, n: int) -> Floats:
    """`(n, terms)` modes, each a seeded mix of a sine and a cosine. They are smooth across the ends too."""
    frequency = rng.permutation(FREQUENCIES)
    phase = rng.uniform(0, 2 * np.pi, len(frequency))
    return np.sin(2 * np.pi * frequency * np.arange(n)[:, None] / n + phase) / frequency


def _stretch(field: Floats, low: float, high: float) -> Floats:
    """Map the field's least and greatest values to `low` and `high`, in place."""
    least, greatest = field.min(), field.max()
    slope = (high - low) / (greatest - least) if greatest > least else 0.0
    field *= slope
    field += low - least * slope
    return field
