"""Cuts space into one slab per rank, and sends each rank its own particles and the ghosts around them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from physkern.mpi import Comm
from physkern.space._cells import Floats, Ints, centered, periodic_reach

SAMPLES_PER_SLAB = 256


class Slab(NamedTuple):
    positions: Floats  # (n, dim): the particles in the slab, and the ghosts within the cutoff of it
    ids: Ints  # their global indices, rising
    owned: NDArray[np.bool_]  # false for the ghosts


def decompose(positions: Floats, ids: Ints, cutoff: float, box: Floats | None, comm: Comm) -> Slab:
    """This rank's slab, given its share of the particles: positions (n, dim) and global indices (n)."""
    inside = positions if box is None else centered(positions, box)
    axis, edges = _plan(inside.T, comm)
    x = inside[:, axis].copy()
    reach = cutoff if box is None else periodic_reach(cutoff, float(box[axis]))
    with np.errstate(over="ignore"):
        images = [x] if box is None else [x, x - box[axis], x + box[axis]]
        spans = [(image - reach, image + reach) for image in images]
    sent, owned = [], []
    for lo, hi in pairwise(edges):
        near = np.flatnonzero(np.any([(top >= lo) & (bottom <= hi) for bottom, top in spans], axis=0))
        sent.append(near)
        owned.append((lo <= x[near]) & (x[near] < hi))
    counts, rows = np.array([len(near) for near in sent]), np.concatenate(sent)
    parts = positions.take(rows, axis=0), ids[rows], np.concatenate(owned)
    return Slab(*(exchange(part, counts, comm) for part in parts))


def _plan(columns: Floats, comm: Comm) -> tuple[int, Floats]:
    """The axis to cut, and the slabs' `comm.size + 1` edges, which share the particles about equally."""
    sizes = comm.allgather(columns.shape[1])
    if sum(sizes) == 0:
        return 0, np.zeros(comm.size + 1)
    step = max(1, sum(sizes) // (SAMPLES_PER_SLAB * comm.size))
    ends = [[[x.min(), x.max()] for x in columns]] if columns.size else []
    sample = np.sort(np.hstack(comm.allgather(np.hstack([columns[:, ::step], *ends]))), axis=1)
    count = sample.shape[1]
    with np.errstate(over="ignore"):
        # Quartiles, since a far outlier says nothing about where the work is.
        axis = int(np.argmax(sample[:, 3 * count // 4] - sample[:, count // 4]))
        top = np.nextafter(sample[axis, -1], np.inf)
    return axis, np.append(sample[axis, np.arange(comm.size) * count // comm.size], top)


def exchange(rows: NDArray[Any], counts: Ints, comm: Comm) -> NDArray[Any]:
    """Sends the next `counts[k]` rows to each rank k, and returns those received, in rank order."""
    incoming = np.array(comm.alltoall(counts.tolist()))
    received = np.empty((incoming.sum(), *rows.shape[1:]), rows.dtype)
    width = np.prod(rows.shape[1:], dtype=np.int64)
    comm.Alltoallv([np.ascontiguousarray(rows), counts * width], [received, incoming * width])
    return received
