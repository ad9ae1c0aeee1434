"""Runs one suite unmutated, on each number of ranks, and records what every case reaches."""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from kernelproof import sources
from kernelproof.files import read_record, write_record
from kernelproof.spec import Spec
from kernelproof.supervisor import Job, Outcome


def main(record: Path, settings: dict[str, Any]) -> None:
    spec = Spec.load(record.parent)
    refused = (read_record(spec.references / "done.json") or {}).get("errors", {})
    failures = [f"{case}: no reference: {error}" for case, error in refused.items()]
    cells, facts, digests = [], dict[str, Any](), dict[str, Any]()
    for ranks in [] if failures else settings["ranks"]:
        job = Job(spec, record.parent, "kernelproof.mutation.tracing:Trace", settings["workers"], ranks)
        job.options, job.stop = {"rivals": settings["rivals"]}, lambda outcome: bool(outcome.faults)
        outcome = job.run([case.id for case in spec.cases_on(ranks)])
        said = {case: result["failure"] for case, result in outcome.results.items()} | outcome.faults
        for case, result in outcome.results.items():
            if digests.setdefault(case, result["digests"]) != result["digests"]:
                said[case] = said[case] or "not reproducible: its bits change with the ranks"
        failures += [f"{case} on {ranks} ranks: {message}" for case, message in said.items() if message]
        cells.append(_cell(outcome) | {"workers": settings["workers"], "ranks": ranks})
        facts = outcome.facts[0] if outcome.facts else facts
    files = {path for cell in cells for kind in ("called", "compiled", "imported") for path in cell[kind]}
    stamps = {path: sources.stamp(path) for path in files}
    stamps |= {path: stamp for path, stamp in spec.sources.items() if path in stamps}
    write_record(record, {"failures": failures, "stamps": stamps}, facts, cells)


def _cell(outcome: Outcome) -> dict[str, Any]:
    """Each line has a hexadecimal number whose bit k tells whether case k reaches it."""
    results = outcome.results
    cell: dict[str, Any] = {
        "seconds": {case: result["seconds"] for case, result in results.items()},
        "alarms": {case: result["alarms"] for case, result in results.items()},
    }
    for kind in ("called", "compiled", "imported"):
        masks: dict[str, dict[int, int]] = defaultdict(lambda: defaultdict(int))
        for k, result in enumerate(results.values()):
            for path, lines in result[kind].items():
                for line in lines:
                    masks[path][line] |= 1 << k
        cell[kind] = {path: {line: hex(mask) for line, mask in masks[path].items()} for path in masks}
    return cell


if __name__ == "__main__":
    main(Path(sys.argv[1]), json.loads(sys.argv[2]))
