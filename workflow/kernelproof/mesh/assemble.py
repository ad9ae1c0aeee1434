"""Builds a mesh from its cells' corners, keeping whatever else is given and agrees with them."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelproof.mesh import topology
from kernelproof.mesh.model import MISSING, Mesh, MeshError, Table
from kernelproof.mesh.surface import Floats, Surface
from kernelproof.mesh.topology import Ints, Sides

Arrays = dict[str, NDArray[Any]]
EDGE_MEASURES = ("edge_length", "dual_edge_length", "edge_cell_distance")


@dataclass
class Draft:
    """What is known of a mesh. `stored` holds any further arrays, under their names in `Mesh`."""

    surface: Surface
    vertex_xyz: Floats
    c2v: Ints
    stored: Arrays = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def assemble(draft: Draft) -> Mesh:
    surface, stored, notes = draft.surface, dict(draft.stored), list(draft.notes)
    with np.errstate(invalid="ignore", divide="ignore"):
        vertex_xyz = surface.project(draft.vertex_xyz)
    c2v = topology.corners(draft.c2v, len(vertex_xyz))
    if (lost := ~np.isfinite(vertex_xyz).all(axis=1)).any():
        raise MeshError(f"vertex {lost.argmax()} has no valid coordinates")
    sides = topology.sides(c2v, stored.get("c2e"), stored.get("e2v"))

    tables = topology.tables(sides, len(vertex_xyz))
    rebuilt = _keep_stored(tables, stored, notes)
    if {"e2v", "c2e"} <= rebuilt:  # the file's numbers may now stand for other edges
        for name in EDGE_MEASURES:
            stored.pop(name, None)
    if "e2c" in rebuilt:
        stored.pop("edge_cell_distance", None)
    if "c2e_sign" in stored:
        _follow_orientation(tables, stored, notes, usable="c2e" not in rebuilt)

    geometry = _geometry(surface, vertex_xyz, sides, tables, stored, notes)
    arrays: Arrays = {**tables, **geometry}
    return Mesh(surface, c2v, **arrays, notes=tuple(notes))


def _keep_stored(tables: dict[str, Table], stored: Arrays, notes: list[str]) -> set[str]:
    """Swap in each stored table that names the same neighbours. Returns the names of the others."""
    rebuilt = set()
    for name in sorted(tables.keys() & stored.keys()):
        if wrong := topology.differing_rows(stored[name], tables[name]):
            rows = f"{wrong} of {len(tables[name])} rows"
            notes.append(f"{name} contradicts the cells' corners in {rows}, and was rebuilt from them")
            rebuilt.add(name)
        elif not name.startswith("e") or stored[name].shape[1] == 2:
            tables[name] = np.array(stored[name], np.int32, order="C")
    return rebuilt


def _follow_orientation(tables: dict[str, Table], stored: Arrays, notes: list[str], usable: bool) -> None:
    """Order each edge's cells so that the stored normal points from the first to the second."""
    c2e, e2c, sign = tables["c2e"], tables["e2c"], stored["c2e_sign"]
    if usable and sign.shape == c2e.shape:
        cell, slot = np.nonzero(c2e != MISSING)
        edge = c2e[cell, slot]
        agreement = np.where(e2c[edge, 0] == cell, 1, -1) * sign[cell, slot]
        backward = np.bincount(edge, agreement) < 0
        if np.array_equal(agreement, np.where(backward, -1, 1)[edge]):
            if backward.any():
                notes.append(f"e2c was reversed on {backward.sum()} edges to follow the stored orientation")
                for arrays, name in ((tables, "e2c"), (stored, "edge_cell_distance")):
                    if name in arrays and arrays[name].shape == e2c.shape:
                        arrays[name] = np.where(backward[:, None], arrays[name][:, ::-1], arrays[name])
            return
    notes.append("the stored orientation contradicts the cells' corners, and was rebuilt from e2c")


def _geometry(
    surface: Surface, xyz: Floats, sides: Sides, tables: dict[str, Table], stored: Arrays, notes: list[str]
) -> Arrays:
    e2c, e2v = tables["e2c"], tables["e2v"]

    def choose(name: str, computed: Floats, signed: bool = False) -> Floats:
        if (given := stored.get(name)) is None:
            return computed
        if given.shape == computed.shape:
            given = given if signed else np.where(computed > 0, given, 0.0)
            if np.isfinite(given).all() and (signed or np.array_equal(given > 0, computed > 0)):
                return np.array(given, np.float64, order="C")
        notes.append(f"{name} holds unusable values, and was computed from the cells' corners")
        return computed

    tail, head = xyz[e2v[:, 0]], xyz[e2v[:, 1]]
    edge_xyz = surface.project(tail + surface.offset(tail, head) / 2)
    length = surface.distance(tail, head)
    means = _corner_means(surface, xyz, sides)
    # Two right triangles can share a circumcentre, and no gradient exists between them.
    for centres in (choose("cell_xyz", means, signed=True), means):
        with np.errstate(invalid="ignore", divide="ignore"):
            cell_xyz = surface.project(centres)
        reach = np.where(e2c == MISSING, 0.0, surface.distance(edge_xyz[:, None], cell_xyz[e2c]))
        if centres is means or (reach.sum(axis=1) > 1e-9 * length).all():
            break
        notes.append("cell_xyz puts neighbouring centres together, and was computed from the cells' corners")

    # A cell is a fan of triangles, one from its centre to each side. Half of each goes to either corner.
    fan = surface.area(cell_xyz[sides.cell], xyz[sides.start], xyz[sides.end])
    signed_area: NDArray[Any] = np.bincount(sides.cell, fan)
    dual_area = sum(np.bincount(corner, abs(fan) / 2, len(xyz)) for corner in (sides.start, sides.end))
    for what, size in (("cell {} has no area", signed_area), ("edge {} has no length", length)):
        if (empty := ~(abs(size) > 0)).any():
            raise MeshError(what.format(empty.argmax()))

    # Walking a cell counterclockwise, the corner ahead lies to the left of the outward normal.
    edge_sign = np.empty(len(e2v), np.int8)
    edge_sign[sides.edge] = (
        topology.windings(sides, signed_area)[sides.cell]
        * np.where(e2c[sides.edge, 0] == sides.cell, 1, -1)
        * np.where(e2v[sides.edge, 1] == sides.end, 1, -1)
    )
    return {
        "edge_sign": edge_sign,
        "cell_xyz": cell_xyz,
        "edge_xyz": edge_xyz,
        "vertex_xyz": xyz,
        "cell_area": choose("cell_area", abs(signed_area)),
        "dual_area": choose("dual_area", np.asarray(dual_area)),
        "edge_length": choose("edge_length", length),
        "dual_edge_length": choose("dual_edge_length", reach.sum(axis=1)),
        "edge_cell_distance": choose("edge_cell_distance", reach),
    }


def _corner_means(surface: Surface, xyz: Floats, sides: Sides) -> Floats:
    counts = np.bincount(sides.cell)
    firsts = np.cumsum(counts) - counts
    anchor = xyz[sides.start[firsts]]
    offsets = surface.offset(anchor[sides.cell], xyz[sides.start])
    return anchor + np.add.reduceat(offsets, firsts) / counts[:, None]
