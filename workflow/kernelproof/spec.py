"""What the jobs of one suite and build need to know, and where their files lie."""

import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from kernelproof import launch
from kernelproof.builds import BUILDS, Build
from kernelproof.errors import UsageError
from kernelproof.files import fingerprint, write_text

FILE = "spec.json"


class CaseName(NamedTuple):
    check: str
    case: str
    distributed: bool

    @property
    def id(self) -> str:
        return f"{self.check}[{self.case}]"


def token(case_id: str) -> str:
    """A stand-in for a case's name that is safe in paths and shell commands."""
    return fingerprint(case_id)[:12]


def slug(name: str) -> str:
    """A name as a folder and wildcard."""
    safe = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return safe if safe == name else f"{safe[:40]}_{fingerprint(name)[:6]}"


def suite_folder(results: Path, suite: str) -> Path:
    return results / "cache" / "suites" / slug(suite)


@dataclass(frozen=True)
class Spec:
    """Folders are named by a hash of all that their content depends on, so none can be stale."""

    suite: str
    file: str
    workdir: str
    results: str  # absolute
    cases: list[CaseName]
    build: Build
    seed: int
    timeout: float
    repeats: int
    memory_limit_mb: int | None
    launcher: str | None
    env: dict[str, str]  # from the config and the planner's own environment, for every process
    sources: dict[str, str]  # the stamp of each file as planned
    source_key: str
    compile_key: str
    reference_key: str
    fail_fast: bool = False

    @cached_property
    def folder(self) -> Path:
        """Holds the spec, the build's record and one record per cell."""
        settings = [self.seed, self.timeout, self.repeats, self.memory_limit_mb, self.launcher, self.env]
        key = fingerprint(self.source_key, self.reference_key, self.cases, vars(self.build), settings)
        return self.home / "runs" / f"{slug(self.build.name)}-{key[:12]}"

    @property
    def home(self) -> Path:
        return suite_folder(Path(self.results), self.suite)

    @property
    def references(self) -> Path:
        return self.home / "references" / self.reference_key

    @property
    def compiled(self) -> Path:
        return self.home / "compiled" / f"{self._build_key}-{self.compile_key}"

    def all_compiled(self) -> list[Path]:
        """The compiled code of this build, for any suite and any state of the sources."""
        return list(self.home.parent.glob(f"*/compiled/{self._build_key}-*"))

    @property
    def harness_compiled(self) -> Path:
        return Path(self.results) / "cache" / "harness"

    @property
    def _build_key(self) -> str:
        return f"{slug(self.build.name)}-{fingerprint(vars(self.build))[:8]}"

    @property
    def stop_file(self) -> Path:
        """Exists once a cell has failed under `fail_fast`."""
        return Path(self.results) / "cache" / "stop"

    def settings(self, workers: int) -> dict[str, str]:
        """The variables that every rank must have, whatever its launcher passes on."""
        return self.env | launch.settings(self.build, workers)

    def environment(self, workers: int, ranks: int) -> dict[str, str]:
        """All that a cell's processes start with."""
        local = ranks == 1 or not self.launcher
        return launch.environment(self.build, workers, local) | self.settings(workers)

    def cell(self, workers: int, ranks: int) -> Path:
        return self.folder / f"w{workers}-r{ranks}.json"

    def answer(self, case_id: str) -> Path:
        return self.references / f"{token(case_id)}.bin"

    def cases_on(self, ranks: int) -> list[CaseName]:
        return [name for name in self.cases if ranks == 1 or name.distributed]

    def for_references(self) -> Spec:
        """References are the same for every build, and get no licence to reorder."""
        return replace(self, build=BUILDS["native"])

    def save(self, folder: Path) -> None:
        text, path = json.dumps(self, default=_fields), folder / FILE
        if not path.is_file() or path.read_text(errors="replace") != text:
            write_text(path, text)

    @classmethod
    def load(cls, folder: Path) -> Spec:
        try:
            fields = json.loads((folder / FILE).read_text())
            cases = [CaseName(*name) for name in fields["cases"]]
            return cls(**{**fields, "build": Build(**fields["build"]), "cases": cases})
        except (OSError, ValueError, TypeError) as error:
            raise UsageError(f"{folder} holds no run's {FILE} ({error}). Run the workflow again") from None


def _fields(record: Spec | Build) -> dict[str, object]:
    return {name: getattr(record, name) for name in record.__dataclass_fields__}
