"""Builds a suite's inputs and evaluates its references, once for all cells."""

import sys
from pathlib import Path

from kernelproof.files import write_record
from kernelproof.spec import Spec
from kernelproof.supervisor import Job


def main(record: Path) -> None:
    spec = Spec.load(record.parent)
    outcome = Job(spec, record.parent, "kernelproof.tasks:Reference").run([case.id for case in spec.cases])
    errors = {case: error for case, error in outcome.results.items() if error} | outcome.faults
    answers = [spec.answer(case) for case in outcome.results if case not in errors]
    sizes = {path.name: path.stat().st_size for path in answers}
    write_record(record, {"errors": errors, "sizes": sizes, "retry": bool(errors)})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
