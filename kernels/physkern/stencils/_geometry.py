"""A mesh as its edges see it, and the terms of each linear operator on it."""

import zlib

import numpy as np
from numpy.typing import ArrayLike

from physkern._arrays import Shape, as_array, check_finite
from physkern.stencils._fields import Array
from physkern.stencils._stencil import Terms

MAX_ELEMENTS = 2**31 - 1  # of each kind, since the kernel's indices have 32 bits
OUTWARD = np.array([1.0, -1.0])  # an edge's normal leaves its first cell and enters its second


class Geometry:
    """Checked, private copies of the arrays that `Grid` describes."""

    def __init__(
        self,
        e2c: ArrayLike,
        e2v: ArrayLike,
        edge_sign: ArrayLike,
        edge_length: ArrayLike,
        dual_edge_length: ArrayLike,
        edge_cell_distance: ArrayLike,
        cell_area: ArrayLike,
        dual_area: ArrayLike,
    ) -> None:
        self.cell_area = _measure("cell_area", cell_area, (None,))
        self.dual_area = _measure("dual_area", dual_area, (None,), zero_allowed=True)
        self.length = _measure("edge_length", edge_length, (None,))
        edges = len(self.length)
        self.dual_length = _measure("dual_edge_length", dual_edge_length, (edges,))
        self.distance = _measure("edge_cell_distance", edge_cell_distance, (edges, 2), zero_allowed=True)
        self.e2c = indices("e2c", e2c, (edges, 2), -1, len(self.cell_area))
        self.e2v = indices("e2v", e2v, (edges, 2), 0, len(self.dual_area))
        self.sign = as_array("edge_sign", edge_sign, (edges,)).copy()
        self.inner = (self.e2c != -1).all(axis=1)
        for fault, wrong in {
            "has an edge_sign other than 1 or -1": abs(self.sign) != 1,
            "has no cell, or the same one twice": self.e2c[:, 0] == self.e2c[:, 1],
            "ends at a vertex whose dual_area is 0": (self.dual_area[self.e2v] == 0).any(axis=1),
            "has an edge_cell_distance of 0 to both cells": self.inner & ~self.distance.any(axis=1),
        }.items():
            if wrong.any():
                raise ValueError(f"edge {wrong.argmax()} {fault}")

    def checksum(self) -> list[int]:
        return [zlib.crc32(array) for array in vars(self).values()]

    def gradient(self) -> Terms:
        edge = np.flatnonzero(self.inner)
        return Terms(edge, self.e2c[edge, 1], 1 / self.dual_length[edge], centres=self.e2c[:, 0].clip(0))

    def divergence(self) -> Terms:
        edge, side, cell = self._sides()
        return Terms(cell, edge, OUTWARD[side] * self.length[edge] / self.cell_area[cell])

    def curl(self) -> Terms:
        edge, end = np.indices(self.e2v.shape).reshape(2, -1)
        vertex = self.e2v[edge, end]
        counterclockwise = self.sign[edge] * (2 * end - 1)
        return Terms(vertex, edge, counterclockwise * self.dual_length[edge] / self.dual_area[vertex])

    def laplacian(self) -> Terms:
        edge, side, cell = self._sides(self.inner[:, None])
        weights = self.length[edge] / (self.dual_length[edge] * self.cell_area[cell])
        return Terms(cell, self.e2c[edge, 1 - side], weights, centres=np.arange(len(self.cell_area)))

    def cells_to_edges(self) -> Terms:
        edge, side, cell = self._sides()
        return _mean(edge, cell, np.where(self.inner[edge], self.distance[edge, 1 - side], 1))

    def edges_to_cells(self) -> Terms:
        edge, side, cell = self._sides()
        return _mean(cell, edge, self.length[edge] * self.distance[edge, side])

    def cells_to_vertices(self) -> Terms:
        edge, _, cell = self._sides()
        vertex, cell = np.divmod(np.unique(self.e2v[edge].T * MAX_ELEMENTS + cell), MAX_ELEMENTS)
        return _mean(vertex, cell, self.cell_area[cell])

    def vertices_to_edges(self) -> Terms:
        return _mean(np.arange(self.e2v.size) // 2, self.e2v.ravel(), np.ones(self.e2v.size))

    def _sides(self, among: Array | bool = True) -> tuple[Array, Array, Array]:
        """Each meeting of an edge with a cell: the edge, the cell's column in `e2c`, and the cell."""
        edge, side = np.nonzero((self.e2c != -1) & among)
        return edge, side, self.e2c[edge, side]


def indices(name: str, value: ArrayLike, shape: Shape, low: int, stop: int) -> Array:
    array = as_array(name, value, shape, np.int64).copy()
    if (wrong := (np.asarray(value) < low) | (np.asarray(value) >= stop)).any():
        raise ValueError(f"{name} must be from {low} to {stop - 1}, but holds {np.asarray(value)[wrong][0]}")
    return array


def _mean(rows: Array, sources: Array, weights: Array) -> Terms:
    kept = weights > 0
    rows, sources, weights = rows[kept], sources[kept], weights[kept]
    return Terms(rows, sources, weights / np.bincount(rows, weights)[rows])


def _measure(name: str, value: ArrayLike, shape: Shape, zero_allowed: bool = False) -> Array:
    if np.ndim(value) and len(np.asarray(value)) > MAX_ELEMENTS:
        raise ValueError(f"{name} must have at most {MAX_ELEMENTS} rows")
    array = as_array(name, value, shape).copy()
    check_finite(name, array)
    if (wrong := array < 0 if zero_allowed else array <= 0).any():
        rule = "not be negative" if zero_allowed else "be positive"
        raise ValueError(f"{name} must {rule}, but holds {array[wrong][0]}")
    return array
