"""Properties of the containers over drawn inputs, and products with public matrices."""

import itertools
import math
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from physkern.math import (
    AntisymmetricMatrix,
    LowerMatrix,
    Matrix,
    Scalar,
    StrictlyLowerMatrix,
    StrictlyUpperMatrix,
    SymmetricMatrix,
    Tensor,
    UpperMatrix,
    cast,
    norm,
    sqrt,
)

pytestmark = pytest.mark.usefixtures("one_thread")

backends = st.sampled_from(["dense", "sparse"])
extents = st.integers(0, 5)
integer_scalars = st.sampled_from([scalar for scalar in Scalar if scalar.is_integer])


def whole_numbers(shape):
    """Floats on which arithmetic is exact, many of them zero."""
    return hnp.arrays(float, shape, elements=st.sampled_from([0.0, 0.0, 1.0, -1.0, 3.0]))


def assert_canonical(container):
    if container.backend == "sparse":
        indices = container.stored_indices()
        assert (np.diff(indices) > 0).all()
        assert (container.buffer != 0).all()


@given(st.data(), integer_scalars)
def test_integer_root_is_the_floor_root(data, scalar):
    root = data.draw(st.integers(0, math.isqrt(scalar.max)))
    near = [n for n in (root * root - 1, root * root, root * root + 2 * root) if 0 <= n <= scalar.max]
    assert sqrt(near, scalar).tolist() == [math.isqrt(n) for n in near]


@given(st.floats() | st.integers(-(2**129), 2**129), integer_scalars)
def test_a_cast_truncates_or_refuses(value, scalar):
    if math.isfinite(value) and scalar.min <= math.trunc(value) <= scalar.max:
        assert cast([value], scalar).tolist() == [math.trunc(value)]
    else:
        with pytest.raises(ValueError, match="does not fit"):
            cast([value], scalar)


@given(st.lists(st.floats(-1e306, 1e306), max_size=40))
def test_norm_never_overflows_or_underflows_on_the_way(values):
    assert norm(np.array(values)) == pytest.approx(math.hypot(*values), rel=1e-15, abs=5e-324)


@given(
    hnp.arrays(float, st.tuples(st.just(2), extents), elements=st.just(0.0) | st.floats()),
    st.sampled_from([operator.add, operator.sub, operator.mul, operator.truediv]),
    backends,
    backends,
)
def test_the_backend_never_shows_in_arithmetic(pair, operation, left, right):
    a, b = np.where(pair == 0, 0.0, pair)  # sparse storage has no -0.0
    result = operation(Tensor(a, backend=left), Tensor(b, backend=right))
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(np.asarray(result), operation(a, b), strict=True)
    assert_canonical(result)


@given(st.data(), extents, extents, extents, backends, backends)
def test_products_and_transposes_of_any_shape(data, m, k, n, left, right):
    a, b = data.draw(whole_numbers((m, k))), data.draw(whole_numbers((k, n)))
    x, y = Matrix(a, backend=left), Matrix(b, backend=right)
    vector = Tensor(b.sum(axis=1), backend=right)
    pairs = [
        (x @ y, a @ b),
        (x.transpose(), a.T),
        (x.apply(y.transpose()), (a @ b).T),
        (x @ vector, a @ b.sum(1)),
    ]
    for result, expected in pairs:
        np.testing.assert_array_equal(np.asarray(result), expected, strict=True)
        assert_canonical(result)
    assert x.trace() == a.trace()


@given(st.data(), whole_numbers(hnp.array_shapes(min_side=0, max_side=4)))
def test_sparse_indexing_follows_numpy(data, array):
    tensor = Tensor(array, backend="sparse")
    key = data.draw(hnp.basic_indices(array.shape, allow_ellipsis=False))
    np.testing.assert_array_equal(tensor[key], array[key], strict=True)
    tensor[key] = array[key] = data.draw(whole_numbers(array[key].shape))
    assert tensor == Tensor(array)
    assert_canonical(tensor)


@given(st.integers(0, 9), st.lists(st.integers(-2, 9) | st.integers(), max_size=4))
def test_entries_are_taken_only_in_order_and_in_range(size, indices):
    values = [1.0] * len(indices)
    if indices == sorted(set(indices)) and all(0 <= index < size for index in indices):
        assert np.flatnonzero(Tensor.from_entries(size, indices, values)).tolist() == indices
    else:
        with pytest.raises(ValueError, match="indices"):
            Tensor.from_entries(size, indices, values)


