import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kernelproof import Scaled, Tolerance, assert_close
from kernelproof import mesh as meshes
from kernelproof.builds import BUILDS
from physkern.stencils import Grid

SUITE = Path(__file__).parents[2] / "workflow" / "suites" / "stencils"
MESH = meshes.shuffled(meshes.limited_area(2))
GRID = Grid.from_mesh(MESH)


@settings(max_examples=30)
@given(levels=st.integers(1, 40), seed=st.integers(0, 99))
def test_a_level_has_the_same_bits_alone_as_among_others(levels, seed):
    field = np.random.default_rng(seed).normal(size=(len(MESH.cells), levels))
    assert np.array_equal(GRID.laplacian(field)[:, -1], GRID.laplacian(field[:, -1]))


@given(value=st.floats(-1e300, 1e300))
def test_a_constant_has_no_derivative_at_all(value):
    field = np.full(len(MESH.cells), value)
    assert not GRID.gradient(field).any() and not GRID.laplacian(field).any()


def test_solid_rotation_has_twice_its_rate_as_curl_and_no_divergence():
    mesh = meshes.icosahedral(4)
    normal = np.subtract(*mesh.cell_xyz[mesh.e2c.T[::-1]])
    velocity = (np.cross([0, 0, 1], mesh.edge_xyz) * normal).sum(axis=1) / np.linalg.norm(normal, axis=1)
    grid = Grid.from_mesh(mesh)
    truncation = mesh.edge_length.max() / 4  # both operators are of first order on this mesh
    assert grid.curl(velocity) == pytest.approx(2 * mesh.vertex_xyz[:, 2], abs=truncation)
    assert grid.divergence(velocity) == pytest.approx(0, abs=truncation)


REGRESSION = """
from kernelproof import compiler
compiler.install(None)
import meshes, regression
inputs = regression.inputs()
print([meshes.grid(inputs["mesh"]).divergence(inputs["field"]).item(), float(abs(inputs["field"]).sum())])
"""


@pytest.mark.skipif(bool(BUILDS["fma"].skip_reason()), reason="this CPU has no fused multiply-add")
def test_two_correct_builds_disagree_beyond_1e_7_on_the_regression_case():
    (native, size), (fma, _) = (
        json.loads(
            subprocess.check_output([sys.executable, "-c", REGRESSION], cwd=SUITE, env=os.environ | build.env)
        )
        for build in (BUILDS["native"], BUILDS["fma"])
    )
    with pytest.raises(AssertionError):
        assert_close(fma, native, Tolerance(rtol=1e-7))
    assert_close(fma, Scaled(native, size), Tolerance.auto())
