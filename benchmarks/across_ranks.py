"""MPI forms against the same decomposition written with NumPy and mpi4py."""

import numpy as np
from numpy.random import PCG64, Generator, Philox
from random_numbers import race as race_of_generators

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from physkern import mpi
from physkern.random import IndexedRng, StatefulRng
from physkern.space import laplacian


@benchmark(params={"side": [256, 2048]}, distributed=True)
def laplacian_with_halos(data, comm, side):
    u = data.random_field(side, side)[mpi.share(side, comm)].copy()
    out, padded = np.empty_like(u), np.empty((len(u) + 2, side + 2))
    below, above = (comm.rank - 1) % comm.size, (comm.rank + 1) % comm.size

    def with_numpy():
        padded[1:-1, 1:-1], padded[1:-1, 0], padded[1:-1, -1] = u, u[:, -1], u[:, 0]
        comm.Sendrecv(u[-1], above, recvbuf=padded[0, 1:-1], source=below)
        comm.Sendrecv(u[0], below, recvbuf=padded[-1, 1:-1], source=above)
        np.multiply(u, -4, out=out)
        for neighbour in padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]:
            np.add(out, neighbour, out=out)
        return out

    return Race(
        ours=lambda: laplacian(u, out=out, comm=comm),
        peers={"numpy": with_numpy},
        bytes_moved=16 * side**2,
        tolerance=Tolerance(atol=1e-14),
    )


@benchmark(params={"fill": ["indexed", "stateful"], "n": [10_000_000]}, distributed=True)
def uniform_by_index_range(data, comm, fill, n):
    """NumPy's side has a generator for each rank, so its numbers depend on the number of ranks."""
    ours, bits = (IndexedRng(1), Philox) if fill == "indexed" else (StatefulRng(1), PCG64)
    out, theirs = np.empty(len(range(n)[mpi.share(n, comm)])), Generator(bits(comm.rank))
    peers = {bits.__name__: lambda: theirs.random(out=out)}
    return race_of_generators(lambda: ours.fill_uniform(out, comm=comm), peers, n, 0.29 * comm.size**0.5)
