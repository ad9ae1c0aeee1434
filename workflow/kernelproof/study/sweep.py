"""Runs each operator of a suite over input kinds, ranges and seeds, as it is and with faults planted."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from kernelproof import frozen
from kernelproof.answer import Answer, solve
from kernelproof.compare import Allowance, compare
from kernelproof.declare import Case, Check
from kernelproof.errors import describe
from kernelproof.study import faults
from kernelproof.study.faults import Outputs
from kernelproof.study.record import KINDS, TOLERANCES, Run
from kernelproof.study.variants import Variant, VariedData
from kernelproof.tasks import Task
from kernelproof.tolerance import AUTO_EPSILONS, Tolerance
from kernelproof.trial import call_kernel, ranks_for


class Unusable(Exception):
    """An operator that cannot be studied, or a variant that it was not made for."""


class Sweep(Task):
    """Returns the runs of the check that a case belongs to."""

    def on_case(self, case: Case) -> list[dict[str, Any]]:
        check = dataclasses.replace(case.check, tolerance=None)
        if check.raises or not check.timed:
            return []
        try:
            chosen = self._chosen_case(check)
        except Exception as error:
            return [vars(Run(check.name, skipped=_reason(error)))]
        runs = [run for low, high in self.order["ranges"] for run in self._runs(chosen, (low, high))]
        if all(run.skipped for run in runs):
            runs += self._runs(chosen, None)
        return list(map(vars, runs))

    def _chosen_case(self, check: Check) -> Case:
        """The case with the most field values up to the limit, or else the fewest. f64 wins a tie."""
        sizes = {}
        for case in check.cases:
            self.restart_clock()
            data = VariedData(self.spec.seed, case.id, Variant())
            data.inputs(case)
            if values := sum(field.size for field in data.fields):
                bits = min(np.finfo(field.dtype).bits for field in data.fields)
                sizes[case] = (values if values <= self.order["max_values"] else -values, bits)
        if not sizes:
            raise Unusable("it draws no floats with random_field or smooth_field")
        return max(sizes, key=sizes.__getitem__)

    def _runs(self, case: Case, bounds: tuple[float, float] | None) -> Iterator[Run]:
        for kind in KINDS:
            variant = Variant(kind, bounds, self.order["precision"])
            blank = Run(case.check.name, case.name, kind, variant.range)
            runs: list[Run] = []
            try:
                for seed in range(self.spec.seed, self.spec.seed + self.order["seeds"]):
                    self.restart_clock()
                    with np.errstate(all="ignore"):
                        runs += _one_seed(case, variant, seed, blank)
            except Exception as error:
                runs = [dataclasses.replace(blank, skipped=_reason(error))]
            yield from runs


def _one_seed(case: Case, variant: Variant, seed: int, blank: Run) -> Iterator[Run]:
    assert variant.precision is not None
    data = VariedData(seed, case.id, variant)
    answer = solve(case, frozen.freeze(data.inputs(case)))
    floats = {name: x.value for name, x in answer.outputs.items() if x.value.dtype.kind in "fc"}
    if not any(value.size for value in floats.values()):
        raise Unusable("it returns no floats")
    if any(np.isnan(value).any() for value in floats.values()):
        raise Unusable("the reference gives NaN")

    def kernel(arguments: dict[str, Any]) -> Outputs:
        call = call_kernel(case.check, arguments, ranks_for(case.check))
        if call.error is not None:
            raise Unusable(f"the kernel raised {_reason(call.error)}")
        return {name: np.array(call.outputs[name]) for name in floats}

    correct = kernel(answer.inputs.thaw())
    faulty = dict(faults.planted(kernel, answer.inputs.thaw(), data.fields, correct, variant.precision))
    measured = dataclasses.replace(
        blank,
        values=sum(value.size for value in floats.values()),
        relative_error=_fraction(correct, answer, Tolerance(rtol=1)),
        epsilons=_fraction(correct, answer, Tolerance.auto()) * AUTO_EPSILONS,
    )
    for name, tolerance in TOLERANCES.items():
        alarm = _fraction(correct, answer, tolerance) > 1
        # A tolerance that fails the correct kernel too has told nothing apart.
        caught = [
            x for x, outputs in faulty.items() if not alarm and _fraction(outputs, answer, tolerance) > 1
        ]
        missed = [x for x in faulty if x not in caught]
        yield dataclasses.replace(measured, tolerance=name, false_alarm=alarm, caught=caught, missed=missed)


def _fraction(outputs: Outputs, answer: Answer, tolerance: Tolerance) -> float:
    """The worst element's error over its allowance."""
    worst = 0.0
    for name, actual in outputs.items():
        expected = answer.outputs[name]
        allowance = Allowance.of(tolerance, answer.precision(name, actual.dtype), expected.scale)
        worst = max(worst, compare(actual, expected.value, allowance).max_fraction)
    return worst


def _reason(error: BaseException) -> str:
    return str(error) if isinstance(error, Unusable) else describe(error).splitlines()[0]
