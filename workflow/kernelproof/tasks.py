"""What a worker does with each case, in the reference, build and run stages."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event

from kernelproof import compiler, failures, late, probes, sources, suite
from kernelproof.answer import Answer, build_inputs, prepare
from kernelproof.compare import warm_up
from kernelproof.data import Data
from kernelproof.declare import Case
from kernelproof.errors import UsageError, describe
from kernelproof.files import read_record
from kernelproof.frozen import freeze
from kernelproof.judge import row
from kernelproof.ranks import Stranded
from kernelproof.rows import ERROR, FAIL
from kernelproof.spec import Spec
from kernelproof.trial import call_kernel, ranks_for, run_case


class Task:
    """Made once in each worker. An exception that leaves `perform` ends the worker, and costs that case."""

    def __init__(self, spec: Spec, order: dict[str, Any], restart_clock: Callable[..., None]) -> None:
        self.spec, self.order, self.restart_clock = spec, order, restart_clock
        self._used = 0
        compiler.install(lambda: (spec.compiled, spec.harness_compiled))
        event.register("numba:compile", _Clock(restart_clock))

    @classmethod
    def preload(cls, spec: Spec) -> None:
        """What a server does once for all its workers. It must suit any suite, and start no threads."""
        compiler.install(lambda: (spec.compiled, spec.harness_compiled))
        warm_up()

    @cached_property
    def cases(self) -> dict[str, Case]:
        cases = suite.load(Path(self.spec.file), Path(self.spec.results)).cases
        for case_id in set(self.order["cases"]) - cases.keys():
            raise UsageError(
                f"{case_id} is gone: the suite changed, or its params differ from process to process"
            )
        return cases

    def facts(self) -> dict[str, Any]:
        """Set up, and describe the process."""
        _ = self.cases
        self._note_sources()
        return probes.facts()

    def perform(self, case_id: str) -> Any:
        try:
            return self.on_case(self.cases[case_id])
        finally:
            self._note_sources()

    def on_case(self, case: Case) -> Any:
        """The result of one case, as JSON values."""
        raise NotImplementedError

    def _note_sources(self) -> None:
        used = len(sys.modules) + len(sources.data_files) + len(sources.libraries)
        if used == self._used:
            return
        self._used, stamps = used, sources.used()
        for path, stamp in stamps.items():
            if self.spec.sources.get(path, stamp) != stamp and not sources.is_harness(path):
                raise UsageError(f"{path} changed while the run was under way; run again")
        self._record_late(stamps)

    def _record_late(self, stamps: dict[str, str]) -> None:
        unplanned = {path: stamp for path, stamp in stamps.items() if path not in self.spec.sources}
        late.record(self.spec.home / "late" / "kernel", unplanned)


class Reference(Task):
    """Returns why a case has no answer, or nothing."""

    _imported: dict[str, str] | None = None

    @classmethod
    def preload(cls, spec: Spec) -> None:
        """It compares nothing, so the imports are all that it needs."""

    def _record_late(self, stamps: dict[str, str]) -> None:
        # A reference's key leaves out what only kernels use, so all that comes after the import is new to it.
        self._imported = self._imported or stamps
        later = {path: stamp for path, stamp in stamps.items() if path not in self._imported}
        late.record(self.spec.home / "late" / "reference", later)

    def on_case(self, case: Case) -> str:
        try:
            answer = prepare(case, Data(self.spec.seed, case.id), self.restart_clock)
        except (Exception, SystemExit) as error:
            return describe(error)
        answer.save(self.spec.answer(case.id))
        return ""


class Build(Task):
    """Calls each kernel once. Returns how many functions that compiled, and their kinds of instruction."""

    @classmethod
    def preload(cls, spec: Spec) -> None:
        super().preload(spec)
        numba.njit(lambda x: x[1:].sum() + np.empty(len(x)).size)(np.ones(1))  # the first compilation is slow

    def facts(self) -> dict[str, Any]:
        build = self.spec.build
        confirmed = {"instructions": probes.confirm_instructions(build)} if build.shows or build.lacks else {}
        if build.skip_reason():
            return probes.facts() | confirmed
        compiler.Cache.lenders = self.spec.all_compiled
        compiler.Cache.inspect = bool(confirmed)
        probes.count_threads()
        warm_up()
        return super().facts() | confirmed

    def on_case(self, case: Case) -> dict[str, Any]:
        with suppress(Exception, SystemExit):  # the cells will meet the same, and report it
            arguments = freeze(build_inputs(case, Data(self.spec.seed, case.id))).thaw()
            call_kernel(case.check, arguments, ranks_for(case.check))
        return {"compiled": len(_take(compiler.compiled)), "instructions": _take(compiler.instructions)}


class Run(Task):
    """Returns a case's rows and times, and how many functions it had to compile."""

    def facts(self) -> dict[str, Any]:
        facts = super().facts()
        probes.require_setup(self.spec.build, self.order["workers"])
        self._refused = (read_record(self.spec.references / "done.json") or {}).get("errors", {})
        self._room = failures.ROOM
        if "mpi4py.MPI" in sys.modules:
            vendor, version = sys.modules["mpi4py.MPI"].get_vendor()
            facts["versions"]["mpi"] = f"{vendor} {'.'.join(map(str, version))}"
        return facts | {"threads": self.order["workers"]}

    def on_case(self, case: Case) -> dict[str, Any]:
        if case.id in self._refused:
            return {"rows": [row(case, "", ERROR, f"no reference: {self._refused[case.id]}").as_list()]}
        answer = Answer.load(self.spec.answer(case.id), case, self.spec.seed)
        try:
            trial = run_case(case, answer, self.spec.repeats, self.restart_clock)
        except UsageError as error:
            return {"rows": [row(case, "", ERROR, str(error)).as_list()]}
        except Stranded as failure:
            raise UsageError(str(failure)) from None
        rows, workers = trial.rows, self.order["workers"]
        if (threads := numba.get_num_threads()) != workers:
            raise UsageError(f"the cell needs {workers} threads, but the kernel set them to {threads}")
        failed = [found for found in rows if found.status == FAIL]
        if failed and ranks_for(case.check).rank == 0 and self._room > 0:
            path = failures.path(self.spec.cell(workers, self.order["ranks"]), case.id)
            self._room -= failures.save(path, case, answer, trial.outputs)
            for found in failed:
                found.saved = str(path)
        return {
            "rows": [found.as_list() for found in rows],
            "seconds": trial.seconds,
            "compiled": len(_take(compiler.compiled)),
        }


def _take(items: list[Any]) -> list[Any]:
    taken, items[:] = items[:], []
    return taken


class _Clock(event.Listener):
    """Keeps the time spent compiling out of a case's time-out."""

    def __init__(self, restart: Callable[..., None]) -> None:
        self._restart, self._depth = restart, 0

    def on_start(self, _: Any) -> None:
        self._depth += 1
        self._restart(loading=True)

    def on_end(self, _: Any) -> None:
        self._depth -= 1
        self._restart(loading=self._depth > 0)
