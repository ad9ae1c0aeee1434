"""Measures the choices behind `smooth_field` on a mesh. Run `python -m kernelproof.study.smoothing`."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from kernelproof.mesh import Location, Mesh, icosahedral, limited_area, torus
from kernelproof.mesh.model import MISSING, Table, packed
from kernelproof.smooth import RETAINED, ROUNDS, Floats, smooth_values

SEEDS = 200
RANDOM_JUMP = 1 / 3  # the mean distance between two uniform values in [0, 1)


def fields(location: Location, through: Table | None = None, **settings: Any) -> Floats:
    """`(elements, seeds)`, averaged through the location's own neighbours or another table."""
    dim = location if through is None else dataclasses.replace(location, neighbours=through)
    draws = (
        smooth_values(np.random.default_rng(seed), [dim], [len(dim)], **settings) for seed in range(SEEDS)
    )
    return np.stack(list(draws), axis=1)


def jumps(field: Floats, neighbours: Table) -> Floats:
    """For each seed, the mean jump between neighbours over that of a random field."""
    element, slot = np.nonzero(neighbours != MISSING)
    return abs(field[element] - field[neighbours[element, slot]]).mean(axis=0) / RANDOM_JUMP


def two_steps(there: Table, back: Table) -> Table:
    """The distinct other elements that lie one step `there` and one step `back`."""
    table = np.where(there[:, :, None] == MISSING, MISSING, back[there]).reshape(len(there), -1)
    table.sort(axis=1)
    drop = (np.diff(table, prepend=MISSING) == 0) | (table == np.arange(len(table))[:, None])
    return packed(np.where(drop, MISSING, table))


def connectivities(mesh: Mesh) -> Iterator[dict[str, Any]]:
    for location, name, table in [
        (mesh.cells, "a shared edge (c2c)", mesh.c2c),
        (mesh.cells, "a shared vertex", two_steps(mesh.c2v, mesh.v2c)),
        (mesh.edges, "a shared cell (e2e)", mesh.e2e),
        (mesh.edges, "a shared vertex", two_steps(mesh.e2v, mesh.v2e)),
        (mesh.vertices, "a shared edge (v2v)", mesh.v2v),
    ]:
        found = jumps(fields(location, table), location.neighbours)
        yield {"location": location.name, "through": name, "reads": table.shape[1], "jump": found.mean()}


def boundaries(mesh: Mesh) -> Iterator[dict[str, Any]]:
    missing, own = mesh.c2c == MISSING, np.arange(len(mesh.cells))[:, None]
    rim = missing.any(axis=1)
    for name, table in {
        "left out": mesh.c2c,
        "replaced by the cell itself": np.where(missing, own, mesh.c2c),
        "read as index -1, the last cell": mesh.c2c % len(mesh.cells),
    }.items():
        field = fields(mesh.cells, table)
        row: dict[str, Any] = {"a missing neighbour is": name}
        for where, chosen in (("boundary", rim), ("interior", ~rim)):
            row[f"jump, {where}"] = jumps(field, np.where(chosen[:, None], mesh.c2c, MISSING)).mean()
            row[f"spread, {where}"] = field[chosen].std(axis=0).mean()
        yield row


def rounds_and_shares(mesh: Mesh) -> Iterator[dict[str, Any]]:
    def roughness(field: Floats) -> float:
        """The size of the fourth difference, which is what fourth-order diffusion sees."""
        for _ in range(2):
            field = field[mesh.c2c].mean(axis=1) - field
        return field.std()

    random = roughness(np.random.default_rng(0).random((len(mesh.cells), SEEDS)))
    settings = [(rounds, RETAINED) for rounds in (4, 8, 16, ROUNDS, 64)]
    for rounds, retained in settings + [(ROUNDS, share) for share in (0, 0.05, 0.1)]:
        row: dict[str, Any] = {"rounds": rounds, "retained": retained}
        for location in (mesh.cells, mesh.edges, mesh.vertices):
            field = fields(location, rounds=rounds, retained=retained)
            row[f"worst jump, {location.name}"] = jumps(field, location.neighbours).max()
            if location is mesh.cells:
                row["fourth difference"] = roughness(field) / random
        yield row


if __name__ == "__main__":
    for rows in (
        connectivities(icosahedral(3)),
        boundaries(limited_area(4)),
        rounds_and_shares(torus(21, 24)),
    ):
        print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3g}".format), end="\n\n")
