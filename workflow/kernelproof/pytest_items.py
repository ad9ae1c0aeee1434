"""A suite and its cases as pytest nodes, judged by the same code as in the workflow."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import pytest

from kernelproof import compiler, sources, suite
from kernelproof.errors import UsageError, describe
from kernelproof.files import fingerprint
from kernelproof.ranks import Stranded
from kernelproof.rows import ERROR, PASS, Row, refusals

KEPT_CACHES = 200  # a suite takes several, as it imports more modules


class SuiteModule(pytest.Module):
    def _getobj(self) -> ModuleType:
        try:
            self._suite = suite.load(self.path, _take_over_numba(self.config))
        except UsageError as error:
            raise self.CollectError(str(error)) from None
        return self._suite.module

    def istestfunction(self, obj: object, name: str) -> bool:
        return all(obj is not check.builder for check in self._suite.checks) and super().istestfunction(
            obj, name
        )

    def collect(self) -> Iterator[pytest.Item | pytest.Collector]:
        yield from super().collect()  # the ordinary tests beside the checks
        for check in self._suite.checks:
            rows: dict[str, list[Row]] = {}
            for case in check.cases:
                yield CaseItem.from_parent(self, name=case.id, case=case, rows=rows)

    def setup(self) -> None:
        suite.activate(self.path.parent)


class CaseItem(pytest.Item):
    def __init__(self, *, case: Any, rows: dict[str, list[Row]], **options: Any) -> None:
        super().__init__(**options)
        self.case, self.rows = case, rows  # `rows` is shared by the cases of a check
        if case.check.distributed:
            self.add_marker("distributed")

    def runtest(self) -> None:
        rows = self._run(self.case)
        if problems := sorted({f"{row.status} {row.message}" for row in rows if row.status != PASS}):
            pytest.fail("\n".join(problems[:10]), pytrace=False)
        # Other cases may clear this one, and with -k or xdist this process may never be given them.
        unseen = (other for other in self.case.check.cases if other.name not in self.rows)
        while refusals(rows) and (refused := refusals(rows, beside=chain(*self.rows.values()))):
            if (other := next(unseen, None)) is None:
                pytest.fail("\n".join(f"{ERROR} {refusal}" for refusal in sorted(refused)), pytrace=False)
            self._run(other)

    def _run(self, case: Any) -> list[Row]:
        from kernelproof.answer import prepare
        from kernelproof.data import Data
        from kernelproof.trial import run_case

        try:
            answer = prepare(case, Data(self.config.getoption("kernelproof_seed"), case.id))
            self.rows[case.name] = run_case(case, answer).rows
        except Stranded as failure:
            from mpi4py import MPI

            self.config.pluginmanager.get_plugin("capturemanager").suspend_global_capture()  # type: ignore[union-attr]
            print(f"\nERROR {case.id} on rank {MPI.COMM_WORLD.rank}: {failure}", file=sys.stderr, flush=True)
            MPI.COMM_WORLD.Abort(1)
        except UsageError as error:
            pytest.fail(f"ERROR {describe(error)}", pytrace=False)
        return self.rows[case.name]

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.case.check.origin[1] - 1, self.name


@cache
def _take_over_numba(config: pytest.Config) -> Path:
    """Keep compiled code in pytest's cache, in one folder for each state of the sources."""
    scratch = tempfile.TemporaryDirectory()
    config.add_cleanup(scratch.cleanup)
    numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"] = scratch.name  # for @vectorize and @cfunc
    root = config.cache.mkdir("kernelproof") if hasattr(config, "cache") else Path(scratch.name)
    for old in sorted(root.glob("suite-*"), key=lambda folder: folder.stat().st_mtime)[:-KEPT_CACHES]:
        shutil.rmtree(old, ignore_errors=True)

    @cache
    def folders(_modules: int) -> tuple[Path, Path]:
        stamps = {path: stamp for path, stamp in sources.used().items() if not sources.is_harness(path)}
        return root / f"suite-{fingerprint(stamps)}", root / "harness"

    compiler.install(lambda: folders(len(sys.modules)))
    compiler.Cache.lenders = lambda: root.glob("suite-*")
    return root
