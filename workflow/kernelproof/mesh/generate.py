"""Generated meshes. The ready-made ones are triangles, centred on their circumcentres as in ICON."""

import dataclasses
import itertools
import math
import operator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernelproof.mesh import topology
from kernelproof.mesh.assemble import Draft, assemble
from kernelproof.mesh.model import MISSING, Mesh, Table
from kernelproof.mesh.surface import Floats, Plane, Sphere, Surface

MAX_CELLS = 20 * 4**12  # the tables' 32-bit indices hold no finer sphere's edges


def icosahedral(refinement: int, radius: float = 1.0) -> Mesh:
    """A sphere of `20 * 4**refinement` cells. Twelve vertices have five neighbours, the others six."""
    _check_count("refinement", refinement, 0, 12)
    sphere = Sphere(_checked_length("radius", radius))
    xyz, c2v = _icosahedron()
    xyz = sphere.project(xyz)
    for _ in range(refinement):
        sides = topology.sides(c2v)
        middles = np.empty((sides.edge.max() + 1, 3))
        middles[sides.edge] = sphere.project(xyz[sides.start] + xyz[sides.end])
        (a, b, c), (ab, bc, ca) = c2v.T, (len(xyz) + sides.edge).reshape(-1, 3).T
        c2v = np.stack([a, ab, ca, ab, b, bc, ab, bc, ca, ca, bc, c], axis=1).reshape(-1, 3)
        xyz = np.concatenate([xyz, middles])
    first, second, third = xyz[c2v.T]
    return _from_triangles(sphere, xyz, c2v, np.cross(second - first, third - first))


def torus(columns: int, rows: int, length: float = 1.0) -> Mesh:
    """A doubly periodic plane of `2 * columns * rows` equilateral cells, `length` long in x."""
    _check_count("columns", columns, 3, MAX_CELLS // 8)
    _check_count("rows", rows, 4, MAX_CELLS // (2 * columns))
    if rows % 2:
        raise ValueError(f"rows must be even, since every other row is shifted, not {rows}")
    side = _checked_length("length", length) / columns
    height = side * math.sqrt(3) / 2
    row, column = np.divmod(np.arange(rows * columns), columns)
    xyz = np.stack([(column + row % 2 / 2) * side, row * height, 0 * row], axis=1)

    def vertex(up: int, right: int) -> Table:
        return (row + up) % rows * columns + (column + right + up * (row % 2)) % columns

    upright, inverted = [vertex(0, 0), vertex(0, 1), vertex(1, 0)], [vertex(0, 1), vertex(1, 1), vertex(1, 0)]
    c2v = np.stack(upright + inverted, axis=1).reshape(-1, 3)
    centres = xyz[:, None] + [(side / 2, height / 3, 0), (side, 2 * height / 3, 0)]
    return _from_triangles(Plane((length, rows * height)), xyz, c2v, centres.reshape(-1, 3))


def limited_area(refinement: int, degrees: float = 60.0, radius: float = 1.0) -> Mesh:
    """The cells of an icosahedral sphere that lie within `degrees` of the north pole."""
    whole = icosahedral(refinement, radius)
    if not 0 < degrees <= 180:
        raise ValueError(f"degrees must be above 0 and at most 180, not {degrees}")
    inside = whole.cell_xyz[:, 2] >= radius * math.cos(math.radians(degrees))
    if not inside.any():
        raise ValueError(f"no cell lies within {degrees} degrees of the pole at refinement {refinement}")
    return _from_triangles(whole.surface, whole.vertex_xyz, whole.c2v[inside], whole.cell_xyz[inside])


def from_corners(points: ArrayLike, c2v: ArrayLike, radius: float | None = None) -> Mesh:
    """Any polygons: `(n, 2)` points in the plane, or `(n, 3)` points on a sphere of `radius`."""
    xyz, table = np.array(points, np.float64), np.asarray(c2v)
    if xyz.shape[1:] != (columns := 2 if radius is None else 3,):
        raise ValueError(f"points must have shape (n, {columns}), not {xyz.shape}")
    if table.dtype.kind not in "iu":
        raise TypeError(f"c2v must hold integers, not {table.dtype}")
    surface = Plane() if radius is None else Sphere(_checked_length("radius", radius))
    return assemble(Draft(surface, np.pad(xyz, ((0, 0), (0, 3 - columns))), table.astype(np.int64)))


def shuffled(mesh: Mesh, seed: int = 0) -> Mesh:
    """The same mesh with its cells, edges and vertices numbered at random."""
    rng = np.random.default_rng(seed)
    counts = {"c": len(mesh.c2v), "e": len(mesh.e2v), "v": len(mesh.v2v)}
    old = {kind: rng.permutation(count) for kind, count in counts.items()}
    new = {kind: np.append(np.argsort(order), MISSING).astype(np.int32) for kind, order in old.items()}
    arrays: dict[str, Any] = {}
    for name in (field.name for field in dataclasses.fields(mesh)):
        if isinstance(array := getattr(mesh, name), np.ndarray):
            # An array's first letter tells what its rows stand for, and a table's last what its entries do.
            kind = {"dual_area": "v", "dual_edge_length": "e"}.get(name, name[0])
            rows = array[old[kind]]
            arrays[name] = new[name[-1]][rows] if name[1] == "2" else rows
    return dataclasses.replace(mesh, **arrays)


def _from_triangles(surface: Surface, xyz: Floats, c2v: Table, centres: Floats) -> Mesh:
    """Numbers the vertices in the order of their cells, so that neighbours lie close in memory."""
    used, first, inverse = np.unique(c2v.ravel(), return_index=True, return_inverse=True)
    order = np.argsort(first)
    renumbered = np.argsort(order)[inverse].reshape(c2v.shape)
    return assemble(Draft(surface, xyz[used[order]], renumbered, {"cell_xyz": centres}))


def _icosahedron() -> tuple[Floats, Table]:
    golden = (1 + math.sqrt(5)) / 2
    xyz = np.array([np.roll((0, a, b), k) for k in range(3) for a in (-1, 1) for b in (-golden, golden)])
    joined = np.isclose(np.linalg.norm(xyz[:, None] - xyz, axis=2), 2)
    faces = [
        (a, b, c) if np.linalg.det(xyz[[a, b, c]]) > 0 else (a, c, b)
        for a, b, c in itertools.combinations(range(12), 3)
        if joined[a, b] and joined[b, c] and joined[c, a]
    ]
    return xyz, np.array(faces, np.int32)


def _check_count(name: str, value: int, low: int, high: int) -> None:
    if not low <= operator.index(value) <= high:
        raise ValueError(f"{name} must be from {low} to {high}, not {value}")


def _checked_length(name: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise ValueError(f"{name} must be positive and finite, not {value}")
    return float(value)
