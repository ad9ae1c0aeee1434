"""ICON-style operators on cells, edges and vertices. Every tolerance is `auto` unless it says otherwise."""

from functools import partial

import checks_arguments  # noqa: F401
import checks_identities  # noqa: F401
import meshes
import numpy as np
import reference
import regression

from kernelproof import Tolerance, check
from physkern import stencils

BUILDS = ["native", "fma"]
F32, F64 = np.float32, np.float64

# Each operator's source and target.
OPERATORS = {
    "gradient": ("cells", "edges"),
    "divergence": ("edges", "cells"),
    "curl": ("edges", "vertices"),
    "laplacian": ("cells", "cells"),
    "diffuse": ("cells", "cells"),
    "flux_difference": ("cells", "cells"),
    "cells_to_edges": ("cells", "edges"),
    "edges_to_cells": ("edges", "cells"),
    "cells_to_vertices": ("cells", "vertices"),
    "vertices_to_edges": ("vertices", "edges"),
    "blur": ("cells", "cells"),
}
# 1 level, 2 to 11, and 12 or more each have their own loop. 43 levels on the sphere are enough for threads.
WHOLE = [
    {"mesh": ["sphere"], "levels": [43], "dtype": [F64, F32]},
    {"mesh": ["torus", "limited", "polygons"], "levels": [5], "dtype": [F64]},
    {"mesh": ["limited", "polygons"], "levels": [3], "dtype": [F32]},
    {"mesh": ["polygons"], "levels": [1, 12], "dtype": [F64]},
    {"mesh": meshes.OWN, "levels": [5], "dtype": [F64, F32]},
]
PARTITIONED = [
    {"mesh": ["torus", *meshes.OWN], "levels": [5], "dtype": [F64], "partition": ["runs"]},
    {"mesh": ["limited"], "levels": [2], "dtype": [F32], "partition": ["dealt"]},
    {"mesh": ["polygons"], "levels": [4], "dtype": [F64], "partition": ["runs", "last rank"]},
]
THREADED_WITH_FEW_LEVELS = {"mesh": ["large torus"], "levels": [1, 2], "dtype": [F64]}
THREADED_ON_EVERY_RANK = {"mesh": ["sphere"], "levels": [137], "dtype": [F64], "partition": ["runs"]}


def inputs(operator, data, mesh, levels, dtype, **settings):
    mesh = meshes.named(mesh)
    source = getattr(mesh, OPERATORS[operator][0])
    arguments = {"mesh": meshes.arrays(mesh), "field": data.smooth_field(source, levels, dtype=dtype)}
    if operator == "diffuse":
        arguments["coefficient"] = float(np.median(mesh.cell_area)) ** 2 / 50
    if operator == "flux_difference":
        arguments["velocity"] = data.smooth_field(mesh.edges, levels, low=-20, high=30, dtype=dtype)
    if operator == "blur":
        arguments["rounds"] = 3
    return arguments | settings


def on_whole_mesh(operator, mesh, **arguments):
    return getattr(meshes.grid(mesh), operator)(**arguments)


def on_partitioned_mesh(operator, mesh, field, partition, comm, **arguments):
    grid, (source, target) = meshes.partitioned(mesh, comm, partition), OPERATORS[operator]
    if "velocity" in arguments:
        arguments["velocity"] = arguments["velocity"][grid.owned("edges")]
    return grid.collect(target, getattr(grid, operator)(field[grid.owned(source)], **arguments))


def ignoring_partition(function):
    return lambda partition, **arguments: function(**arguments)


for operator in OPERATORS:
    check(
        name=operator,
        kernel=partial(on_whole_mesh, operator),
        reference=getattr(reference, operator),
        params=[*WHOLE, THREADED_WITH_FEW_LEVELS] if operator == "laplacian" else WHOLE,
        reproducible=True,
    )(partial(inputs, operator))
    check(
        name=f"{operator}_partitioned",
        kernel=partial(on_partitioned_mesh, operator),
        reference=ignoring_partition(getattr(reference, operator)),
        params=[*PARTITIONED, THREADED_ON_EVERY_RANK] if operator in ("laplacian", "curl") else PARTITIONED,
        distributed=True,
        reproducible=True,
    )(partial(inputs, operator))


@check(kernel=partial(on_whole_mesh, "divergence"), reference=reference.divergence, timed=False)
def divergence_that_cancels(data):
    return regression.inputs()


@check(kernel=partial(on_whole_mesh, "edges_to_cells"), reference=reference.edges_to_cells, timed=False)
def cell_whose_edges_weigh_nothing(data):
    mesh = meshes.arrays(meshes.named("polygons"))
    mesh["edge_cell_distance"] = np.where(mesh["e2c"] == 4, 0, mesh["edge_cell_distance"])
    return {"mesh": mesh, "field": data.random_field(len(mesh["e2c"]), 5)}


COLUMNS = {"shape": [(1300, 27), (3, 2, 5), (1,), (4, 0)], "dtype": [F64, F32]}


@check(
    kernel=stencils.vertical_derivative,
    reference=reference.vertical_derivative,
    params=COLUMNS | {"terrain": [False, True]},
    reproducible=True,
)
def vertical_derivative(data, shape, dtype, terrain):
    return {
        "field": data.smooth_field(*shape, dtype=dtype, extend={-1: 1}),
        "thickness": data.rng.uniform(20, 500, shape if terrain else shape[-1]).astype(dtype),
    }


@check(kernel=stencils.nudge, reference=reference.nudge, params=COLUMNS, reproducible=True)
def nudge(data, shape, dtype):
    field, target = (data.random_field(*shape, dtype=dtype) for _ in range(2))
    return {"field": field, "target": target, "rate": 0.3, "mask": data.random_mask(*shape)}


@check(kernel=stencils.cut_off, reference=reference.cut_off, params=COLUMNS, reproducible=True)
def cut_off(data, shape, dtype):
    magnitude = data.random_field(*shape, low=0, high=1, dtype=dtype)
    return {"field": data.random_sign(*shape, dtype=dtype) * magnitude, "threshold": 0.4}


@check(
    kernel=stencils.cut_off,
    reference=reference.cut_off,
    params={"dtype": [F64, F32], "threshold": [0.0, 1.0]},
    tolerance=Tolerance.bitwise(),
    timed=False,
)
def cut_off_at_the_threshold(data, dtype, threshold):
    below = np.nextafter(np.array([-1, 1], dtype), dtype(0))
    return {"field": np.concatenate([data.edge_values(dtype), below]), "threshold": threshold}
