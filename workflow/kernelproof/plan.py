"""Turns a config into the cells to run."""

import fnmatch
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kernelproof import late, scan, sources
from kernelproof.builds import BUILDS, RESERVED, Build, cpu, steers_numba
from kernelproof.config import Config
from kernelproof.discover import BUILT_IN, find_suites
from kernelproof.errors import UsageError, unknown
from kernelproof.files import fingerprint
from kernelproof.spec import CaseName, Spec, suite_folder

MAX_CELLS = 100_000


@dataclass(frozen=True)
class Cell:
    spec: Spec
    workers: int
    ranks: int

    @property
    def path(self) -> Path:
        return self.spec.cell(self.workers, self.ranks)


@dataclass(frozen=True)
class Plan:
    specs: list[Spec]  # one per suite and build
    cells: list[Cell]
    coverage: str  # in words, what is and is not in this run


def results_folder(config: Config) -> Path:
    return Path(config["results_dir"]).absolute()


def scan_suites(config: Config, files: dict[str, Path]) -> dict[str, scan.Scan]:
    results, env = results_folder(config), _environment(config)

    def one(name: str) -> scan.Scan:
        home = suite_folder(results, name)
        return scan.cached(files[name], home, env) or scan.fresh(files[name], home, env, results)

    with ThreadPoolExecutor(min(8, len(os.sched_getaffinity(0)))) as pool:
        return dict(zip(files, pool.map(one, files), strict=True))


def chosen_suites(config: Config) -> tuple[dict[str, Path], dict[str, Path]]:
    """The files of all suites, and of those that the config chooses."""
    found = find_suites([Path(path).expanduser() for path in config["suite_paths"] or [BUILT_IN]])
    for key in ("suites", "per_suite"):
        for name in set(config[key] or ()) - found.keys():
            raise UsageError(f"config: {key}: {unknown('suite', name, found)}")
    return found, {name: file for name, file in found.items() if name in (config["suites"] or found)}


def make(config: Config, failed: dict[str, list[str]] | None = None) -> Plan:
    """`failed` limits the plan to these checks of these suites."""
    found, files = chosen_suites(config)
    scans = scan_suites(config, {name: files[name] for name in files if failed is None or name in failed})
    specs, cells, checks = [], [], 0
    for name, scanned in scans.items():
        _require_checks(config, name, files[name], scanned)
        cases = [case for case in scanned.cases if _is_selected(config, case.check)]
        cases = [case for case in cases if failed is None or case.check in failed[name]]
        matrix = config | config["per_suite"].get(name, {})
        ranks = [
            count for count in sorted(matrix["ranks"]) if any(count == 1 or c.distributed for c in cases)
        ]
        checks += len({case.check for case in cases if 1 in ranks or case.distributed})
        for build in (matrix["builds"] or scanned.builds) if ranks else ():
            specs.append(_spec(config, name, files[name], scanned, cases, build_named(config, build)))
            cells += [
                Cell(specs[-1], workers, count) for count in ranks for workers in sorted(matrix["workers"])
            ]
    for pattern in config["select"] or ():
        names = {case.check for scanned in scans.values() for case in scanned.cases}
        if failed is None and not any(_matches(name, pattern) for name in names):
            raise UsageError(f"config: select matches nothing: {unknown('check', pattern, names)}")
    if not cells:
        raise UsageError(f"nothing is selected: no chosen check runs on ranks {config['ranks']}")
    if len(cells) > MAX_CELLS:
        raise UsageError(f"the matrix has {len(cells):,} cells, and the limit is {MAX_CELLS:,}")
    return Plan(specs, cells, _coverage(config, found, scans, cells, checks))


def _matches(check: str, pattern: str) -> bool:
    return check == pattern or fnmatch.fnmatchcase(check, pattern)


def _is_selected(config: Config, check: str) -> bool:
    return any(_matches(check, pattern) for pattern in config["select"] or ["*"])


