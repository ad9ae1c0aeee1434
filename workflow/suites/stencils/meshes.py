"""The meshes of this suite, and how a kernel gets one."""

import os
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from kernelproof import mesh as meshes
from physkern.stencils import Grid

ARRAYS = (
    *("c2e", "c2e_sign", "e2c", "e2v", "v2c", "v2e", "v2e_sign", "edge_sign"),
    *("cell_area", "dual_area", "edge_length", "dual_edge_length", "edge_cell_distance"),
)


def polygons():
    """A heptagon, two quadrilaterals, a clockwise triangle, an island, and a vertex of no cell."""
    points = [(0, 0), (2, 0), (3, 1), (3.2, 2), (2, 3), (1, 3.1), (-0.5, 2), (4, -1), (5, 1), (5, 3), (4, 4)]
    points += [(7, 0), (8, 0), (7, 1.5), (9, 9)]
    cells = [[0, 1, 2, 3, 4, 5, 6], [1, 7, 8, 2], [2, 8, 9, 3], [3, 10, 9], [11, 12, 13]]
    return meshes.from_corners(points, [corners + [-1] * (7 - len(corners)) for corners in cells])


BUILT_IN = {
    "sphere": lambda: meshes.icosahedral(2, radius=6371229.0),
    "large torus": lambda: meshes.torus(64, 66),
    "torus": lambda: meshes.torus(5, 6),
    "limited": lambda: meshes.shuffled(meshes.limited_area(3, degrees=50)),
    "polygons": polygons,
}
# The config key `mesh` adds a user's own grid.
OWN = [Path(path).name] if (path := os.environ.get("KERNELPROOF_MESH")) else []


@cache
def named(name):
    return meshes.configured() if name in OWN else BUILT_IN[name]()


def arrays(mesh):
    return {name: getattr(mesh, name) for name in ARRAYS}


def grid(mesh, **options):
    return Grid.from_mesh(SimpleNamespace(**mesh), **options)


def partitioned(mesh, comm, partition):
    cells = np.arange(len(mesh["cell_area"]))
    owner = {"runs": None, "dealt": cells % comm.size, "last rank": np.full_like(cells, comm.size - 1)}
    return grid(mesh, comm=comm, cell_owner=owner[partition])
