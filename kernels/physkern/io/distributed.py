"""One document from rows that are spread over ranks. Each rank formats its own, which is most of the work."""

import math
from functools import partial
from typing import Any

import numpy as np
import orjson

from physkern._arrays import together
from physkern.engines.attributes import Attributes, PhysObj
from physkern.math.container import Container
from physkern.math.storage import checked_shape
from physkern.math.tensor import Tensor
from physkern.mpi import Comm

from . import attributes, containers
from ._schema import serialize


def write(part: Any, comm: Comm) -> Any:
    """The tree of the whole document on rank 0, and None elsewhere."""
    with together(comm):
        if not isinstance(part, np.ndarray | Container | Attributes):
            raise TypeError(f"a {type(part).__name__} cannot be written from distributed rows")
        if isinstance(part, np.ndarray):
            part = Tensor(part)
    if any(layout != _layout(part) for layout in comm.allgather(_layout(part))):
        raise ValueError(f"the ranks' parts differ in more than their rows: {comm.allgather(_layout(part))}")
    payload = partial(_write_rows, comm=comm)
    if isinstance(part, PhysObj):
        tree = attributes.write_object(part, payload)
    else:
        tree = (
            attributes.write_attributes(part, payload) if isinstance(part, Attributes) else payload(part, "$")
        )
    return tree if comm.rank == 0 else None


def _layout(part: Container | Attributes) -> Any:
    if isinstance(part, Container):
        return part.backend, part.scalar.value, part.shape[1:]
    meta = repr((part.id, part.label, part.comment)) if isinstance(part, PhysObj) else None
    return (
        meta,
        part.slot_count,
        [(part.id_of(label), label, _layout(column)) for label, column in part.items()],
    )


def _write_rows(part: Container, place: str, comm: Comm) -> dict[str, Any]:
    counts = comm.allgather(len(part))
    shape = checked_shape((sum(counts), *part.shape[1:]))
    with together(comm):
        members = containers.arrays(part, f"rank {comm.rank}'s part of {place}.tensor")
    if "indices" in members:
        members["indices"] = members["indices"] + sum(counts[: comm.rank]) * math.prod(shape[1:])
    joined = {}
    for name, numbers in members.items():
        texts = comm.gather(serialize(numbers)[1:-1]) or []
        joined[name] = orjson.Fragment(b"[%b]" % b",".join(filter(None, texts)))
    return containers.document(part, shape, joined, place)
