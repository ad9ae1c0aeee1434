import importlib
import itertools
import sys
from functools import partial

import numba
import numpy as np
import pytest

from kernelproof import Tolerance
from kernelproof.errors import UsageError
from kernelproof.reach import Reach

X = {"x": np.array([1.0, 2.0, 3.0])}
SHARED = np.zeros(3)


def double(x):
    return 2 * x


def sum_twice(x):
    return x + x


@numba.njit
def compiled(x):
    return 2 * x


@numba.njit
def compiled_caller(x):
    return compiled(x)


def through_a_helper(x):
    return (lambda: double(x))()


def statuses(rows):
    return {row.output: row.status for row in rows}


def test_each_output_gets_a_row_with_its_own_tolerance(verdicts):
    rows = verdicts(
        lambda x: {"a": x + 1e-9, "b": (x + 1e-9, 3)},
        lambda x: {"a": x, "b": (x, 3)},
        X,
        tolerance={"b": Tolerance(rtol=1e-8)},
    )
    assert statuses(rows) == {"a": "FAIL", "b.0": "PASS", "b.1": "PASS"}
    assert rows[1].values == 3 and rows[1].max_fraction == pytest.approx(0.1) and rows[1].detects == 1e-8


@pytest.mark.parametrize(
    "reference", [lambda x, out: out.__setitem__(..., x + x), lambda x, out: {"out": x + x}]
)
def test_in_place_outputs_are_compared(verdicts, reference):
    inputs = X | {"out": np.zeros(3)}
    right = verdicts(lambda x, out: np.multiply(x, 2, out=out), reference, inputs, outputs=["out"])
    idle = verdicts(lambda x, out: None, reference, inputs, outputs=["out"])
    assert statuses(right) == {"out": "PASS"} and statuses(idle) == {"out": "FAIL"}


def test_an_argument_that_neither_side_writes_checks_nothing(verdicts):
    inputs = X | {"out": np.zeros(3)}
    (idle,) = verdicts(lambda x, out: None, lambda x, out: None, inputs, outputs=["out"])
    assert idle.status == "ERROR" and "nothing was checked" in idle.message
    (busy,) = verdicts(
        lambda x, out: np.multiply(x, 2, out=out), lambda x, out: None, inputs, outputs=["out"]
    )
    assert busy.status == "FAIL" and "The reference left out as it was" in busy.message


def test_a_kernel_that_wants_comm_is_told_how_to_get_it(verdicts):
    with pytest.raises(UsageError, match="distributed=True"):
        verdicts(lambda x, comm: 2 * x, sum_twice, X)


def test_changing_another_argument_fails(verdicts):
    rows = verdicts(lambda x: np.multiply(x, 2, out=x), sum_twice, X)
    assert statuses(rows) == {"result": "PASS", "argument x": "FAIL"}


def test_raises_needs_the_error_and_untouched_arguments(verdicts):
    def spoil(x):
        x[0] = 0
        raise ValueError("late")

    def run(kernel, **options):
        return statuses(verdicts(kernel, None, X, raises=ValueError, **options))

    assert run(lambda x: x.reshape(7)) == {"raises": "PASS"}
    assert run(lambda x: x.reshape(7), match="other words") == {"raises": "FAIL"}
    assert run(lambda x: x[7]) == run(double) == {"raises": "FAIL"}
    assert run(spoil, outputs=["x"]) == {"raises": "PASS", "argument x": "FAIL"}


def test_a_wrong_argument_name_does_not_pass_for_a_type_error(verdicts):
    with pytest.raises(UsageError, match=r"test_trial.py|check '<lambda>'.*takes \(y\) but gets \(x\)"):
        verdicts(lambda y: y, None, X, raises=TypeError)


@pytest.mark.parametrize("result", [lambda x: x * np.nan, lambda x: x[:0], lambda x: None])
def test_a_check_of_nothing_is_an_error(verdicts, result):
    (row,) = verdicts(lambda x: result(x), lambda x: result(x), X)
    assert row.status == "ERROR" and "nothing was checked" in row.message


def test_one_case_of_nan_among_others_passes(verdicts):
    rows = verdicts(double, sum_twice, lambda data, v: {"x": v}, params={"v": [np.nan, 1.0]})
    assert [row.status for row in rows] == ["PASS", "PASS"]


