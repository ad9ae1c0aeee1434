"""What the mutation rules ask of the harness: the baselines, the sample and the batches of this run."""

import json
import math
import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

from kernelproof import own_code
from kernelproof.dag import Run
from kernelproof.discover import BUILT_IN
from kernelproof.errors import UsageError
from kernelproof.files import fingerprint, read_record, write_text
from kernelproof.mutation import equivalents
from kernelproof.mutation.records import LAST, SAMPLE, SETTINGS, SURVIVED, changed
from kernelproof.spec import Spec

TABLE, PAGE = "mutation.tsv", "mutation.html"
KEPT = 4  # earlier runs
MAX_BATCHES = 1000


class Mutation:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._home = Path(run.results, "cache", "mutation").absolute()

    @cached_property
    def settings(self) -> dict[str, Any]:
        given = self._run.config["mutation"]
        return {**given, "batch": max(given["batch"], math.ceil(given["sample"] / MAX_BATCHES))}

    def baselines(self) -> list[str]:
        _ = self._folder
        return [self._run.path(record) for record in self._baselines]

    def baseline_settings(self, record: str) -> str:
        """For the shell line of a baseline's job."""
        return json.dumps(self._baselines[Path(record).absolute()])

    def sample(self) -> str:
        return self._run.path(self._folder / SAMPLE)

    def batches(self) -> list[str]:
        count = math.ceil(self.settings["sample"] / self.settings["batch"])
        return [self._run.path(self._folder / f"batch-{number}.json") for number in range(count)]

    def lists(self) -> list[str]:
        """The files of equivalent mutants."""
        own = [] if self._run.config["suite_paths"] else [BUILT_IN / "equivalents.yaml"]
        return [str(Path(path).expanduser().absolute()) for path in own + self.settings["equivalents"]]

    @cached_property
    def _specs(self) -> list[Spec]:
        """Those of every build that the config names. If it names none, one build of each suite."""
        config, chosen = self._run.config, dict[Any, Spec]()
        for spec in sorted(self._run.plan.specs, key=lambda spec: spec.build.name != "native"):
            named = config["per_suite"].get(spec.suite, {}).get("builds") or config["builds"]
            if not spec.build.skip_reason():
                chosen.setdefault((spec.suite, named and spec.build.name), spec)
        if not chosen:
            raise UsageError(self._run.plan.specs[0].build.skip_reason())
        return list(chosen.values())

    @cached_property
    def _baselines(self) -> dict[Path, dict[str, Any]]:
        code, found = own_code.key("mutation"), {}
        for spec in self._specs:
            cells = [cell for cell in self._run.plan.cells if cell.spec is spec]
            settings = {
                "workers": max(cell.workers for cell in cells),
                "ranks": sorted({cell.ranks for cell in cells}),
                "rivals": self.settings["tolerances"],
            }
            found[spec.folder / f"baseline-{fingerprint(settings, code)}.json"] = settings
        return found

    @cached_property
    def _folder(self) -> Path:
        """Holds all that the jobs need to know. Records that cannot be trusted are gone."""
        _ = self._run.plan
        with self._run.refusing(retire=False):
            for path in self.lists():
                equivalents.load(Path(path))
            settings = {key: self.settings[key] for key in ("sample", "seed", "batch", "files", "tolerances")}
            settings |= {
                "baselines": [str(record) for record in self._baselines],
                "partial": self._run.plan.coverage.startswith("PARTIAL"),
                "scope": self._scope(),
                "carried": self._carried(),
            }
            folder = self._home / fingerprint(settings)
            if not self._run.dry:
                self._tidy(folder)
            write_text(folder / SETTINGS, json.dumps(settings))
        return folder

    def _scope(self) -> str:
        cells = self._baselines.values()
        listed = {
            "suites": [spec.suite for spec in self._specs],
            "checks": self._run.config["select"],
            "files": self.settings["files"],
            "builds": [spec.build.name for spec in self._specs],
            "workers": [cell["workers"] for cell in cells],
            "ranks": [ranks for cell in cells for ranks in cell["ranks"]],
        }
        return "; ".join(
            f"{key} {', '.join(map(str, dict.fromkeys(of)))}" for key, of in listed.items() if of
        )

    def _carried(self) -> dict[str, Any]:
        """The verdicts that `only_survivors` takes over from the last run."""
        if not self.settings["only_survivors"]:
            return {}
        last = read_record(self._home / LAST)
        if last is None or last["tolerances"] != self.settings["tolerances"]:
            raise UsageError("config: mutation: only_survivors needs an earlier run with the same tolerances")
        return {name: verdict for name, verdict in last["verdicts"].items() if verdict["status"] != SURVIVED}

    def _tidy(self, folder: Path) -> None:
        for name in (TABLE, PAGE):  # they are written anew, so a run that fails leaves no old score
            Path(self._run.results, name).unlink(missing_ok=True)
        for record in self._baselines:
            head = read_record(record)
            if head is None or head["failures"] or changed(head["stamps"]):
                record.unlink(missing_ok=True)
                shutil.rmtree(folder, ignore_errors=True)
        sample = read_record(folder / SAMPLE)
        if sample and changed(sample["stamps"]):  # `files` can name a file that no baseline has seen
            shutil.rmtree(folder, ignore_errors=True)
        for record in [folder / SAMPLE, *folder.glob("batch-*.json")]:
            if read_record(record) is None:
                record.unlink(missing_ok=True)
        others = [path for path in self._home.glob("*/") if path.is_dir() and path != folder]
        for outdated in sorted(others, key=lambda path: -path.stat().st_mtime)[KEPT:]:
            shutil.rmtree(outdated, ignore_errors=True)