def _require_checks(config: Config, name: str, file: Path, scanned: scan.Scan) -> None:
    """In a folder of suites, a file without checks is a helper. One that was asked for is a mistake."""
    named = {Path(path).expanduser().resolve() for path in config["suite_paths"] or ()}
    if not scanned.cases and (name in (config["suites"] or ()) or file in named or file.stem != name):
        raise UsageError(f"{file} declares no check. Put @check(kernel=..., reference=...) on a function")


def build_named(config: Config, name: str) -> Build:
    known = BUILDS | {own: Build(own, **fields) for own, fields in config["custom_builds"].items()}
    for own in config["custom_builds"].keys() & BUILDS.keys():
        raise UsageError(f"config: custom_builds: {own!r} is a built-in build; choose another name")
    if name not in known:
        raise UsageError(f"config: builds: {unknown('build', name, known)}")
    return known[name]


def _environment(config: Config) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if steers_numba(name) and name not in RESERVED}
    if config["mpi_library"]:
        env["MPI4PY_LIBMPI"] = config["mpi_library"]
    if config["mesh"]:
        mesh = Path(config["mesh"]).expanduser().absolute()
        if not mesh.is_file():
            raise UsageError(f"config: mesh: there is no file {mesh}")
        env |= {"KERNELPROOF_MESH": str(mesh), "KERNELPROOF_MESH_STAMP": sources.stamp(str(mesh))}
    try:
        shlex.split(config["launcher"] or "")
    except ValueError as error:
        raise UsageError(f"config: launcher: {error}") from None
    return env


def _spec(
    config: Config, name: str, file: Path, scanned: scan.Scan, cases: list[CaseName], build: Build
) -> Spec:
    results, env = results_folder(config), _environment(config)
    home = suite_folder(results, name)
    of_kernels, kernels_changed = late.current(home / "late" / "kernel")
    of_references, references_changed = late.current(home / "late" / "reference")
    stamps = scanned.sources | kernels_changed
    compiled_from = {path: stamp for path, stamp in stamps.items() if not sources.is_harness(path)}
    limits = {key: config[key] for key in ("seed", "timeout", "memory_limit_mb")}
    settings: dict[str, Any] = limits | {key: config[key] for key in ("repeats", "launcher", "fail_fast")}
    return Spec(
        suite=name,
        file=str(file),
        workdir=str(Path.cwd()),
        results=str(results),
        cases=cases,
        build=build,
        env=env,
        sources=of_kernels | of_references | scanned.sources,
        source_key=fingerprint(stamps, cpu(), sys.version),
        compile_key=fingerprint(compiled_from),
        reference_key=fingerprint(scanned.reference_key, references_changed, cases, limits, env, sys.version),
        **settings,
    )


def _coverage(
    config: Config, found: dict[str, Path], scans: dict[str, scan.Scan], cells: list[Cell], checks: int
) -> str:
    total = sum(len({case.check for case in scanned.cases}) for scanned in scans.values())
    ran = list(dict.fromkeys(cell.spec.suite for cell in cells))
    left_out = [name for name in found if name not in ran and (name not in scans or scans[name].cases)]

    def listed(values: Any) -> str:
        return ", ".join(map(str, dict.fromkeys(values)))

    text = (
        f"{checks} of the {total} checks in {listed(ran)}; "
        f"builds {listed(cell.spec.build.name for cell in cells)}; "
        f"workers {listed(cell.workers for cell in cells)}; ranks {listed(cell.ranks for cell in cells)}; "
        f"seed {config['seed']}."
    )
    if max(config["ranks"]) > 1 and not any(case.distributed for cell in cells for case in cell.spec.cases):
        text += " No check has distributed=True, so none ran under MPI."
    if checks < total or left_out:
        text = f"PARTIAL RUN: {text}" + f" Suites left out: {listed(left_out)}." * bool(left_out)
    return text + " Only what failed last time." * config["only_failed"]
