"""Operators on a mesh against SciPy's sparse product, and smooth test fields against random ones."""

from functools import cache

import numpy as np
from scipy import sparse

from kernelproof import Tolerance
from kernelproof.benchmark import Race, benchmark
from kernelproof.mesh import icosahedral, shuffled
from physkern.stencils import Grid, vertical_derivative

REFINEMENT = {20 * 4**refinement: refinement for refinement in range(8)}


@cache
def sphere(cells, numbering="local"):
    return icosahedral(REFINEMENT[cells]) if numbering == "local" else shuffled(sphere(cells))


def matrices(mesh):
    """The divergence and the gradient of a closed mesh of triangles."""
    cells = np.arange(mesh.c2e.size) // 3
    outward = sparse.csr_array((mesh.c2e_sign.ravel() * 1.0, (cells, mesh.c2e.ravel())))
    divergence = sparse.diags_array(1 / mesh.cell_area) @ outward @ sparse.diags_array(mesh.edge_length)
    return divergence, sparse.diags_array(-1 / mesh.dual_edge_length) @ outward.T


def race(operator, matrix, field):
    matrix = sparse.csr_array(matrix).astype(field.dtype).sorted_indices()
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    out = operator(field)
    return Race(
        ours=lambda: operator(field, out=out),
        peers={"scipy.sparse": lambda: matrix @ field},
        bytes_moved=field.nbytes + out.nbytes,
        tolerance=Tolerance(atol=float(8 * np.finfo(field.dtype).eps * abs(matrix).sum(axis=1).max())),
    )


@benchmark(
    params=[
        {"cells": [320, 5120], "levels": [80], "numbering": ["local"], "dtype": [np.float64]},
        {"cells": [81920], "levels": [80], "numbering": ["local", "shuffled"], "dtype": [np.float64]},
        {"cells": [81920], "levels": [80], "numbering": ["local"], "dtype": [np.float32]},
        {"cells": [81920], "levels": [1, 7, 47], "numbering": ["local"], "dtype": [np.float64]},
    ],
    target=lambda cells, levels: 3.0 if (cells, levels) == (81920, 80) else None,
)
def mesh_laplacian(data, cells, levels, numbering, dtype):
    mesh = sphere(cells, numbering)
    divergence, gradient = matrices(mesh)
    field = data.random_field(cells, levels, dtype=dtype)
    return race(Grid.from_mesh(mesh).laplacian, divergence @ gradient, field)


@benchmark(params={"operator": ["divergence", "gradient"], "cells": [81920], "levels": [80]}, target=2.0)
def mesh_derivative(data, operator, cells, levels):
    mesh = sphere(cells)
    matrix = dict(zip(["divergence", "gradient"], matrices(mesh), strict=True))[operator]
    return race(getattr(Grid.from_mesh(mesh), operator), matrix, data.random_field(matrix.shape[1], levels))


@benchmark(params={"cells": [320, 81920], "levels": [80]}, target=2.0)
def half_level_derivative(data, cells, levels):
    field, thickness = data.random_field(cells, levels + 1), data.random_field(levels, low=20, high=500)
    out, theirs = np.empty((2, cells, levels))
    return Race(
        ours=lambda: vertical_derivative(field, thickness, out=out),
        peers={
            "numpy": lambda: np.divide(np.subtract(field[:, 1:], field[:, :-1], theirs), thickness, theirs)
        },
        bytes_moved=field.nbytes + out.nbytes,
    )


@benchmark(params={"cells": [327680], "levels": [80]}, target=1 / 3)
def smooth_field(data, cells, levels):
    location = sphere(cells).cells
    return Race(
        ours=lambda: data.smooth_field(location, levels),
        peers={"random_field": lambda: data.random_field(location, levels)},
        answer=lambda field: (field.shape, bool(-1 <= field.min() < -0.9 and 0.9 < field.max() < 1)),
        unequal="the values are meant to differ, so only shape and range are compared",
    )
