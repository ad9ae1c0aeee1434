"""What a worker does with a mutant: import it in the original's place, and hold cases against it."""

import contextlib
import linecache
import time
from collections.abc import Callable
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from numba.core.dispatcher import Dispatcher

from kernelproof import compiler, ranks, sources
from kernelproof.answer import Answer
from kernelproof.errors import UsageError, describe
from kernelproof.mutation import rounding
from kernelproof.mutation.mutants import Mutant
from kernelproof.mutation.records import OWN, UNCOMPILED
from kernelproof.mutation.rivals import objections
from kernelproof.mutation.tracing import lines_of
from kernelproof.reach import Reach
from kernelproof.rows import PASS
from kernelproof.spec import Spec
from kernelproof.tasks import Build, Task
from kernelproof.trial import ranks_for, run_case


@cache
def bytecode(source: bytes | str, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)


class Face(Task):
    """Ends the worker with a fault at the case that kills the mutant under every tolerance still `pending`.

    With no mutant in the order, it runs the original in just the same way.
    """

    def __init__(self, spec: Spec, order: dict[str, Any], restart_clock: Callable[..., None]) -> None:
        super().__init__(spec, order, restart_clock)
        restart_clock(loading=True, timeout=min(order["limits"].values()))
        self._pending: list[str] = order["pending"]
        self._uncompiled = ""
        self._watch_compiler()
        ranks.PATIENCE_S = 0.1  # a rank that raised has killed the mutant, whatever the others do
        rounding.install()
        mutant = Mutant(**order["mutant"]) if order["mutant"] else None
        _import_in_place(mutant, order["source"])
        _keep_apart(mutant, Path(order["scratch"]), order["cached"])

    @classmethod
    def preload(cls, spec: Spec) -> None:
        Build.preload(spec)
        for path in spec.sources:
            if path.endswith(".py") and sources.is_local(path) and not sources.is_harness(path):
                with contextlib.suppress(OSError, SyntaxError):
                    bytecode(Path(path).read_bytes(), path)

    def facts(self) -> dict[str, Any]:
        try:
            _ = self.cases
        except UsageError as error:
            raise UsageError(self._uncompiled or str(error)) from None
        return {}

    def perform(self, case_id: str) -> dict[str, Any]:
        case, self._uncompiled = self.cases[case_id], ""
        answer = Answer.load(self.spec.answer(case_id), case, self.spec.seed)
        self.restart_clock(timeout=self.order["limits"][case_id])
        start = time.perf_counter()
        try:
            trial = run_case(case, answer)
        except ranks.Stranded as failure:
            raise UsageError(self._uncompiled or str(failure)) from None
        seconds, kills = time.perf_counter() - start, {}
        for name in self._pending:
            if name == OWN:
                messages = [row.message for row in trial.rows if row.status != PASS]
            elif ranks_for(case.check).rank:  # only rank 0 need have the outputs
                messages = []
            else:
                alarms = self.order["alarms"].get(case_id, {}).get(name, ())
                found = objections(case, answer, trial, name)
                messages = [message for output, message in found.items() if output not in alarms]
            if messages:
                kills[name] = messages[0]
        self._pending = [name for name in self._pending if name not in kills]
        if not self._pending:
            raise UsageError(self._uncompiled or next(iter(kills.values())))
        digests = {row.output: row.digest for row in trial.rows if row.reproducible}
        return {"kills": kills, "digests": digests, "rounded": bool(rounding.met), "seconds": seconds}

    def _watch_compiler(self) -> None:
        """Note a compiler's error, whatever its class and whoever catches it."""
        original = Dispatcher.compile

        def compile_(dispatcher: Any, signature: Any) -> Any:
            try:
                result = original(dispatcher, signature)
            except Exception as error:
                self._uncompiled = f"{UNCOMPILED}: {describe(error)}"
                raise
            self._uncompiled = ""  # numba tries other types after a callee has failed
            return result

        Dispatcher.compile = compile_  # type: ignore[method-assign, assignment]


def _import_in_place(mutant: Mutant | None, text: str) -> None:
    """The file keeps the stamp of the original, so that its other functions keep their keys in the cache."""

    def source_to_code(loader: Any, data: bytes, path: str, **_: Any) -> CodeType:
        return bytecode(text if mutant and path == mutant.path else data, path)

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[method-assign, assignment]
    if mutant:  # for tracebacks, and for compilers that read a function's source
        linecache.cache[mutant.path] = (len(text), None, text.splitlines(keepends=True), mutant.path)


def _keep_apart(mutant: Mutant | None, scratch: Path, cached: bool) -> None:
    """Write compiled code only to `scratch`, and take from the build only what the fault cannot touch.

    A constant is part of the key of each function that uses it, so only a change of code needs a test.
    """
    build_folders = compiler.Cache.folders
    assert build_folders is not None
    build, harness = build_folders()

    def touches(function: Any) -> bool:
        held = (value for value in Reach(function).objects.values() if isinstance(value, FunctionType))
        # A copy of a function may be filed under another file's name.
        return mutant is not None and any(
            (code.co_filename == mutant.path or code.co_name == mutant.function)
            and code.co_firstlineno <= mutant.line <= max(lines_of(code))
            for code in (value.__code__ for value in held)
        )

    load = compiler.Cache.load_overload

    def load_overload(self: Any, signature: Any, context: Any) -> Any:
        is_harness = sources.is_harness(self._function.py_func.__code__.co_filename)
        shared = (cached or mutant is None) and not is_harness and not touches(self._function)
        for folder in [build, scratch] if shared else [scratch]:  # a miss is saved where it was last sought
            compiler.Cache.folders = lambda folder=folder: (folder, harness)
            if (found := load(self, signature, context)) is not None:
                return found
        return None

    compiler.Cache.load_overload = load_overload  # type: ignore[method-assign]
