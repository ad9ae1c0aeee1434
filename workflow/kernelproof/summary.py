"""The verdict in words: for the terminal, `summary.md` and the log."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from kernelproof.rows import ERROR, FAIL, PASS, SKIP
from kernelproof.tables import printable

SHOWN = 10  # failing checks on the terminal
LISTED = 100  # in summary.md
WIDEST = 12  # columns of the matrix, beyond which it is summed up per suite and build
LOG_LINE = (
    "REFERENCE {} {}/{}[{}] {} build={} workers={} ranks={} "
    "values={} max_abs_error={:.3e} max_fraction={:.3g}"
)


def status(counts: Mapping[Any, Any]) -> str:
    """The status of a cell. What did not run is never a PASS."""
    return FAIL if counts["failed"] else ERROR if counts["errors"] else PASS if counts["passed"] else SKIP


def log_lines(escaped: pd.DataFrame) -> Iterator[str]:
    names = ["status", "suite", "check", "case", "output", "build", "workers", "ranks"]
    names += ["values", "max_abs_error", "max_fraction", "message", "replay"]
    for row in zip(*(escaped[name].tolist() for name in names), strict=True):
        yield " ".join(filter(None, [LOG_LINE.format(*row), *row[-2:]])) + "\n"


class Verdict:
    """Gathers what the summary needs from batches of rows."""

    cells: pd.DataFrame

    def __init__(self, coverage: str) -> None:
        self.coverage = coverage
        self.failed: dict[str, list[str]] = {}  # checks by suite
        self._examples: dict[tuple[str, str, str], Any] = {}  # the first row of each suite, check and status
        self._counts = Counter[tuple[str, str, str]]()
        self._skips = Counter[str]()

    def note(self, checks: pd.DataFrame) -> None:
        bad = checks[checks["status"].isin([FAIL, ERROR])]
        self._counts.update(bad.groupby(["suite", "check", "status"]).size().to_dict())
        for row in bad.drop_duplicates(["suite", "check", "status"]).itertuples():
            self._examples.setdefault((row.suite, row.check, row.status), row)
            if row.check not in self.failed.setdefault(row.suite, []):
                self.failed[row.suite].append(row.check)
        self._skips.update(checks.loc[checks["status"] == SKIP, "message"].value_counts().to_dict())

    @property
    def status(self) -> str:
        found = status(self._totals)
        return ERROR if found == SKIP else found

    def headline(self) -> str:
        totals = self._totals
        counts = ", ".join(f"{totals[name]:,} {name}" for name in ("passed", "failed", "errors", "skipped"))
        empty = "nothing was checked: " if status(totals) == SKIP else ""
        return f"{self.status}: {empty}{counts}; {totals['values']:,} values in {len(self.cells):,} cells"

    def text(self) -> str:
        lines = []
        for title, row in self._failures(SHOWN):
            details = [*row.message.splitlines()[:12], f"replay: {row.replay}"]
            lines += [printable(title), *(f"    {_plain(line)}" for line in details), ""]
        if len(self._examples) > SHOWN:
            lines += [f"... and {len(self._examples) - SHOWN} more checks, in checks.tsv", ""]
        grid = [[printable(entry) for entry in row] for row in self._matrix()]
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        lines += ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in grid]
        return "\n".join([*lines, "", *map(printable, self._notes()), self.headline()])

    def markdown(self) -> str:
        lines = [f"# {self.status}", "", self.headline(), ""]
        lines += [line for note in self._notes() for line in (as_markdown(note), "")]
        if self._examples:
            lines += ["## Failures", ""]
        for title, row in self._failures(LISTED):
            details = [*row.message.splitlines(), row.replay]
            lines += [f"**{as_markdown(title)}**", "", *(f"    {_plain(line)}" for line in details), ""]
        head, *body = self._matrix()
        rows = [map(as_markdown, head), ["---"] * len(head), *(map(as_markdown, row) for row in body)]
        return "\n".join([*lines, "## Matrix", "", *(f"| {' | '.join(row)} |" for row in rows), ""])

    @property
    def _totals(self) -> dict[str, int]:
        return {
            name: int(self.cells[name].sum()) for name in ("passed", "failed", "errors", "skipped", "values")
        }

    def _notes(self) -> list[str]:
        return [
            *(f"SKIP ({count:,} cases): {reason}" for reason, count in self._skips.items()),
            self.coverage,
        ]

    def _failures(self, limit: int) -> Iterator[tuple[str, Any]]:
        for key in sorted(self._examples, key=lambda key: key[2] != FAIL)[:limit]:
            row, more = self._examples[key], self._counts[key] - 1
            cell = f"build={row.build} workers={row.workers} ranks={row.ranks}"
            yield (
                f"{row.status} {row.suite}/{row.check}[{row.case}] {cell}"
                + f" (and {more} more rows)" * bool(more),
                row,
            )

    def _matrix(self) -> list[list[str]]:
        shapes = sorted(set(zip(self.cells["ranks"], self.cells["workers"], strict=True)))
        wide = len(shapes) > WIDEST
        head = ["cells"] if wide else [f"w{workers} r{ranks}" for ranks, workers in shapes]
        grid = [["suite", "build", *head, "values", "worst fraction"]]
        for (suite, build), cells in self.cells.groupby(["suite", "build"], sort=False):
            found = dict(
                zip(zip(cells["ranks"], cells["workers"], strict=True), cells["status"], strict=True)
            )
            totals = ", ".join(f"{count} {name}" for name, count in Counter(found.values()).items())
            entries = [totals] if wide else [found.get(shape, "-") for shape in shapes]
            worst = cells["max_fraction"].max()
            grid.append(
                [
                    suite,
                    build,
                    *entries,
                    f"{cells['values'].sum():,}",
                    "-" if pd.isna(worst) else f"{worst:.2g}",
                ]
            )
        return grid


def _plain(line: str) -> str:
    """A line that cannot steer a terminal."""
    return "".join(character if character.isprintable() else printable(character) for character in line)


def as_markdown(text: str) -> str:
    escaped = re.sub(r"([\\`*\[\]|~$]|(?<!\w)_|_(?!\w))", r"\\\1", printable(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;")