STRUCTURES = [
    SymmetricMatrix,
    AntisymmetricMatrix,
    UpperMatrix,
    StrictlyUpperMatrix,
    LowerMatrix,
    StrictlyLowerMatrix,
]


@given(st.data(), st.sampled_from(STRUCTURES), st.sampled_from(STRUCTURES), st.integers(1, 11), backends)
def test_bands_never_show(data, left, right, n, backend):
    a, b = (kind.zeros(n) for kind in (left, right))
    for matrix in (a, b):
        matrix.buffer[:] = data.draw(whole_numbers(matrix.buffer.shape))
    c = Matrix(data.draw(whole_numbers((n, n))), backend=backend)
    with pytest.MonkeyPatch.context() as patch, np.errstate(all="ignore"):
        patch.setattr("physkern.math.bands.BAND", data.draw(st.integers(1, 40)))
        rows = data.draw(st.integers(1, 6))
        for module in ("structured", "structured_products"):
            patch.setattr(f"physkern.math.{module}.ROWS", rows)
        for (x, y), name in itertools.product([(a, b), (a, c), (c, a)], ["subtract", "divide", "matmul"]):
            expected = getattr(np, name)(np.asarray(x), np.asarray(y))
            np.testing.assert_array_equal(getattr(x, name)(y, np.full((n, n), 7.0)), expected)
            np.testing.assert_array_equal(np.asarray(getattr(x, name)(y)), expected)
        np.testing.assert_array_equal(a.apply(c, np.full((n, n), 7.0)), np.asarray(c) @ np.asarray(a).T)


def test_a_zero_divisor_in_the_last_band_leaves_out_as_it_was():
    n = 500
    divisor, out = SymmetricMatrix(np.ones(n * (n + 1) // 2, int)), Matrix.full((n, n), 7)
    divisor[-1, -1] = 0
    with pytest.raises(ZeroDivisionError):
        Matrix.full((n, n), 1).divide(divisor, out)
    assert out.min() == 7


def read_matrix_market(path):
    """The shape, and a map from position to value with the mirror images put in."""
    header, *lines = path.read_text().splitlines()
    sizes, *rows = (line.split() for line in lines if not line.startswith("%"))
    entries = {(int(i) - 1, int(j) - 1): float(value) for i, j, value in rows}
    if sign := {"general": 0, "symmetric": 1, "skew-symmetric": -1}[header.split()[-1]]:
        entries |= {(j, i): sign * value for (i, j), value in entries.items()}
    return (int(sizes[0]), int(sizes[1])), entries


def assert_sums_of(terms, actual):
    """`terms` maps a position to the terms of its sum. Each is held to 4 ε of their size, the rest to 0."""
    expected, scale = np.zeros(actual.shape), np.zeros(actual.shape)
    for position, each in terms.items():
        expected[position], scale[position] = math.fsum(each), math.fsum(map(abs, each))
    assert (abs(np.asarray(actual) - expected) <= 4 * np.finfo(float).eps * scale).all()


@pytest.mark.parametrize(
    ("name", "structure"), [("LFAT5", SymmetricMatrix), ("plsk1919", AntisymmetricMatrix), ("lp_afiro", None)]
)
def test_products_with_public_matrices(shared_data, name, structure):
    shape, entries = read_matrix_market(shared_data / "matrices" / f"{name}.mtx")
    x = np.random.default_rng(0).uniform(-1, 1, shape[1])
    times_x, gram, columns = {}, {}, {}
    for (i, k), value in entries.items():
        times_x.setdefault(i, []).append(value * x[k])
        columns.setdefault(k, []).append((i, value))
    for column in columns.values():
        for i, first in column:
            for j, second in column:
                gram.setdefault((i, j), []).append(first * second)

    sparse = Matrix.from_coordinates(shape, list(entries), list(entries.values()))
    dense = sparse.to_dense()
    for matrix in [sparse, dense] + ([structure.from_dense(dense)] if structure else []):
        assert_sums_of(times_x, matrix @ x)
        assert_sums_of(times_x, matrix.apply(np.array([x, x]))[1])
        assert_sums_of(gram, matrix @ sparse.transpose())
    assert_sums_of(gram, sparse @ dense.transpose())
