import itertools
import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from kernelproof import Scaled, Tolerance, assert_close
from kernelproof.compare import Allowance, compare
from kernelproof.values import digest

LOOSE = Tolerance(atol=1, rtol=1)
NAN, INF = math.nan, math.inf
BUFFER = np.arange(4.0)


@pytest.mark.parametrize(
    ("actual", "expected", "tolerance", "message"),
    [
        ([], 1.0, LOOSE, "shape"),
        (np.ones((3, 1)), np.ones(3), LOOSE, "shape"),
        (np.int64(2**62 + 1), np.int64(2**62), LOOSE, "error 1,"),
        (np.uint64(2**63), np.int64(2**63 - 1), LOOSE, "error 1,"),
        (2**62 + 1, float(2**62), LOOSE, "error 1,"),
        (float(2**62), 2**62 + 1, LOOSE, "error 1,"),
        ([-1, 2**63 + 1], [-1, 2**63], LOOSE, r"element \[1\]"),
        (2**127 - 1, 2**127, LOOSE, "error 1,"),
        (np.uint8([10, 10]), np.uint8([9, 14]), LOOSE, r"element \[1\].*error 4,"),
        ([True, False], [True, True], LOOSE, r"element \[1\]"),
        ([1, "a"], ["1", "a"], LOOSE, r"element \[0\]"),
        ({1, 2}, {1, 3}, LOOSE, r"element \[1\]"),
        (np.ma.array([1.0, 99.0], mask=[0, 1]), np.array([1.0, 2.0]), LOOSE, "masks differ"),
        (np.ma.array([9.0, 1.0], mask=[0, 1]), np.ma.array([1.0, 2.0], mask=[0, 1]), None, r"element \[0\]"),
        ([NAN, NAN], [NAN, NAN], LOOSE, "nothing was checked"),
        ([NAN, 1.0], [0.0, 1.0], LOOSE, "actual nan"),
        (1.0, NAN, LOOSE, "expected nan"),
        (INF, -INF, LOOSE, "actual inf"),
        (1e308, INF, LOOSE, "expected inf"),
        (complex(INF, 1), complex(INF, 9), Tolerance(rtol=1e-9), "error 8"),
        (complex(NAN, 1), complex(1, NAN), LOOSE, "actual"),
        (0j, complex(1.5e308, 1.5e308), Tolerance(rtol=1e-9), "actual"),
        (1 + 1e-3j, 1.0, None, "error 0.001"),
        (-0.0, 0.0, Tolerance.bitwise(), "actual -0.0"),
        (complex(1, -0.0), 1 + 0j, Tolerance.bitwise(), "actual"),
        (np.float32(1), 1.0, Tolerance.bitwise(), "dtype"),
        (np.nextafter(np.longdouble(1), 2), np.longdouble(1), Tolerance.exact(), "actual"),
        (1 + 2**-52, 1.0, Tolerance.exact(), "allowed 0;"),
        (1 + 33 * 2**-52, 1.0, None, "actual"),
        (BUFFER[:], BUFFER, LOOSE, "not independent"),
        ({"a": 1}, {"b": 1}, LOOSE, "outputs"),
    ],
)
def test_what_must_not_pass(actual, expected, tolerance, message):
    with pytest.raises(AssertionError, match=message):
        assert_close(actual, expected, tolerance)


@pytest.mark.parametrize(
    ("actual", "expected", "tolerance"),
    [
        (-0.0, 0.0, Tolerance.exact()),
        ([-NAN, INF, -INF, -0.0], [NAN, INF, -INF, -0.0], Tolerance.bitwise()),
        (3.0, 2.0, Tolerance(atol=0.5, rtol=0.25)),
        (1 + 32 * 2**-52, 1.0, None),
        (1e-16, Scaled(0.0, 1.0), None),
        (np.float32(0.1), 0.1, None),
        (np.float16([1, 2]), np.array([1, 2], ">f8"), Tolerance.exact()),
        (np.uint64([2**64 - 1, 0]), [2**64 - 1, 0], None),
        (0.0, 0, None),
        (1 / 3, Fraction(1, 3), None),
        (np.eye(2), [np.array([1.0, 0.0]), np.array([0.0, 1.0])], None),
        ({"a": ("x", None), "b": [[1], [2, 3]]}, {"b": [[1], [2, 3]], "a": ("x", None)}, None),
        (np.array(["ab", "c"]), ["ab", "c"], None),
        (np.ma.array([1.0, 99.0], mask=[0, 1]), np.ma.array([1.0, 2.0], mask=[0, 1]), None),
        (np.empty((0, 2)), np.empty((0, 2), int), None),
    ],
)
def test_what_must_pass(actual, expected, tolerance):
    assert_close(actual, expected, tolerance)


@pytest.mark.parametrize("options", [{"atol": -1}, {"rtol": NAN}, {"rtol": INF}, {"rtol": "1e-7"}])
def test_a_tolerance_is_a_finite_number(options):
    with pytest.raises(ValueError, match="finite number"):
        Tolerance(**options)


@given(arrays(float, (2, 9)), st.floats(0, 10), st.floats(0, 1), arrays(bool, 9))
def test_the_criterion_element_by_element(pair, atol, rtol, same):
    actual, expected = np.where(same, pair[1], pair[0]), pair[1]
    wrong = [
        not (abs(a - e) <= atol + rtol * abs(e) and abs(a - e) < INF)
        if math.isfinite(a) and math.isfinite(e)
        else repr(a) != repr(e)
        for a, e in zip(actual.tolist(), expected.tolist(), strict=True)
    ]
    outcome = compare(actual, expected, Allowance(atol, rtol))
    assert (outcome.max_fraction > 1) == any(wrong)
    assert f"; {sum(wrong)} of 9" in outcome.message if any(wrong) else not outcome.message


@pytest.mark.parametrize("kind", [float, complex])
def test_any_two_special_values_agree_only_if_they_are_the_same(kind):
    parts = [0.0, 1.0, INF, -INF, NAN, -NAN]
    values = parts if kind is float else [complex(x, y) for x in parts for y in parts]
    for a, e in itertools.product(values, repeat=2):
        outcome = compare(np.array([1, a]), np.array([1, e]), Allowance(rtol=1e-9))
        assert bool(outcome.message) == (repr(a) != repr(e)), (a, e)


@pytest.mark.parametrize(
    "layout", [np.asarray, np.asfortranarray, np.float32, lambda a: a[::-1, ::-1], np.int32]
)
@pytest.mark.parametrize("place", [(0, 0), (700, 5), (1499, 1499)])
def test_the_worst_element_is_found_without_temporaries(layout, place):
    actual = layout(np.ones((1500, 1500)))
    expected = np.ones((1500, 1500), int if actual.dtype.kind == "i" else float)
    actual[3, 3], actual[place] = 2, 5
    compare(actual[:1], expected[:1], Allowance())
    tracemalloc.start()
    outcome = compare(actual, expected, Allowance(rtol=0.5))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f"element {list(place)}" in outcome.message and "2 of 2250000" in outcome.message
    assert outcome.max_abs_error == 4
    assert peak < 1e6


def test_a_digest_tells_bits_shape_and_type_but_not_layout_or_nan():
    square = np.array([[NAN, 0.0], [1.0, 2.0]])
    assert digest(square) == digest(np.asfortranarray(square)) == digest(np.array([[-NAN, 0], [1, 2]]))
    others = [square, square.ravel(), square.view(int), np.array([[NAN, -0.0], [1, 2]])]
    assert len(set(map(digest, others))) == 4
