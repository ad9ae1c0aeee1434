import shutil
import warnings

import netCDF4
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelproof import mesh as meshes
from kernelproof import sources
from kernelproof.mesh import MeshError, MeshWarning
from kernelproof.mesh.formats import ICON_TABLES

FILES = {
    "icon_grid_R02B00.nc": (80, 120, 42, 0),
    "icon_grid_R02B02.nc": (1280, 1920, 642, 0),
    "icon_grid_R02B03_O.nc": (3802, 5905, 2089, 404),
    "Torus_Triangles_100m_x_100m_res5m.nc": (416, 624, 208, 0),
    "mesh.QU.1920km.151026.nc": (162, 480, 320, 0),
    "elevation_nl.nc": (5248, 8037, 2790, 330),
}
POINTS = np.array([(0, 0), (2, 0), (2, 1), (0, 1), (3, 0.5)])
CELLS = np.array([[0, 1, 2, 3], [1, 4, 2, -1]])


def rows(table):
    return [set(row) - {-1} for row in table.tolist()]


def sizes(mesh):
    return len(mesh.cells), len(mesh.edges), len(mesh.vertices), int((mesh.e2c == -1).sum())


def assert_consistent(mesh):
    """Each table against the corners, by sets, and each sign against the coordinates."""
    edge_of = {frozenset(ends): edge for edge, ends in enumerate(mesh.e2v.tolist())}
    e2c, v2c = [set() for _ in mesh.e2c], [set() for _ in mesh.v2c]
    for cell, corners in enumerate(mesh.c2v.tolist()):
        corners = [vertex for vertex in corners if vertex != -1]
        edges = {edge_of[frozenset((vertex, corners[k - 1]))] for k, vertex in enumerate(corners)}
        assert edges == set(mesh.c2e[cell]) - {-1}
        for holder in [e2c[edge] for edge in edges] + [v2c[vertex] for vertex in corners]:
            holder.add(cell)
    assert (rows(mesh.e2c), rows(mesh.v2c)) == (e2c, v2c)
    assert rows(mesh.c2c) == [
        set().union(*(e2c[e] for e in row)) - {c} for c, row in enumerate(rows(mesh.c2e))
    ]
    assert all(v in mesh.e2v[e] for v, row in enumerate(rows(mesh.v2e)) for e in row)
    assert rows(mesh.v2v) == [set(mesh.e2v[list(row)].flat) - {v} for v, row in enumerate(rows(mesh.v2e))]
    assert (mesh.v2e != -1).sum() == 2 * len(mesh.edges)

    behind, ahead = (np.where(c[:, None] == -1, mesh.edge_xyz, mesh.cell_xyz[c]) for c in mesh.e2c.T)
    turn = mesh.surface.area(behind, ahead, mesh.vertex_xyz[mesh.e2v[:, 1]])
    assert np.array_equal(np.sign(turn), mesh.edge_sign)


def read_quietly(path):
    with warnings.catch_warnings(action="ignore", category=MeshWarning):
        return meshes.read(path)


@pytest.mark.parametrize("refinement", [0, 1, 3])
def test_a_sphere_is_covered_once(refinement):
    mesh = meshes.icosahedral(refinement, radius=2)
    n = 4**refinement
    assert sizes(mesh) == (20 * n, 30 * n, 10 * n + 2, 0)
    assert ((mesh.v2e != -1).sum(axis=1) == 5).sum() == 12
    assert [mesh.cell_area.sum(), mesh.dual_area.sum()] == pytest.approx([16 * np.pi] * 2, rel=1e-13)
    assert (
        np.ptp(mesh.surface.distance(mesh.cell_xyz[:, None], mesh.vertex_xyz[mesh.c2v]), axis=1).max() < 1e-13
    )
    assert_consistent(mesh)


@pytest.mark.parametrize(("columns", "height"), [(3, 4), (7, 10)])
def test_a_torus_is_equilateral_across_its_seams(columns, height):
    mesh = meshes.torus(columns, height, length=2 * columns)
    assert sizes(mesh) == (2 * columns * height, 3 * columns * height, columns * height, 0)
    assert mesh.edge_length == pytest.approx(2)
    assert mesh.dual_edge_length == pytest.approx(2 / np.sqrt(3))
    assert mesh.cell_area == pytest.approx(np.sqrt(3))
    assert_consistent(mesh)


