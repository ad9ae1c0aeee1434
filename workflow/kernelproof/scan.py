"""Learns a suite's cases and dependencies by importing it in another process, once per change."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kernelproof import launch, sources
from kernelproof.builds import BUILDS
from kernelproof.errors import UsageError
from kernelproof.files import fingerprint, read_record, write_record
from kernelproof.spec import CaseName

IMPORT_S = 600


@dataclass(frozen=True)
class Scan:
    cases: list[CaseName]
    builds: list[str]  # the suite's own default
    sources: dict[str, str]
    reference_key: str  # covers what inputs and references use, and not what only kernels do
    context: str


def cached(file: Path, home: Path, env: dict[str, str]) -> Scan | None:
    """The last scan, if nothing that it saw has changed."""
    fields = read_record(home / "scan.json")
    if fields is None or fields["context"] != _context(file, env):
        return None
    return None if sources.changed(fields["sources"]) else _scan(fields)


def fresh(file: Path, home: Path, env: dict[str, str], results: Path) -> Scan:
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / "scan.json"
        environment = launch.environment(BUILDS["native"], 1) | env | {"NUMBA_CACHE_DIR": scratch}
        command = launch.command("kernelproof.scan", [str(file), str(results), str(out)])
        try:
            ended = subprocess.run(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=IMPORT_S,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise UsageError(f"{file} does not import: it was still at it after {IMPORT_S} s") from None
        fields = read_record(out)
    if fields is None:
        said = ended.stderr.decode(errors="replace")[-2000:]
        raise UsageError(
            f"{file} does not import: its process ended with code {ended.returncode}\n{said}".strip()
        )
    if "error" in fields:
        raise UsageError(fields["error"])
    fields["context"] = _context(file, env)
    write_record(home / "scan.json", fields)
    return _scan(fields)


def _scan(fields: dict[str, Any]) -> Scan:
    return Scan(**{**fields, "cases": [CaseName(*name) for name in fields["cases"]]})


def _context(file: Path, env: dict[str, str]) -> str:
    """What decides which files an import finds."""
    beside = sorted(path.name for path in file.parent.glob("*.py"))
    return fingerprint(
        file, env, beside, Path.cwd(), sys.executable, sys.version, os.environ.get("PYTHONPATH")
    )


def _inspect(file: Path, results: Path) -> dict[str, Any]:
    from kernelproof import compiler, suite, tasks  # noqa: F401  `tasks` makes the harness a dependency
    from kernelproof.reach import Reach

    compiler.install(None)
    loaded = suite.load(file, results)
    suite.require_all_imported(file)
    roots = [
        (
            check.builder,
            check.reference,
            check.outputs,
            [(case.params, case.tolerances) for case in check.cases],
        )
        for check in loaded.checks
    ]
    reach = Reach(*roots, whole_modules=True)
    used = sources.used()
    shared = (sources.data_files - sources.libraries) | (sources.libraries if reach.uses_ctypes() else set())
    shared |= {path for path in used if not sources.is_local(path) or sources.is_harness(path)}
    return {
        "cases": [
            (case.check.name, case.name, bool(case.check.distributed)) for case in loaded.cases.values()
        ],
        "builds": loaded.builds,
        "sources": used,
        "reference_key": fingerprint(reach.fingerprint(), {path: used[path] for path in shared}),
    }


def main(file: Path, results: Path, out: Path) -> None:
    try:
        write_record(out, _inspect(file, results))
    except UsageError as error:
        write_record(out, {"error": str(error)})


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
