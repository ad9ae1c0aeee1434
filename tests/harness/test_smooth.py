import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelproof import mesh as meshes
from kernelproof.data import Data

LOCATIONS = {"cells": "e2c", "edges": "c2e", "vertices": "e2v"}  # the first two columns hold neighbours


def assert_smooth(mesh):
    for location, table in LOCATIONS.items():
        pairs = getattr(mesh, table)[:, :2]
        one, other = pairs[(pairs != -1).all(axis=1)].T
        for seed in range(5):
            data, dims = Data(seed, location), [getattr(mesh, location), *[7] * (seed % 2)]
            smooth, random = data.smooth_field(*dims), data.random_field(*dims)
            assert abs(smooth[one] - smooth[other]).mean() <= abs(random[one] - random[other]).mean() / 5
            assert np.ptp(smooth) > 1.9 and np.subtract(*np.percentile(smooth, [95, 5])) > 0.5


@pytest.mark.parametrize("mesh", [meshes.icosahedral(3), meshes.torus(21, 24), meshes.limited_area(4)])
def test_neighbours_are_close_in_any_numbering(mesh):
    assert_smooth(mesh)
    assert_smooth(meshes.shuffled(mesh))


@pytest.mark.parametrize("name", ["icon_grid_R02B02.nc", "icon_grid_R02B03_O.nc", "elevation_nl.nc"])
def test_neighbours_are_close_on_real_meshes(shared_data, name):
    with warnings.catch_warnings(action="ignore", category=meshes.MeshWarning):
        assert_smooth(meshes.shuffled(meshes.read(shared_data / "mesh" / name)))


def test_a_structured_axis_holds_frequencies_up_to_three():
    field = Data(0, "").smooth_field(32, 48)
    for axis in (0, 1):
        spectrum = abs(np.fft.rfft(field, axis=axis)).max(axis=1 - axis)
        assert (spectrum[1:4] > 0.01).all() and (spectrum[4:] < 1e-12).all()


@given(
    shape=st.lists(st.integers(0, 5), max_size=4),
    dtype=st.sampled_from([np.float16, np.float32, np.float64]),
    low=st.floats(-100, 100),
    width=st.floats(0.25, 100),
    seed=st.integers(0, 99),
)
def test_any_shape_stays_in_range_and_repeats(shape, dtype, low, width, seed):
    field, again = (Data(seed, "").smooth_field(*shape, low=low, high=low + width, dtype=dtype) for _ in "12")
    assert (field.shape, field.dtype) == (tuple(shape), dtype)
    assert ((low <= field.astype(float)) & (field.astype(float) < low + width)).all()
    assert field.tobytes() == again.tobytes()
    if field.size > 1 and dtype == np.float64:
        assert np.ptp(field) > 0.95 * width


def test_a_mesh_can_be_any_axis_and_be_extended():
    mesh = meshes.icosahedral(1)
    assert Data(0, "").smooth_field(1, mesh.edges, 3, extend={1: 2, 2: 1}).shape == (1, 122, 4)


def test_a_lone_cell_has_no_neighbour_to_average():
    mesh = meshes.from_corners([(0, 0), (1, 0), (0, 1)], [[0, 1, 2]])
    assert np.ptp(Data(0, "").smooth_field(mesh.cells, 4)) > 1.9
