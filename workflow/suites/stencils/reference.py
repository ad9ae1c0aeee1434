"""The finite-volume operators of a C-grid, in NumPy. Fields have shape (elements, levels).

`mesh` is a dict of the tables and measures of a `kernelproof.mesh.Mesh`.
"""

import numpy as np

from kernelproof import Scaled


def neighbours(values, table):
    """(elements, neighbours, ...): each neighbour's values, and 0 for a missing one."""
    found = values[table]
    found[table == -1] = 0
    return found


def weighted_mean(field, table, weights):
    total = weights.sum(axis=1, keepdims=True)
    return (weights[:, :, None] * neighbours(field, table)).sum(axis=1) / np.where(total == 0, 1, total)


def inner_edges(mesh):
    return (mesh["e2c"] != -1).all(axis=1)


def gradient(mesh, field):
    """Along each edge's normal. Nothing flows through a boundary."""
    behind, ahead = mesh["e2c"].T
    slope = (field[ahead] - field[behind]) / mesh["dual_edge_length"][:, None]
    return np.where(inner_edges(mesh)[:, None], slope, 0)


def divergence(mesh, field):
    """Gauss: the flow out through a cell's edges, over its area."""
    flow = neighbours(field * mesh["edge_length"][:, None], mesh["c2e"])
    return (mesh["c2e_sign"][:, :, None] * flow).sum(axis=1) / mesh["cell_area"][:, None]


def curl(mesh, field):
    """Stokes: the circulation round a vertex, over its dual area. A vertex of no cell has neither."""
    along = neighbours(field * mesh["dual_edge_length"][:, None], mesh["v2e"])
    area = np.where(mesh["dual_area"] == 0, 1, mesh["dual_area"])
    return (mesh["v2e_sign"][:, :, None] * along).sum(axis=1) / area[:, None]


def laplacian(mesh, field):
    return divergence(mesh, gradient(mesh, field))


def diffuse(mesh, field, coefficient):
    return field - coefficient * laplacian(mesh, laplacian(mesh, field))


def flux_difference(mesh, field, velocity):
    return divergence(mesh, velocity * cells_to_edges(mesh, field))


def cells_to_edges(mesh, field):
    """Linear between the two centres. A boundary edge takes its one cell's value."""
    first, second = neighbours(field, mesh["e2c"]).transpose(1, 0, 2)
    to_first, to_second = mesh["edge_cell_distance"].T[:, :, None]
    between = (to_second * first + to_first * second) / (to_first + to_second)
    return np.where(inner_edges(mesh)[:, None], between, first + second)


def edges_to_cells(mesh, field):
    """Each edge counts by the triangle that it spans with the cell's centre."""
    distances = neighbours(mesh["edge_cell_distance"], mesh["c2e"])
    height = np.where(mesh["c2e_sign"] == 1, distances[:, :, 0], distances[:, :, 1])
    return weighted_mean(field, mesh["c2e"], neighbours(mesh["edge_length"], mesh["c2e"]) * height / 2)


def cells_to_vertices(mesh, field):
    return weighted_mean(field, mesh["v2c"], neighbours(mesh["cell_area"], mesh["v2c"]))


def vertices_to_edges(mesh, field):
    return field[mesh["e2v"]].mean(axis=1)


def blur(mesh, field, rounds):
    for _ in range(rounds):
        field = edges_to_cells(mesh, cells_to_edges(mesh, field))
    return field


def vertical_derivative(field, thickness):
    return np.diff(field) / thickness


def nudge(field, target, rate, mask):
    return np.where(mask, field + rate * (target - field), field)


def cut_off(field, threshold):
    return np.where(abs(field) < threshold, 0, field)


def zero_curl_of_gradient(mesh, field, inside):
    """Zero on the vertices `inside`, which cells surround, as a sum of differences that cancel."""
    sizes = neighbours(abs(field), mesh["e2c"]).sum(axis=1)
    terms = neighbours(sizes, mesh["v2e"][inside]).sum(axis=1) / mesh["dual_area"][inside, None]
    return Scaled(np.zeros_like(terms), terms)


def zero_total_divergence(mesh, field):
    """Zero on every level, since what leaves one cell enters another."""
    terms = 2 * (abs(field) * mesh["edge_length"][:, None]).sum(axis=0)
    return Scaled(np.zeros_like(terms), terms)


def orders_of_convergence(tori):
    """A triangle's three neighbours leave a third derivative in the error, so the order is 1.

    That term has opposite signs in upright and inverted triangles, so a mean round a vertex has order 2.
    """
    halvings = len(tori) - 1
    return {"on cells": np.full(halvings, 1.0), "round vertices": np.full(halvings, 2.0)}
