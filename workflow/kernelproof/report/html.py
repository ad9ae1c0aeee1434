"""`report.html`: one file, with no script and no link to anywhere else."""

import json
import math
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from kernelproof import tables
from kernelproof.files import write_text
from kernelproof.report import failure, scaling, template
from kernelproof.rows import SKIP

# Past these, the report says how many more there are. The tables hold them all.
FAILURES, PICTURES, CHECKS_PER_SUITE = 100, 12, 200


def write(path: Path, results: Path, checks: pd.DataFrame, drift: str) -> None:
    cells, bad = tables.read(results / "summary.tsv"), checks[checks["bad"] > 0]
    by_check = _by_check(checks)
    view = {
        "run": json.loads((results / "run.json").read_text()),
        "totals": cells[["passed", "failed", "errors", "skipped", "values"]].sum(),
        "grid": _grid(cells),
        "failures": _failures(bad),
        "failing": len(bad.drop_duplicates(["suite", "check", "status"])),
        "skips": checks.loc[checks["status"] == SKIP, "message"].unique(),
        "usage": [
            (suite, len(rows), _records(rows.head(CHECKS_PER_SUITE)))
            for suite, rows in by_check.groupby("suite")
        ],
        "checks": len(by_check),
        "differing": _records(by_check[by_check["differing"] > 0]),
        "loose": _records(checks[checks["reason"] != ""].drop_duplicates(["suite", "check", "reason"])),
        "charts": scaling.charts(checks),
        "drift": drift,
    }
    write_text(
        path, template.render(Path(__file__).with_name("report.html.j2"), view, number=_number, bar=_bar)
    )


def _by_check(checks: pd.DataFrame) -> pd.DataFrame:
    """Each check that ran, over all its cells. Those that used most of their tolerance come first."""
    totals = {"max_fraction": "max", "detects": "min", "reproducible": "max", "tolerance": "first"}
    totals |= {"differing": "sum", "rows": "sum"}
    ran = checks[checks["status"] != SKIP].sort_values("max_fraction", ascending=False, kind="stable")
    return ran.groupby(["suite", "check"], sort=False).agg(totals).reset_index()


def _records(frame: pd.DataFrame) -> list[Any]:
    return list(frame.itertuples(index=False))


def _grid(cells: pd.DataFrame) -> dict[str, Any]:
    rows: dict[tuple[str, str], dict[tuple[int, int], Any]] = {}
    for cell in cells.itertuples():
        rows.setdefault((cell.suite, cell.build), {})[cell.ranks, cell.workers] = cell
    return {"shapes": sorted({shape for row in rows.values() for shape in row}), "rows": rows}


def _failures(bad: pd.DataFrame) -> list[dict[str, Any]]:
    """Each failing check once, FAIL before ERROR, with its first cell in full."""
    groups = bad.sort_values("severity", ascending=False, kind="stable").groupby(
        ["suite", "check", "status"], sort=False
    )
    found: list[dict[str, Any]] = []
    for _, group in islice(groups, FAILURES):
        cells = _records(group)
        detail = failure.inspect(Path(cells[0].saved), cells[0].output) if len(found) < PICTURES else None
        found.append({"first": cells[0], "cells": cells, "detail": detail})
    return found


def _number(value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.2g}"


def _bar(fraction: float) -> int:
    """A width in per cent, on a log scale from 1e-4 to 1."""
    return round(25 * math.log10(min(1, max(fraction, 1e-4)) / 1e-4)) if fraction > 0 else 0
