"""Fixed lists of particle pairs, each pair with its own force law."""

import math
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from physkern._arrays import as_array, check_finite, check_shape, together
from physkern.math import reductions
from physkern.models import _forces
from physkern.models._bonds import Bonds
from physkern.models.particles import Floats, Particles, check_particles
from physkern.space.boxes import PeriodicBox

_STEPS_PER_PAIR = 8


class PotentialSummary(NamedTuple):
    pairs: int  # how many were not skipped
    energy: float  # Σ U
    virial: float  # -Σ |d| dU/d|d|


class Network:
    """What the two kinds of network share. A network never changes: `+` and indexing make new ones.

    With distributed particles, indices are global. A rank may hold the whole list, or just the pairs that
    touch its own particles, in the same order.
    """

    parameter: ClassVar[str]  # the name of the law's second number
    _kind: ClassVar[int]

    def __init__(self, pairs: ArrayLike, k: ArrayLike, second: ArrayLike, cutoff: ArrayLike | None) -> None:
        self._pairs = _checked_pairs(pairs)
        self._largest = int(self._pairs.max(initial=-1))
        laws = _per_pair("k", k, len(self)), _per_pair(self.parameter, second, len(self))
        check_finite("k", laws[0])
        check_finite(self.parameter, laws[1])
        cutoffs = _checked_cutoffs((0, math.inf) if cutoff is None else cutoff, len(self))
        self._columns = [_compact(column) for column in (*laws, *cutoffs.T)]
        self._bound: tuple[Bonds, _forces.Layout] | None = None

    def __len__(self) -> int:
        return len(self._pairs)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self)} pairs>"

    def __getitem__(self, rows: Any) -> Self:
        """The network of the pairs that an index, a slice, a mask or a list of indices picks."""
        rows = np.atleast_1d(np.arange(len(self))[rows])
        return type(self)(*(column[rows] for column in self.columns().values()))

    def __add__(self, other: Self) -> Self:
        """Both lists, one after the other. A pair that is listed twice acts twice."""
        if type(other) is not type(self):
            return NotImplemented
        both = zip(self.columns().values(), other.columns().values(), strict=True)
        return type(self)(*map(np.concatenate, both))

    def columns(self) -> dict[str, NDArray[Any]]:
        """The constructor's arguments as read-only arrays, with a row for each pair."""
        k, second, low, high = (np.broadcast_to(column, len(self)) for column in self._columns)
        pairs, cutoff = (
            np.broadcast_to(x, (len(self), 2)) for x in (self._pairs, np.stack([low, high], axis=1))
        )
        return {"pairs": pairs, "k": k, self.parameter: second, "cutoff": cutoff}

    def accelerate(self, particles: Particles, *, box: Any = None, alive_only: bool = True) -> None:
        """Adds force / mass to `particles.a`, except on rigid particles.

        `box` is a `PeriodicBox`, or its edge lengths. The nearest image of a partner then acts.
        """
        check_particles(particles)
        self._add_up(particles, box, alive_only, particles.a, measuring=False)

    def potential(
        self, particles: Particles, *, box: Any = None, alive_only: bool = True
    ) -> PotentialSummary:
        """Sums over the pairs that `accelerate` would use, rigid ends included. No shift at the cutoff."""
        check_particles(particles)
        sums = np.zeros((len(particles), 3))
        self._add_up(particles, box, alive_only, sums, measuring=True)
        # Each pair was met from both its ends.
        count, energy, virial = (float(reductions.sum(x, comm=particles.comm)) / 2 for x in sums.T)
        return PotentialSummary(int(count), energy, virial)

    def _add_up(self, p: Particles, box: Any, alive_only: bool, out: Floats, measuring: bool) -> None:
        r = p.r
        with together(p.comm):
            edges = _checked_box(box, p.dim)
            if not math.isfinite(reductions.total(r.ravel())):  # the quickest way to see that all are finite
                check_finite("r", r)
            if self._largest >= p.bounds[-1]:
                raise IndexError(f"a pair names particle {self._largest}, but there are only {p.bounds[-1]}")
        bonds, layout = self._bind(p)
        own = p.alive if alive_only else np.ones(len(r), np.bool_)
        selected = bonds.with_ghosts(own)
        if np.count_nonzero(selected) == len(selected):
            selected = selected[:0]
        acted_on, work = own if measuring else own & ~p.rigid, len(self) * _STEPS_PER_PAIR
        arguments = bonds.with_ghosts(r), selected, edges, measuring, acted_on, p.inverse_mass, out
        _forces.add_up(len(r), layout, *arguments, work=work)

    def _bind(self, p: Particles) -> tuple[Bonds, _forces.Layout]:
        """The network laid out for particles like these, which is kept from one call to the next."""
        bound = self._bound
        stale = bound is None or not bound[0].fits(p)
        if p.comm is not None:
            stale = p.comm.allreduce(stale)  # one rank may have a new network while the others keep theirs
        if stale or bound is None:
            bonds = Bonds(self._pairs, p)
            bound = self._bound = bonds, _forces.lay_out(bonds, self._kind, self._columns)
        return bound


