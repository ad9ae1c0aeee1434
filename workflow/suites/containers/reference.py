"""A container as a plain list in row-major order, with explicit coordinates."""

import itertools
import math

import numpy as np


def flat(values):
    return np.array(values, dtype=object).ravel().tolist()


def shaped(items, shape):
    return np.array(items).reshape(shape)


def all_coordinates(shape):
    """Every position, with the last axis running fastest."""
    return list(itertools.product(*(range(extent) for extent in shape)))


def quotient(x, y):
    if isinstance(x, int):
        return abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1)
    if y == 0:
        return math.nan if x == 0 or math.isnan(x) else math.copysign(math.inf, x)
    return x / y


FORMULAS = {
    "add": lambda x, y: x + y,
    "subtract": lambda x, y: x - y,
    "multiply": lambda x, y: x * y,
    "divide": quotient,
}


def elementwise(operation, a, b):
    return [FORMULAS[operation](x, y) for x, y in zip(flat(a), flat(b), strict=True)]


def stored(items, backend):
    """The flat indices that a backend holds: all of them, or those of the non-zeros."""
    return [k for k, x in enumerate(items) if backend == "dense" or x != 0]


def from_coordinates(shape, coordinates, values):
    """Values that land on one position add up."""
    totals = dict.fromkeys(all_coordinates(shape), 0 * values[0])
    for position, value in zip(coordinates, values, strict=True):
        totals[tuple(position)] += value
    return list(totals.values())


def selected(shape, key):
    """The flat indices that integers and slices pick, in the order in which they pick them."""
    key = key + (slice(None),) * (len(shape) - len(key))
    picks = [list(range(extent))[k] for extent, k in zip(shape, key, strict=True)]
    everywhere = all_coordinates(shape)
    return [
        everywhere.index(at) for at in itertools.product(*(p if isinstance(p, list) else [p] for p in picks))
    ]


def after_writes(a, writes):
    """`writes` holds pairs of a key and either one value or a list with one for each position picked."""
    items = flat(a)
    for key, value in writes:
        indices = selected(a.shape, key)
        for k, x in zip(
            indices, flat(value) if isinstance(value, list) else [value] * len(indices), strict=True
        ):
            items[k] = x
    return items


def reductions(a, b):
    a, b = flat(a), flat(b)
    results = {
        "sum": sum(a),
        "dot": sum(x * y for x, y in zip(a, b, strict=True)),
        "hermitian_dot": sum(x.conjugate() * y for x, y in zip(a, b, strict=True)),
        "norm": math.sqrt(sum(x.real**2 + x.imag**2 for x in a)),
        "max_abs": max(abs(x) for x in a),
    }
    return results if isinstance(a[0], complex) else results | {"min": min(a), "max": max(a)}


def entries_sum(a, b, factor):
    """a + factor × b for two maps from index to value, without zeros."""
    totals = {k: a.get(k, 0) + factor * b.get(k, 0) for k in sorted(a.keys() | b.keys())}
    return {k: x for k, x in totals.items() if x != 0}


def limits(scalar):
    count = 2 ** int(scalar[1:].replace("size", "64"))
    return (-count // 2, count // 2 - 1) if scalar[0] == "i" else (0, count - 1)


def wrapped(items, scalar):
    """Integers wrap around at the ends of their range."""
    if scalar[0] not in "iu":
        return items
    low, high = limits(scalar)
    return [(n - low) % (high - low + 1) + low for n in items]
