"""Boxes that bring continuous positions back inside."""

from typing import Any, ClassVar

import numpy as np
from numba import uint64
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import ArrayLike, NDArray

from physkern._arrays import as_array, check_finite, check_out, together
from physkern._jit import inline, threaded
from physkern.mpi import Comm

Floats = NDArray[Any]
Mask = NDArray[np.bool_]
Words = NDArray[np.uint64]

PERIODIC, REFLECT, CLAMP = range(3)
WORD = 64  # coordinates whose being outside is recorded in one integer
_NO_MASK = np.empty(0, np.bool_)


class Box:
    """The space from `lo` to `hi`, which have one entry per axis. A single number serves every axis."""

    _kind: ClassVar[int]

    def __init__(self, lo: ArrayLike, hi: ArrayLike) -> None:
        if type(self) is Box:
            raise TypeError("Box has no walls of its own: use PeriodicBox, ReflectBox or ClampBox")
        ends = as_array("lo", lo), as_array("hi", hi)
        if max(end.ndim for end in ends) > 1 or len({len(end) for end in ends if end.ndim}) > 1:
            raise ValueError(
                f"lo and hi must have one entry per axis, not shapes {[end.shape for end in ends]}"
            )
        self._walls = np.stack(np.broadcast_arrays(*ends))
        self._walls.flags.writeable = False
        self._checked: dict[tuple[str, int], Floats] = {}
        _check_walls(self._walls)

    @property
    def lo(self) -> Floats:
        return self._walls[0]

    @property
    def hi(self) -> Floats:
        return self._walls[1]

    @property
    def lengths(self) -> Floats:
        return self.hi - self.lo

    @property
    def periodic(self) -> bool:
        return self._kind == PERIODIC

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.lo.tolist()}, {self.hi.tolist()})"

    def apply(
        self,
        r: Floats,
        v: Floats | None = None,
        *,
        flips: Mask | None = None,
        alive: ArrayLike | None = None,
        rigid: ArrayLike | None = None,
        comm: Comm | None = None,
    ) -> None:
        """Moves the positions `r`, of shape (dim,) or (n, dim), into the box, in place.

        A component of the velocities `v` changes sign once for each wall that it bounced off. `flips`
        receives whether it did so an odd number of times. Particles that are not `alive`, or are `rigid`,
        stay as they are. With `comm`, each rank passes its own particles, and bad input on one raises on all.
        """
        with together(comm):
            walls = self._check_arrays(r, v, flips)
            moves = _moving(r.shape[:-1], alive, rigid)
            dim, words = r.shape[-1], -(-r.size // WORD)
            strays, bad = np.empty(words, np.uint64), np.zeros(1, np.bool_)
            flat_r = _flat(r)
            _find_strays(words, strays, bad, flat_r, dim, walls, moves, work=r.size // 2)
            if bad[0]:
                check_finite("r", np.where(moves.reshape(*r.shape[:-1], 1), r, 0) if moves.size else r)
        flat_v = flat_r[:0] if v is None else _flat(v)
        flat_flips = _NO_MASK if flips is None else np.zeros(r.size, np.bool_)
        _confine(words, strays, self._kind, flat_r, flat_v, flat_flips, dim, walls, work=r.size // 2)
        for given, flat in (r, flat_r), (v, flat_v), (flips, flat_flips):
            if given is not None and (given is flips or not given.flags.carray):
                given[...] = flat.reshape(given.shape)

    def _check_arrays(self, r: Floats, v: Floats | None, flips: Mask | None) -> Floats:
        """The walls in the precision of `r`, once the arrays are found fit to be written.

        The axes repeat along the result (2, dim + WORD), so that it lines up with any run of coordinates.
        """
        if not isinstance(r, np.ndarray) or r.dtype not in (np.float64, np.float32):
            raise TypeError("r must be a NumPy array of float64 or float32")
        if r.ndim not in (1, 2) or r.shape[-1] == 0 or self.lo.shape not in ((), r.shape[-1:]):
            raise ValueError(f"r must have shape (dim,) or (n, dim) to match {self}, not {r.shape}")
        check_out(r, r.shape, r.dtype, "r")
        if v is not None:
            check_out(v, r.shape, r.dtype, "v")
            if np.shares_memory(r, v):
                raise ValueError("r and v must not overlap")
        if flips is not None:
            check_out(flips, r.shape, np.bool_, "flips")
        if (key := (r.dtype.char, r.shape[-1])) not in self._checked:
            walls = np.empty((2, r.shape[-1]), r.dtype)
            with np.errstate(over="ignore"):
                walls[:] = self._walls.reshape(2, -1)
            _check_walls(walls)
            self._checked[key] = walls.take(np.arange(r.shape[-1] + WORD), axis=1, mode="wrap")
        return self._checked[key]


class PeriodicBox(Box):
    """Wraps positions into [lo, hi)."""

    _kind = PERIODIC


class ReflectBox(Box):
    """Folds positions into [lo, hi], and reverses a velocity component at each wall."""

    _kind = REFLECT


class ClampBox(Box):
    """Stops positions at the walls, and leaves the velocities."""

    _kind = CLAMP


def _check_walls(walls: Floats) -> None:
    check_finite(f"the box's bounds in {walls.dtype}", walls)
    lo, hi = walls
    if not np.all(lo < hi):
        raise ValueError(f"lo must be below hi on every axis in {walls.dtype}, but they are {lo} and {hi}")
    with np.errstate(over="ignore"):
        check_finite("twice the box's length", 2 * (hi - lo))


def _moving(shape: tuple[int, ...], alive: ArrayLike | None, rigid: ArrayLike | None) -> Mask:
    """Which particles the box acts on. Empty stands for all."""
    if alive is None and rigid is None:
        return _NO_MASK
    moves = np.ones(shape, np.bool_)
    if alive is not None:
        moves &= as_array("alive", alive, shape, np.bool_)
    if rigid is not None:
        moves &= ~as_array("rigid", rigid, shape, np.bool_)
    return moves.reshape(-1)


def _flat(array: Floats) -> Floats:
    """A view where a kernel can write through it, and else a copy."""
    return (np.asarray(array) if array.flags.carray else np.array(array, order="C")).reshape(-1)


@threaded
def _find_strays(
    start: int, stop: int, strays: Words, bad: Mask, r: Floats, dim: int, walls: Floats, moves: Mask
) -> None:
    """Sets a bit for each coordinate that moves and is not in [lo, hi), and `bad` if one is not finite."""
    for word in range(start, stop):
        first = word * WORD
        axis, bits = first % dim, uint64(0)
        for k in range(min(WORD, len(r) - first)):
            x, wall = r[uint64(first + k)], uint64(axis + k)
            bits |= uint64(not (walls[0, wall] <= x) & (x < walls[1, wall])) << uint64(k)
        strays[word] = bits
        while bits:
            k = trailing_zeros(bits)
            bits &= bits - uint64(1)
            if len(moves) and not moves[(first + np.int64(k)) // dim]:
                strays[word] ^= uint64(1) << k
            elif not np.isfinite(r[uint64(first) + k]):
                bad[0] = True


@threaded
def _confine(
    start: int,
    stop: int,
    strays: Words,
    kind: int,
    r: Floats,
    v: Floats,
    flips: Mask,
    dim: int,
    walls: Floats,
) -> None:
    """`v` and `flips` are empty when they were not given."""
    for word in range(start, stop):
        bits = strays[word]
        while bits:
            k = uint64(word * WORD) + trailing_zeros(bits)
            bits &= bits - uint64(1)
            wall = uint64(word * WORD % dim) + k % uint64(WORD)
            x, lo, hi = r[k], walls[0, wall], walls[1, wall]
            if kind == PERIODIC:
                x = lo + _distance_modulo(x, lo if x < lo else hi, hi - lo)
                r[k] = x if x < hi else lo  # a position just below lo rounds to hi
                continue
            if kind == REFLECT and x != hi:
                x, flipped = _fold(x, lo, hi)
                if flipped and len(v):
                    v[k] = -v[k]
                if len(flips):
                    flips[k] = flipped
            r[k] = min(max(x, lo), hi)


@inline
def _fold(x: float, lo: float, hi: float) -> tuple[float, bool]:
    """Where `x`, outside the walls, comes to rest, and whether that took an odd number of bounces."""
    length = hi - lo
    round_trip = length + length
    beyond = _distance_modulo(x, hi, round_trip) if x > hi else _distance_modulo(lo, x, round_trip)
    if beyond == 0:  # arriving at a wall is not yet a bounce
        beyond = round_trip
    if beyond <= length:
        return (hi - beyond if x > hi else lo + beyond), True
    return (lo + (beyond - length) if x > hi else hi - (beyond - length)), False


@inline
def _distance_modulo(x: float, origin: float, period: float) -> float:
    """`(x - origin) % period`, also where the difference would overflow or lose its low digits."""
    distance = x - origin
    if abs(distance) < period:
        return distance if distance >= 0 else distance + period
    return (x % period - origin % period) % period
