"""A stencil over a mesh that is shared out among ranks."""

import math

import numpy as np

from physkern.mpi import Comm
from physkern.stencils._fields import Array
from physkern.stencils._stencil import Stencil, Terms


class HaloStencil:
    """This rank's rows of a stencil. A row's terms keep their order, so the bits are those of one rank.

    `row_owner` and `source_owner` give each element's rank. A rank stores its elements in rising order.
    Inner rows read the rank's own field while the halo travels. The others read the halo alone, which
    includes what they need from this rank, so the field is never copied.
    """

    def __init__(self, terms: Terms, row_owner: Array, source_owner: Array, comm: Comm) -> None:
        own_rows, own_sources = (np.flatnonzero(owner == comm.rank) for owner in (row_owner, source_owner))
        reads = [(terms.rows, terms.sources)]
        if terms.centres is not None:
            reads.append((terms.rows, terms.centres[terms.rows]))
        outer = np.zeros(len(row_owner), bool)
        for rows, sources in reads:
            outer[rows[source_owner[sources] != comm.rank]] = True
        mine = row_owner == comm.rank
        inner, outer = mine & ~outer, mine & outer

        needed = np.unique(np.concatenate([sources[outer[rows]] for rows, sources in reads]))
        wanted = [needed[source_owner[needed] == rank] for rank in range(comm.size)]
        asked = comm.alltoall(wanted)
        self._comm = comm
        self._sent = np.searchsorted(own_sources, np.concatenate(asked))
        self._send_counts, self._receive_counts = (np.array([len(x) for x in xs]) for xs in (asked, wanted))
        self._outer_rows = np.flatnonzero(outer[own_rows])
        self._inner = _renumbered(terms, inner, own_rows, own_sources, len(source_owner))
        self._outer = _renumbered(
            terms, outer, np.flatnonzero(outer), np.concatenate(wanted), len(source_owner)
        )

    def __call__(self, field: Array, out: Array) -> None:
        levels = field.shape[1:]
        sent = field[self._sent]
        halo = np.empty((self._receive_counts.sum(), *levels), field.dtype)
        size = math.prod(levels)
        exchange = self._comm.Ialltoallv(
            [sent, self._send_counts * size], [halo, self._receive_counts * size]
        )
        self._inner(field, out)
        exchange.Wait()
        rim = np.empty((len(self._outer_rows), *levels), field.dtype)
        self._outer(halo, rim)
        out[self._outer_rows] = rim


def _renumbered(terms: Terms, chosen: Array, rows: Array, sources: Array, all_sources: int) -> Stencil:
    """The terms of the `chosen` rows, for an output that holds `rows` and a field that holds `sources`."""
    place = np.zeros(all_sources, np.int64)
    place[sources] = np.arange(len(sources))
    kept = chosen[terms.rows]
    centres = None if terms.centres is None else place[terms.centres[rows]]
    local = Terms(
        np.searchsorted(rows, terms.rows[kept]), place[terms.sources[kept]], terms.weights[kept], centres
    )
    return Stencil(local, len(rows))