def test_a_limited_area_lacks_neighbours_and_survives_shuffling():
    mesh = meshes.limited_area(2)
    mixed = meshes.shuffled(mesh, seed=1)
    assert not mesh.closed and sizes(mixed) == sizes(mesh)
    assert len(mesh.cells) - len(mesh.edges) + len(mesh.vertices) == 1
    assert not np.array_equal(mixed.c2v, mesh.c2v)
    assert mixed.edge_length == pytest.approx(mesh.surface.distance(*mixed.vertex_xyz[mixed.e2v.T]))
    assert mixed.dual_edge_length == pytest.approx(mixed.edge_cell_distance.sum(axis=1))
    assert_consistent(mixed)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: meshes.icosahedral(-1), "refinement must be from 0 to 12"),
        (lambda: meshes.icosahedral(1, radius=0), "radius must be positive"),
        (lambda: meshes.torus(2, 4), "columns must be from 3"),
        (lambda: meshes.torus(4, 5), "rows must be even"),
        (lambda: meshes.limited_area(0, degrees=1), "no cell lies within"),
        (lambda: meshes.from_corners(POINTS, [[0, 1, 5]]), "cell 0 has corner 5"),
        (lambda: meshes.from_corners(POINTS, [[0, 1, 1]]), "cell 0 is no polygon"),
        (lambda: meshes.from_corners(POINTS, [[0, 1, 2], [0, 1, 3], [0, 1, 4]]), "3 cells share the edge"),
        (lambda: meshes.from_corners([(0, 0), (1, 1), (2, 2)], [[0, 1, 2]]), "cell 0 has no area"),
        (lambda: meshes.from_corners([(0, 0), (1, np.nan), (2, 2)], [[0, 1, 2]]), "vertex 1 has no valid"),
        (lambda: meshes.from_corners(POINTS, (np.arange(5)[:, None] + [0, 1, 2]) % 5), "one-sided"),
    ],
)
def test_what_is_no_mesh_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@given(st.lists(st.lists(st.integers(-2, 5), min_size=4, max_size=4), min_size=1, max_size=4))
def test_any_corners_give_a_mesh_or_a_mesh_error(c2v):
    try:
        mesh = meshes.from_corners(POINTS, c2v)
    except MeshError:
        return
    assert (mesh.cell_area > 0).all() and (mesh.c2e != -1).sum() == (mesh.e2c != -1).sum()


def test_cells_folded_over_at_an_undeclared_seam_keep_their_orientation():
    periodic = meshes.torus(8, 8)
    flat = meshes.from_corners(periodic.vertex_xyz[:, :2], periodic.c2v)
    assert np.array_equal(flat.v2e_sign, periodic.v2e_sign)


@pytest.mark.parametrize("name", FILES)
def test_real_files_load(shared_data, name):
    mesh = read_quietly(shared_data / "mesh" / name)
    assert sizes(mesh) == FILES[name]
    assert [note.split()[0] for note in mesh.notes] == (["v2v"] if name.endswith("_O.nc") else [])
    assert_consistent(mesh)


@pytest.mark.parametrize("name", list(FILES)[:4])
def test_icon_numbering_and_signs_are_the_files(shared_data, name):
    mesh = read_quietly(shared_data / "mesh" / name)
    with netCDF4.Dataset(shared_data / "mesh" / name) as file:
        for table in ICON_TABLES.keys() - {"v2v"}:
            assert np.array_equal(getattr(mesh, table), file[ICON_TABLES[table]][:].T - 1)
        assert np.array_equal(mesh.c2e_sign, file["orientation_of_normal"][:].T)
        assert np.array_equal(mesh.v2e_sign, file["edge_orientation"][:].T * (mesh.v2e != -1))
        assert np.array_equal(mesh.cell_area, file["cell_area"][:])


@pytest.fixture
def edited(shared_data, tmp_path):
    """Gives a real file's mesh, and that of a copy after an edit."""

    def edit(name, change):
        shutil.copyfile(shared_data / "mesh" / name, tmp_path / name)
        with netCDF4.Dataset(tmp_path / name, "a") as file:
            change(file)
        return meshes.read(shared_data / "mesh" / name), meshes.read(tmp_path / name)

    return edit


@pytest.mark.parametrize("table", sorted(ICON_TABLES.keys() - {"c2v"}))
def test_a_table_that_contradicts_the_corners_is_rebuilt(edited, table):
    def swap_rows(file):
        file[ICON_TABLES[table]][:, [0, 30]] = file[ICON_TABLES[table]][:, [0, 30]][:, ::-1]

    with pytest.warns(MeshWarning) as warned:
        sound, mended = edited("icon_grid_R02B00.nc", swap_rows)
    assert f"{table} contradicts the cells' corners in 2 of" in str(warned[0].message)
    assert rows(getattr(mended, table)) == rows(getattr(sound, table))
    assert np.array_equal(mended.edge_length, sound.edge_length)
    assert_consistent(mended)


