"""The horizontal operators of a C-grid: scalars on cells, normal velocity on edges, curl on vertices."""

import inspect
import zlib
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from physkern._arrays import as_array, contiguous, integer, non_negative, together, unaliased
from physkern.math.elementwise import multiply, scale, subtract
from physkern.mpi import Comm, gather_rows, split
from physkern.stencils._fields import Array, as_field, destination
from physkern.stencils._geometry import Geometry, indices
from physkern.stencils._halo import HaloStencil
from physkern.stencils._stencil import Stencil

Location = Literal["cells", "edges", "vertices"]

# Each linear operator's source and target. `Geometry` has a method of the same name for its terms.
_MAPS: dict[str, tuple[Location, Location]] = {
    "gradient": ("cells", "edges"),
    "divergence": ("edges", "cells"),
    "curl": ("edges", "vertices"),
    "laplacian": ("cells", "cells"),
    "cells_to_edges": ("cells", "edges"),
    "edges_to_cells": ("edges", "cells"),
    "cells_to_vertices": ("cells", "vertices"),
    "vertices_to_edges": ("vertices", "edges"),
}


class Grid:
    """A mesh of any polygons. A field has one row for each element, and any further axes are its levels.

    `e2c` and `e2v` are `(edges, 2)` and 0-based. An edge's normal points from its first cell to its second,
    and -1 stands for a cell beyond the boundary. `edge_sign` is 1 where the second vertex lies to the left
    of the normal, else -1. `edge_cell_distance` is `(edges, 2)`, from the edge to each cell's centre.

    With `comm`, every rank gives the whole mesh, and from then on only the rows of a field that it has
    `owned`. `cell_owner` gives each cell's rank, by default in even runs of the numbering. Edges and
    vertices go with a cell of theirs. Every call is then collective.
    """

    def __init__(
        self,
        *,
        e2c: ArrayLike,
        e2v: ArrayLike,
        edge_sign: ArrayLike,
        edge_length: ArrayLike,
        dual_edge_length: ArrayLike,
        edge_cell_distance: ArrayLike,
        cell_area: ArrayLike,
        dual_area: ArrayLike,
        comm: Comm = None,
        cell_owner: ArrayLike | None = None,
    ) -> None:
        self._comm = comm
        self._rank: int = 0 if comm is None else comm.rank
        with together(comm):
            self._geometry = Geometry(
                e2c, e2v, edge_sign, edge_length, dual_edge_length, edge_cell_distance, cell_area, dual_area
            )
            self._owners = _owners(self._geometry, cell_owner, 1 if comm is None else comm.size)
        if comm is not None:
            self._agree(
                "mesh and cell_owner", (self._geometry.checksum(), zlib.crc32(self._owners["cells"].data))
            )
        self._sizes = {place: int((owner == self._rank).sum()) for place, owner in self._owners.items()}
        self._stencils: dict[str, Stencil | HaloStencil] = {}

    @classmethod
    def from_mesh(cls, mesh: Any, *, comm: Comm = None, cell_owner: ArrayLike | None = None) -> Self:
        """From any object that has the arrays as attributes of the same names."""
        with together(comm):
            arrays = {name: getattr(mesh, name) for name in inspect.signature(Geometry).parameters}
        return cls(**arrays, comm=comm, cell_owner=cell_owner)

    def owned(self, location: Location) -> Array:
        """The elements whose rows this rank holds, in rising order."""
        if location not in self._owners:
            raise ValueError(f"location must be one of {', '.join(self._owners)}, not {location!r}")
        return np.flatnonzero(self._owners[location] == self._rank)

    def collect(self, location: Location, field: ArrayLike) -> Array | None:
        """The whole field in the mesh's numbering on rank 0, and None on the others."""
        with together(self._comm):
            part = _rows("field", field, len(self.owned(location)), location)
        self._agree("location", location)
        if (joined := part if self._comm is None else gather_rows(part, self._comm)) is None:
            return None
        whole = np.empty_like(joined)
        whole[np.argsort(self._owners[location], kind="stable")] = joined
        return whole

    def gradient(self, field: ArrayLike, out: Array | None = None) -> Array:
        """Cells to edges: the slope along the normal. It is 0 on the boundary."""
        return self._linear("gradient", field, out)

    def divergence(self, field: ArrayLike, out: Array | None = None) -> Array:
        """Edges to cells: the outflow per area."""
        return self._linear("divergence", field, out)

    def curl(self, field: ArrayLike, out: Array | None = None) -> Array:
        """Edges to vertices: the counterclockwise circulation per area, over the edges that exist."""
        return self._linear("curl", field, out)

    def laplacian(self, field: ArrayLike, out: Array | None = None) -> Array:
        """Cells to cells: the divergence of the gradient."""
        return self._linear("laplacian", field, out)

    def cells_to_edges(self, field: ArrayLike, out: Array | None = None) -> Array:
        """Linear between the two centres. A boundary edge takes its one cell's value."""
        return self._linear("cells_to_edges", field, out)

    def edges_to_cells(self, field: ArrayLike, out: Array | None = None) -> Array:
        """The mean of a cell's edges, weighted by their length times their distance."""
        return self._linear("edges_to_cells", field, out)

    def cells_to_vertices(self, field: ArrayLike, out: Array | None = None) -> Array:
        """The mean of the cells round a vertex, weighted by their areas."""
        return self._linear("cells_to_vertices", field, out)

    def vertices_to_edges(self, field: ArrayLike, out: Array | None = None) -> Array:
        """The mean of an edge's ends."""
        return self._linear("vertices_to_edges", field, out)

    def diffuse(self, field: ArrayLike, coefficient: float, out: Array | None = None) -> Array:
        """Cells to cells: one step of fourth-order diffusion, `field - coefficient × ∇²∇² field`."""
        with together(self._comm):
            values, out = self._operands(field, "cells", out, "cells")
            coefficient = non_negative("coefficient", coefficient)
        self._agree_on_call("diffuse", values, coefficient)
        change = self._apply("laplacian", self._apply("laplacian", values))
        return subtract(values, scale(change, coefficient, out=change), out=out)

    def flux_difference(self, field: ArrayLike, velocity: ArrayLike, out: Array | None = None) -> Array:
        """Cells to cells: the divergence of `velocity × cells_to_edges(field)`, with `velocity` on edges."""
        with together(self._comm):
            values, out = self._operands(field, "cells", out, "cells")
            velocity = as_array("velocity", velocity, (self._sizes["edges"], *values.shape[1:]), values.dtype)
        self._agree_on_call("flux_difference", values)
        flux = self._apply("cells_to_edges", values)
        return self._apply("divergence", multiply(flux, velocity, out=flux), out)

    def blur(self, field: ArrayLike, rounds: int, out: Array | None = None) -> Array:
        """Cells to cells: interpolates to the edges and back, `rounds` times."""
        with together(self._comm):
            values, out = self._operands(field, "cells", out, "cells")
            rounds = integer("rounds", rounds, low=1)
        self._agree_on_call("blur", values, rounds)
        on_edges = None
        for _ in range(rounds):
            on_edges = self._apply("cells_to_edges", values, on_edges)
            values = self._apply("edges_to_cells", on_edges, out)
        return out

    def _linear(self, name: str, field: ArrayLike, out: Array | None) -> Array:
        source, target = _MAPS[name]
        with together(self._comm):
            values, out = self._operands(field, source, out, target)
        self._agree_on_call(name, values)
        return self._apply(name, unaliased(values, out), out)

    def _operands(
        self, field: ArrayLike, source: Location, out: Array | None, target: Location
    ) -> tuple[Array, Array]:
        values = _rows("field", field, self._sizes[source], source)
        return values, destination(out, (self._sizes[target], *values.shape[1:]), values.dtype)

    def _apply(self, name: str, field: Array, out: Array | None = None) -> Array:
        source, target = _MAPS[name]
        if name not in self._stencils:
            terms = getattr(self._geometry, name)()
            if self._comm is None:
                self._stencils[name] = Stencil(terms, self._sizes[target])
            else:
                self._stencils[name] = HaloStencil(
                    terms, self._owners[target], self._owners[source], self._comm
                )
        if out is None:
            out = np.empty((self._sizes[target], *field.shape[1:]), field.dtype)
        with contiguous(out) as buffer:
            self._stencils[name](field, buffer)
        return out

    def _agree_on_call(self, name: str, field: Array, *settings: float) -> None:
        self._agree("operator, levels, dtype and settings", (name, field.shape[1:], field.dtype, *settings))

    def _agree(self, what: str, value: Any) -> None:
        """Ranks that disagree would wait for ever, or exchange halos that do not fit."""
        if self._comm is not None and any(other != value for other in self._comm.allgather(value)):
            raise ValueError(f"all ranks must give the same {what}")


def _rows(name: str, value: ArrayLike, rows: int, location: Location) -> Array:
    field = as_field(name, value)
    if field.shape[:1] != (rows,):
        raise ValueError(f"{name} must have a row for each of {rows} {location}, but has shape {field.shape}")
    return field


def _owners(geometry: Geometry, cell_owner: ArrayLike | None, ranks: int) -> dict[Location, Array]:
    count = len(geometry.cell_area)
    if cell_owner is None:
        cell_owner = np.repeat(np.arange(ranks), np.diff(split(count, ranks)))
    cells = indices("cell_owner", cell_owner, (count,), 0, ranks)
    edges = cells[geometry.e2c.max(axis=1)]
    vertices = np.zeros(len(geometry.dual_area), np.int64)
    np.maximum.at(vertices, geometry.e2v.ravel(), edges.repeat(2))
    return {"cells": cells, "edges": edges, "vertices": vertices}
