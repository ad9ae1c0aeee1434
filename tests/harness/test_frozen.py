import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from kernelproof import frozen

PLAIN = (
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary() | st.complex_numbers()
)
LEAVES = PLAIN | arrays.arrays(
    arrays.scalar_dtypes(), arrays.array_shapes(min_dims=0, min_side=0, max_side=3)
)
TREES = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(st.text(), inner)
)


def through_a_file(value, folder):
    frozen.save(folder / "value.bin", [frozen.freeze(value)])
    return frozen.load(folder / "value.bin")[0]


@given(TREES)
def test_plain_values_come_back_from_a_file(tmp_path_factory, value):
    with np.printoptions(floatmode="unique"):
        assert repr(through_a_file(value, tmp_path_factory.getbasetemp()).thaw()) == repr(value)


def test_a_copy_keeps_strides_overlaps_and_flags(tmp_path):
    base = np.arange(12.0)
    locked = np.asfortranarray(np.ones((2, 3)))
    locked.flags.writeable = False
    stored = through_a_file([base, base, base[9:0:-3], locked, np.float32, np.int8(3)], tmp_path)
    whole, again, view, locked, kind, scalar = stored.thaw()
    view[:] = -1
    assert whole is again and whole.tolist() == [0, 1, 2, -1, 4, 5, -1, 7, 8, -1, 10, 11]
    assert locked.flags.f_contiguous and not locked.flags.writeable
    assert kind is np.float32 and repr(scalar) == "np.int8(3)"
    assert stored.thaw()[0].tolist() == base.tolist()


def test_an_integer_of_any_length(tmp_path):
    assert through_a_file(-(2**20000), tmp_path).thaw() == -(2**20000)


def test_a_damaged_file_is_not_loaded(tmp_path):
    through_a_file(np.ones(100), tmp_path)
    whole = (tmp_path / "value.bin").read_bytes()
    for content in (b"", whole[:-40], whole.replace(b"\xf0", b"\xf1", 1)):
        (tmp_path / "value.bin").write_bytes(content)
        assert frozen.load(tmp_path / "value.bin") is None