@pytest.mark.parametrize(
    ("size", "dtype", "tolerance", "status"),
    [
        (1, "f8", Tolerance(rtol=1e-7), "PASS"),
        (1, "f8", Tolerance(rtol=3e-6), "ERROR"),
        (1, "f8", Tolerance(rtol=3e-6, reason="an iterative solver"), "PASS"),
        (1, "f4", Tolerance(rtol=3e-6), "PASS"),
        (1, "f8", Tolerance(atol=1e-12), "PASS"),
        (1e-20, "f8", Tolerance(atol=1e-12), "ERROR"),
    ],
)
def test_a_loose_tolerance_needs_a_reason(verdicts, size, dtype, tolerance, status):
    (row,) = verdicts(double, sum_twice, {"x": np.full(2, size, dtype)}, tolerance=tolerance)
    assert row.status == status


@pytest.mark.parametrize(
    ("kernel", "reference"),
    [
        (double, double),
        (double, through_a_helper),
        (lambda x: sum_twice(x), sum_twice),
        (partial(double), through_a_helper),
        (compiled, compiled.py_func),
        (compiled, compiled_caller),
        (lambda x: compiled(x), lambda x: compiled(x) + 0),
    ],
)
def test_a_reference_that_uses_the_kernel_is_refused(verdicts, kernel, reference):
    with pytest.raises(UsageError, match="not independent"):
        verdicts(kernel, reference, X)


@pytest.mark.skipif(sys.version_info < (3, 15), reason="`lazy import` needs Python 3.15")
def test_a_lazy_import_does_not_hide_the_kernel(tmp_path, monkeypatch):
    (tmp_path / "put_off.py").write_text("def kernel(x): return 2 * x")
    (tmp_path / "borrower.py").write_text("lazy from put_off import kernel\ndef plain(x): return kernel(x)")
    monkeypatch.syspath_prepend(tmp_path)
    reach = Reach(importlib.import_module("borrower").plain)
    assert importlib.import_module("put_off").kernel in reach


@pytest.mark.parametrize(("tolerance", "status"), [(Tolerance.auto(), "ERROR"), (Tolerance.exact(), "PASS")])
def test_overflow_on_both_sides_checks_nothing_unless_it_is_the_point(verdicts, tolerance, status):
    (row,) = verdicts(double, sum_twice, {"x": np.array([np.inf, -np.inf])}, tolerance=tolerance)
    assert row.status == status


def test_a_shared_buffer_is_an_error(verdicts):
    (row,) = verdicts(lambda x: SHARED, lambda x: np.add(x, x, out=SHARED), X)
    assert row.status == "ERROR" and "not independent" in row.message


def test_an_output_that_one_side_lacks(verdicts):
    (row,) = verdicts(lambda x: {"a": x}, lambda x: {"a": x, "b": x}, X)
    assert row.status == "ERROR" and "only the reference gives ['b']" in row.message


@pytest.mark.parametrize(
    ("error", "reproducible", "status"), [(1, False, "FAIL"), (4e-16, True, "FAIL"), (4e-16, False, "PASS")]
)
def test_timed_calls_are_verified_too(verdicts, error, reproducible, status):
    calls = itertools.count()
    rows = verdicts(lambda x: 2 * x + error * (next(calls) == 2), sum_twice, X, 3, reproducible=reproducible)
    assert statuses(rows) == {"result": status}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerence": None}, "unknown option 'tolerence'. Did you mean 'tolerance'"),
        ({"tolerance": 1e-7}, "must be a Tolerance"),
        ({"tolerance": {"reslt": Tolerance.exact()}}, "unknown output 'reslt'"),
        ({"params": {"n": 3}}, r"write \[3\]"),
        ({"params": {"n": []}}, "no case"),
        ({"params": {"n": [1]}}, r"must take \(data, n\)"),
        ({"params": {"n": range(10**9)}}, "more than 100,000 cases"),
        ({"outputs": "x"}, r"write \['x'\]"),
        ({"outputs": ["y"]}, "unknown argument 'y'"),
        ({"raises": ValueError}, "has no reference"),
    ],
)
def test_a_mistake_names_the_check_and_the_mend(verdicts, options, message):
    with pytest.raises(UsageError, match=f"check 'mine': .*{message}"):
        verdicts(double, sum_twice, X, name="mine", **options)
