"""One cell of the matrix. A wrong result is data: the job writes its rows and succeeds."""

import re
import sys
from pathlib import Path

from kernelproof.errors import UsageError
from kernelproof.files import read_record, write_record
from kernelproof.rows import COLUMNS, ERROR, FAIL, SKIP, Row, settle
from kernelproof.spec import CaseName, Spec
from kernelproof.supervisor import Job, Outcome

STOPPED = "not run: fail_fast stopped the run at an earlier failure"


def parse(cell: Path) -> tuple[int, int]:
    """The workers and ranks of a cell's record."""
    if not (match := re.fullmatch(r"w(\d+)-r(\d+)", cell.stem)):
        raise UsageError(f"{cell} is not a cell's record, such as .../w4-r2.json")
    return int(match[1]), int(match[2])


def has_failure(outcome: Outcome) -> bool:
    status = COLUMNS.index("status")
    rows = (row for result in outcome.results.values() for row in result["rows"])
    return bool(outcome.faults) or any(row[status] in (FAIL, ERROR) for row in rows)


def main(record: Path) -> None:
    spec, (workers, ranks) = Spec.load(record.parent), parse(record)
    cases = spec.cases_on(ranks)
    build = read_record(record.with_name("build.json")) or {
        "error": "the build's record is missing or damaged"
    }
    references = read_record(spec.references / "done.json") or {"retry": True}
    skipped = spec.build.skip_reason()
    if skipped or (spec.fail_fast and spec.stop_file.exists()):
        outcome = Outcome()
    elif build["error"]:
        outcome = Outcome(faults={case.id: build["error"] for case in cases})
    else:
        job = Job(spec, record.parent, "kernelproof.tasks:Run", workers, ranks)
        job.stop = lambda outcome: spec.fail_fast and has_failure(outcome)
        outcome = job.run([case.id for case in cases])
    rows = [row for case in cases for row in _rows(case, outcome, skipped or STOPPED)]
    # A crash or an exception may have been the machine's fault, so the next run tries again.
    retry = references["retry"] or any(row.status in (ERROR, SKIP) for row in rows)
    settle(rows)
    if spec.fail_fast and any(row.status in (FAIL, ERROR) for row in rows):
        spec.stop_file.touch()
    head = {
        "retry": retry and not skipped,
        "facts": outcome.facts,
        "compiled": sum(result.get("compiled", 0) for result in outcome.results.values()),
    }
    times = [(case.check, case.case, outcome.results.get(case.id, {}).get("seconds")) for case in cases]
    write_record(record, head, [row.as_list() for row in rows], [entry for entry in times if entry[2]])


def _rows(case: CaseName, outcome: Outcome, why_not: str) -> list[Row]:
    if case.id in outcome.results:
        return [Row(*fields) for fields in outcome.results[case.id]["rows"]]
    if case.id in outcome.faults:
        return [Row(case.check, case.case, "", ERROR, message=outcome.faults[case.id])]
    return [Row(case.check, case.case, "", SKIP, message=why_not)]


if __name__ == "__main__":
    main(Path(sys.argv[1]))
