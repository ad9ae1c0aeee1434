"""How rows are shared out over MPI ranks. `comm` is an mpi4py communicator throughout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Comm = Any  # naming mpi4py's class would start MPI in programs that never use it


def split(n: int, parts: int, multiple: int = 1) -> NDArray[np.int64]:
    """The `parts + 1` bounds that cut `range(n)` evenly, at multiples of `multiple`. Parts can be empty."""
    blocks = -(-n // multiple)
    return np.array([min(n, blocks * k // parts * multiple) for k in range(parts + 1)], dtype=np.int64)


def share(n: int, comm: Comm, multiple: int = 1) -> slice:
    """This rank's part of `range(n)`."""
    bounds = split(n, comm.size, multiple)
    return slice(int(bounds[comm.rank]), int(bounds[comm.rank + 1]))


def scatter_rows(whole: NDArray[Any] | None, comm: Comm) -> NDArray[Any]:
    """Send each rank its `share` of the rows of rank 0's array. Other ranks' `whole` is ignored."""
    source = np.ascontiguousarray(whole) if comm.rank == 0 else None
    shape, dtype = comm.bcast(None if source is None else (source.shape, source.dtype))
    counts = np.diff(split(shape[0], comm.size))
    part = np.empty((counts[comm.rank], *shape[1:]), dtype)
    comm.Scatterv(None if source is None else _in_rows(source, counts), _bytes(part))
    return part


def gather_rows(part: NDArray[Any], comm: Comm, *, everywhere: bool = False) -> Any:
    """Join the ranks' rows in rank order. Ranks other than 0 get None, unless `everywhere`."""
    part = np.ascontiguousarray(part)
    layouts = comm.allgather((len(part), part.shape[1:], part.dtype))
    if len({layout[1:] for layout in layouts}) > 1:
        raise ValueError(f"the ranks' parts differ in row shape or dtype: {layouts}")
    counts = np.array([layout[0] for layout in layouts])
    if not everywhere and comm.rank != 0:
        comm.Gatherv(_bytes(part), None)
        return None
    whole = np.empty((counts.sum(), *part.shape[1:]), part.dtype)
    (comm.Allgatherv if everywhere else comm.Gatherv)(_bytes(part), _in_rows(whole, counts))
    return whole


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


def _in_rows(array: NDArray[Any], counts: NDArray[np.int64]) -> list[Any]:
    return [_bytes(array), counts * array[:1].nbytes]
