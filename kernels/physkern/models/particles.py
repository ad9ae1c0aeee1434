"""The state of a set of particles."""

import zlib
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from physkern._arrays import as_array, check_finite, check_shape, together
from physkern.mpi import Comm, share

if TYPE_CHECKING:
    from physkern.engines.attributes import PhysObj

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_SAVED = ("r", "v", "a", "mass", "alive", "rigid")


class _Column:
    """An array of a `Particles`. Its values can change but its layout cannot, so kernels may trust it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, particles: Particles, owner: type) -> NDArray[Any]:
        return self if particles is None else particles._columns[self.name].view()

    def __set__(self, particles: Particles, value: ArrayLike) -> None:
        column = particles._columns[self.name]
        column[...] = _checked(self.name, value, column.shape, column.dtype)


class Particles:
    """Positions `r`, velocities `v`, accelerations `a`, all (n, dim); `mass`, `alive`, `rigid`, all (n,).

    A scalar stands for all particles. Writable C-contiguous float64 arrays (bool for the masks) are used
    without a copy, except `mass`. With `comm`, each rank passes its own consecutive rows, in rank order, and
    every operation on the particles is collective.
    """

    r, v, a, alive, rigid = _Column(), _Column(), _Column(), _Column(), _Column()

    def __init__(
        self,
        r: ArrayLike,
        v: ArrayLike = 0.0,
        a: ArrayLike = 0.0,
        mass: ArrayLike = 1.0,
        alive: ArrayLike = True,
        rigid: ArrayLike = False,
        *,
        comm: Comm = None,
    ) -> None:
        self._comm = comm
        self._columns: dict[str, NDArray[Any]] = {}
        with together(comm):
            r = as_array("r", r, (None, None))
            if r.shape[1] == 0:
                raise ValueError("r must have at least one dimension")
            for name, value in {"r": r, "v": v, "a": a}.items():
                self._adopt(name, _checked(name, value, r.shape, np.float64))
            for name, value in {"alive": alive, "rigid": rigid}.items():
                self._adopt(name, _checked(name, value, r.shape[:1], np.bool_))
            self.mass = mass
        counts, dims = zip(*([r.shape] if comm is None else comm.allgather(r.shape)), strict=True)
        if len(set(dims)) > 1:
            raise ValueError(f"the ranks' particles differ in dimension: {dims}")
        self._bounds = (0, *np.cumsum(counts).tolist())

    @classmethod
    def from_phys_obj(cls, obj: PhysObj, *, comm: Comm = None) -> Self:
        """The reverse of `to_phys_obj`. With `comm`, each rank keeps its share of the whole `obj`."""
        with together(comm):
            columns = {name: np.asarray(obj[name]) for name in _SAVED}
            for name in _SAVED[3:]:
                check_shape(name, columns[name], (None, 1))
            r, v, a, mass, alive, rigid = columns.values()
        checksums = (zlib.crc32(column.data) for column in columns.values())
        if comm is not None and len(set(comm.allgather(tuple(checksums)))) > 1:
            raise ValueError("the ranks' objects differ: each must pass the whole one, not its own rows")
        own = slice(None) if comm is None else share(len(r), comm)
        return cls(r[own], v[own], a[own], mass[own, 0], alive[own, 0] != 0, rigid[own, 0] != 0, comm=comm)

    def to_phys_obj(self) -> PhysObj:
        """A copy of this rank's particles, which `physkern.io.save` can write."""
        from physkern.engines.attributes import PhysObj  # most programs never need the containers

        return PhysObj({name: getattr(self, name).copy() for name in _SAVED}, label="particles")

    def _adopt(self, name: str, array: NDArray[Any]) -> None:
        shared = any(np.may_share_memory(array, other) for other in self._columns.values())
        self._columns[name] = array.copy() if shared or not array.flags.writeable else array.view()

    def __len__(self) -> int:
        """The number of particles on this rank."""
        return len(self._columns["r"])

    def __repr__(self) -> str:
        return f"<{len(self)} particles in {self.dim} dimensions>"

    @property
    def dim(self) -> int:
        return self._columns["r"].shape[1]

    @property
    def comm(self) -> Comm:
        return self._comm

    @property
    def bounds(self) -> tuple[int, ...]:
        """Rank k owns the particles with global indices from `bounds[k]` up to `bounds[k + 1]`."""
        return self._bounds

    @property
    def first(self) -> int:
        """The global index of this rank's first particle."""
        return 0 if self._comm is None else self._bounds[self._comm.rank]

    @property
    def mass(self) -> Floats:
        """Read-only. Assign a whole new array, so that `inverse_mass` follows."""
        return _read_only(self._masses[0])

    @mass.setter
    def mass(self, value: ArrayLike) -> None:
        mass = _checked("mass", value, (len(self),), np.float64)
        if (bad := mass < np.finfo(np.float64).tiny).any():  # a subnormal's inverse can overflow
            raise ValueError(f"mass must be positive, but particle {bad.argmax()} has {mass[bad.argmax()]}")
        self._masses = np.stack([mass, 1 / mass])

    @property
    def inverse_mass(self) -> Floats:
        return _read_only(self._masses[1])


def _checked(name: str, value: ArrayLike, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    array = as_array(name, value, dtype=dtype)
    check_finite(name, array)
    if array.ndim == 0:
        return np.full(shape, array)
    check_shape(name, array, shape)
    return array


def _read_only(view: NDArray[Any]) -> NDArray[Any]:
    view.setflags(write=False)
    return view


def check_particles(particles: Any) -> None:
    if not isinstance(particles, Particles):
        raise TypeError(f"particles must be a Particles, not {type(particles).__name__}")