class SpringNetwork(Network):
    """Springs with `U = ½ k (|d| - rest)²`.

    `pairs` is (m, 2) particle indices. `k` and `rest` are scalars or (m,). `cutoff` is (low, high) or (m, 2):
    a spring acts only while `low <= |d| <= high`.
    """

    parameter, _kind = "rest", _forces.SPRING

    def __init__(
        self, pairs: ArrayLike, k: ArrayLike, rest: ArrayLike, cutoff: ArrayLike | None = None
    ) -> None:
        super().__init__(pairs, k, rest, cutoff)
        if (shortest := self._columns[1].min(initial=0)) < 0:
            raise ValueError(f"rest must not be negative, but holds {shortest}")


class PowerLawNetwork(Network):
    """Pairs that repel with a force of `k |d|^alpha`, or attract for a negative `k`.

    `U = -k |d|^(alpha + 1) / (alpha + 1)`, or `-k ln |d|` for alpha = -1. Shapes are as for `SpringNetwork`.
    """

    parameter, _kind = "alpha", _forces.POWER_LAW

    def __init__(
        self, pairs: ArrayLike, k: ArrayLike, alpha: ArrayLike, cutoff: ArrayLike | None = None
    ) -> None:
        super().__init__(pairs, k, alpha, cutoff)


def _checked_pairs(value: ArrayLike) -> NDArray[np.int64]:
    pairs = as_array("pairs", value, dtype=np.int64)
    if pairs.shape == (0,):
        pairs = pairs.reshape(0, 2)
    check_shape("pairs", pairs, (None, 2))
    if (lowest := pairs.min(initial=0)) < 0:
        raise IndexError(f"a pair names particle {lowest}, but indices start at 0")
    if (loops := pairs[:, 0] == pairs[:, 1]).any():
        raise ValueError(f"pair {loops.argmax()} joins a particle to itself")
    return pairs.copy()  # the kernels trust these indices, so the caller must not be able to change them


def _per_pair(name: str, value: ArrayLike, m: int, row: tuple[int, ...] = ()) -> Floats:
    """A table of m rows, or of one that stands for all."""
    table = as_array(name, value)
    if table.shape == row:
        return table[np.newaxis]
    check_shape(name, table, (m, *row))
    return table


def _compact(column: Floats) -> Floats:
    """A copy, of one value if all are the same, which spares the kernels most of their reading."""
    bits = column.view(np.int64)
    return np.array(column[:1] if (bits == bits[:1]).all() else column)


def _checked_cutoffs(value: ArrayLike, m: int) -> Floats:
    cutoffs = _per_pair("cutoff", value, m, (2,))
    low, high = cutoffs.T
    if not (good := np.isfinite(low) & (low >= 0) & (low <= high) & (high > 0)).all():
        raise ValueError(
            f"a cutoff needs 0 <= low <= high and high > 0, unlike {cutoffs[good.argmin()].tolist()}"
        )
    return cutoffs


def _checked_box(box: Any, dim: int) -> Floats:
    if box is None:
        return np.empty(0)
    edges = as_array("box", box.lengths if isinstance(box, PeriodicBox) else box)
    edges = np.full(dim, edges) if edges.ndim == 0 else edges.copy()
    check_shape("box", edges, (dim,))
    if not (np.isfinite(edges) & (edges > 0)).all():
        raise ValueError(f"box must hold positive, finite edge lengths, not {edges.tolist()}")
    return edges
