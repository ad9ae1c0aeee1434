"""Refuses a reference that could only agree with its kernel."""

from collections.abc import Iterable
from functools import cache, partial
from types import FunctionType
from typing import Any

import numpy as np

from kernelproof import sources
from kernelproof.declare import Check
from kernelproof.reach import Reach, is_compiled, is_foreign, named

MEND = "Write the reference from the formula, with code of its own"


def require_own_code(check: Check) -> None:
    """The reference may not be the kernel, name it, or name compiled code that a wrapper kernel calls."""
    if check.reference is None:
        return
    kernel = check.kernel
    if kernel is check.reference or getattr(kernel, "py_func", None) is check.reference:
        raise check.mistake(f"not independent: the reference is the kernel. {MEND}")
    if _only_calls(kernel, check.reference):
        raise check.mistake(f"not independent: the kernel does nothing but call the reference. {MEND}")
    for function in _forms(kernel):
        if function in _reach(check):
            name = getattr(function, "__name__", "")
            raise check.mistake(f"not independent: the reference calls the kernel ({name}). {MEND}")


def require_own_memory(check: Check, outputs: Iterable[Any]) -> None:
    """The kernel may not return an array that the reference can get at."""
    theirs = _reach(check).arrays()
    if any(np.may_share_memory(output, array) for output in outputs for array in theirs):
        raise check.mistake(f"not independent: the kernel returns a buffer that the reference uses. {MEND}")


def _only_calls(kernel: Any, reference: Any) -> bool:
    """With other code beside it, the reference may just put a result in its own form, as in a round trip."""
    if not (isinstance(kernel, FunctionType) and isinstance(reference, FunctionType)):
        return False
    called = {id(value) for value in named(kernel) if callable(value)}
    return called == {id(reference)} and sources.is_local(reference.__code__.co_filename)


@cache
def _reach(check: Check) -> Reach:
    return Reach(check.reference)


def _forms(kernel: Any) -> list[Any]:
    if isinstance(kernel, partial):
        return [kernel, *_forms(kernel.func)]
    if is_compiled(kernel):
        return [kernel, kernel.py_func]
    if isinstance(kernel, FunctionType):
        compiled = [value for value in named(kernel) if is_compiled(value) or is_foreign(value)]
        return [kernel, *(form for value in compiled for form in _forms(value))]
    return [kernel, *(_forms(kernel.__wrapped__) if hasattr(kernel, "__wrapped__") else [])]
