"""The shape of a lattice, and what lies beyond its ends."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physkern._arrays import as_array, integer, positive

BOUNDARIES = ("periodic", "reflective", "neumann")
MAX_RANK = 32
MAX_EXTENT = 2**62  # a reflective axis repeats after twice its extent, which must fit 64 bits
MAX_SITES = 2**63 - 1


def check_boundary(boundary: str) -> None:
    if boundary not in BOUNDARIES:
        raise ValueError(f"boundary must be one of {', '.join(BOUNDARIES)}, not {boundary!r}")


def map_index(index: Any, extent: int, boundary: str) -> Any:
    """The index in `range(extent)` that stands for `index`, an integer or an array of them.

    "periodic" wraps, "reflective" mirrors about the end sites (-1 is 1), and "neumann" clamps.
    """
    check_boundary(boundary)
    last = integer("extent", extent, 1, MAX_EXTENT) - 1
    index = _signed("index", index)
    if boundary == "periodic" or last == 0:
        return index % (last + 1)
    if boundary == "reflective":
        return last - abs(index % (2 * last) - last)
    return np.clip(index, 0, last) if isinstance(index, np.ndarray) else min(max(index, 0), last)


def _signed(name: str, value: Any) -> Any:
    """A Python integer as it is, and anything else as an array of int64."""
    if type(value) is int:
        return value
    if np.asarray(value).dtype == np.uint64 and np.max(value, initial=0) > MAX_SITES:
        raise ValueError(f"{name} must fit a signed 64-bit integer")
    return as_array(name, value, dtype=np.int64)


def spacings(spacing: Any, rank: int) -> tuple[float, ...]:
    """One positive distance per axis, from one for all or one for each."""
    each = [spacing] * rank if np.ndim(spacing) == 0 else list(spacing)
    if len(each) != rank:
        raise ValueError(f"spacing must have one entry for each of {rank} axes, not {len(each)}")
    return tuple(positive("spacing", h) for h in each)


def check_shape_of_lattice(shape: Any) -> tuple[int, ...]:
    extents = [shape] if np.ndim(shape) == 0 else list(shape)
    integer("the number of axes", len(extents), 1, MAX_RANK)
    checked = tuple(integer("an extent", extent, 1, MAX_EXTENT) for extent in extents)
    integer("the number of sites", math.prod(checked), 1, MAX_SITES)
    return checked


@dataclass(frozen=True, init=False)
class Geometry:
    """A rectangular lattice. A *site* is a row-major flat index; *coordinates* have one integer per axis."""

    shape: tuple[int, ...]
    boundary: str
    spacing: tuple[float, ...]

    def __init__(self, shape: ArrayLike, boundary: str = "periodic", spacing: ArrayLike = 1.0) -> None:
        check_boundary(boundary)
        object.__setattr__(self, "shape", check_shape_of_lattice(shape))
        object.__setattr__(self, "boundary", boundary)
        object.__setattr__(self, "spacing", spacings(spacing, self.ndim))

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def map(self, coordinates: ArrayLike) -> NDArray[np.int64]:
        """`coordinates`, of shape (..., ndim), brought onto the lattice by its boundary."""
        given = np.atleast_1d(_signed("coordinates", np.asarray(coordinates)))
        if given.shape[-1] != self.ndim:
            raise ValueError(f"coordinates must have {self.ndim} entries each, not {given.shape[-1]}")
        columns = [map_index(given[..., axis], n, self.boundary) for axis, n in enumerate(self.shape)]
        return np.stack(columns, axis=-1)

    def site(self, coordinates: ArrayLike) -> Any:
        """The sites (...) at `coordinates` (..., ndim), which may lie beyond the ends."""
        return self.map(coordinates) @ self._strides()

    def coordinates(self, site: ArrayLike) -> NDArray[np.int64]:
        """The coordinates (..., ndim) of the sites (...)."""
        sites = _signed("site", np.asarray(site))
        if (outside := (sites < 0) | (sites >= self.size)).any():
            raise IndexError(f"site {sites[outside][0]} is not among the lattice's {self.size}")
        return sites[..., None] // self._strides() % self.shape

    def neighbors(self, site: ArrayLike | None = None) -> NDArray[np.int64]:
        """The sites (..., 2 ndim) one step away: +1 then -1 on axis 0, and so on. None is every site."""
        sites = np.arange(self.size) if site is None else _signed("site", np.asarray(site))
        coordinates = self.coordinates(sites)
        result = np.empty((*sites.shape, 2 * self.ndim), np.int64)
        for axis, stride in enumerate(self._strides()):
            here = coordinates[..., axis]
            for column, step in enumerate((1, -1), 2 * axis):
                there = map_index(here + step, self.shape[axis], self.boundary)
                result[..., column] = sites + (there - here) * stride
        return result

    def _strides(self) -> NDArray[np.int64]:
        return np.array([math.prod(self.shape[axis + 1 :]) for axis in range(self.ndim)])
