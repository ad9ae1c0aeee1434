"""Draws the seeded sample of mutants, and lists for each the cases that it must face."""

import fnmatch
import json
import sys
from pathlib import Path
from typing import Any

from kernelproof import sources
from kernelproof.errors import UsageError
from kernelproof.files import fingerprint, write_record
from kernelproof.mutation import mutants
from kernelproof.mutation.coverage import Baseline
from kernelproof.mutation.mutants import Mutant, Site
from kernelproof.mutation.records import SETTINGS, require_unchanged, run_stage


def main(record: Path) -> None:
    settings = json.loads(record.with_name(SETTINGS).read_text())
    baselines = [Baseline(Path(path)) for path in settings["baselines"]]
    failures = [f"{one.spec.suite}: {failure}" for one in baselines for failure in one.failures]
    if failures:
        raise UsageError(
            "the checks must pass before any fault is planted, or a kill would mean nothing. "
            f"{len(failures)} do not, such as:\n" + "\n".join(failures[:5])
        )
    files = _files(baselines, settings["files"])
    stamps = {path: sources.stamp(path) for path in files}
    stamps |= {path: stamp for one in baselines for path, stamp in one.stamps.items()}
    require_unchanged(stamps)
    population = [
        (mutant, site)
        for path in files
        for mutant, site in mutants.of_file(path)
        if _belongs(path, site, baselines, settings)
    ]
    if not population:
        raise UsageError(
            "there is no kernel source to mutate. It must be Python, and not part of an installed package: "
            "use `pip install --editable`"
        )
    # Each mutant draws its own lot, so an edit elsewhere leaves the rest of the sample as it was.
    population.sort(key=lambda entry: fingerprint(settings["seed"], entry[0].id))
    sample = [_entry(mutant, site, baselines) for mutant, site in population[: settings["sample"]]]
    alarms = {
        rival: len({(one.spec.suite, case) for one in baselines for case in _alarmed(one, rival)})
        for rival in settings["tolerances"]
    }
    cases = len({(one.spec.suite, case.id) for one in baselines for case in one.spec.cases})
    head = {"population": len(population), "stamps": stamps, "alarms": alarms, "cases": cases}
    write_record(record, head, *sample)


def _alarmed(baseline: Baseline, rival: str) -> list[str]:
    return [case for cell in baseline.cells for case, alarms in cell.alarms.items() if alarms[rival]]


def _files(baselines: list[Baseline], patterns: list[str]) -> list[str]:
    files = {path for baseline in baselines for path in baseline.files}
    if not patterns:
        return sorted(files)
    packages = {mutants.top_package(Path(path)) for path in files}
    files |= {str(file) for package in packages for file in package.rglob("*.py")}
    names, chosen = {mutants.short_name(path) for path in files}, set()
    for pattern in patterns:
        if not (matched := fnmatch.filter(names, pattern)):
            raise UsageError(f"config: mutation: files: {pattern!r} matches none of {sorted(names)[:30]}")
        chosen.update(matched)
    return sorted(path for path in files if mutants.short_name(path) in chosen)


def _belongs(path: str, site: Site, baselines: list[Baseline], settings: dict[str, Any]) -> bool:
    named = bool(settings["files"])
    users = [one for one in baselines if path in one.stamps]
    entered = site.function is None or any(one.enters(path, site.function) for one in users)
    if settings["partial"] and not (named or entered):  # it may be the business of a check that was left out
        return False
    return not users or any(one.is_kernel_code(path, site, named) for one in users)


def _entry(mutant: Mutant, site: Site, baselines: list[Baseline]) -> dict[str, Any]:
    """A mutant counts for the suite that reaches most of its file, of those that reach it."""
    path, users = mutant.path, [one for one in baselines if mutant.path in one.stamps]
    faced = [
        (one, cell, cases) for one in users for cell in one.cells if (cases := one.cases(cell, path, site))
    ]
    home = max(
        [one for one, _, _ in faced] or users or baselines,
        key=lambda one: (one.enters(path, site.function or ()), one.lines_reached(path)),
    )
    faced.sort(key=lambda it: (it[0] is not home, it[1].ranks > 1, -it[1].ranks, -it[0].lines_reached(path)))
    rounds = [
        {
            "spec": str(one.spec.folder),
            "workers": cell.workers,
            "ranks": cell.ranks,
            "seconds": {case: cell.seconds[case] for case in cases},
            "alarms": {case: cell.alarms[case] for case in cases if any(cell.alarms[case].values())},
            "compiled": bool(one.registering) or one.is_compiled(path, site),
            "cached": not one.registering,
        }
        for one, cell, cases in faced
    ]
    return {"mutant": vars(mutant), "text": mutant.describe(), "suite": home.spec.suite, "rounds": rounds}


if __name__ == "__main__":
    run_stage(main, Path(sys.argv[1]))
