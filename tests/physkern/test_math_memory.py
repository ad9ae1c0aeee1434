"""What the containers allocate."""

import tracemalloc

import numpy as np
import pytest

from physkern.math import DiagonalMatrix, LowerMatrix, Matrix, SymmetricMatrix, Tensor, VectorList

pytestmark = pytest.mark.usefixtures("one_thread")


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
    "map": lambda a, thin, out: a.map(np.hypot, a, out=out),
    "sparse_map": lambda a, thin, out: thin.map(np.cos, out=out),
    "wedge": lambda a, thin, out: Tensor(a[0]).wedge(a[1], out),
    "normalized": lambda a, thin, out: a.normalized(out),
    "scale_each": lambda a, thin, out: a.scale_each(a[0], out),
}


@pytest.mark.parametrize("name", INTO)
def test_out_allocates_nothing_the_size_of_the_data(name):
    a, out = VectorList.full((N, N), 2.0), VectorList.zeros((N, N))
    thin = Matrix.identity(N, backend="sparse")
    assert peak_bytes(lambda: INTO[name](a, thin, out)) < a.buffer.nbytes / 16


IN_BANDS = {
    "sparse_over_sparse": lambda m, thin, out: thin.divide(thin, out),
    "mixed_map": lambda m, thin, out: out.map(np.maximum, thin, out=out),
    "mixed_cross": lambda m, thin, out: (v := out.reshape((out.size // 3, 3))).cross(
        thin.reshape(v.shape), v
    ),
    "add_structured": lambda m, thin, out: out.add(m, out),
    "structured_minus_sparse": lambda m, thin, out: m.subtract(thin, out),
    "scale_structured": lambda m, thin, out: m.scale(2, out),
    "structured_by_dense": lambda m, thin, out: m.matmul(
        out.reshape((out.size // 12, 12))[: len(m)], out[-12:].reshape(-1, 12)
    ),
    "dense_by_structured": lambda m, thin, out: Matrix(out[:12]).matmul(m, out[-12:]),
    "structured_batch": lambda m, thin, out: m.apply(out[:12], out[-12:]),
    "structured_by_sparse": lambda m, thin, out: m.matmul(thin, out),
}


@pytest.mark.parametrize("kind", [SymmetricMatrix, LowerMatrix])
@pytest.mark.parametrize("name", IN_BANDS)
def test_out_writes_no_operand_out_whole(name, kind):
    n = 3072
    m, thin, out = kind.zeros(n), Matrix.identity(n, backend="sparse"), Matrix.zeros((n, n))
    assert peak_bytes(lambda: IN_BANDS[name](m, thin, out)) < out.buffer.nbytes / 8


def test_integer_vectors_are_not_cast_as_a_whole():
    a, out = VectorList.full((4 * N * N, 3), 2), VectorList.zeros((4 * N * N, 3))
    assert peak_bytes(lambda: a.normalized(out)) < a.buffer.nbytes / 16
    assert peak_bytes(lambda: a.norms(out.buffer[: len(a)])) < a.buffer.nbytes / 16


@pytest.mark.parametrize("scalar", ["f64", "i32", "i64", "u8"])
def test_dividing_in_place_by_a_number_allocates_nothing(scalar):
    a = Tensor.full(N * N, 100, scalar)
    assert peak_bytes(lambda: a.__itruediv__(2)) < a.buffer.nbytes / 16
    assert a.max() == a.min() == 25
