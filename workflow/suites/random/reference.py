"""Indexed random numbers and the samplers on them: each coordinate alone, in Python integers and libm."""

import math

import numpy as np

GOLDEN = 0x9E3779B97F4A7C15


def mix(state):
    z = (state + GOLDEN) % 2**64
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return z ^ z >> 31


def word(seed, step, domain, item, component, draw):
    x = mix(seed ^ 0x6A09E667F3BCC909)
    for coordinate in (step, domain, item, component, draw):
        x = mix(x ^ mix(coordinate + GOLDEN))
    return x


def unit(seed, step, domain, item, component, draw=0):
    return (word(seed, step, domain, item, component, draw) >> 11) / 2**53


def normal(seed, step, domain, item, component):
    first = ((word(seed, step, domain, item, component, 0) >> 11) + 0.5) / 2**53
    second = unit(seed, step, domain, item, component, 1)
    return math.sqrt(-2 * math.log(first)) * math.cos(2 * math.pi * second)


def index(seed, step, domain, item, component, n):
    if n == 0:
        return None
    draw = 0
    while True:
        high, low = divmod(word(seed, step, domain, item, component, draw) * n, 2**64)
        if low >= 2**64 % n:
            return high
        draw += 1


def shuffled(values, seed):
    flat = values.ravel().tolist()
    for item in range(len(flat)):
        n = len(flat) - item
        other = index(seed, 0, 0x899F2C5E12BDBA4D, item, 0, n)
        flat[n - 1], flat[other] = flat[other], flat[n - 1]
    return np.array(flat, values.dtype).reshape(values.shape)


def choices(options, shape, seed, weights=None, start=0):
    picks = []
    for item in range(start, start + int(np.prod(shape))):
        coordinates = (seed, 0, 0xC762BA71B5A78F31, item, 0)
        picks.append(
            index(*coordinates, len(options)) if weights is None else walk(unit(*coordinates), weights)
        )
    return np.array([options[k] for k in picks], np.asarray(options).dtype).reshape(shape)


def walk(u, weights):
    total = 0.0
    for weight in weights:
        total += weight
    rest = u * total
    for k, weight in enumerate(weights):
        if rest < weight:
            return k
        rest -= weight
    return max(k for k, weight in enumerate(weights) if weight > 0)


def fill(law, out, seed, step=0, domain=0, start=0, **given):
    for k in range(out.size):
        at = (seed, step, domain, start + k, 0)
        if law == "uniform":
            low, high = given.get("low", 0.0), given.get("high", 1.0)
            out.flat[k] = low + (high - low) * unit(*at)
        elif law == "normal":
            out.flat[k] = given.get("mean", 0.0) + given.get("std", 1.0) * normal(*at)
        elif law == "bernoulli":
            out.flat[k] = word(*at, 0) < math.floor(given["p"] * 2**64)
        else:
            out.flat[k] = given["low"] + index(*at, given["high"] - given["low"] + 1)
    return out


def _table(n, dim, value):
    return np.array([[value(i, c) for c in range(dim)] for i in range(n)], float).reshape(n, dim)


def uniform_vectors(n, dim, low, high, seed):
    low, high = np.broadcast_to(low, dim), np.broadcast_to(high, dim)
    return _table(n, dim, lambda i, c: low[c] + (high[c] - low[c]) * unit(seed, 0, 0x6F428F3198F7067A, i, c))


def centred_box(n, size, seed):
    return _table(n, len(size), lambda i, c: size[c] * (unit(seed, 0, 0xB4ACA77CE8DFB5F1, i, c) - 0.5))


def gaussian_vectors(n, mean, std, seed):
    std = np.broadcast_to(std, len(mean))
    return _table(n, len(mean), lambda i, c: mean[c] + std[c] * normal(seed, 0, 0x15EB0CC7AAC57548, i, c))


def jittered_lattice(n, spacing, sigma, seed):
    dim = len(spacing)
    sigma = np.broadcast_to(sigma, dim)
    side = 1
    while side**dim < n:
        side += 1

    def value(i, c):
        return (i // side**c % side) * spacing[c] + sigma[c] * normal(seed, 0, 0xCBEFA4D0A1940F13, i, c)

    return _table(n, dim, value)


def maxwell_boltzmann(masses, dim, temperature, seed):
    def value(i, c):
        return math.sqrt(temperature / masses[i]) * normal(seed, 0, 0xF4D4B3019EAB6342, i, c)

    return _table(len(masses), dim, value)


def distance(kernel, seed, step, item):
    """`kernel` is ("nearest", dim), ("uniform", shortest, longest) or ("power", shortest, longest, μ)."""
    at = (seed, step, 0xBEB394874B9CA7F5, item, 0)
    match kernel:
        case ("nearest", dim):
            return index(*at, 2 * dim)
        case ("uniform", shortest, longest):
            return shortest + (longest - shortest) * unit(*at)
        case ("power", shortest, longest, mu):
            return (shortest**-mu + unit(*at) * (longest**-mu - shortest**-mu)) ** (-1 / mu)


def distances(kernel, n, seed, step=0):
    return np.array([distance(kernel, seed, step, item) for item in range(n)])


def direction(dim, *at):
    if dim == 1:
        return [-1 if index(*at, 0, 2) == 0 else 1]
    if dim == 2:
        angle = 2 * math.pi * unit(*at, 0)
        return [math.cos(angle), math.sin(angle)]
    if dim == 3:
        z = 2 * unit(*at, 0) - 1
        azimuth = 2 * math.pi * unit(*at, 1)
        return [math.sqrt(1 - z * z) * math.cos(azimuth), math.sqrt(1 - z * z) * math.sin(azimuth), z]
    normals = [normal(*at, c) for c in range(dim)]
    return [x / math.sqrt(sum(y * y for y in normals)) for x in normals]


def displacement(kernel, dim, seed, step, item):
    at = (seed, step, 0x64A4A4FE1A89827D, item)
    if kernel[0] == "nearest":
        code = index(*at, 0, 2 * dim)
        return [(-1 if code % 2 else 1) if axis == code // 2 else 0 for axis in range(dim)]
    return [math.trunc(x * distance(kernel, seed, step, item)) for x in direction(dim, *at)]


def site(shape, seed, step, domain, item):
    flat = index(seed, step, domain, item, 0, math.prod(shape))
    return [flat // math.prod(shape[axis + 1 :]) % shape[axis] for axis in range(len(shape))]


def _pairs(sources, targets, shape):
    sources, targets = (np.array(rows, np.int64).reshape(-1, len(shape)) for rows in (sources, targets))
    return {"sources": sources, "targets": targets, "displacements": targets - sources}


def independent_pairs(n, shape, seed, step=0):
    sources = [site(shape, seed, step, 0x5FC7F80B2257AE21, item) for item in range(n)]
    targets = [site(shape, seed, step, 0xE895319D634CC4D3, item) for item in range(n)]
    return _pairs(sources, targets, shape)


def kernel_pairs(n, shape, kernel, seed, step=0, source="random"):
    sources, targets = [], []
    for item in range(n):
        here = site(shape, seed, step, 0x20DD7F455D924A31, item) if source == "random" else [0] * len(shape)
        sources.append(here)
        targets.append(
            [x + d for x, d in zip(here, displacement(kernel, len(shape), seed, step, item), strict=True)]
        )
    return _pairs(sources, targets, shape)
