"""Judges one call of a kernel under its own tolerances, and under others put in their place."""

from kernelproof.answer import Answer
from kernelproof.compare import Allowance, compare
from kernelproof.declare import Case
from kernelproof.rows import FAIL, PASS, Row
from kernelproof.tolerance import Tolerance
from kernelproof.trial import Trial


def objections(case: Case, answer: Answer, trial: Trial, rival: str) -> dict[str, str]:
    """Why each output fails if `rival`, an rtol or "auto", replaces every tolerance that allows rounding."""
    tolerance = Tolerance.auto() if rival == "auto" else Tolerance(rtol=float(rival))
    found = {}
    for row in trial.rows:
        message = "" if row.status == PASS else row.message
        if _is_rounded(case, answer, trial, row):
            actual, expected = trial.outputs[row.output], answer.outputs[row.output]
            allowance = Allowance.of(tolerance, answer.precision(row.output, actual.dtype), expected.scale)
            message = compare(actual, expected.value, allowance).message
        if message:
            found[row.output] = message
    return found


def _is_rounded(case: Case, answer: Answer, trial: Trial, row: Row) -> bool:
    return (
        row.status in (PASS, FAIL)
        and row.output in trial.outputs.keys() & answer.outputs.keys()
        and answer.outputs[row.output].value.dtype.kind in "fc"
        and case.tolerance(row.output).allows_rounding
        and "not reproducible" not in row.message
    )
