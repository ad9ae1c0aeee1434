"""Writes `report.html` and `junit.xml` from the tables, and the drift from a baseline if there is one."""

import sys
from pathlib import Path

from kernelproof import drift, overview
from kernelproof.files import write_text
from kernelproof.report import html, junit


def main(report: Path, baseline: Path | None = None) -> None:
    results = report.parent
    checks = overview.read(results)
    drifted = drift.describe(drift.read(baseline), drift.of_run(results, checks)) if baseline else ""
    if drifted:
        write_text(results / "drift.txt", f"Drift from {baseline}:\n{drifted}\n")
    junit.write(results / "junit.xml", checks)
    html.write(report, results, checks, drifted)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
