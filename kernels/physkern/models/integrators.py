"""Euler steps. Both skip dead and rigid particles, and leave the accelerations as they are."""

import numpy as np

from physkern._arrays import positive, together
from physkern._jit import inline, threaded
from physkern.models.particles import Floats, Mask, Particles, check_particles

_TILE = 64  # particles whose masks are tested at once
_VALUES_PER_STEP = 2  # the loop is vectorised, so threads pay later than for scalar work


def explicit_euler(particles: Particles, dt: float) -> None:
    """`r += v dt` with the old velocity, then `v += a dt`."""
    _step(particles, dt, semi_implicit=False)


def semi_implicit_euler(particles: Particles, dt: float) -> None:
    """`v += a dt`, then `r += v dt` with the new velocity. Symplectic, so energy does not drift."""
    _step(particles, dt, semi_implicit=True)


def _step(p: Particles, dt: float, semi_implicit: bool) -> None:
    check_particles(p)
    with together(p.comm):
        dt = positive("dt", dt)
    r, v, a = p.r.ravel(), p.v.ravel(), p.a.ravel()
    _euler(len(p), p.dim, r, v, a, p.alive, p.rigid, dt, semi_implicit, work=r.size // _VALUES_PER_STEP)


@inline
def _advanced(r: float, v: float, a: float, dt: float, semi_implicit: bool) -> tuple[float, float]:
    new = v + a * dt
    return r + (new if semi_implicit else v) * dt, new


@threaded
def _euler(
    start: int,
    stop: int,
    dim: int,
    r: Floats,
    v: Floats,
    a: Floats,
    alive: Mask,
    rigid: Mask,
    dt: float,
    semi_implicit: bool,
) -> None:
    # Indices are unsigned, because the test for a negative one would keep the loops scalar.
    movers = np.empty(_TILE, np.int64)
    for first in range(start, stop, _TILE):
        last = min(first + _TILE, stop)
        all_move = True
        for i in range(np.uint64(first), np.uint64(last)):
            all_move &= alive[i] & (not rigid[i])
        if all_move:
            for k in range(np.uint64(first * dim), np.uint64(last * dim)):
                r[k], v[k] = _advanced(r[k], v[k], a[k], dt, semi_implicit)
            continue
        # Listing the movers first leaves no branch to mispredict.
        count = 0
        for i in range(np.uint64(first), np.uint64(last)):
            movers[count] = i
            count += alive[i] & (not rigid[i])
        for c in range(dim):
            for m in range(count):
                j = np.uint64(movers[m] * dim + c)
                r[j], v[j] = _advanced(r[j], v[j], a[j], dt, semi_implicit)
