import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kernelproof import Data


def test_values_depend_on_the_seed_and_the_name_alone():
    fields = [
        Data(seed, name).random_field(4).tobytes() for seed, name in [(0, "a"), (0, "a"), (1, "a"), (0, "b")]
    ]
    assert fields[0] == fields[1] and len(set(fields)) == 3


@given(st.floats(-100, 100), st.floats(0.2, 10), st.sampled_from(["f2", "f4", "f8", "c8"]), st.booleans())
def test_fields_stay_in_range_after_rounding(low, width, dtype, smooth):
    data = Data(0, "range")
    field = (data.smooth_field if smooth else data.random_field)(
        40, 9, low=low, high=low + width, dtype=dtype
    )
    parts = field.view(field.real.dtype).astype(float)
    assert field.dtype == dtype and low <= parts.min() < parts.max() < low + width


def test_the_other_generators():
    data = Data(0, "others")
    assert data.zero_field(2, 3, extend={-1: 1}).shape == (2, 4)
    assert data.index_field(2, 2).tolist() == [[0, 1], [2, 3]]
    assert data.constant_field(2, value=7).tolist() == [7, 7]
    assert set(data.random_sign(99)) == {-1, 1}
    assert set(data.random_field(99, low=2, high=5, dtype=np.int8)) == {2, 3, 4}
    assert 50 < data.random_mask(1000, probability=0.1).sum() < 150
    assert len({value.tobytes() for value in data.edge_values(np.float32)}) == 16


@pytest.mark.parametrize("options", [{"low": 1, "high": 1}, {"high": np.inf}, {"extend": {1: 1}}])
def test_a_field_that_cannot_be_made(options):
    with pytest.raises(ValueError, match=r"range|extend"):
        Data(0, "bad").random_field(3, **options)
