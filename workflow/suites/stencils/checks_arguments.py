"""Destinations, overlaps, unusual arrays, and everything that must be refused."""

import meshes
import numpy as np
import reference

from kernelproof import Tolerance, check
from physkern import stencils


def call(operator, mesh=None, **arguments):
    return getattr(stencils if mesh is None else meshes.grid(mesh), operator)(**arguments)


def write_reference(operator, out, **arguments):
    out[...] = getattr(reference, operator)(**arguments)


def valid(data, operator, levels=5):
    """Arguments that the operator accepts, with a destination full of NaN."""
    mesh = meshes.named("polygons")
    field, other = (data.random_field(mesh.cells, levels) for _ in range(2))
    on_mesh = {"mesh": meshes.arrays(mesh)}
    arguments = {
        "gradient": on_mesh | {"out": data.constant_field(mesh.edges, levels, value=np.nan)},
        "laplacian": on_mesh,
        "diffuse": on_mesh | {"coefficient": 0.1},
        "flux_difference": on_mesh | {"velocity": data.random_field(mesh.edges, levels)},
        "blur": on_mesh | {"rounds": 1},
        "vertical_derivative": {"field": data.random_field(mesh.cells, levels + 1), "thickness": other + 2},
        "nudge": {"target": other, "rate": -0.5, "mask": data.random_mask(mesh.cells, levels)},
        "cut_off": {"threshold": 0.5},
    }[operator]
    return {"operator": operator, "field": field, "out": np.full_like(field, np.nan)} | arguments


HORIZONTAL = ["gradient", "laplacian", "diffuse", "flux_difference", "blur"]
OPERATORS = [*HORIZONTAL, "vertical_derivative", "nudge", "cut_off"]


@check(
    kernel=call,
    reference=write_reference,
    outputs=["out"],
    params=[
        {"operator": OPERATORS, "layout": ["plain", "strided"], "levels": [5]},
        {"operator": ["gradient", "laplacian"], "layout": ["plain"], "levels": [0, 1, 2, 4, 11, 12]},
    ],
    timed=False,
)
def into_a_destination(data, operator, layout, levels):
    arguments = valid(data, operator, levels)
    if layout == "strided":
        arguments["field"], arguments["out"] = (np.asfortranarray(arguments[x]) for x in ("field", "out"))
        arguments["field"].flags.writeable = False
    return arguments


def call_overlapping(operator, shared, shift, out, **arguments):
    """The destination lies `shift` elements after the start of the argument `shared`."""
    values = arguments[shared]
    memory = np.zeros(max(values.size, out.size + shift))
    arguments[shared] = memory[: values.size].reshape(values.shape)
    arguments[shared][...] = values
    return call(operator, out=memory[shift : shift + out.size].reshape(out.shape), **arguments)


@check(
    kernel=call_overlapping,
    reference=lambda operator, shared, shift, out, **arguments: getattr(reference, operator)(**arguments),
    params=[
        {"operator": OPERATORS, "shared": ["field"], "shift": [0, 3]},
        {"operator": ["flux_difference"], "shared": ["velocity"], "shift": [3]},
        {"operator": ["vertical_derivative"], "shared": ["thickness"], "shift": [3]},
        {"operator": ["nudge"], "shared": ["target"], "shift": [3]},
    ],
    timed=False,
)
def into_an_operand(data, operator, shared, shift):
    return valid(data, operator) | {"shared": shared, "shift": shift}


def laplacians_of_one_grid(mesh, fields):
    """One grid serves fields of any rank and type, and keeps its own copy of the mesh."""
    lent = {name: array.astype(np.int64 if "2" in name else np.float64) for name, array in mesh.items()}
    grid = meshes.grid(lent)
    for array in lent.values():
        array[...] = 1
    results = {name: grid.collect("cells", grid.laplacian(field)) for name, field in fields.items()}
    return results, [str(result.dtype) for result in results.values()]


def laplacians_by_reference(mesh, fields):
    flat = {name: np.reshape(field, (len(field), -1)) for name, field in fields.items()}
    results = {name: reference.laplacian(mesh, flat[name]).reshape(np.shape(fields[name])) for name in flat}
    return results, ["float32" if name == "single" else "float64" for name in results]


@check(kernel=laplacians_of_one_grid, reference=laplacians_by_reference, timed=False)
def fields_of_any_rank_and_type(data):
    mesh = meshes.named("polygons")
    fields = {
        "single": data.random_field(mesh.cells, 4, dtype=np.float32),
        "no levels": data.random_field(mesh.cells),
        "tracers": data.random_field(mesh.cells, 2, 3),
        "integers": data.random_field(mesh.cells, 2, low=0, high=99, dtype=np.int16),
        "list": data.random_field(mesh.cells).tolist(),
    }
    return {"mesh": meshes.arrays(mesh), "fields": fields}