def test_the_stored_orientation_overrules_the_order_of_an_edges_cells(edited):
    def reverse(file):
        for name in ("adjacent_cell_of_edge", "edge_cell_distance"):
            file[name][:, :7] = file[name][:, :7][::-1]

    with pytest.warns(MeshWarning, match="reversed on 7 edges"):
        sound, mended = edited("icon_grid_R02B00.nc", reverse)
    for name in ("e2c", "c2e_sign", "v2e_sign", "edge_cell_distance"):
        assert np.array_equal(getattr(mended, name), getattr(sound, name))


def test_unusable_geometry_is_computed(edited):
    def spoil(file):
        file["cell_area"][3] = 0

    with pytest.warns(MeshWarning, match="cell_area holds unusable values"):
        sound, mended = edited("icon_grid_R02B00.nc", spoil)
    assert mended.cell_area == pytest.approx(sound.cell_area, rel=1e-12)


def test_mpas_padding_can_be_anything(edited):
    def pad(file):
        for name in ("verticesOnCell", "edgesOnCell", "cellsOnCell"):
            file[name][:] = np.where(file[name][:] == 0, 7, file[name][:])

    sound, padded = edited("mesh.QU.1920km.151026.nc", pad)
    assert np.array_equal(padded.c2e, sound.c2e) and not padded.notes


def write_ugrid(path, base=0, fill=-1, dtype="i4", transposed=False, angles=False, edges=None, omit=None):
    with netCDF4.Dataset(path, "w") as file:
        for name, size in {"node": 5, "face": 2, "corner": 4, "edge": 6, "two": 2}.items():
            file.createDimension(name, size)
        file.createVariable("grid", "i4").setncatts(
            {
                "cf_role": "mesh_topology",
                "node_coordinates": "y x" if angles else "x y",
                "face_node_connectivity": "faces",
                "face_dimension": "face",
                "edge_node_connectivity": "edges",
            }
        )
        for name, values, units in zip("xy", POINTS.T, ("degrees_east", "degrees_north"), strict=True):
            if name != omit:
                file.createVariable(name, "f8", "node")[:] = values
                file[name].units = units if angles else "m"
        axes = ("corner", "face") if transposed else ("face", "corner")
        file.createVariable("faces", dtype, axes, fill_value=fill).start_index = base
        table = np.ma.masked_where(CELLS == -1, abs(CELLS) + base)
        file["faces"][:] = table.T if transposed else table
        if edges is not None:
            file.createVariable("edges", "i4", ("edge", "two"))[:] = edges
    return path


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"base": 1, "fill": 0},
        {"base": 1, "fill": -999, "transposed": True},
        {"fill": 2**32 - 1, "dtype": "u4"},
        {"fill": np.nan, "dtype": "f8"},
    ],
)
def test_ugrid_in_any_style(tmp_path, style):
    mesh = meshes.read(write_ugrid(tmp_path / "grid.nc", **style))
    assert np.array_equal(mesh.c2v, CELLS)
    assert mesh.cell_area == pytest.approx([2, 0.5])
    assert_consistent(mesh)


def test_ugrid_in_degrees_lies_on_the_earth_and_keeps_its_edges(tmp_path):
    edges = [[4, 2], [0, 1], [3, 0], [2, 1], [2, 3], [1, 4]]
    mesh = meshes.read(write_ugrid(tmp_path / "grid.nc", angles=True, edges=edges))
    assert mesh.e2v.tolist() == edges
    assert mesh.edge_length[1:3] == pytest.approx(np.radians([2, 1]) * 6371229)
    assert mesh.vertex_xyz[1, 2] == 0
    assert_consistent(mesh)


def test_a_file_that_is_no_mesh_is_told_what_it_lacks(tmp_path):
    netCDF4.Dataset(tmp_path / "empty.nc", "w").close()
    (tmp_path / "text.nc").write_text("not NetCDF")
    for path, error, message in [
        (tmp_path / "empty.nc", MeshError, "vertex_of_cell.*verticesOnCell.*face_node_connectivity"),
        (tmp_path / "text.nc", MeshError, "not a readable NetCDF file"),
        (write_ugrid(tmp_path / "flat.nc", omit="y"), MeshError, "the variable y is missing"),
        (tmp_path / "absent.nc", FileNotFoundError, "no mesh file"),
    ]:
        with pytest.raises(error, match=message):
            meshes.read(path)


def test_a_file_that_was_read_is_among_the_sources_that_rerun_a_suite(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    meshes.read(write_ugrid("grid.nc"))
    assert str(tmp_path / "grid.nc") in sources.used()


def test_the_configured_mesh(tmp_path, monkeypatch):
    monkeypatch.delenv("KERNELPROOF_MESH", raising=False)
    assert meshes.configured() is None
    monkeypatch.setenv("KERNELPROOF_MESH", str(write_ugrid(tmp_path / "grid.nc")))
    assert len(meshes.configured().cells) == 2
