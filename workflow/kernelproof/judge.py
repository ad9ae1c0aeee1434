"""Holds what one call of a kernel did against the answer."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from kernelproof.answer import F64, Answer
from kernelproof.compare import Allowance, Comparison, compare
from kernelproof.declare import Case
from kernelproof.errors import describe
from kernelproof.rows import ERROR, FAIL, PASS, Row
from kernelproof.trees import children, is_plain_list, leaves
from kernelproof.values import digest, to_host


def row(case: Case, output: str, status: str, message: str = "", **more: Any) -> Row:
    return Row(case.check.name, case.name, output, status, message=message, **more)


def allowance(case: Case, answer: Answer, name: str, actual: np.dtype[Any]) -> Allowance:
    return Allowance.of(case.tolerance(name), answer.precision(name, actual), answer.outputs[name].scale)


def judge_outputs(case: Case, answer: Answer, outputs: dict[str, Any], partial: bool = False) -> list[Row]:
    """One row per output. With `partial`, the call need not have them all."""
    extra, lacking = outputs.keys() - answer.outputs.keys(), answer.outputs.keys() - outputs.keys()
    if extra or (lacking and not partial):
        sides = [("kernel", extra), ("reference", lacking)]
        only = ", and ".join(f"only the {side} gives {sorted(names)[:10]}" for side, names in sides if names)
        mistake = case.check.mistake(
            f"{only}. Return the same tuple or dict from both, "
            "and write each of outputs= in place or return it by name"
        )
        return [row(case, "", ERROR, str(mistake))]
    return [_judge_output(case, answer, name, outputs[name]) for name in answer.outputs if name in outputs]


def judge_exception(case: Case, error: BaseException | None) -> Row:
    """The verdict on a call that raised, or that should have."""
    check = case.check
    if check.raises is None:
        assert error is not None
        return row(case, "", ERROR, f"the kernel raised {describe(error)}")
    kinds = check.raises if isinstance(check.raises, tuple) else (check.raises,)
    wanted = " or ".join(kind.__name__ for kind in kinds) + (
        f" matching {check.match!r}" if check.match else ""
    )
    # numba's typing errors are TypeErrors, but a kernel that does not compile has refused nothing.
    uncompiled = type(error).__module__.startswith("numba.") and type(error) not in kinds
    if isinstance(error, kinds) and re.search(check.match, str(error)) and not uncompiled:
        measured: dict[str, Any] = {"values": 1, "informative": 1, "max_abs_error": 0.0, "max_fraction": 0.0}
        return row(case, "raises", PASS, tolerance=f"raises {wanted}", **measured)
    happened = "raised nothing" if error is None else f"raised {describe(error)}"
    return row(
        case, "raises", FAIL, f"expected {wanted}, but the kernel {happened}", tolerance=f"raises {wanted}"
    )


def judge_arguments(case: Case, answer: Answer, after: dict[str, Any]) -> Iterator[Row]:
    """A FAIL for each argument that the kernel changed but should not have."""
    written = () if case.check.raises else case.check.outputs
    buffers = [leaf for name in written for _, leaf in leaves(after[name]) if isinstance(leaf, np.ndarray)]
    for name, before in answer.inputs.thaw(private=False).items():
        change = "" if name in written else _change(before, after[name], buffers)
        if change:
            mend = (
                "a call that raises must leave it alone"
                if case.check.raises
                else "if it should, list it in outputs="
            )
            yield row(
                case, f"argument {name}", FAIL, f"the kernel changed its argument {name!r} ({mend}): {change}"
            )


def _change(before: Any, after: Any, buffers: list[Any], depth: int = 0) -> str:
    if is_plain_list(before) and is_plain_list(after) and before == after:
        return ""
    old, new = children(before), children(after)
    if old is not None and new is not None:
        # An object may gain attributes, such as a cached property.
        if old.keys() - new.keys() or (len(new) != len(old) and isinstance(before, dict | list)):
            return "its entries are not the same"
        changes = (_change(old[key], new[key], buffers, depth + 1) for key in old if depth < 8)
        return next(filter(None, changes), "")
    if isinstance(before, np.ndarray):
        after = to_host(after)
        if digest(before) == digest(after) or any(np.shares_memory(after, buffer) for buffer in buffers):
            return ""
        return compare(after, before, Allowance(bitwise=True)).message
    plain = isinstance(before, int | float | complex | str | bytes | bytearray | set | np.generic)
    return f"{before!r} became {after!r}"[:200] if plain and before != after and before == before else ""


def _judge_output(case: Case, answer: Answer, name: str, actual: Any) -> Row:
    expected, tolerance = answer.outputs[name], case.tolerance(name)
    allowed = allowance(case, answer, name, actual.dtype)
    outcome: Comparison = compare(actual, expected.value, allowed)
    if not outcome.message and actual.ndim == 0 and actual.dtype == object and actual.item() is None:
        outcome = Comparison(0, 0.0, 0.0)
    found = row(case, name, FAIL if outcome.message else PASS, tolerance="exact", digest=digest(actual))
    found.values, found.informative = outcome.values, outcome.values - outcome.nans
    found.max_abs_error, found.max_fraction = outcome.max_abs_error, outcome.max_fraction
    found.informative *= not expected.untouched
    found.reproducible = bool(case.check.reproducible)
    if actual.dtype.kind in "fc" and expected.value.dtype.kind in "fc":
        precision = answer.precision(name, actual.dtype)
        found.tolerance = f"auto ({precision})" if tolerance.kind == "auto" else str(tolerance)
        found.detects, found.reason = expected.detects(allowed), tolerance.reason
        if tolerance.allows_rounding and not expected.largest:  # both sides may just have overflowed
            found.informative = min(found.informative, int((np.asarray(expected.value) == 0).sum()))
        if tolerance.kind == "explicit" and precision == F64:
            found.loose = expected.is_loose(tolerance)
    if outcome.message:
        found.message = f"{case.id} {name}: {outcome.message}; tolerance {found.tolerance}"
        if expected.untouched:
            found.message += f". The reference left {name} as it was: does it write `{name}[...] =`?"
        elif tolerance.kind == "auto" and len(answer.precisions) > 1 and actual.dtype == F64:
            found.message += ". Some inputs are coarser, but the output is f64, and is held to that"
    return found
