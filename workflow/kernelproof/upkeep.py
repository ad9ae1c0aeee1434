"""Keeps the results folder truthful and bounded between runs."""

import atexit
import fcntl
import shutil
from functools import cache
from pathlib import Path

from kernelproof.errors import UsageError
from kernelproof.files import checksum, read_record, write_text
from kernelproof.plan import Plan
from kernelproof.spec import Spec

TABLES = ("checks.tsv", "summary.tsv", "timings.tsv", "summary.md", "run.json")
REPORTS = ("report.html", "junit.xml", "drift.txt")
KEPT_CURRENT, KEPT_OUTDATED = 16, 4  # runs of a suite besides those in use, each of one build


def verdict_file(results: Path) -> Path:
    return results / "cache" / "verdict.json"


@cache
def lock(results: Path) -> bool:
    """Hold the folder until this process ends. Tells whether the last holder was killed."""
    path = results / "cache" / "lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UsageError(f"another run is using {results}. Wait for it, or set results_dir") from None
    killed = path.stat().st_size > 0
    file.truncate(1)
    atexit.register(file.truncate, 0)
    return killed


def retire(results: Path, why: str) -> None:
    """Move the last verdict to `previous/`, so that nobody takes it for this run's."""
    if verdict_file(results).exists():
        shutil.rmtree(results / "previous", ignore_errors=True)
        (results / "previous").mkdir()
        for path in (*(results / name for name in TABLES + REPORTS), verdict_file(results)):
            if path.exists():
                path.replace(results / "previous" / path.name)
    for name in TABLES + REPORTS:
        (results / name).unlink(missing_ok=True)
    write_text(results / "summary.md", f"# NO VERDICT\n\n{why}\n")


def last_failures(results: Path) -> dict[str, list[str]]:
    """The checks, by suite, that had a FAIL or ERROR in the last run that ended."""
    verdict = read_record(verdict_file(results)) or read_record(results / "previous" / "verdict.json")
    if verdict is None or not verdict["failed"]:
        reason = "there is no earlier run" if verdict is None else "nothing failed last time"
        raise UsageError(f"config: only_failed selects nothing: {reason}")
    return dict(verdict["failed"])


def tables_match(results: Path, key: str) -> bool:
    """Whether the tables are whole, and those of the run with this key."""
    verdict = read_record(verdict_file(results))
    if verdict is None or verdict["key"] != key:
        return False
    return all(
        (results / name).is_file() and checksum(results / name) == sum_
        for name, sum_ in verdict["tables"].items()
    )


def discard_untrusted(plan: Plan) -> bool:
    """Remove the records that are damaged, or were cut short. Tells whether all cells stand."""
    for folder in {spec.references for spec in plan.specs}:
        head = read_record(folder / "done.json")
        sizes = {path.name: path.stat().st_size for path in folder.glob("[!.]*.bin")}
        if head is None or head["retry"] or not head["sizes"].items() <= sizes.items():
            (folder / "done.json").unlink(missing_ok=True)
    standing = True
    for path in [*(spec.folder / "build.json" for spec in plan.specs), *(cell.path for cell in plan.cells)]:
        head = read_record(path)
        if head is None or head["retry"]:
            path.unlink(missing_ok=True)
            standing &= path.name == "build.json"
    return standing


def prune(plan: Plan) -> None:
    """Keep the fullest runs of today's sources and the latest few others, with what they use."""
    for home, in_use in {spec.home: spec for spec in plan.specs}.items():
        kept = [spec for spec in plan.specs if spec.home == home]
        folders = set((home / "runs").iterdir()) - {spec.folder for spec in kept}
        others = [spec for folder in sorted(folders, key=_age) if (spec := _readable(folder))]
        current = [spec for spec in others if spec.source_key == in_use.source_key]
        kept += sorted(current, key=lambda spec: -len(spec.cases) * len(list(spec.folder.glob("w*.json"))))[
            :KEPT_CURRENT
        ]
        kept += [spec for spec in others if spec.source_key != in_use.source_key][:KEPT_OUTDATED]
        wanted = {folder for spec in kept for folder in (spec.folder, spec.references, spec.compiled)}
        for kind in ("runs", "references", "compiled"):
            for folder in set(home.glob(f"{kind}/*")) - wanted:
                shutil.rmtree(folder, ignore_errors=True)


def _age(folder: Path) -> float:
    return -folder.stat().st_mtime


def _readable(folder: Path) -> Spec | None:
    try:
        return Spec.load(folder)
    except UsageError:
        return None
