"""What a run was made with: versions, commit, CPUs and builds, for `run.json` and the log."""

import contextlib
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from kernelproof.files import read_record
from kernelproof.spec import Spec
from kernelproof.tables import printable

FORMAT = 1


class Record:
    def __init__(self, manifest: dict[str, Any]) -> None:
        self._manifest = manifest
        self._versions = {name: version(name) for name in ("kernelproof",)}
        self._cpus: dict[str, str] = {}
        self._builds: dict[tuple[str, str], dict[str, Any]] = {}

    def note(self, spec: Spec, workers: int, ranks: int, head: dict[str, Any]) -> str:
        """Take in a cell, and describe it for the log."""
        lines, key = [], (spec.suite, spec.build.name)
        if key not in self._builds:
            found = read_record(spec.folder / "build.json") or {}
            build = {"suite": spec.suite, "build": spec.build.name, "flags": spec.build.env}
            build = self._builds[key] = build | {
                name: found.get(name) for name in ("confirmed", "compiled", "with")
            }
            lines.append(_line("BUILD", build))
        cell = {
            "suite": spec.suite,
            "build": spec.build.name,
            "workers": workers,
            "ranks": ranks,
            "seed": spec.seed,
        }
        for rank, facts in enumerate(head["facts"]):
            self._versions |= facts["versions"]
            self._cpus[facts["host"]] = f"{facts['cpu']}, {len(facts['cores'])} cores"
            had = {name: facts[name] for name in ("threads", "target", "host")}
            lines.append(
                _line(
                    "CELL", cell | {"rank": rank} | had | facts["versions"] | {"compiled": head["compiled"]}
                )
            )
        return "".join(lines)

    def finish(self, status: str) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "status": status,
            "coverage": self._manifest["coverage"],
            "time": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "commit": commit(),
            "seed": self._manifest["config"]["seed"],
            "versions": self._versions,
            "cpus": self._cpus,
            "builds": list(self._builds.values()),
            "config": self._manifest["config"],
        }


def commit() -> str:
    """The commit of the working directory, with `-dirty` after edits. Empty outside a repository."""
    with contextlib.suppress(FileNotFoundError):
        describe = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
        return subprocess.run(describe, capture_output=True, text=True, check=False).stdout.strip()
    return ""


def _line(kind: str, fields: dict[str, Any]) -> str:
    return printable(" ".join([kind, *(f"{name}={value}" for name, value in fields.items())])) + "\n"
