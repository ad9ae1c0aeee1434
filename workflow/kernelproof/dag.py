"""What the rules ask of the harness: the config, and the files that make up this run."""

import atexit
import json
import os
import re
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from importlib.metadata import distribution, version
from pathlib import Path
from textwrap import indent
from typing import Any

from kernelproof import config as configuration
from kernelproof import own_code, sources, upkeep, warm
from kernelproof import plan as planning
from kernelproof.errors import HARNESS, UsageError
from kernelproof.files import fingerprint, write_text
from kernelproof.launch import BIN
from kernelproof.spec import Spec


class Run:
    """Plans only when a rule asks, so that `--lint` and the jobs on a cluster's nodes never do."""

    def __init__(self, workflow: Any, overrides: Mapping[str, Any]) -> None:
        self._workflow = workflow
        self.results = str(overrides.get("results_dir") or "results")
        # Inside another workflow, config/config.yaml is that workflow's own.
        is_module = workflow.modifier.skip_configfile
        only_looking = any(re.fullmatch(r"-[a-zA-Z]*n[a-zA-Z]*|--dry.*|--lint.*", word) for word in sys.argv)
        with self.refusing(retire=workflow.is_main_process and not only_looking):
            file, given = (None, ()) if is_module else (configuration.FILE, workflow.configfiles)
            self.config = configuration.load(overrides, file, given)
        self.results = os.path.normpath(self.config["results_dir"])

    @property
    def dry(self) -> bool:
        """Whether this is a dry run, which must remove nothing."""
        return bool(self._workflow.dryrun)

    @property
    def python(self) -> str:
        """The start of a shell line that runs a module of the harness."""
        if any(method.name == "CONDA" for method in self._workflow.deployment_settings.deployment_method):
            site = distribution("kernelproof").locate_file("")
            return (
                shlex.join(["env", f"PYTHONPATH={HARNESS / 'conda_site'}", f"KERNELPROOF_SITE={site}"])
                + " python -P -m"
            )
        return f"{shlex.quote(sys.executable)} -P -m"

    @cached_property
    def plan(self) -> planning.Plan:
        """The cells of the config, with their specs saved. Records that cannot be trusted are gone."""
        results, dry = Path(self.results), self.dry
        if not dry:
            with self.refusing(retire=False):
                if upkeep.lock(results):
                    self._workflow.persistence.cleanup_locks()
                    Path(self._workflow.persistence.path, "locks").mkdir(exist_ok=True)  # that removed it
        # Every output is written whole or not at all, so a job that was cut short simply runs again.
        self._workflow.dag_settings.force_incomplete = True
        with self.refusing(retire=False):
            failed = upkeep.last_failures(results) if self.config["only_failed"] else None
        with self.refusing(retire=not dry):
            plan = planning.make(self.config, failed)
            for spec in plan.specs:
                spec.save(spec.folder)
            for spec in {spec.references: spec for spec in plan.specs}.values():
                spec.for_references().save(spec.references)
            self._all_cells_stand = not dry and upkeep.discard_untrusted(plan)
            if not dry:
                plan.specs[0].stop_file.unlink(missing_ok=True)
                upkeep.prune(plan)
            if not dry and self._workflow.local_exec:
                # With a limit, as by default, each finished job leaves a timer that wakes the scheduler every
                # second from then on. A hundred of them keep a core busy.
                self._workflow.scheduling_settings.max_jobs_per_timespan = None
                stack = ExitStack()
                stack.enter_context(warm.servers())
                atexit.register(stack.close)
        return plan

    @cached_property
    def manifest(self) -> str:
        """The file that tells the merge stage which cells make up this run. Its name is the run's key."""
        cells = [str(cell.path) for cell in self.plan.cells]
        content = {"cells": cells, "coverage": self.plan.coverage, "config": self.config}
        content["command"] = str(BIN / "kernelproof")  # a job's own environment may not have it
        results, baseline = Path(self.results), self.config["baseline"]
        code = [version("kernelproof"), own_code.key(".", "stages", "report")]
        key = fingerprint(content, code, baseline and sources.stamp(baseline))
        path = results / "cache" / f"manifest-{key}.json"
        with self.refusing(retire=False):
            if not self.dry and not (self._all_cells_stand and upkeep.tables_match(results, key)):
                upkeep.retire(results, "A run is under way, or was interrupted. Run again to get a verdict.")
                for old in path.parent.glob("manifest-*.json"):
                    old.unlink()
                if baseline:
                    from kernelproof import drift  # it brings pandas, which an idle rerun can do without

                    drift.read_baseline(Path(baseline))
            write_text(path, json.dumps(content | {"key": key}))
        return str(path)

    @cached_property
    def verdict(self) -> str:
        """The gate's input. What the gate says of it is shown last, after Snakemake's own closing lines."""
        _ = self.manifest
        said = Path(self.results, "cache", "gate.log").absolute()
        if not self.dry:
            said.unlink(missing_ok=True)
            atexit.register(lambda: said.exists() and print(said.read_text(), end="", flush=True))
        return str(upkeep.verdict_file(Path(self.results)))

    def cells(self) -> list[str]:
        _ = self.manifest
        return [self.path(cell.path) for cell in self.plan.cells]

    def references(self, suite: str, run: str) -> str:
        """The record of the reference job that the cells of a run folder read."""
        return self.path(self.spec(suite, run).references / "done.json")

    def spec(self, suite: str, run: str) -> Spec:
        folder = Path(self.results, "cache", "suites", suite, "runs", run)
        if folder not in self._specs:
            self._specs[folder] = Spec.load(folder)
        return self._specs[folder]

    def path(self, file: Path) -> str:
        """A file of the results folder, spelt as the rules spell it."""
        return str(self.results / file.relative_to(Path(self.results).absolute()))

    @cached_property
    def _specs(self) -> dict[Path, Spec]:
        return {}

    @contextmanager
    def refusing(self, retire: bool) -> Iterator[None]:
        """End on a user's mistake with one message. Snakemake would wrap an exception in a traceback."""
        try:
            yield
        except (UsageError, OSError) as error:
            print(f"kernelproof: {error}", file=sys.stderr, flush=True)
            with suppress(UsageError, OSError):
                if retire and Path(self.results, "summary.md").exists():
                    upkeep.lock(Path(self.results))
                    upkeep.retire(
                        Path(self.results), f"The last run did not start:\n\n{indent(str(error), '    ')}"
                    )
            os._exit(2)