@check(
    kernel=call, reference=lambda operator, **arguments: reference.cells_to_edges(**arguments), timed=False
)
def centre_on_an_edge(data):
    mesh = meshes.arrays(meshes.named("torus"))
    mesh["edge_cell_distance"] = mesh["edge_cell_distance"] * [0, 1]
    return {"operator": "cells_to_edges", "mesh": mesh, "field": data.random_field(len(mesh["cell_area"]), 2)}


def owners(mesh, comm):
    """How many ranks hold each element, and whether cells are where they were put, by default evenly."""
    dealt, runs = (meshes.partitioned(mesh, comm, partition) for partition in ("dealt", "runs"))
    held = {place: comm.allgather(dealt.owned(place)) for place in ("cells", "edges", "vertices")}
    placed = all((cells % comm.size == rank).all() for rank, cells in enumerate(held["cells"]))
    even = np.ptp(comm.allgather(len(runs.owned("cells")))) <= 1
    local = comm.allgather(np.isin(dealt.owned("edges"), mesh["c2e"][dealt.owned("cells")]).all())
    near = comm.allgather(np.isin(dealt.owned("vertices"), mesh["e2v"][dealt.owned("edges")]).all())
    return [np.bincount(np.concatenate(parts)) for parts in held.values()], [
        placed,
        even,
        *map(all, (local, near)),
    ]


@check(
    kernel=owners,
    reference=lambda mesh: ([np.ones(len(mesh[table]), int) for table in ("c2e", "e2c", "v2e")], [True] * 4),
    distributed=True,
    timed=False,
)
def each_element_has_one_owner(data):
    return {"mesh": meshes.arrays(meshes.named("limited"))}


def refuses(name, error, message, operator, **changes):
    """Declares that `operator` refuses valid arguments after each is passed through its change."""

    @check(name=f"refuses_{name}", kernel=call, raises=error, match=message)
    def builder(data):
        arguments = valid(data, operator)
        for argument, change in changes.items():
            holder = arguments if argument in arguments else arguments["mesh"]
            holder[argument] = change(holder[argument]) if callable(change) else change
        return arguments


def with_first(value):
    return lambda array: np.concatenate([np.full_like(array[:1], value), array[1:]])


def shorter(array):
    return array[:-1]


for operator in OPERATORS:
    refuses(f"a_short_out_in_{operator}", ValueError, "out must have shape", operator, out=shorter)
refuses("a_single_out", TypeError, "out must have dtype", "laplacian", out=lambda x: x.astype(np.float32))
refuses("a_short_field", ValueError, "each of 5 cells", "gradient", field=shorter)
refuses("a_scalar_field", ValueError, "each of 5 cells", "gradient", field=1.0)
refuses("a_complex_field", TypeError, "field must hold", "laplacian", field=lambda x: x * 1j)
refuses("a_short_velocity", ValueError, "velocity must have", "flux_difference", velocity=shorter)
refuses("a_negative_coefficient", ValueError, "coefficient", "diffuse", coefficient=-1e-300)
refuses("no_rounds", ValueError, "rounds", "blur", rounds=0)
refuses("no_half_level", ValueError, "half level", "vertical_derivative", field=lambda x: x[:, :0])
refuses("no_vertical_axis", ValueError, "half level", "vertical_derivative", field=1.0)
refuses("too_few_layers", ValueError, "thickness must", "vertical_derivative", thickness=lambda x: x[0, 1:])
refuses("too_few_columns", ValueError, "thickness must", "vertical_derivative", thickness=shorter)
refuses("a_short_target", ValueError, "target must have", "nudge", target=shorter)
refuses("a_short_mask", ValueError, "mask must have", "nudge", mask=shorter)
refuses("a_float_mask", TypeError, "mask must hold", "nudge", mask=lambda x: x * 1.0)
refuses("an_infinite_rate", ValueError, "rate must be finite", "nudge", rate=np.inf)
refuses("a_negative_threshold", ValueError, "threshold", "cut_off", threshold=-1e-300)

for table in ("e2c", "e2v", "edge_sign", "dual_edge_length", "edge_cell_distance"):
    refuses(f"a_short_{table}", ValueError, f"{table} must have shape", "laplacian", **{table: shorter})
for measure in ("cell_area", "edge_length", "dual_edge_length"):
    refuses(
        f"a_zero_{measure}",
        ValueError,
        f"{measure} must be positive",
        "laplacian",
        **{measure: with_first(0)},
    )
