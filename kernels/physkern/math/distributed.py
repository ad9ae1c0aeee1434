"""Containers shared out over MPI ranks in blocks of rows, that is, along their first axis."""

from typing import Any

import numpy as np

from physkern._arrays import together
from physkern.math.container import Container
from physkern.math.storage import checked_shape
from physkern.mpi import Comm, gather_rows, scatter_rows, split


def scatter(whole: Any, comm: Comm) -> Any:
    """Send each rank its `mpi.share` of the rows of rank 0's container. Other ranks' `whole` is ignored."""
    with together(comm):
        if comm.rank == 0:
            _check_container(whole)
    kind, shape, scalar, backend = comm.bcast(_layout(whole) if comm.rank == 0 else None)
    if backend == "dense" and not scalar.is_wide:
        return kind(scatter_rows(whole._values if comm.rank == 0 else None, comm), scalar)
    bounds = split(shape[0], comm.size).tolist()
    blocks = [_rows(whole, bounds[k], bounds[k + 1]) for k in range(comm.size)] if comm.rank == 0 else None
    return comm.scatter(blocks)


def gather(part: Any, comm: Comm, *, everywhere: bool = False) -> Any:
    """Join the ranks' containers in rank order. Ranks other than 0 get None, unless `everywhere`."""
    with together(comm):
        _check_container(part)
    layouts = comm.allgather(_layout(part))
    if len({(shape[1:], scalar, backend) for _, shape, scalar, backend in layouts}) > 1:
        described = "; ".join(f"{backend} {scalar} {shape}" for _, shape, scalar, backend in layouts)
        raise ValueError(f"the ranks' parts differ in row shape, scalar or backend: {described}")
    heights = [layout[1][0] for layout in layouts]
    shape, indices = checked_shape((sum(heights), *part.shape[1:])), None
    if part._indices is not None:
        indices = gather_rows(
            part._indices + sum(heights[: comm.rank]) * _row_size(part), comm, everywhere=everywhere
        )
    if part.scalar.is_wide:  # Python integers have no bytes to send
        pieces = comm.allgather(part._values) if everywhere else comm.gather(part._values)
        values = None if pieces is None else np.concatenate(pieces)
    else:
        values = gather_rows(part._values, comm, everywhere=everywhere)
    return None if values is None else part._new(shape, part.scalar, indices, values)


def _check_container(value: Any) -> None:
    if not isinstance(value, Container):
        raise TypeError(f"expected a Tensor, Matrix or VectorList, not {type(value).__name__}")


def _layout(container: Container) -> tuple[Any, ...]:
    return type(container), container.shape, container.scalar, container.backend


def _row_size(container: Container) -> int:
    return container.size // len(container) if len(container) else 0


def _rows(whole: Container, start: int, stop: int) -> Container:
    shape = (stop - start, *whole.shape[1:])
    if whole._indices is None:
        return whole._new(shape, whole.scalar, None, whole._values[start:stop])
    offset = start * _row_size(whole)
    kept = slice(*whole._indices.searchsorted([offset, stop * _row_size(whole)]))
    return whole._new(shape, whole.scalar, whole._indices[kept] - offset, whole._values[kept])
