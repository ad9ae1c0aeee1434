"""A list of pairs, shared out over ranks and threads.

Each thread owns a range of particles. It goes through every pair that touches them, in the order of the list,
and writes to its own particles only. So nothing races, and the order of a particle's sum depends on neither
threads nor ranks. The price is that a pair with two owners is evaluated by both.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from physkern._arrays import together
from physkern._jit import jit
from physkern.models.particles import Particles

Indices = NDArray[np.int64]


class Bonds:
    """The pairs that touch this rank's particles. Building is collective; every index must name a particle.

    Part p owns the `width` particles from `p × width`, and the rows of `ends` from `starts[p]` up to
    `starts[p + 1]`. Ends are rows of `with_ghosts(...)`, and `sources` gives each row's place in `pairs`.
    """

    def __init__(self, pairs: Indices, particles: Particles, parts: int) -> None:
        self.comm, self.bounds, self.parts = particles.comm, particles.bounds, parts
        self.width = len(particles) // parts + 1
        self.starts, self.sources = _group(pairs, particles.first, len(particles), self.width, parts)
        ends = pairs.take(self.sources, axis=0)
        if self.comm is not None:
            self._plan_exchange(ends, particles.first, len(particles))
        self.ends = ends.view(np.uint64)  # unsigned, to spare the kernels a test for negative indices

    def fits(self, particles: Particles, parts: int) -> bool:
        return self.comm is particles.comm and (self.bounds, self.parts) == (particles.bounds, parts)

    def _plan_exchange(self, ends: Indices, first: int, n: int) -> None:
        """Agrees which rows each rank sends to which, and renumbers `ends` from global to local."""
        remote = (ends < first) | (ends >= first + n)
        ghosts, slots, uses = np.unique(ends[remote], return_inverse=True, return_counts=True)
        ends -= first
        ends[remote] = n + slots
        cuts = np.searchsorted(ghosts, self.bounds[1:-1])
        wanted = np.split(ghosts, cuts)
        crossing = [int(part.sum()) for part in np.split(uses, cuts)]
        asked, theirs = zip(*self.comm.alltoall(list(zip(wanted, crossing, strict=True))), strict=True)
        with together(self.comm):
            if list(theirs) != crossing:
                raise ValueError("a pair that crosses ranks must be listed on the ranks of both its ends")
        self._exports = np.concatenate(asked) - first
        self._sent, self._received = (np.array([len(part) for part in parts]) for parts in (asked, wanted))

    def with_ghosts(self, rows: NDArray[Any]) -> NDArray[Any]:
        """This rank's `rows`, followed by those of its partners on other ranks. Collective."""
        if self.comm is None:
            return rows
        whole = np.empty((len(rows) + self._received.sum(), *rows.shape[1:]), rows.dtype)
        whole[: len(rows)] = rows
        size = rows.shape[1] if rows.ndim == 2 else 1
        outgoing, incoming = rows.take(self._exports, axis=0), whole[len(rows) :]
        self.comm.Alltoallv([outgoing, self._sent * size], [incoming, self._received * size])
        return whole


@jit
def _group(pairs: Indices, first: int, n: int, width: int, parts: int) -> tuple[Indices, Indices]:
    """A stable counting sort of the pairs by owner, with a pair listed once for each of its owners."""
    owners = np.full((len(pairs), 2), -1, np.int32)
    counts = np.zeros(parts + 1, np.int64)
    for k in range(len(pairs)):
        for side in range(2):
            i = pairs[k, side] - first
            if 0 <= i < n and i // width != owners[k, 0]:
                owners[k, side] = i // width
                counts[i // width + 1] += 1
    starts = counts.cumsum()
    free, sources = starts.copy(), np.empty(starts[parts], np.int64)
    for k in range(len(pairs)):
        for side in range(2):
            owner = owners[k, side]
            if owner >= 0:
                sources[free[owner]] = k
                free[owner] += 1
    return starts, sources
