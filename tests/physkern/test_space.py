import json
import tracemalloc

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import ndimage
from scipy.spatial import cKDTree

from physkern import io
from physkern.space import (
    CellList,
    ClampBox,
    Geometry,
    Lattice,
    PeriodicBox,
    ReflectBox,
    laplacian,
    map_index,
    neighbor_pairs,
)

PAD_MODES = {"periodic": "wrap", "reflective": "reflect", "neumann": "edge"}
FILTER_MODES = {"periodic": "wrap", "reflective": "mirror", "neumann": "nearest"}
boundaries = st.sampled_from(list(PAD_MODES))
any_float = st.floats(allow_nan=False, allow_infinity=False)


@given(st.integers(1, 9), st.integers(0, 40), boundaries)
def test_mapping_is_numpys_padding(extent, margin, boundary):
    mapped = map_index(np.arange(-margin, extent + margin), extent, boundary)
    assert mapped.tolist() == np.pad(np.arange(extent), margin, PAD_MODES[boundary]).tolist()


@given(st.integers(-(2**63), 2**63 - 1), st.integers(1, 2**62), boundaries)
def test_arrays_map_like_python_integers_without_overflow(index, extent, boundary):
    assert map_index(np.array([index]), extent, boundary).tolist() == [map_index(index, extent, boundary)]


@given(arrays.arrays(np.int16, arrays.array_shapes(max_dims=3, max_side=20)), boundaries)
def test_laplacian_of_whole_numbers_is_scipys(u, boundary):
    expected = ndimage.laplace(u.astype(float), mode=FILTER_MODES[boundary])
    assert np.array_equal(laplacian(u, boundary=boundary), expected)


@given(
    any_float,
    st.floats(-1e300, 1e300),
    st.floats(-1e300, 1e300),
    st.sampled_from([PeriodicBox, ReflectBox, ClampBox]),
)
def test_any_position_ends_inside_and_stays(x, a, b, kind):
    lo, hi = min(a, b), np.nextafter(max(a, b), np.inf)
    box, r, v = kind(lo, hi), np.array([x]), np.ones(1)
    box.apply(r, v)
    assert lo <= r[0] < hi if box.periodic else lo <= r[0] <= hi
    settled = r.tolist(), v.tolist()
    box.apply(r, v)
    assert (r.tolist(), v.tolist()) == settled


def all_pairs(positions, cutoff, box):
    with np.errstate(over="ignore"):
        d = positions[:, None] - positions
        if box is not None:
            d = np.min([abs(d - image * box) for image in range(-2, 3)], axis=0)
        squared = sum(d[..., axis] ** 2 for axis in range(d.shape[2]))
    return np.argwhere(np.triu((squared > 0) & (squared < cutoff * cutoff)))


@st.composite
def near_cell_edges(draw):
    """Particles a few floats from multiples of the cutoff, or of half of it, in a box of whole halves."""
    cutoff, dim, n = draw(st.floats(0.01, 100)), draw(st.integers(1, 4)), draw(st.integers(2, 90))
    halves = draw(arrays.arrays(np.int64, dim, elements=st.integers(4, 24)))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    positions = rng.integers(1 - halves, halves, (n, dim)) * (cutoff / 2)
    positions += rng.integers(-2, 3, (n, dim)) * np.spacing(positions)
    return positions, cutoff, draw(st.sampled_from([None, halves * (cutoff / 2)]))


@settings(max_examples=400)
@given(near_cell_edges())
def test_no_pair_is_lost_to_rounding(problem):
    assert np.array_equal(neighbor_pairs(*problem, sort=True), all_pairs(*problem))


@settings(max_examples=200)
@given(
    arrays.arrays(np.float64, st.tuples(st.integers(1, 8), st.integers(1, 7)), elements=any_float),
    st.floats(1e-150, 1e150),
    st.integers(0, 2**32),
)
def test_clusters_anywhere_in_open_space(centres, cutoff, seed):
    positions = np.repeat(centres, 6, axis=0)
    positions += np.random.default_rng(seed).uniform(-cutoff, cutoff, positions.shape) * 0.7
    assert np.array_equal(neighbor_pairs(positions, cutoff, sort=True), all_pairs(positions, cutoff, None))


@given(st.integers(1, 4), st.floats(0.003, 3), st.booleans(), st.integers(0, 2**32))
def test_gases_of_any_density_match_a_tree(dim, density, periodic, seed):
    side = max(2.0, (700 / density) ** (1 / dim))
    positions, box = np.random.default_rng(seed).random((700, dim)) * side, side if periodic else None
    expected = sorted(cKDTree(positions, boxsize=box).query_pairs(1.0))
    assert list(map(tuple, neighbor_pairs(positions, 1.0, box, sort=True).tolist())) == expected


@pytest.mark.skipif(numba.config.NUMBA_NUM_THREADS < 2, reason="needs two threads")
def test_unsorted_order_does_not_depend_on_threads():
    positions = np.random.default_rng(1).random((3000, 3)) * 12
    on_all = neighbor_pairs(positions, 1.5, 12)
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        assert np.array_equal(neighbor_pairs(positions, 1.5, 12), on_all)
    finally:
        numba.set_num_threads(threads)


@pytest.mark.parametrize(("outlier", "box"), [(1e5, None), (1e200, None), (0, 1e5), (0, 1e200)])
def test_outliers_and_huge_boxes_cost_no_memory_or_candidates(outlier, box):
    positions = np.random.default_rng(1).random((1000, 3)) * 10

    def cost(box):
        CellList(positions, 1.0, box).count()  # compiling allocates too
        tracemalloc.start()
        cells = CellList(positions, 1.0, box)
        cells.pairs()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([peak, len(cells.candidates())])

    plain = cost(None)
    positions[0] = outlier
    assert (cost(box) < 1.25 * plain).all()


def test_nist_pair_counts(shared_data):
    folder = shared_data / "nist_lj"
    for configuration in json.loads((folder / "reference.json").read_text())["configurations"]:
        positions = np.loadtxt(folder / configuration["file"], skiprows=2)[:, 1:]
        for case in configuration["cases"]:
            counts = [len(neighbor_pairs(positions, case["rc"], box)) for box in (configuration["box"], None)]
            assert counts == [case["computed_here"][key] for key in ("pairs_minimum_image", "pairs_open_box")]


def test_published_lattice_comes_from_its_seed(shared_data):
    document = json.loads((shared_data / "pip_json" / "fixtures.json").read_text())[2]
    lattice = Lattice.shuffled(Geometry((2, 2)), [1, 2, 3, 4], document["initialization_rng"]["seed"])
    assert json.loads(io.dumps(lattice)) == document
    assert io.loads(json.dumps(document)) == lattice
