"""Compiles what a suite calls, and confirms from the assembly that the build is what it claims."""

import sys
from collections import Counter
from pathlib import Path

from kernelproof.files import write_record
from kernelproof.spec import Spec
from kernelproof.supervisor import Job


def main(record: Path) -> None:
    spec = Spec.load(record.parent)
    skipped = spec.build.skip_reason()
    cases = [] if skipped else [case.id for case in spec.cases]
    # With two workers, a kernel that picks a serial or a threaded form compiles the threaded one as well.
    outcome = Job(spec, record.parent, "kernelproof.tasks:Build", workers=2).run(cases)
    results = outcome.results.values()
    counts = Counter(kind for result in results for kinds in result["instructions"] for kind in kinds)
    error = "" if skipped else outcome.refusal
    # LLVM uses 128-bit instructions in scalar code too, to convert an unsigned integer.
    if wide := sorted(set(spec.build.lacks) & counts.keys() - {"128-bit"}):
        error = f"the {spec.build.name} build is not what it claims: its kernels hold {wide} arithmetic"
    confirmed = outcome.facts[0].get("instructions") if outcome.facts else None
    head = {
        "error": error,
        "retry": bool(error),
        "confirmed": confirmed,
        "compiled": sum(result["compiled"] for result in results),
        "with": counts,
    }
    write_record(record, head)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
