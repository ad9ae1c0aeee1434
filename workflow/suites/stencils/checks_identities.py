"""Checks whose answers come from calculus. No second implementation is involved."""

import meshes
import numpy as np
import reference

from kernelproof import Tolerance, check
from kernelproof.mesh import torus

CASES = {"mesh": ["sphere", "torus", "limited", *meshes.OWN], "dtype": [np.float64, np.float32]}


def curl_of_gradient(mesh, field, inside, comm):
    grid = meshes.partitioned(mesh, comm, "runs")
    curl = grid.collect("vertices", grid.curl(grid.gradient(field[grid.owned("cells")])))
    return None if curl is None else curl[inside]


@check(
    kernel=curl_of_gradient,
    reference=reference.zero_curl_of_gradient,
    params=CASES,
    distributed=True,
    reproducible=True,
    timed=False,
)
def curl_of_a_gradient_vanishes(data, mesh, dtype):
    mesh = meshes.named(mesh)
    surrounded = np.setdiff1d(mesh.e2v, mesh.e2v[(mesh.e2c == -1).any(axis=1)])
    field = data.smooth_field(mesh.cells, 5, dtype=dtype)
    return {"mesh": meshes.arrays(mesh), "field": field, "inside": surrounded}


def total_divergence(mesh, field, comm):
    grid = meshes.partitioned(mesh, comm, "runs")
    divergence = grid.collect("cells", grid.divergence(field[grid.owned("edges")]))
    if divergence is None:
        return None
    return (mesh["cell_area"][:, None] * divergence).sum(axis=0).astype(field.dtype)


@check(
    kernel=total_divergence,
    reference=reference.zero_total_divergence,
    params=CASES,
    distributed=True,
    reproducible=True,
    timed=False,
)
def divergence_sums_to_zero(data, mesh, dtype):
    """Walls close a mesh that has a boundary."""
    mesh = meshes.named(mesh)
    field = data.smooth_field(mesh.edges, 5, dtype=dtype)
    field[(mesh.e2c == -1).any(axis=1)] = 0
    return {"mesh": meshes.arrays(mesh), "field": field}


def orders_of_convergence(tori):
    """The rate at which the largest error falls each time that the spacing is halved."""
    errors = []
    for mesh, wave, exact in tori:
        grid = meshes.grid(mesh)
        error = grid.laplacian(wave) - exact
        errors.append([abs(error).max(), abs(grid.cells_to_vertices(error)).max()])
    on_cells, round_vertices = -np.diff(np.log2(errors), axis=0).T
    return {"on cells": on_cells, "round vertices": round_vertices}


@check(
    kernel=orders_of_convergence,
    reference=reference.orders_of_convergence,
    tolerance=Tolerance(atol=0.05, reason="an order of convergence is only approached on a finite mesh"),
    timed=False,
)
def laplacian_converges_on_the_torus(data):
    phase, tori = data.rng.uniform(0, 2 * np.pi), []
    for n in (16, 32, 64):
        mesh = torus(n, n)
        wave_vector = 2 * np.pi / np.array(mesh.surface.period)
        wave = np.sin(mesh.cell_xyz[:, :2] @ wave_vector + phase)
        tori.append((meshes.arrays(mesh), wave, -(wave_vector @ wave_vector) * wave))
    return {"tori": tori}
