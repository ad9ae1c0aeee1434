"""Formulas for calibrating `Tolerance.auto()`, each written in two correct ways.

`variant(..., c, keep)` multiplies one term by the constant `c` and one by `keep`, so faults can be planted.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

C = 0.3  # not a binary fraction, so rounding it to f32 changes it


@dataclass(frozen=True)
class Formula:
    inputs: Callable
    reference: Callable
    variant: Callable
    stencil: bool = False


def shift(u, by, axis=0):
    return np.roll(u, by, axis)


def in_turn(terms):
    """A plain loop's sum along the last axis."""
    return np.cumsum(terms, axis=-1)[..., -1]


def without_last(terms, keep):
    terms = terms.copy()
    terms[..., -1] *= keep
    return terms


def laplacian(kind, dtype):
    return Formula(
        lambda data: {"u": getattr(data, kind)(24, 24, low=1, high=2, dtype=dtype)},
        lambda u: C * (shift(u, 1) - 2 * u + shift(u, -1)) + (shift(u, 1, 1) - 2 * u + shift(u, -1, 1)),
        lambda u, c, keep: (
            c * ((shift(u, 1) - u) + (shift(u, -1) - u)) + (shift(u, 1, 1) + keep * shift(u, -1, 1)) - u - u
        ),
        stencil=True,
    )


def long_sum(n, low, dtype):
    return Formula(
        lambda data: {"x": data.random_field(n, low=low, dtype=dtype)},
        lambda x: C * x.sum(),
        lambda x, c, keep: c * in_turn(without_last(x, keep)),
    )


def product(dtype):
    return Formula(
        lambda data: {
            "a": data.random_field(12, 700, dtype=dtype),
            "b": data.random_field(700, 12, dtype=dtype),
        },
        lambda a, b: C * (a @ b),
        lambda a, b, c, keep: c * in_turn(without_last(a[:, None, :] * b.T[None, :, :], keep)),
    )


def on_a_lattice(data):
    """A fifth of the values lie exactly on the threshold, and on a step of `floor`."""
    return {"x": np.where(data.random_mask(400, probability=0.2), 1.0, data.random_field(400, low=0, high=3))}


def up_to_one(data):
    return {"x": np.append(1 - 10 ** data.random_field(300, low=-12, high=0), [1.0, -1.0])}


def pair_forces(r):
    return np.array([math.fsum(C * (y - x) / (1 + (y - x) ** 2) for y in r) for x in r])


FORMULAS = {
    "Laplacian, random": laplacian("random_field", np.float64),
    "Laplacian, smooth": laplacian("smooth_field", np.float64),
    "Laplacian, complex": laplacian("random_field", np.complex128),
    "Laplacian, f32": laplacian("random_field", np.float32),
    "gradient": Formula(
        lambda data: {"u": data.smooth_field(200, low=1, high=2), "dx": 0.01},
        lambda u, dx: C * (shift(u, -1) - shift(u, 1)) / dx,
        lambda u, dx, c, keep: c / dx * shift(u, -1) - keep * c / dx * shift(u, 1),
        stencil=True,
    ),
    "fourth-order diffusion": Formula(
        lambda data: {"u": data.random_field(500)},
        lambda u: u - C * (shift(u, 2) - 4 * shift(u, 1) + 6 * u - 4 * shift(u, -1) + shift(u, -2)),
        lambda u, c, keep: keep * u - c * np.diff(np.pad(u, 2, "wrap"), 4),
        stencil=True,
    ),
    "sum of 1e6, mixed signs": long_sum(10**6, -1, np.float64),
    "sum of 1e5, positive": long_sum(10**5, 0.5, np.float64),
    "sum of 1,000, f32": long_sum(1000, 0.5, np.float32),
    "matrix product": product(np.float64),
    "matrix product, f32": product(np.float32),
    "threshold": Formula(
        on_a_lattice,
        lambda x: np.where(x > 1, C * x * x - x, 5 + x),
        lambda x, c, keep: np.where(x > 1, x * (c * x - keep), x + 5),
    ),
    "floor": Formula(
        on_a_lattice,
        lambda x: C * np.floor(x) + x / 3,
        lambda x, c, keep: (3 * c * np.floor(x) + keep * x) / 3,
    ),
    "sqrt at its edge": Formula(
        up_to_one,
        lambda x: C * np.sqrt(1 - x * x),
        lambda x, c, keep: c * np.sqrt((1 - x) * (1 + keep * x)),
    ),
    "polynomial near its roots": Formula(
        lambda data: {"x": data.random_field(500, low=0.5, high=3.5)},
        lambda x: C * (x - 1) * (x - 2) * (x - 3),
        lambda x, c, keep: c * (x * (x * (x - 6) + 11) - 6 * keep),
    ),
    "all-pairs forces": Formula(
        lambda data: {"r": data.random_field(20)},
        pair_forces,
        lambda r, c, keep: c * in_turn(without_last((d := r - r[:, None]) / (1 + d * d), keep)),
    ),
}
