"""Sweeps one suite in one build and precision. A kernel that crashes or hangs costs only its own rows."""

import json
import sys
from pathlib import Path

from kernelproof.files import write_record
from kernelproof.spec import Spec
from kernelproof.study.record import SETTINGS, Run
from kernelproof.supervisor import Job


def main(record: Path) -> None:
    spec, precision = Spec.load(record.parent), record.stem
    options = json.loads((record.parent / SETTINGS).read_text()) | {"precision": precision}
    checks = {case.id: case.check for case in spec.cases}
    refusal = ""
    if reason := spec.build.skip_reason():
        results, faults = {}, dict.fromkeys(checks, reason)
    else:
        outcome = Job(spec, record.parent, "kernelproof.study.sweep:Sweep", options=options).run(list(checks))
        refusal = outcome.refusal
        results, faults = outcome.results, outcome.faults
    runs = [run for found in results.values() for run in found]
    runs += [vars(Run(checks[case], skipped=fault.partition("\n")[0])) for case, fault in faults.items()]
    labels = {"suite": spec.suite, "build": spec.build.name, "precision": precision}
    write_record(record, {"retry": bool(faults), "refusal": refusal, "labels": labels}, runs)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
