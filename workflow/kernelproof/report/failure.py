"""Where the wrong elements of a failed output lie, from its saved values."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

LISTED = 5


@dataclass(frozen=True)
class Detail:
    elements: list[dict[str, Any]]  # the worst, worst first
    picture: str  # a data URL, or nothing for a scalar


def inspect(saved: Path, output: str) -> Detail | None:
    """None if the values were not saved, or no element can be blamed."""
    if not saved.is_file():
        return None
    with np.load(saved) as file:
        actual, expected = file.get(f"actual/{output}"), file.get(f"expected/{output}")
        allowed = file.get(f"allowed/{output}", 0.0)
    if actual is None or expected is None or actual.shape != expected.shape:
        return None
    allowed = np.broadcast_to(allowed, actual.shape)
    errors = _errors(actual, expected)
    with np.errstate(all="ignore"):
        fractions = np.where(errors == 0, 0, errors / allowed)
    wrong = np.flatnonzero(fractions > 1)
    if not len(wrong):
        return None
    worst = wrong[np.lexsort((-errors.flat[wrong], -fractions.flat[wrong]))[:LISTED]]
    columns = {"actual": actual, "expected": expected, "error": errors, "allowed": allowed}
    elements = [
        {"index": list(map(int, np.unravel_index(at, actual.shape)))}
        | {name: np.asarray(values).item(at) for name, values in columns.items()}
        for at in worst
    ]
    if actual.size == 1:
        return Detail(elements, "")
    from kernelproof.report import plots  # matplotlib takes longer to import than the report to write

    return Detail(elements, plots.error_map(fractions))


def _errors(actual: NDArray[Any], expected: NDArray[Any]) -> NDArray[np.float64]:
    """For display only: the verdict came from the comparator."""
    kinds = {actual.dtype.kind, expected.dtype.kind}
    if "U" in kinds and "S" not in kinds:  # Python objects are saved as their text
        return np.where(actual.astype(str) == expected.astype(str), 0, np.inf)
    if not kinds <= set("biufc"):
        return np.where(actual == expected, 0, np.inf)
    same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    wide = np.result_type(actual, expected, np.longdouble)  # holds any 64-bit integer
    with np.errstate(all="ignore"):
        gaps = np.abs(actual.astype(wide) - expected.astype(wide)).astype(float)
    return np.where(same, 0, np.where(np.isnan(gaps), np.inf, gaps))
