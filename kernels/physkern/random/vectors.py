"""Random positions and velocities, as (n, dim) float64 arrays. The item is the row, the component the axis.

With `comm`, `n` counts this rank's rows, and the ranks' results join in rank order to the serial one.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physkern._arrays import as_array, check_finite, integer, non_negative, together
from physkern._jit import threaded
from physkern.mpi import Comm
from physkern.random._bits import BLOCK, u64
from physkern.random._laws import place
from physkern.random.indexed import DRAW_WORK, IndexedRng, prefixes, samples, workspace

Floats = NDArray[np.float64]

_UNIFORM = 0x6F428F3198F7067A
_CENTRED_BOX = 0xB4ACA77CE8DFB5F1
_GAUSSIAN = 0x15EB0CC7AAC57548
_JITTER = 0xCBEFA4D0A1940F13
_MAXWELL_BOLTZMANN = 0xF4D4B3019EAB6342


@threaded
def _rows(
    start: int, stop: int, out: Floats, key: u64, first: int, gaussian: bool, centre: float, axes: Floats
) -> None:
    items, scratch, reals = workspace()
    for at in range(start, stop, BLOCK):
        n = min(BLOCK, stop - at)
        prefixes(items, n, key, first + at)
        for c in range(out.shape[1]):
            samples(reals, n, items, c, gaussian, scratch)
            offset, scale = axes[0, c], axes[1, c]
            for i in range(n):
                out[u64(at + i), c] = offset + scale * (reals[i] - centre)


def _sample(
    n: int, key: u64, first: int, offset: Any, scale: Floats, *, gaussian: bool, centre: float = 0.0
) -> Floats:
    """Rows of `offset + scale × (x - centre)`. An offset of -0.0 changes nothing, not even a zero's sign."""
    out, axes = np.empty((n, len(scale))), np.empty((2, len(scale)))
    axes[0], axes[1] = offset, scale
    _rows(n, out, key, first, gaussian, centre, axes, work=DRAW_WORK * out.size)
    return out


def _per_axis(name: str, value: ArrayLike, dim: int | None = None, *, signed: bool = False) -> Floats:
    """One finite number for each axis. Where `dim` is known, a single number stands for all."""
    if dim is not None and np.ndim(value) == 0:
        value = np.full(dim, value)
    values = as_array(name, value, (dim,))
    if not len(values):
        raise ValueError(f"{name} must have at least one axis")
    check_finite(name, values)
    if not signed and values.min() < 0:
        raise ValueError(f"{name} must not be negative, but holds {values.min()}")
    return values


def _start(n: int, seed: int, domain: int) -> tuple[int, u64]:
    return integer("n", n), IndexedRng(seed).key(0, domain)


def uniform_vectors(
    n: int, dim: int, low: ArrayLike, high: ArrayLike, seed: int, *, comm: Comm | None = None
) -> Floats:
    """Positions or velocities, uniform between `low` and `high`: two numbers, or one for each axis."""
    with together(comm):
        (n, key), dim = _start(n, seed, _UNIFORM), integer("dim", dim, low=1)
        low, high = _per_axis("low", low, dim, signed=True), _per_axis("high", high, dim, signed=True)
        with np.errstate(over="ignore"):
            width = _per_axis("high - low", high - low)
    first, _ = place(n, comm, key, low.tobytes(), high.tobytes())
    return _sample(n, key, first, low, width, gaussian=False)


def centred_box(n: int, size: ArrayLike, seed: int, *, comm: Comm | None = None) -> Floats:
    """Positions uniform in a box about the origin, with the edge lengths `size`."""
    with together(comm):
        (n, key), size = _start(n, seed, _CENTRED_BOX), _per_axis("size", size)
    first, _ = place(n, comm, key, size.tobytes())
    return _sample(n, key, first, -0.0, size, gaussian=False, centre=0.5)


def gaussian_vectors(
    n: int, mean: ArrayLike, std: ArrayLike, seed: int, *, comm: Comm | None = None
) -> Floats:
    """Normal about the vector `mean`. `std` is one number, or one for each axis."""
    with together(comm):
        (n, key), mean = _start(n, seed, _GAUSSIAN), _per_axis("mean", mean, signed=True)
        std = _per_axis("std", std, len(mean))
    first, _ = place(n, comm, key, mean.tobytes(), std.tobytes())
    return _sample(n, key, first, mean, std, gaussian=True)


@threaded
def _add_sites(start: int, stop: int, out: Floats, first: int, side: int, spacing: Floats) -> None:
    for i in range(start, stop):
        rest = first + i
        for c in range(len(spacing)):
            rest, coordinate = divmod(rest, side)
            out[i, c] += coordinate * spacing[c]


def jittered_lattice(
    n: int, spacing: ArrayLike, sigma: ArrayLike, seed: int, *, comm: Comm | None = None
) -> Floats:
    """The first sites of the smallest cubic grid that holds them, axis 0 fastest, plus `sigma` × normal."""
    with together(comm):
        (n, key), spacing = _start(n, seed, _JITTER), _per_axis("spacing", spacing)
        if not spacing.all():
            raise ValueError("spacing must not be zero")
        sigma = _per_axis("sigma", sigma, len(spacing))
    first, total = place(n, comm, key, spacing.tobytes(), sigma.tobytes())
    side = round(total ** (1 / len(spacing)))
    if side ** len(spacing) < total:
        side += 1
    out = _sample(n, key, first, -0.0, sigma, gaussian=True)
    _add_sites(n, out, first, side, spacing.copy(), work=DRAW_WORK * n)
    return out


def maxwell_boltzmann(
    masses: ArrayLike, dim: int, temperature: float, seed: int, *, comm: Comm | None = None
) -> Floats:
    """Velocities of particles with these `masses` at `temperature`, in units of energy (k_B T)."""
    with together(comm):
        masses, dim = as_array("masses", masses, (None,)), integer("dim", dim, low=1)
        check_finite("masses", masses)
        if not (masses > 0).all():
            raise ValueError(f"masses must be positive, but hold {masses.min()}")
        n, key = _start(len(masses), seed, _MAXWELL_BOLTZMANN)
        temperature = non_negative("temperature", temperature)
        with np.errstate(over="ignore"):
            speeds = np.sqrt(temperature / masses)
        check_finite("temperature / masses", speeds)
    first, _ = place(n, comm, key, dim, temperature)
    out = _sample(n, key, first, -0.0, np.ones(dim), gaussian=True)
    out *= speeds[:, None]
    return out
