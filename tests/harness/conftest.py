import pytest

from kernelproof import Data, check, declare
from kernelproof.answer import prepare
from kernelproof.rows import settle
from kernelproof.trial import run_case


@pytest.fixture
def verdicts():
    """Declares a check on a builder, or on a dict of inputs, and returns its rows."""

    def run(kernel, reference, inputs, repeats=0, **options):
        builder = inputs if callable(inputs) else lambda data: inputs
        check(kernel=kernel, reference=reference, **options)(builder)
        cases = declare.declared.pop()[1].cases
        rows = [
            row for case in cases for row in run_case(case, prepare(case, Data(0, case.id)), repeats).rows
        ]
        settle(rows)
        return rows

    return run
