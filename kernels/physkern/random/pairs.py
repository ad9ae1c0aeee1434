"""Random pairs of lattice sites. With `comm`, `n` counts this rank's part of them, in rank order."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from physkern._arrays import as_array, integer, together
from physkern._jit import threaded
from physkern.mpi import Comm
from physkern.random._bits import u64
from physkern.random._laws import place
from physkern.random.distances import DistanceKernel, NearestNeighbor
from physkern.random.indexed import DRAW_WORK, IndexedRng, index, normal, unit

Sites = NDArray[np.int64]

_INDEPENDENT_SOURCE = 0x5FC7F80B2257AE21
_INDEPENDENT_TARGET = 0xE895319D634CC4D3
_KERNEL_SOURCE = 0x20DD7F455D924A31
_DIRECTION = 0x64A4A4FE1A89827D
MOST_SITES = 2**62  # so that no target overflows


class Pairs(NamedTuple):
    """Coordinates, each (n, dim). A target can lie outside the lattice: its boundary maps it back."""

    sources: Sites
    targets: Sites

    @property
    def displacements(self) -> Sites:
        return self.targets - self.sources


def _checked_shape(shape: Sequence[int]) -> tuple[int, ...]:
    if np.ndim(shape) != 1:
        raise TypeError(f"shape must be a sequence of extents, not {shape!r}")
    extents = tuple(integer("each extent of shape", extent, low=1) for extent in shape)
    if not extents or math.prod(extents) > MOST_SITES:
        raise ValueError(f"shape must have at least one axis and at most 2**62 sites, not {extents}")
    return extents


@threaded
def _draw_sites(
    start: int, stop: int, out: Sites, key: u64, first: int, sites: int, shape: NDArray[u64]
) -> None:
    for i in range(start, stop):
        rest = index(key, first + i, 0, sites)
        for axis in range(len(shape) - 1, -1, -1):
            rest, out[i, axis] = divmod(rest, shape[axis])


def _sites(n: int, shape: tuple[int, ...], key: u64, first: int) -> Sites:
    out = np.empty((n, len(shape)), np.int64)
    _draw_sites(n, out, key, first, math.prod(shape), np.array(shape, u64), work=DRAW_WORK * n)
    return out


def independent_pairs(
    n: int, shape: Sequence[int], seed: int, *, step: int = 0, comm: Comm | None = None
) -> Pairs:
    """Both ends uniform over a lattice of this `shape`, so that they can coincide."""
    with together(comm):
        n, shape, rng = integer("n", n), _checked_shape(shape), IndexedRng(seed)
        keys = rng.key(step, _INDEPENDENT_SOURCE), rng.key(step, _INDEPENDENT_TARGET)
    first, _ = place(n, comm, keys, shape)
    return Pairs(*(_sites(n, shape, key, first) for key in keys))


@threaded
def _step(start: int, stop: int, sites: Sites, key: u64, first: int) -> None:
    for i in range(start, stop):
        axis, backward = divmod(np.int64(index(key, first + i, 0, 2 * sites.shape[1])), 2)
        sites[i, axis] += 1 - 2 * backward


@threaded
def _jump(start: int, stop: int, sites: Sites, key: u64, first: int, lengths: NDArray[np.float64]) -> None:
    dim = sites.shape[1]
    direction = np.empty(dim, np.float64)
    for i in range(start, stop):
        item, norm = first + i, 1.0
        if dim == 1:
            direction[0] = 1 if index(key, item, 0, 2) else -1
        elif dim <= 3:
            ring = 1.0
            if dim == 3:
                direction[2] = z = 2 * unit(key, item, 0, 0) - 1
                ring = math.sqrt(1 - z * z)
            angle = math.tau * unit(key, item, dim - 2, 0)
            direction[0], direction[1] = ring * math.cos(angle), ring * math.sin(angle)
        else:
            squares = 0.0
            for c in range(dim):
                direction[c] = normal(key, item, c)
                squares += direction[c] * direction[c]
            norm = math.sqrt(squares)
        for c in range(dim):
            sites[i, c] += int(direction[c] / norm * lengths[i])


def kernel_pairs(
    n: int,
    shape: Sequence[int],
    kernel: DistanceKernel,
    seed: int,
    *,
    step: int = 0,
    source: Literal["random", "origin"] = "random",
    comm: Comm | None = None,
) -> Pairs:
    """Targets at a length from `kernel` in a random direction, each component truncated toward zero."""
    with together(comm):
        n, shape, rng = integer("n", n), _checked_shape(shape), IndexedRng(seed)
        key = rng.key(step, _DIRECTION)
        if not isinstance(kernel, DistanceKernel):
            raise TypeError(f"kernel must be a DistanceKernel, not {type(kernel).__name__}")
        if isinstance(kernel, NearestNeighbor) and kernel.dim != len(shape):
            raise ValueError(f"the kernel has {kernel.dim} dimensions, but the lattice {len(shape)}")
        if source not in ("random", "origin"):
            raise ValueError(f"source must be 'random' or 'origin', not {source!r}")
    first, _ = place(n, comm, key, shape, kernel, source)
    if source == "random":
        sources = _sites(n, shape, rng.key(step, _KERNEL_SOURCE), first)
    else:
        sources = np.zeros((n, len(shape)), np.int64)
    targets = sources.copy()
    if isinstance(kernel, NearestNeighbor):
        _step(n, targets, key, first, work=DRAW_WORK * n)
    else:
        lengths = as_array("the kernel's lengths", kernel.draw(n, rng, step, first), (n,))
        _jump(n, targets, key, first, lengths, work=DRAW_WORK * targets.size)
    return Pairs(sources, targets)
