"""What the study's rules ask of the harness: one sweep for each suite, build and precision."""

import dataclasses
import fnmatch
import json
import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

from kernelproof import own_code
from kernelproof import plan as planning
from kernelproof.config import Config
from kernelproof.dag import Run
from kernelproof.errors import UsageError
from kernelproof.files import fingerprint, read_record, write_text
from kernelproof.spec import Spec, slug
from kernelproof.study.record import SETTINGS


class Study:
    def __init__(self, run: Run) -> None:
        self._run = run

    @cached_property
    def sweeps(self) -> list[str]:
        """The records that make up this study. Each one's folder holds all that its job needs to know."""
        with self._run.refusing(retire=False):
            config = _on_one_thread(self._run.config)
            settings = _checked(config["study"])
            specs = [_without(spec, settings["exclude"]) for spec in planning.make(config).specs]
            folders = [_saved(spec, settings) for spec in specs if spec.cases]
            if not folders:
                raise UsageError("config: study: exclude leaves no check to study")
            records = [folder / f"{name}.json" for folder in folders for name in settings["precisions"]]
            if not self._run.dry:
                _tidy(folders, records)
        return [self._run.path(record) for record in records]


def _on_one_thread(given: Config) -> Config:
    config: Config = given | {"ranks": [1], "workers": [1]}
    config["per_suite"] = {name: matrix | {"ranks": [1]} for name, matrix in config["per_suite"].items()}
    if not config["suite_paths"]:
        config["suites"] = config["suites"] or ["stencils"]
    return config


def _tidy(folders: list[Path], records: list[Path]) -> None:
    """Remove these suites' other studies, and the records that cannot be trusted."""
    for suite in {folder.parent for folder in folders}:
        for outdated in set(suite.iterdir()) - set(folders):
            shutil.rmtree(outdated, ignore_errors=True)
    for record in records:
        if (head := read_record(record)) is None or head["retry"]:
            record.unlink(missing_ok=True)


def _checked(settings: dict[str, Any]) -> dict[str, Any]:
    for low, high in settings["ranges"]:
        if not low < high:
            raise UsageError(f"config: study: ranges: [{low}, {high}] must be [low, high], with low first")
    return settings


def _without(spec: Spec, patterns: list[str]) -> Spec:
    """The spec with one case of each check that is not excluded. That case stands for its check."""
    kept = {
        case.check: case
        for case in spec.cases
        if not any(fnmatch.fnmatchcase(case.check, pattern) for pattern in patterns)
    }
    return dataclasses.replace(spec, cases=list(kept.values()))


def _saved(spec: Spec, settings: dict[str, Any]) -> Path:
    sweep = {key: settings[key] for key in ("seeds", "ranges", "max_values")}
    name = f"{slug(spec.build.name)}-{fingerprint(spec.folder.name, sweep, own_code.key('study'))[:12]}"
    folder = Path(spec.results, "cache", "study", slug(spec.suite), name)
    spec.save(folder)
    write_text(folder / SETTINGS, json.dumps(sweep))
    return folder
