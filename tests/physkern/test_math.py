"""Properties of the containers over drawn inputs, their use of memory, and public matrices."""

import math
import operator
import tracemalloc

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

from physkern.math import (
    AntisymmetricMatrix,
    DiagonalMatrix,
    Matrix,
    Scalar,
    SymmetricMatrix,
    Tensor,
    VectorList,
    cast,
    norm,
    sqrt,
)

backends = st.sampled_from(["dense", "sparse"])
extents = st.integers(0, 5)
integer_scalars = st.sampled_from([scalar for scalar in Scalar if scalar.is_integer])


@pytest.fixture(autouse=True)
def one_thread():
    """The suites cover the threaded forms, which are slow to compile."""
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    yield
    numba.set_num_threads(threads)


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


def peak_bytes(call):
    """What a call allocates through Python and NumPy, once it has been compiled."""
    call()
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_billion_logical_elements_cost_only_their_entries():
    def work():
        a = Tensor.from_entries((1000, 1000, 1000), [0, 5, 10**9 - 1], [1.0, 2.0, 3.0])
        b = Tensor.from_coordinates(a.shape, [[0, 0, 5], [999, 0, 0]], [-4.0, 7.0])
        total = 2.0 * a + b
        total[1, 2, 3] = 0.5
        square = Matrix(total.reshape((10**5, 10**4)))
        assert total.stored_indices().tolist() == [0, 1_002_003, 999_000_000, 10**9 - 1]
        assert total.cast("i8").sum() == 15
        assert (square @ square.transpose()).trace() == total.dot(total) == 89.25

    assert peak_bytes(work) < 100_000


def test_a_long_diagonal_is_never_written_out():
    n = 100_000
    diagonal, x = DiagonalMatrix(np.arange(n, dtype=float)), np.ones(n)
    assert peak_bytes(lambda: ((diagonal @ diagonal + diagonal) @ x, diagonal.to_sparse())) < 100 * n


N = 384
INTO = {
    "add": lambda a, thin, out: a.add(a, out),
    "add_in_place": lambda a, thin, out: out.add(a, out),
    "add_sparse": lambda a, thin, out: a.add(thin, out),
    "sparse_multiply": lambda a, thin, out: thin.multiply(a, out),
    "both_sparse": lambda a, thin, out: thin.subtract(thin, out),
    "divide": lambda a, thin, out: a.divide(a, out),
    "scale": lambda a, thin, out: a.scale(2, out),
    "transpose": lambda a, thin, out: a.hermitian_transpose(out),
    "product": lambda a, thin, out: a.matmul(a, out),
    "sparse_by_dense": lambda a, thin, out: thin.matmul(a, out),
    "dense_by_sparse": lambda a, thin, out: a.matmul(thin, out),
    "batch": lambda a, thin, out: thin.apply(a, out),
    "cross": lambda a, thin, out: a.reshape((N * N // 3, 3)).cross(
        a[:].reshape(-1, 3), out[:].reshape(-1, 3)
    ),
    "wedge": lambda a, thin, out: Tensor(a[0]).wedge(a[1], out),
    "normalized": lambda a, thin, out: a.normalized(out),
    "scale_each": lambda a, thin, out: a.scale_each(a[0], out),
}


@pytest.mark.parametrize("name", INTO)
def test_out_allocates_nothing_the_size_of_the_data(name):
    a, out = VectorList.full((N, N), 2.0), VectorList.zeros((N, N))
    thin = Matrix.identity(N, backend="sparse")
    assert peak_bytes(lambda: INTO[name](a, thin, out)) < a.buffer.nbytes / 16


def test_integer_vectors_are_not_cast_as_a_whole():
    a, out = VectorList.full((4 * N * N, 3), 2), VectorList.zeros((4 * N * N, 3))
    assert peak_bytes(lambda: a.normalized(out)) < a.buffer.nbytes / 16
    assert peak_bytes(lambda: a.norms(out.buffer[: len(a)])) < a.buffer.nbytes / 16


@pytest.mark.parametrize("scalar", ["f64", "i32", "i64", "u8"])
def test_dividing_in_place_by_a_number_allocates_nothing(scalar):
    a = Tensor.full(N * N, 100, scalar)
    assert peak_bytes(lambda: a.__itruediv__(2)) < a.buffer.nbytes / 16
    assert a.max() == a.min() == 25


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
