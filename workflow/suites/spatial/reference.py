"""Lattices by explicit coordinates, and boxes by one wall crossing at a time."""

from fractions import Fraction
from itertools import product

import numpy as np

from kernelproof import Scaled


def sites(shape):
    """Every coordinate, in row-major order."""
    return list(product(*(range(extent) for extent in shape)))


def mapped(index, extent, boundary):
    if extent == 1:
        return 0
    last = extent - 1
    while not 0 <= index <= last:
        if boundary == "periodic":
            index += extent if index < 0 else -extent
        elif boundary == "reflective":
            index = -index if index < 0 else last - (index - last)
        else:
            index = 0 if index < 0 else last
    return index


def mapped_site(coordinates, shape, boundary):
    return tuple(mapped(int(c), extent, boundary) for c, extent in zip(coordinates, shape, strict=True))


def step(site, axis, distance, shape, boundary):
    moved = list(site)
    moved[axis] += distance
    return mapped_site(moved, shape, boundary)


def index_mapping(coordinates, shape, boundary):
    inside = [mapped_site(c, shape, boundary) for c in coordinates]
    return {"coordinates": np.array(inside), "sites": np.array([sites(shape).index(c) for c in inside])}


def neighbors(shape, boundary):
    order = sites(shape)
    moves = [(axis, distance) for axis in range(len(shape)) for distance in (+1, -1)]
    return np.array([[order.index(step(site, *move, shape, boundary)) for move in moves] for site in order])


def laplacian(u, spacing, boundary):
    """One spacing per lattice axis; the other axes of `u` are the components of a site."""
    u = u.astype(np.result_type(u, np.float64))
    shape = u.shape[: len(spacing)]
    result, size = np.zeros_like(u), np.zeros(u.shape)
    for axis, h in enumerate(spacing):
        above = u.take([mapped(c + 1, shape[axis], boundary) for c in range(shape[axis])], axis)
        below = u.take([mapped(c - 1, shape[axis], boundary) for c in range(shape[axis])], axis)
        result += (above + below - 2 * u) / h**2
        size += (abs(above) + abs(below) + 2 * abs(u)) / h**2
    return Scaled(result, size)


def downsampled(values, target):
    result = np.zeros(target, values.dtype)
    for site in sites(target):
        source = tuple(c * old // new for c, old, new in zip(site, values.shape, target, strict=True))
        result[site] = values[source]
    return result


def cross_walls(x, lo, hi, kind):
    """Where `x` ends, in exact arithmetic, and the number of times that it bounced."""
    x, lo, hi = Fraction(float(x)), Fraction(float(lo)), Fraction(float(hi))
    if kind == "clamp":
        return min(max(x, lo), hi), 0
    # A round trip changes nothing, and a position such as 1e300 has too many of them to walk.
    round_trip = 2 * (hi - lo)
    if abs(x - lo) > 50 * round_trip:
        x -= (int((x - lo) / round_trip) - (2 if x > lo else -2)) * round_trip
    bounces = 0
    if kind == "periodic":
        while not lo <= x < hi:
            x += hi - lo if x < lo else lo - hi
    else:
        while not lo <= x <= hi:
            x = 2 * (lo if x < lo else hi) - x
            bounces += 1
    return x, bounces


def box(kind, lo, hi, r, v, alive=None, rigid=None):
    r, v, flips = r.copy(), v.copy(), np.zeros(r.shape, bool)
    for i, axis in sites(r.shape):
        if (alive is None or alive[i]) and (rigid is None or not rigid[i]):
            x, bounces = cross_walls(r[i, axis], lo[axis], hi[axis], kind)
            r[i, axis] = float(x)
            if kind == "periodic" and r[i, axis] == hi[axis]:
                r[i, axis] = lo[axis]
            for _ in range(bounces):
                v[i, axis] = -v[i, axis]
                flips[i, axis] = not flips[i, axis]
    return {"r": r, "v": v, "flips": flips}


def draw(seed, domain, item):
    """The first indexed word of an item, as a fraction of 2⁶⁴."""
    x = seed ^ 0x6A09E667F3BCC909
    for coordinate in (0, domain, item, 0, 0):
        x = splitmix(x) ^ splitmix(coordinate + 0x9E3779B97F4A7C15)
    return Fraction(splitmix(x), 2**64)


def splitmix(x):
    x += 0x9E3779B97F4A7C15
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        x %= 2**64
        x = (x ^ x >> shift) * factor
    return x


def initial_states(shape, value, options, weights, values, seed):
    """`weights` are whole numbers, so a weighted choice is a plain one from a list of tickets."""
    states = {"empty": np.zeros(shape), "uniform": np.full(shape, value), "given": values.reshape(shape)}
    states["seeded_center"] = np.zeros(shape, type(value))
    states["seeded_center"][tuple(extent // 2 for extent in shape)] = value
    for name, tickets in ("choices", options), ("weighted", np.repeat(options, weights)):
        picks = [int(draw(seed, 0xC762BA71B5A78F31, item) * len(tickets)) for item in range(values.size)]
        states[name] = tickets[picks].reshape(shape)
    deck = values.tolist()
    for item in range(len(deck)):
        n = len(deck) - item
        other = int(draw(seed, 0x899F2C5E12BDBA4D, item) * n)
        deck[n - 1], deck[other] = deck[other], deck[n - 1]
    states["shuffled"] = np.reshape(deck, shape)
    return states
