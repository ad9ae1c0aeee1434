"""Prints the verdict and writes the run's log. Exits non-zero unless something passed and nothing failed."""

import os
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

from kernelproof.files import read_record, replacing


def main(verdict_file: Path) -> int:
    verdict = read_record(verdict_file)
    if verdict is None:
        print(f"ERROR: {verdict_file} is missing or damaged; run again")
        return 1
    folder = Path(os.environ.get("CORRECTNESS_LOG_DIR") or verdict_file.parents[1] / "logs")
    log = folder / f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.getpid()}.log"
    with replacing(log) as scratch:
        shutil.copyfile(verdict_file.with_name("log.txt"), scratch)
    if (drift := verdict_file.parents[1] / "drift.txt").exists():
        print(f"\n{drift.read_text()}", end="")
    print(
        f"\n{verdict['text']}\nReport: {verdict_file.parents[1] / 'report.html'}    Log: {log}\n", flush=True
    )
    return 0 if verdict["status"] == "PASS" else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