for name, message, changes in [
    ("a_cell_past_the_last", "e2c must be from -1 to 4, but holds 5", {"e2c": with_first([0, 5])}),
    ("a_cell_below_missing", "e2c must be from -1 to 4, but holds -2", {"e2c": with_first([0, -2])}),
    ("a_vertex_past_the_last", "e2v must be from 0 to 14, but holds 15", {"e2v": with_first([0, 15])}),
    ("a_missing_vertex", "e2v must be from 0 to 14, but holds -1", {"e2v": with_first([0, -1])}),
    ("an_edge_of_no_cell", "edge 0 has no cell", {"e2c": with_first(-1)}),
    ("a_zero_sign", "edge 0 has an edge_sign", {"edge_sign": with_first(0)}),
    ("an_infinite_area", "cell_area must be finite", {"cell_area": with_first(np.inf)}),
    ("a_negative_dual_area", "dual_area must not be negative", {"dual_area": with_first(-1e-300)}),
    ("a_zero_dual_area", "edge 0 ends at a vertex whose dual_area", {"dual_area": with_first(0)}),
    ("coincident_centres", "edge 1 has an edge_cell_distance", {"edge_cell_distance": np.zeros_like}),
]:
    refuses(name, ValueError, message, "laplacian", **changes)


@check(
    kernel=lambda mesh, rows: meshes.grid(mesh | {"cell_area": np.broadcast_to(1.0, rows)}),
    raises=ValueError,
    match="at most 2147483647 rows",
)
def refuses_too_many_cells(data):
    return {"mesh": meshes.arrays(meshes.named("polygons")), "rows": 2**31}


@check(
    kernel=lambda mesh, rows: meshes.grid(mesh | {"cell_area": np.broadcast_to(1.0, (rows, 0))}),
    raises=ValueError,
    match="cell_area must have shape",
)
def the_most_cells_are_not_too_many(data):
    """Rows of no width take no memory, and are refused only after they have been counted."""
    return {"mesh": meshes.arrays(meshes.named("polygons")), "rows": 2**31 - 1}


def misuse(mesh, field, mistake, comm):
    """Only the last rank errs. The others would wait for it for ever, unless all are told."""
    wrong = comm.rank == comm.size - 1
    owner = np.full(len(field), comm.size if wrong and mistake == "owner" else 0)
    grid = meshes.grid(mesh, comm=comm, cell_owner=owner)
    part = field[grid.owned("cells")]
    if mistake == "location":
        return grid.collect("faces" if wrong else "cells", part)
    part = np.vstack([part, field]) if wrong else part
    settings = {"diffuse": [0.1], "blur": [1], "flux_difference": [np.ones((len(grid.owned("edges")), 2))]}
    if mistake == "collect":
        return grid.collect("cells", part)
    return getattr(grid, mistake)(part, *settings.get(mistake, []))


@check(
    kernel=misuse,
    params={"mistake": ["owner", "location", "collect", "gradient", "diffuse", "blur", "flux_difference"]},
    raises=ValueError,
    match="must be from 0 to|must be one of|must have a row",
    distributed=True,
)
def one_ranks_mistake_raises_on_all(data, mistake):
    mesh = meshes.named("polygons")
    return {"mesh": meshes.arrays(mesh), "field": data.random_field(mesh.cells, 2), "mistake": mistake}


def notices_disagreement(mesh, about, comm):
    """Whether a call is refused exactly when there is a second rank, which makes another."""

    def choice(topic, usual, other):
        return other if topic == about and comm.rank == 1 else usual

    try:
        areas = mesh["cell_area"] * choice("mesh", 1, 2)
        grid = meshes.grid(mesh | {"cell_area": areas}, comm=comm, cell_owner=[choice("owner", 0, 1)] * 5)
        field = np.ones((len(grid.owned("cells")), choice("levels", 2, 3)), choice("dtype", "f8", "f4"))
        getattr(grid, choice("operator", "laplacian", "gradient"))(field)
        grid.blur(field, choice("rounds", 1, 2))
        grid.diffuse(field, choice("coefficient", 0.0, 1.0))
        wide = choice("flux levels", 2, 3)
        grid.flux_difference(*(np.ones((len(grid.owned(place)), wide)) for place in ("cells", "edges")))
        place = choice("location", "cells", "edges")
        grid.collect(place, np.ones(len(grid.owned(place))))
    except ValueError as error:
        return "all ranks must give the same" in str(error) and comm.size > 1
    return comm.size == 1


TOPICS = ["mesh", "owner", "levels", "dtype", "operator", "rounds", "coefficient", "flux levels", "location"]


@check(
    kernel=notices_disagreement,
    reference=lambda mesh, about: True,
    params={"about": TOPICS},
    tolerance=Tolerance.exact(),
    distributed=True,
    timed=False,
)
def ranks_that_disagree_are_refused(data, about):
    return {"mesh": meshes.arrays(meshes.named("polygons")), "about": about}
