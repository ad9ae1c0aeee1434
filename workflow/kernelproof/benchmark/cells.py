"""The cells of `snakemake benchmark`, and the job that times one of them in a process of its own."""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from kernelproof import launch
from kernelproof.benchmark.rows import Row, append_rows
from kernelproof.builds import Build
from kernelproof.config import Config
from kernelproof.discover import ROOT
from kernelproof.errors import UsageError, unknown
from kernelproof.plan import build_named
from kernelproof.spec import slug

DEFAULTS = {
    "suites": None,
    "select": ["*"],
    "builds": ["native", "scalar", "avx2", "avx512"],
    "workers": [1, 2],
    "ranks": [1, 2],
}


def cores() -> int:
    return len(os.sched_getaffinity(0))


class Cells:
    """`given` is what the command line set. The config file's matrix is for checks, and is left to them."""

    def __init__(self, config: Config, given: Mapping[str, Any]) -> None:
        self._config = config
        self._chosen: dict[str, Any] = {
            key: (config[key] if key in given else None) or default for key, default in DEFAULTS.items()
        }
        # Timings describe the machine as it is now, so each run measures anew.
        self._run = time.strftime("%Y%m%dT%H%M%S", time.gmtime())

    @cached_property
    def _builds(self) -> dict[str, Build]:
        """By their spelling in a cell's name."""
        return {slug(name): build_named(self._config, name) for name in self._chosen["builds"]}

    @cached_property
    def _files(self) -> list[str]:
        folder = Path("benchmarks") if Path("benchmarks").is_dir() else ROOT / "benchmarks"
        found = {path.stem: str(path) for path in sorted(folder.glob("[!_]*.py"))}
        if not found:
            raise UsageError("there is no benchmarks/*.py in this folder")
        for name in set(self._chosen["suites"] or ()) - found.keys():
            raise UsageError(f"config: suites: {unknown('benchmark file', name, found)}")
        return [path for name, path in found.items() if name in (self._chosen["suites"] or found)]

    def names(self) -> list[str]:
        """`RUN-BUILD-wWORKERS`, and `-rRANKS` after it for distributed races."""
        _ = self._files
        fewest = min(self._chosen["workers"])
        names = [f"{build}-w{fewest}" for build in self._builds]
        if "native" in self._builds:
            names += [f"native-w{workers}" for workers in self._chosen["workers"] if workers != fewest]
            names += [f"native-w{fewest}-r{ranks}" for ranks in self._chosen["ranks"]]
        return [f"{self._run}-{name}" for name in names]

    def job(self, name: str) -> str:
        """The arguments of `run_cell`, as JSON."""
        _, build, workers, *ranks = name.split("-")
        settings = {
            "files": self._files,
            "select": self._chosen["select"],
            "build": vars(self._builds[build]),
        }
        settings |= {key: self._config[key] for key in ("launcher", "mpi_library")}
        return json.dumps(
            settings | {"workers": int(workers[1:]), "ranks": int(ranks[0][1:]) if ranks else None}
        )


def run_cell(output: Path, job: Mapping[str, Any]) -> None:
    """Write the cell's rows. One that cannot run, or that crashes, says so in a row."""
    build, workers, ranks = Build(**job["build"]), job["workers"], job["ranks"]
    row = Row("all", "all", "all", build.name, workers, ranks or 1)
    output.unlink(missing_ok=True)
    reason = build.skip_reason()
    if workers * row.ranks > cores():
        reason = f"it needs {workers * row.ranks} cores, and there are {cores()}"
    if reason:
        append_rows(output, [replace(row, status="SKIP", message=reason)])
        return

    compiled = output.parent / "compiled" / slug(build.name)
    env = launch.environment(build, workers, local=not job["launcher"]) | {"NUMBA_CACHE_DIR": str(compiled)}
    for name in {"OMP_WAIT_POLICY", "MPIR_CVAR_CH4_PROGRESS_THROTTLE"} - os.environ.keys():
        del env[name]  # no cell has more threads than cores, so they wait as in a user's program
    if job["mpi_library"]:
        env["MPI4PY_LIBMPI"] = job["mpi_library"]
    options = {"build": build.name, "workers": workers, "ranks": ranks, "cache": compiled, "output": output}
    arguments = [f"--{name}={value}" for name, value in options.items() if value is not None]
    arguments += [*(f"-k={glob}" for glob in job["select"]), *job["files"]]
    command = launch.command("kernelproof.benchmark", arguments, row.ranks, job["launcher"])
    code = subprocess.run(command, env=env, check=False).returncode
    if code or not output.exists():
        message = f"the process ended with status {code}; see the log beside {output}"
        append_rows(output, [replace(row, status="ERROR", message=message)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m kernelproof.benchmark.cells", description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("job", type=json.loads)
    run_cell(**vars(parser.parse_args()))
