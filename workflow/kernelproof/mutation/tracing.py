"""What a worker does with an unmutated case: it verifies it, times it, and notes the lines that it reaches.

Python code is followed line by line. Compiled code counts whole, with every function that it can call.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from types import CodeType, FrameType, FunctionType
from typing import Any

from numba.core.dispatcher import Dispatcher

from kernelproof import sources
from kernelproof.answer import Answer
from kernelproof.declare import Case
from kernelproof.errors import UsageError
from kernelproof.mutation.mutants import read
from kernelproof.mutation.rivals import objections
from kernelproof.ranks import Stranded
from kernelproof.reach import Reach
from kernelproof.rows import PASS
from kernelproof.tasks import Task
from kernelproof.trial import call_kernel, ranks_for, run_case

Lines = set[tuple[str, int]]


class Tracer:
    """Keeps apart the lines that run as a module is imported: they serve every case, not just the first."""

    def __init__(self) -> None:
        self.called: Lines = set()
        self.imported: Lines = set()
        self.dispatchers: set[Any] = set()
        self._imports = 0

    @contextmanager
    def following(self) -> Iterator[None]:
        def call(dispatcher: Any, /, *arguments: Any, **keywords: Any) -> Any:
            if self._imports:
                self.imported |= _within(dispatcher)
            else:
                self.dispatchers.add(dispatcher)
            return plain_call(dispatcher, *arguments, **keywords)

        plain_call: Any = Dispatcher.__call__
        Dispatcher.__call__ = call  # type: ignore[method-assign]
        threading.settrace(self._enter)
        sys.settrace(self._enter)
        try:
            yield
        finally:
            sys.settrace(None)
            threading.settrace(None)
            del Dispatcher.__call__

    def _enter(self, frame: FrameType, event: str, _: Any) -> Any:
        if not _is_theirs(frame.f_code.co_filename):
            return None
        self._imports += frame.f_code.co_name == "<module>"
        return self._step

    def _step(self, frame: FrameType, event: str, _: Any) -> Any:
        if event == "line":
            (self.imported if self._imports else self.called).add((frame.f_code.co_filename, frame.f_lineno))
        elif event == "return":
            self._imports -= frame.f_code.co_name == "<module>"
        return self._step


class Trace(Task):
    def facts(self) -> dict[str, Any]:
        self._tracer = Tracer()
        with self._tracer.following():
            checks = {case.check for case in self.cases.values()}
            # The search wakes lazy modules, and their constants count only if the import is seen.
            references = _reachable(*((check.builder, check.reference) for check in checks))
        return {
            "declaring": sorted({str(check.origin[0]) for check in checks}),
            "references": _by_file(references),
        }

    def perform(self, case_id: str) -> dict[str, Any]:
        try:
            return self.on_case(self.cases[case_id])
        except Stranded as failure:
            raise UsageError(str(failure)) from None

    def on_case(self, case: Case) -> dict[str, Any]:
        tracer, ranks = self._tracer, ranks_for(case.check)
        answer = Answer.load(self.spec.answer(case.id), case, self.spec.seed)
        with tracer.following():
            call_kernel(case.check, answer.inputs.thaw(), ranks)
        compiled = set().union(*map(_within, tracer.dispatchers))
        mine = {"called": tracer.called, "compiled": compiled, "imported": tracer.imported}
        tracer.called, tracer.imported, tracer.dispatchers = set(), set(), set()
        start = time.perf_counter()
        trial = run_case(case, answer, before_call=self.restart_clock)
        seconds, everyone = time.perf_counter() - start, ranks.exchange(mine)
        return {kind: _by_file(set().union(*(lines[kind] for lines in everyone))) for kind in mine} | {
            "seconds": seconds,
            "failure": next((row.message for row in trial.rows if row.status != PASS), ""),
            "digests": {row.output: row.digest for row in trial.rows if row.reproducible},
            "alarms": {rival: list(objections(case, answer, trial, rival)) for rival in self.order["rivals"]},
        }


@cache
def _is_theirs(path: str) -> bool:
    return path.endswith(".py") and sources.is_local(path) and not sources.is_harness(path)


@cache
def _within(dispatcher: Any) -> Lines:
    return _reachable(dispatcher)


def _reachable(*roots: Any) -> Lines:
    codes = [value.__code__ for value in Reach(*roots).objects.values() if isinstance(value, FunctionType)]
    files = [(_file_of(code), code) for code in codes if _is_theirs(code.co_filename)]
    return {(file, line) for file, code in files for line in lines_of(code)}


def _file_of(code: CodeType) -> str:
    """Where a function was written, even if this is a copy that was filed under another name."""
    if code.co_name != code.co_qualname or f"def {code.co_name}(" in read(code.co_filename):
        return code.co_filename
    namesakes = (getattr(module, "__dict__", {}).get(code.co_name) for module in list(sys.modules.values()))
    originals = (f.__code__ for f in namesakes if isinstance(f, FunctionType) and f.__code__ == code)
    return next(originals, code).co_filename


def lines_of(code: CodeType) -> set[int]:
    """With those of the functions that it defines."""
    inner = (lines_of(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return {line for _, _, line in code.co_lines() if line}.union(*inner)


def _by_file(lines: Lines) -> dict[str, list[int]]:
    files: dict[str, list[int]] = {}
    for path, line in lines:
        files.setdefault(path, []).append(line)
    return files
