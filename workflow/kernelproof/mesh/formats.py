"""What ICON, MPAS and UGRID files call things, and how they store them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelproof.mesh.assemble import Arrays, Draft
from kernelproof.mesh.model import MISSING, MeshError
from kernelproof.mesh.surface import Floats, Plane, Sphere, Surface

Dataset = Any  # netCDF4's, which is slow to import
EARTH_RADIUS = 6371229.0  # metres; for a file in angles that states no radius

ICON_TABLES = {
    "c2v": "vertex_of_cell",
    "c2e": "edge_of_cell",
    "c2c": "neighbor_cell_index",
    "e2c": "adjacent_cell_of_edge",
    "e2v": "edge_vertices",
    "v2c": "cells_of_vertex",
    "v2e": "edges_of_vertex",
    "v2v": "vertices_of_vertex",
}
ICON_MEASURES = {
    "c2e_sign": "orientation_of_normal",
    "cell_area": "cell_area",
    "dual_area": "dual_area",
    "edge_length": "edge_length",
    "dual_edge_length": "dual_edge_length",
    "edge_cell_distance": "edge_cell_distance",
}
ICON_PLANES = {2: (True, True), 3: (True, False), 4: (False, False)}  # grid_geometry: periodic in x, y
MPAS_TABLES = {
    "c2v": "verticesOnCell",
    "c2e": "edgesOnCell",
    "c2c": "cellsOnCell",
    "e2c": "cellsOnEdge",
    "e2v": "verticesOnEdge",
    "v2c": "cellsOnVertex",
    "v2e": "edgesOnVertex",
}
MPAS_MEASURES = {
    "cell_area": "areaCell",
    "dual_area": "areaTriangle",
    "edge_length": "dvEdge",
    "dual_edge_length": "dcEdge",
}
UGRID_TABLES = {
    "c2v": "face_node_connectivity",
    "c2e": "face_edge_connectivity",
    "c2c": "face_face_connectivity",
    "e2c": "edge_face_connectivity",
    "e2v": "edge_node_connectivity",
}


def draft(file: Dataset) -> Draft:
    names = file.variables.keys()
    topologies = [v for v in file.variables.values() if _text(v, "cf_role") == "mesh_topology"]
    surfaces = [v for v in topologies if UGRID_TABLES["c2v"] in v.ncattrs()]
    if ICON_TABLES["c2v"] in names:
        return _icon(file)
    if MPAS_TABLES["c2v"] in names:
        return _mpas(file)
    if surfaces:
        return _ugrid(file, surfaces)
    if topologies:
        raise MeshError(f"the UGRID topology {topologies[0].name} lacks {UGRID_TABLES['c2v']}")
    raise MeshError(
        f"no table of the cells' corners. An ICON grid has {ICON_TABLES['c2v']}, an MPAS mesh has "
        f"{MPAS_TABLES['c2v']}, and a UGRID file has a variable with cf_role = mesh_topology that names its "
        f"{UGRID_TABLES['c2v']}"
    )


def _icon(file: Dataset) -> Draft:
    stored = {name: _indices(values.T, 1) for name, values in _present(file, ICON_TABLES).items()}
    stored |= {name: values.T for name, values in _present(file, ICON_MEASURES).items()}
    surface: Surface
    # A torus file also claims `lat_long_on_sphere`, and has angles. Only grid_geometry tells the truth.
    if periodic := ICON_PLANES.get(int(_number(file, "grid_geometry", 1))):
        x, y = (
            _number(file, name) if wraps else 0.0
            for name, wraps in zip(("domain_length", "domain_height"), periodic, strict=True)
        )
        surface = Plane((x, y))
        vertices = [f"cartesian_{axis}_vertices" for axis in "xy"]
        centres = [f"cell_circumcenter_cartesian_{axis}" for axis in "xy"]
    else:
        surface = Sphere(_number(file, "sphere_radius", EARTH_RADIUS))
        vertices, centres = ["vlon", "vlat"], ["clon", "clat"]
        if "vlon" not in file.variables and "longitude_vertices" in file.variables:
            vertices = ["longitude_vertices", "latitude_vertices"]
    return _draft(file, surface, vertices, centres, stored)


def _mpas(file: Dataset) -> Draft:
    stored = {name: _indices(values, 1) for name, values in _present(file, MPAS_TABLES).items()}
    counts = _values(file, "nEdgesOnCell") if "nEdgesOnCell" in file.variables else None
    for name, table in stored.items():
        if name.endswith("c"):  # a model's output marks a missing cell by one past the last
            table[table == len(stored["c2v"])] = MISSING
        if name.startswith("c") and counts is not None and table.shape[:-1] == counts.shape:
            table[np.arange(table.shape[1]) >= counts[:, None]] = MISSING  # padding can be anything
    stored |= _present(file, MPAS_MEASURES)
    surface: Surface
    if _text(file, "on_a_sphere").upper() == "NO":
        periodic = _text(file, "is_periodic").upper() == "YES"
        x, y = (_number(file, f"{axis}_period", 0) if periodic else 0.0 for axis in "xy")
        surface, axes = Plane((x, y)), ["x", "y"]
    else:
        surface = Sphere(_number(file, "sphere_radius", 1) or 1.0)
        axes = ["lon", "lat"] if "xVertex" not in file.variables else ["x", "y", "z"]
    return _draft(file, surface, [f"{a}Vertex" for a in axes], [f"{a}Cell" for a in axes], stored)


def _ugrid(file: Dataset, topologies: list[Any]) -> Draft:
    mesh, notes = topologies[0], []
    if len(topologies) > 1:
        notes.append(f"the file holds {len(topologies)} meshes; {mesh.name} was read")
    vertices, centres = (_ugrid_axes(file, mesh, f"{kind}_coordinates") for kind in ("node", "face"))
    if len(vertices) < 2:
        raise MeshError(f"the UGRID topology {mesh.name} lacks two node_coordinates")
    stored = {}
    for name, role in UGRID_TABLES.items():
        if name != "c2v" and _text(mesh, role) not in file.variables:
            continue
        values, variable = _values(file, _text(mesh, role)), file[_text(mesh, role)]
        element = _text(mesh, "face_dimension" if name.startswith("c") else "edge_dimension")
        if variable.dimensions[1:] == (element,):
            values = values.T
        stored[name] = _indices(values, int(_number(variable, "start_index", 0)))
    surface = Sphere(EARTH_RADIUS) if _angle(file.variables.get(vertices[0])) else Plane()
    result = _draft(file, surface, vertices, centres, stored, degrees=True)
    result.notes += notes
    return result


def _ugrid_axes(file: Dataset, mesh: Any, role: str) -> list[str]:
    """Two coordinate variables, with longitude before latitude."""
    names = _text(mesh, role).split()[:2]
    return sorted(names, key=lambda name: _angle(file.variables.get(name)) == "latitude")


def _angle(variable: Any) -> str | None:
    """Whether a coordinate is a longitude, a latitude or neither."""
    if variable is not None:
        units, standard_name = _text(variable, "units").lower(), _text(variable, "standard_name")
        for angle, direction in (("longitude", "e"), ("latitude", "n")):
            heading = units.removeprefix("degree").removeprefix("s").lstrip("_ ")
            if angle in standard_name or (units.startswith("degree") and heading.startswith(direction)):
                return angle
    return None


def _draft(
    file: Dataset,
    surface: Surface,
    vertices: list[str],
    centres: list[str],
    stored: Arrays,
    degrees: bool = False,
) -> Draft:
    if len(centres) > 1 and all(name in file.variables for name in centres):
        stored["cell_xyz"] = _points(file, surface, centres, degrees)
    return Draft(surface, _points(file, surface, vertices, degrees), stored.pop("c2v"), stored)


def _points(file: Dataset, surface: Surface, names: list[str], degrees: bool) -> Floats:
    """From x, y and maybe z, or on a sphere from two angles. Their `units` overrule `degrees`."""
    columns = [_values(file, name) for name in names]
    if any(column.ndim != 1 or column.shape != columns[0].shape for column in columns):
        raise MeshError(f"the coordinates {', '.join(names)} must be lists of one length")
    if len(columns) == 3:
        return np.stack(columns, axis=1)
    if isinstance(surface, Plane):
        return np.stack([*columns, np.zeros_like(columns[0])], axis=1)
    units = _text(file[names[0]], "units").lower()
    in_degrees = units.startswith("deg") or (degrees and not units.startswith("rad"))
    return surface.points(*(np.radians(columns) if in_degrees else columns))


def _present(file: Dataset, names: dict[str, str]) -> Arrays:
    return {ours: _values(file, theirs) for ours, theirs in names.items() if theirs in file.variables}


def _values(file: Dataset, name: str) -> Floats:
    """A variable as floats, with NaN for its fill value."""
    if name not in file.variables:
        raise MeshError(f"the variable {name} is missing")
    values = np.ma.asarray(file[name][...])
    if values.dtype.kind not in "iuf" or not values.ndim:
        raise MeshError(f"the variable {name} must be an array of numbers")
    return np.ma.filled(values.astype(np.float64), np.nan)


def _indices(values: Floats, base: int) -> NDArray[np.int64]:
    return np.where(values >= base, np.minimum(values - base, 2**31 - 1), MISSING).astype(np.int64)


def _text(owner: Any, attribute: str) -> str:
    return str(owner.getncattr(attribute)).strip(" \0") if attribute in owner.ncattrs() else ""


def _number(owner: Any, attribute: str, default: float | None = None) -> float:
    """An attribute that is finite and not negative."""
    if attribute not in owner.ncattrs():
        if default is None:
            raise MeshError(f"the attribute {attribute} is missing")
        return default
    try:
        if 0 <= (number := float(np.asarray(owner.getncattr(attribute)).item())) < np.inf:
            return number
    except ValueError:
        pass
    raise MeshError(f"the attribute {attribute} must be a number from 0 up, not {_text(owner, attribute)}")
