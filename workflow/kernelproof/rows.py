"""The one record of a result, from the comparator to the report."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

from kernelproof.tolerance import LOOSEST_WITHOUT_REASON

PASS, FAIL, ERROR, SKIP = "PASS", "FAIL", "ERROR", "SKIP"
SEVERITY = {PASS: 0, SKIP: 1, ERROR: 2, FAIL: 3}
NOTHING_CHECKED = (
    "nothing was checked: in every case each output is NaN, infinite, empty, None, or an argument that "
    "neither side wrote (`out[...] = x` writes one, and `out = x` does not). If infinities are the point, "
    "use Tolerance.exact(); if an argument should stay as it is, return it instead"
)


@dataclass
class Row:
    """The verdict on one output of one case. The cell that it came from is known to its file."""

    check: str
    case: str
    output: str
    status: str
    values: int = 0
    max_abs_error: float = math.nan
    max_fraction: float = math.nan
    tolerance: str = ""
    digest: str = ""
    message: str = ""
    detects: float = math.nan  # the smallest relative fault that the tolerance would catch
    informative: int = 0  # values that could have shown a fault
    loose: bool | None = None  # for an explicit tolerance on f64 data, whether it needs a reason
    reason: str = ""
    reproducible: bool = False
    saved: str = ""  # the file with the values of a FAIL

    def as_list(self) -> list[object]:
        """In the order of `COLUMNS`."""
        return list(vars(self).values())


COLUMNS = [field.name for field in fields(Row)]


def settle(rows: Iterable[Row]) -> None:
    """Apply the rules that span all cases of a check. They turn a PASS that means nothing into an ERROR."""
    checks: dict[str, list[Row]] = defaultdict(list)
    outputs: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        checks[row.check].append(row)
        if row.loose is not None and row.values:
            outputs[row.check, row.output].append(row)
    for group in checks.values():
        if all(row.status == PASS and not row.informative for row in group):
            _refuse(group, NOTHING_CHECKED)
    for group in outputs.values():
        # An atol is judged against the largest value of any case, so that one small result raises no alarm.
        strict = {row.tolerance for row in group if not row.loose}
        for row in group:
            row.loose = row.tolerance not in strict
        _refuse(
            [row for row in group if row.loose and not row.reason and row.status == PASS],
            f"on f64 data this tolerance is looser than rtol={LOOSEST_WITHOUT_REASON:g}. "
            'Remove it to get Tolerance.auto(), or say why: Tolerance(..., reason="...")',
        )


def refusals(rows: Iterable[Row], beside: Iterable[Row] = ()) -> set[str]:
    """What `settle` would hold against these rows, among those `beside` them. It changes none."""
    copies = [replace(row) for row in rows if row.status == PASS]
    settle([*copies, *map(replace, beside)])
    return {row.message for row in copies if row.status != PASS}


def _refuse(rows: list[Row], message: str) -> None:
    for row in rows:
        row.status, row.message = ERROR, message
