import math
from dataclasses import dataclass

import numpy as np
import pytest

from kernelproof import Scaled


def second_difference(x):
    return np.roll(x, 1) - 2 * x + np.roll(x, -1)


def reordered(x):
    return (np.roll(x, 1) + np.roll(x, -1)) - x - x


def field(dtype=float, n=500):
    return lambda data: {"x": data.random_field(n, low=1, high=2, dtype=dtype)}


@pytest.mark.parametrize(("dtype", "bias"), [("f8", 1e-12), ("f4", 1e-3), ("c16", 1e-12), ("c8", 1e-3)])
def test_cancellation_passes_and_a_bias_does_not(verdicts, dtype, bias):
    (right,) = verdicts(reordered, second_difference, field(dtype))
    (wrong,) = verdicts(lambda x: reordered(x) * (1 + bias), second_difference, field(dtype))
    assert (right.status, wrong.status) == ("PASS", "FAIL")
    assert 0 < right.max_fraction < 0.5 and right.detects < bias


@pytest.mark.parametrize(("factor", "status"), [(0.7, "PASS"), (1.3, "FAIL")])
def test_detects_is_the_fault_at_which_the_verdict_turns(verdicts, factor, status):
    (right,) = verdicts(reordered, second_difference, field())
    (row,) = verdicts(lambda x: reordered(x) * (1 + factor * right.detects), second_difference, field())
    assert row.status == status


def test_an_f32_result_of_f64_inputs_fails(verdicts):
    assert verdicts(lambda x: np.float32(2 * x), lambda x: x + x, field())[0].status == "FAIL"


@pytest.mark.parametrize("low", [-1, 0])
def test_a_long_plain_sum_passes_and_a_dropped_term_does_not(verdicts, low):
    def inputs(data):
        return {"x": data.random_field(10**6, low=low)}

    assert verdicts(lambda x: np.cumsum(x)[-1], lambda x: x.sum(), inputs)[0].status == "PASS"
    assert verdicts(lambda x: np.cumsum(x)[-2], lambda x: x.sum(), inputs)[0].status == "FAIL"


@pytest.mark.parametrize(
    ("formula", "x"),
    [
        (np.floor, [3.0, 3 + 1e-10, 3 - 1e-12]),
        (lambda x: np.where(x > 0.5, 1.0, 2.0), [0.5, 0.5 + 1e-11]),
        (lambda x: 1 + np.sqrt(1 - x), [1.0]),
        (lambda x: np.array([1 + math.sqrt(1 - value) for value in x]), [1.0, 0.5]),
    ],
)
def test_a_jump_or_an_edge_never_widens_the_tolerance(verdicts, formula, x):
    for k in range(len(x)):
        fault = 1e-13 * (np.arange(len(x)) == k)
        (row,) = verdicts(lambda x, fault=fault: formula(x) + fault, lambda x: formula(x), {"x": np.array(x)})
        assert row.status == "FAIL"


def test_a_mask_of_floats_does_not_hide_the_scale_of_the_field(verdicts):
    rows = verdicts(
        lambda x, mask: reordered(x) * mask,
        lambda x, mask: np.where(mask == 1.0, second_difference(x), 0),
        lambda data: field()(data) | {"mask": data.random_mask(500).astype(float)},
    )
    assert rows[0].status == "PASS"


def test_floats_inside_an_object_are_nudged(verdicts):
    @dataclass
    class State:
        x: np.ndarray

    rows = verdicts(
        lambda s: reordered(s.x), lambda s: second_difference(s.x), lambda d: {"s": State(**field()(d))}
    )
    assert rows[0].status == "PASS"


def test_a_supplied_scale_is_used_without_probing(verdicts):
    calls = []

    def reference(x):
        calls.append(x)
        return Scaled(0.0, 2 * np.abs(x).sum())

    assert verdicts(lambda x: x.sum() - np.cumsum(x)[-1], reference, field())[0].status == "PASS"
    assert len(calls) == 1
    assert verdicts(lambda x: 1e-10, reference, field())[0].status == "FAIL"
