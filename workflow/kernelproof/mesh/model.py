"""What a mesh holds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelproof.mesh.surface import Floats, Surface

Table = NDArray[np.int32]
MISSING = -1


class MeshError(ValueError):
    """The input describes no usable mesh."""


class MeshWarning(UserWarning):
    """Part of a file contradicted its cells' corners, and was rebuilt from them."""


@dataclass(frozen=True, eq=False, repr=False)
class Location:
    """The cells, edges or vertices of a mesh. It serves as a dim of a test field."""

    name: str
    xyz: Floats
    neighbours: Table  # those that a smooth field is averaged over

    def __len__(self) -> int:
        return len(self.xyz)

    def __repr__(self) -> str:
        return f"<{len(self)} {self.name}>"


@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """Polygons on a sphere or a plane. Tables are 0-based, element first, with -1 for a missing neighbour.

    An edge's normal points from `e2c[:, 0]` to `e2c[:, 1]`. All arrays are read-only.
    """

    surface: Surface
    c2v: Table
    c2e: Table
    c2c: Table
    e2c: Table
    e2v: Table
    v2c: Table
    v2e: Table
    v2v: Table
    edge_sign: NDArray[np.int8]  # +1 where `e2v[:, 1]` lies to the left of the normal, else -1
    cell_xyz: Floats
    edge_xyz: Floats
    vertex_xyz: Floats
    cell_area: Floats
    dual_area: Floats  # around each vertex
    edge_length: Floats
    dual_edge_length: Floats  # between the centres of an edge's cells
    edge_cell_distance: Floats  # from an edge's middle to the centre of each cell in `e2c`
    notes: tuple[str, ...] = ()  # what reading the file had to mend

    def __post_init__(self) -> None:
        for array in vars(self).values():
            if isinstance(array, np.ndarray):
                _frozen(array)

    @cached_property
    def cells(self) -> Location:
        return Location("cells", self.cell_xyz, self.c2c)

    @cached_property
    def edges(self) -> Location:
        return Location("edges", self.edge_xyz, self.e2e)

    @cached_property
    def vertices(self) -> Location:
        return Location("vertices", self.vertex_xyz, self.v2v)

    @cached_property
    def e2e(self) -> Table:
        """The other edges of each edge's cells."""
        around = np.where(self.e2c[:, :, None] == MISSING, MISSING, self.c2e[self.e2c])
        around = around.reshape(len(around), -1)
        return _frozen(packed(np.where(around == _own(around), MISSING, around)))

    @cached_property
    def c2e_sign(self) -> NDArray[np.int8]:
        """+1 where the edge's normal points out of the cell, -1 where into it, 0 where there is no edge."""
        sign = np.where(self.e2c[self.c2e, 0] == _own(self.c2e), 1, -1)
        return _frozen((sign * (self.c2e != MISSING)).astype(np.int8))

    @cached_property
    def v2e_sign(self) -> NDArray[np.int8]:
        """+1 where the edge's normal runs counterclockwise round the vertex, else -1, or 0 for no edge."""
        sign = np.where(self.e2v[self.v2e, 1] == _own(self.v2e), 1, -1) * self.edge_sign[self.v2e]
        return _frozen((sign * (self.v2e != MISSING)).astype(np.int8))

    @property
    def closed(self) -> bool:
        """Whether every edge has two cells."""
        return bool((self.e2c != MISSING).all())

    def __repr__(self) -> str:
        sizes = f"{len(self.c2v)} cells, {len(self.e2v)} edges and {len(self.v2e)} vertices"
        return f"<Mesh of {sizes} on {self.surface}>"


def packed(table: NDArray[np.integer]) -> Table:
    """`table` with each row's missing entries last, and no column that is missing throughout."""
    missing = table == MISSING
    table = np.take_along_axis(table, np.argsort(missing, axis=1, kind="stable"), axis=1)
    return np.ascontiguousarray(table[:, : (~missing).sum(axis=1).max(initial=0)], np.int32)


def _own(table: NDArray[np.integer]) -> NDArray[np.integer]:
    return np.arange(len(table))[:, None]


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array
