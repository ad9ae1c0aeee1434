"""A value at every site of a lattice."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from physkern import random, space
from physkern._arrays import as_array
from physkern.space.geometry import Geometry, check_shape_of_lattice, map_index


class RngOrigin(NamedTuple):
    """The random stream that a lattice's first values came from."""

    seed: int
    method: str = "indexed_split_mix64"


class Lattice:
    """`values`, an array of `geometry.shape`, whose coordinates are mapped by `geometry.boundary`.

    `values` may also be given flat, in row-major order. A contiguous array is used without a copy.
    """

    def __init__(
        self, geometry: Geometry, values: ArrayLike, initialization_rng: RngOrigin | None = None
    ) -> None:
        array = as_array("values", values, dtype=np.asarray(values).dtype)
        if array.shape not in (_shape(geometry), (geometry.size,)):
            raise ValueError(
                f"values must have shape {geometry.shape} or ({geometry.size},), not {array.shape}"
            )
        self._geometry = geometry
        self._values = array.reshape(geometry.shape)
        self.initialization_rng = initialization_rng

    @classmethod
    def empty(cls, geometry: Geometry, dtype: DTypeLike = np.float64) -> Self:
        """Zero at every site."""
        return cls(geometry, np.zeros(_shape(geometry), dtype))

    @classmethod
    def uniform(cls, geometry: Geometry, value: Any) -> Self:
        return cls(geometry, np.full(_shape(geometry), value))

    @classmethod
    def seeded_center(cls, geometry: Geometry, value: Any) -> Self:
        """`value` at `shape // 2`, and zero elsewhere."""
        lattice = cls.empty(geometry, np.asarray(value).dtype)
        lattice[tuple(n // 2 for n in geometry.shape)] = value
        return lattice

    @classmethod
    def choices(
        cls, geometry: Geometry, options: ArrayLike, seed: int, weights: ArrayLike | None = None
    ) -> Self:
        """One of `options` at each site, at random."""
        return cls(geometry, random.choices(options, _shape(geometry), seed, weights), RngOrigin(int(seed)))

    @classmethod
    def shuffled(cls, geometry: Geometry, values: ArrayLike, seed: int) -> Self:
        """`values`, one per site, in a random order."""
        return cls(geometry, random.shuffled(values, seed), RngOrigin(int(seed)))

    @property
    def geometry(self) -> Geometry:
        return self._geometry

    @property
    def values(self) -> NDArray[Any]:
        return self._values

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._values, dtype, copy=copy)

    def __getitem__(self, coordinates: Any) -> Any:
        """Takes one integer, or one array of integers, per axis. They may lie beyond the ends."""
        return self._values[self._mapped(coordinates)]

    def __setitem__(self, coordinates: Any, value: Any) -> None:
        where = self._mapped(coordinates)
        if type(value) is not int:  # NumPy itself refuses a Python integer that does not fit
            value = as_array("value", value, dtype=self._values.dtype)[()]
        self._values[where] = value

    # Indices never run out, so Python's fallback of counting up until an IndexError would not end.
    __iter__ = None

    def _mapped(self, coordinates: Any) -> tuple[Any, ...]:
        given = coordinates if isinstance(coordinates, tuple) else (coordinates,)
        shape, boundary = self._geometry.shape, self._geometry.boundary
        if len(given) != len(shape):
            raise IndexError(f"the lattice takes {len(shape)} coordinates, not {len(given)}")
        return tuple(map_index(c, n, boundary) for c, n in zip(given, shape, strict=True))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Lattice):
            return NotImplemented
        return self._geometry == other._geometry and np.array_equal(self._values, other._values)

    def __repr__(self) -> str:
        return f"Lattice({self._geometry}, {self._values!r})"

    def copy(self) -> Self:
        return type(self)(self._geometry, self._values.copy(), self.initialization_rng)

    def laplacian(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        return space.laplacian(self._values, self._geometry.spacing, self._geometry.boundary, out=out)

    def downsample(self, target: Geometry | ArrayLike) -> Self:
        """A coarser lattice, whose coordinate c holds the value at `c * shape // target`.

        A `target` that is just a shape keeps the boundary, and widens the spacing to span the same lengths.
        """
        old = self._geometry
        shape = target.shape if isinstance(target, Geometry) else check_shape_of_lattice(target)
        if len(shape) != old.ndim or any(np.greater(shape, old.shape)):
            raise ValueError(f"cannot downsample a lattice of shape {old.shape} to {shape}")
        if not isinstance(target, Geometry):
            target = Geometry(shape, old.boundary, np.multiply(old.spacing, old.shape) / shape)
        sources = [np.arange(m) * n // m for n, m in zip(old.shape, shape, strict=True)]
        return type(self)(target, self._values[np.ix_(*sources)])


def _shape(geometry: Geometry) -> tuple[int, ...]:
    if not isinstance(geometry, Geometry):
        raise TypeError(f"geometry must be a Geometry, not {type(geometry).__name__}")
    return geometry.shape
