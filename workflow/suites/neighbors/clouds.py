"""Arrangements of particles that each strain one part of a cell search. All are for a cutoff near 1."""

import itertools

import numpy as np


def gas(data, n, lengths):
    return data.rng.random((n, len(lengths))) * lengths


def clusters(data, centres, size, width=1.5):
    """`size` particles around each of `centres`, in a random order."""
    centres = np.repeat(np.asarray(centres, float), size, axis=0)
    return data.rng.permutation(centres + width * (data.rng.random(centres.shape) - 0.5))


def crystal(side, dim, spacing):
    return np.array(list(itertools.product(range(side), repeat=dim))) * spacing


def edges(first, width, count):
    """A line of particles on each multiple of `width` past `first`, and on the two floats to either side."""
    x = first + np.arange(count) * width
    below, above = np.nextafter(x, -np.inf), np.nextafter(x, np.inf)
    return np.concatenate([x, below, above, np.nextafter(below, -np.inf), np.nextafter(above, np.inf)])[
        :, None
    ]
