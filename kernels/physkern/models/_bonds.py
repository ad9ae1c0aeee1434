"""A list of pairs, turned into each particle's list of partners.

A thread sums the forces on its own particles only, in the order of the pairs. So nothing races, and the order
of a sum depends on neither threads nor ranks. Each pair is evaluated from both its ends, which costs less
than writing to a partner that could lie anywhere in memory.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from physkern._arrays import together
from physkern._jit import jit
from physkern.models.particles import Particles

Indices = NDArray[np.int64]

AHEAD = 32  # spare entries at the end of `Bonds.partners`, so that a kernel may look this far ahead
_FAR = 4096  # rows from a particle, beyond which a partner is seldom in the cache


class Bonds:
    """A bond for each end of a pair that lies on this rank. Building is collective; indices must be valid.

    Particle i has the bonds from `starts[i]` up to `starts[i + 1]`. For each, `partners` has a row of
    `with_ghosts(...)`, and `sources` the row of `pairs`. `scattered` tells whether most partners are far.
    """

    def __init__(self, pairs: Indices, particles: Particles) -> None:
        self.comm, self.bounds = particles.comm, particles.bounds
        self.starts, places = _group(pairs.ravel(), particles.first, len(particles))
        self.sources, partners = places >> 1, pairs.take(places ^ 1)
        self.scattered = bool(2 * np.count_nonzero(abs(pairs[:, 0] - pairs[:, 1]) > _FAR) > len(pairs))
        if self.comm is not None:
            self._plan_exchange(partners, particles.first, len(particles))
        index = np.promote_types(np.uint32, np.min_scalar_type(self.bounds[-1]))
        self.partners = np.zeros(len(partners) + AHEAD, index)
        self.partners[: len(partners)] = partners

    def fits(self, particles: Particles) -> bool:
        return self.comm is particles.comm and self.bounds == particles.bounds

    def _plan_exchange(self, partners: Indices, first: int, n: int) -> None:
        """Agrees which rows each rank sends to which, and renumbers `partners` from global to local."""
        remote = (partners < first) | (partners >= first + n)
        ghosts, slots, uses = np.unique(partners[remote], return_inverse=True, return_counts=True)
        partners -= first
        partners[remote] = n + slots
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


def _group(ends: Indices, first: int, n: int) -> tuple[Indices, Indices]:
    """A stable counting sort of the `ends` from `first` up to `first + n`: the starts, and their places."""
    # Ends on other ranks are sorted too, as if they belonged to one particle before and one after.
    keys = np.clip(ends - (first - 1), 0, n + 1)
    stops = np.bincount(keys, minlength=n + 2).cumsum()
    places = np.empty_like(keys)
    _place(keys, stops.copy(), places)
    return stops[:-1] - stops[0], places[stops[0] : stops[n]]


@jit
def _place(keys: Indices, stops: Indices, places: Indices) -> None:
    for k in range(len(keys) - 1, -1, -1):
        stops[keys[k]] -= 1
        places[stops[keys[k]]] = k
