"""False alarms and caught faults of three tolerances. docs/tolerances.md has the table for 200 seeds."""

import os
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from kernelproof import Data, Tolerance, check, declare
from kernelproof.answer import prepare
from kernelproof.compare import Allowance, compare

MODULE = runpy.run_path(str(Path(__file__).with_name("formulas.py")))
C, FORMULAS = MODULE["C"], MODULE["FORMULAS"]
SEEDS = int(os.environ.get("KERNELPROOF_CALIBRATION_SEEDS", 2))
TOLERANCES = [Tolerance.auto(), Tolerance(rtol=1e-7), Tolerance(rtol=3e-6)]


def results(formula, inputs, in_f64):
    """The correct variant, then each planted fault."""
    yield "correct", formula.variant(**inputs, c=C, keep=1)
    yield "dropped term", formula.variant(**inputs, c=C, keep=0)
    if in_f64:
        yield "f32 constant", formula.variant(**inputs, c=float(np.float32(C)), keep=1)
    if in_f64 and formula.stencil:
        yield "bias", formula.variant(**inputs, c=C, keep=1) * (1 + 1e-12)


@pytest.mark.parametrize("name", FORMULAS)
def test_auto_raises_no_false_alarm_and_catches_every_fault(name):
    formula = FORMULAS[name]
    check(kernel=formula.variant, reference=formula.reference)(formula.inputs)
    (case,) = declare.declared.pop()[1].cases
    failures, kinds, worst = Counter(), {}, 0
    for seed in range(SEEDS):
        answer = prepare(case, Data(seed, name))
        expected, precision = answer.outputs["result"], answer.precisions[0]
        kinds = dict(results(formula, answer.inputs.thaw(), precision == np.float64))
        for kind, actual in kinds.items():
            for tolerance in TOLERANCES:
                outcome = compare(
                    np.asarray(actual), expected.value, Allowance.of(tolerance, precision, expected.scale)
                )
                failures[kind, tolerance] += bool(outcome.message)
                if (kind, tolerance.kind) == ("correct", "auto"):
                    worst = max(worst, outcome.max_fraction)
    columns = [
        " / ".join(str(failures[kind, tolerance]) for tolerance in TOLERANCES) if kind in kinds else ""
        for kind in ("correct", "f32 constant", "dropped term", "bias")
    ]
    print(f"\n| {name} | {worst:.2f} | {' | '.join(columns)} |")
    assert {kind: failures[kind, TOLERANCES[0]] for kind in kinds} == dict.fromkeys(kinds, SEEDS) | {
        "correct": 0
    }
