"""Everything that follows from the cells' corners alone."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kernelproof.mesh.model import MISSING, MeshError, Table, packed

Ints = NDArray[np.integer]


@dataclass(frozen=True)
class Sides:
    """One entry for each side of each cell, in the order of `c2v`. An inner edge is two sides."""

    cell: Ints
    start: Ints  # vertex
    end: Ints  # vertex
    edge: Ints


def corners(c2v: Ints, vertices: int) -> Table:
    """`c2v` checked, and without the repeated corners that some files pad small polygons with."""
    if c2v.ndim != 2 or not c2v.size:
        raise MeshError(f"there are no cells: the table of their corners has shape {c2v.shape}")
    if (wrong := (c2v < MISSING) | (c2v >= vertices)).any():
        cell, slot = np.argwhere(wrong)[0]
        raise MeshError(f"cell {cell} has corner {c2v[cell, slot]}, but there are {vertices} vertices")
    table = packed(c2v)
    repeated = np.zeros(table.shape, bool)
    repeated[:, 1:] = (table[:, 1:] == table[:, :-1]) | (table[:, 1:] == table[:, :1])
    table = packed(np.where(repeated, MISSING, table))
    ordered = np.sort(table, axis=1)
    twice = ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] != MISSING)).any(axis=1)
    if (wrong := twice | ((table != MISSING).sum(axis=1) < 3)).any():
        raise MeshError(
            f"cell {wrong.argmax()} is no polygon: its corners are {c2v[wrong.argmax()].tolist()}"
        )
    return table


def sides(c2v: Table, c2e: Ints | None = None, e2v: Ints | None = None) -> Sides:
    """The cells' sides. Edges keep the numbers that `c2e` or `e2v` give them, as far as those fit."""
    cell, start, end = np.nonzero(c2v != MISSING)[0], c2v[c2v != MISSING], _turned(c2v, c2v, 1)
    keys, first, edge, uses = np.unique(
        _key(start, end), return_index=True, return_inverse=True, return_counts=True
    )
    if uses.max() > 2:
        side = first[uses.argmax()]
        raise MeshError(f"{uses.max()} cells share the edge between vertices {start[side]} and {end[side]}")
    numbers = None if c2e is None else _numbers_by_cells(c2v, c2e, first, edge)
    if numbers is None:
        numbers = _numbers_by_ends(keys, first, np.empty((0, 2), int) if e2v is None else e2v)
    return Sides(cell, start, end, numbers[edge])


def tables(sides: Sides, vertices: int) -> dict[str, Table]:
    """Every table but `c2v`, by name."""
    cells, edges = sides.cell.max() + 1, sides.edge.max() + 1
    e2c = grouped(sides.edge, sides.cell, edges, width=2)
    first = np.unique(sides.edge, return_index=True)[1]
    e2v = np.stack([sides.start[first], sides.end[first]], axis=1, dtype=np.int32)
    return {
        "c2e": grouped(sides.cell, sides.edge, cells),
        "c2c": grouped(sides.cell, e2c[sides.edge].sum(axis=1) - sides.cell, cells),
        "e2c": e2c,
        "e2v": e2v,
        "v2c": grouped(sides.start, sides.cell, vertices),
        "v2e": grouped(e2v.ravel(), np.arange(2 * edges) // 2, vertices),
        "v2v": grouped(e2v.ravel(), e2v[:, ::-1].ravel(), vertices),
    }


def grouped(rows: Ints, values: Ints, n: int, width: int = 0) -> Table:
    """The table of `n` rows that holds each value in its row, in the order given."""
    order = np.argsort(rows, kind="stable")
    counts = np.bincount(rows, minlength=n)
    table = np.full((n, max(width, int(counts.max()))), MISSING, np.int32)
    table[np.arange(table.shape[1]) < counts[:, None]] = values[order]
    return table


def differing_rows(stored: Ints, derived: Table) -> int:
    """How many rows name other neighbours, whatever their order."""
    if stored.ndim != 2 or len(stored) != len(derived):
        return len(derived)
    width = max(stored.shape[1], derived.shape[1])
    a, b = (
        np.sort(np.pad(table, ((0, 0), (width - table.shape[1], 0)), constant_values=MISSING), axis=1)
        for table in (stored, derived)
    )
    return int((a != b).any(axis=1).sum())


def windings(sides: Sides, signed_area: NDArray[np.float64]) -> Ints:
    """+1 for each cell whose corners run counterclockwise, else -1, so that neighbours agree."""
    winding = np.where(signed_area < 0, -1, 1)
    pairs = grouped(sides.edge, np.arange(len(sides.edge)), sides.edge.max() + 1, width=2)
    one, other = pairs[pairs[:, 1] != MISSING].T
    a, b = sides.cell[one], sides.cell[other]
    alike = sides.start[one] == sides.end[other]  # cells wound alike pass their edge in opposite directions
    if np.array_equal(alike, winding[a] == winding[b]):
        return winding

    # Some cells are folded over, as at the seam of a periodic file that states no period. Join cell c,
    # and its mirror image c + n, to whichever image of each neighbour is wound alike; the majority decides.
    from scipy.sparse import coo_array, csgraph

    n = len(winding)
    links = np.concatenate([a, a + n]), np.concatenate([b + n * ~alike, b + n * alike])
    _, sheet = csgraph.connected_components(coo_array((np.ones(2 * len(a)), links), (2 * n, 2 * n)))
    if (sheet[:n] == sheet[n:]).any():
        raise MeshError("the cells form a one-sided surface, which has no counterclockwise")
    votes = np.bincount(sheet, np.concatenate([winding, -winding]))[sheet[:n]]
    return np.where(np.where(votes == 0, sheet[:n] < sheet[n:], votes > 0), 1, -1)


def _key(a: Ints, b: Ints) -> NDArray[np.int64]:
    return np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b)


def _turned(table: Ints, c2v: Table, by: int) -> Ints:
    """For each side, the entry of its cell's row that lies `by` slots further round."""
    cell, slot = np.nonzero(c2v != MISSING)
    return table[cell, (slot + by) % np.bincount(cell)[cell]]


def _numbers_by_cells(c2v: Table, c2e: Ints, first: Ints, edge: Ints) -> Ints | None:
    if c2e.ndim != 2 or len(c2e) != len(c2v) or c2e.shape[1] < c2v.shape[1]:
        return None
    for by in (0, 1, -1):  # formats differ in which corner a cell's first edge starts from
        stored = _turned(c2e, c2v, by)
        numbers = stored[first]
        if np.array_equal(numbers[edge], stored) and np.array_equal(np.sort(numbers), np.arange(len(first))):
            return numbers
    return None


def _numbers_by_ends(keys: Ints, first: Ints, e2v: Ints) -> Ints:
    """Each edge's row in `e2v`. Those that it lacks get the free numbers, in the order of their cells."""
    numbers = np.full(len(keys), MISSING)
    if e2v.ndim == 2 and e2v.shape[1] == 2:
        _, known, rows = np.intersect1d(keys, _key(*e2v[: len(keys)].T), return_indices=True)
        numbers[known] = rows
    lacking = np.flatnonzero(numbers == MISSING)
    free = np.ones(len(keys), bool)
    free[numbers[numbers != MISSING]] = False
    numbers[lacking[np.argsort(first[lacking])]] = np.flatnonzero(free)
    return numbers
