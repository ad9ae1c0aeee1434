import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from physkern.math import elementwise

operations = st.sampled_from(["add", "subtract", "multiply", "divide"])
windows = st.tuples(st.integers(0, 12), st.sampled_from([1, 1, 2, -1]))


@given(operations, st.integers(0, 40), st.tuples(windows, windows, windows))
def test_any_three_views_of_one_array(operation, n, views):
    def parts(memory):
        return [memory[::step][start : start + n] for start, step in views]

    memory, expected = np.arange(1.0, 121), np.arange(1.0, 121)
    a, b, out = parts(expected)
    out[:] = getattr(np, operation)(a, b)
    getattr(elementwise, operation)(*parts(memory))
    assert memory.tobytes() == expected.tobytes()


numbers = arrays.arrays(arrays.integer_dtypes() | arrays.floating_dtypes(), (2, 3))


@given(operations, numbers, numbers)
def test_any_types_and_byte_orders_agree_with_numpy(operation, a, b):
    with np.errstate(all="ignore"):
        expected = getattr(np, operation)(a, b)
    np.testing.assert_array_equal(getattr(elementwise, operation)(a, b), expected, strict=True)


def test_unaligned_arrays():
    a = np.zeros(81, np.uint8)[1:].view(np.float64)
    a[:] = range(10)
    assert elementwise.add(a, a, out=a).tolist() == list(range(0, 20, 2))


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_large_out_of_a_subclass_that_never_has_one_axis():
    a = np.ones((2, elementwise.COMPILED_BYTES // 16))
    out = np.asmatrix(np.zeros_like(a))
    assert elementwise.add(a, a, out) is out
    assert (out == 2).all()
