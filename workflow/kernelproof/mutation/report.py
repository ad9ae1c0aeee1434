"""Joins the verdicts into a table, a page that shows each survivor as a diff, and a few lines of text."""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from kernelproof import tables
from kernelproof.files import write_record, write_text
from kernelproof.mutation import equivalents
from kernelproof.mutation.mutants import short_name
from kernelproof.mutation.records import INVALID, KILLED, LAST, SETTINGS, SURVIVED, read_all, run_stage
from kernelproof.report import template

COLUMNS = [
    *["id", "suite", "file", "line", "function", "fault", "status", "equivalent"],
    *["before", "after", "killed_by", "message", "cases", "seconds", "carried"],
]
SHOWN = 20  # survivors on the terminal

Row = dict[str, Any]


@dataclass(frozen=True)
class Score:
    name: str
    killed: int
    survived: int
    equivalent: int
    invalid: int

    @classmethod
    def of(cls, name: str, rows: list[Row], column: str = "status") -> Score:
        kinds = [
            "equivalent" if row[column] == SURVIVED and row["equivalent"] else row[column] for row in rows
        ]
        return cls(name, *map(kinds.count, (KILLED, SURVIVED, "equivalent", INVALID)))

    @property
    def percent(self) -> str:
        """Rounded down, so that it never flatters."""
        total = self.killed + self.survived
        return f"{1000 * self.killed // total / 10}%" if total else "-"


def main(table: Path, sample: Path, *lists: Path) -> None:
    settings = json.loads(sample.with_name(SETTINGS).read_text())
    head, *entries = read_all(sample)
    verdicts = dict(settings["carried"])
    for number in range(math.ceil(len(entries) / settings["batch"])):
        verdicts |= read_all(sample.with_name(f"batch-{number}.json"))[0]
    listed = [entry for path in lists for entry in equivalents.load(path)]
    rows = [_row(entry, verdicts[entry["mutant"]["id"]], settings, listed) for entry in entries]
    rows.sort(key=lambda row: (row["suite"], row["file"], row["line"]))
    rivals = {name: _column(name) for name in settings["tolerances"]}
    view = {
        "method": f"{len(rows)} of {head['population']} mutants, drawn with seed {settings['seed']}; "
        f"{settings['scope']}." + _carried(rows),
        "total": Score.of("all", rows),
        "suites": _scores(rows, "suite"),
        "faults": _scores(rows, "fault"),
        "rivals": [(Score.of(column, rows, column), head["alarms"][name]) for name, column in rivals.items()],
        "cases": head["cases"],
        "survivors": [row for row in rows if row["status"] == SURVIVED and not row["equivalent"]],
        "equivalent": [row for row in rows if row["status"] == SURVIVED and row["equivalent"]],
        "refuted": [row for row in rows if row["status"] == KILLED and row["equivalent"]],
    }
    write_text(table.with_suffix(".html"), template.render(Path(__file__).with_name("page.html"), view))
    tables.write(table, pd.DataFrame(rows, columns=[*COLUMNS, *rivals.values()]))
    write_record(sample.parents[1] / LAST, {"tolerances": settings["tolerances"], "verdicts": verdicts})
    print(*map(tables.printable, _summary(view)), f"See {table.with_suffix('.html')} and {table}", sep="\n")


def _row(entry: dict[str, Any], verdict: Row, settings: dict[str, Any], listed: list[Any]) -> Row:
    row: Row = entry["mutant"] | entry["text"] | verdict
    row |= {
        "suite": entry["suite"],
        "file": short_name(row["path"]),
        "line": row["span"][0],
        "message": row["message"].partition("\n")[0][:300],
        "cases": sum(len(round_["seconds"]) for round_ in entry["rounds"]),
        "seconds": round(row["seconds"], 2),
        "carried": row["id"] in settings["carried"],
    }
    for name in settings["tolerances"]:
        status = KILLED if name in row["rivals"] else SURVIVED
        row[_column(name)] = INVALID if row["status"] == INVALID else status
    return row | {"equivalent": equivalents.reason(listed, row)}


def _column(rival: str) -> str:
    return rival if rival == "auto" else f"rtol={float(rival):g}"


def _scores(rows: list[Row], key: str) -> list[Score]:
    names = sorted({row[key] for row in rows})
    return [Score.of(name, [row for row in rows if row[key] == name]) for name in names]


def _carried(rows: list[Row]) -> str:
    count = sum(row["carried"] for row in rows)
    return f" {count} verdicts are carried over from the last run." if count else ""


def _summary(view: dict[str, Any]) -> list[str]:
    def line(score: Score) -> str:
        return (
            f"{score.name:<14} {score.percent:>6}  {score.killed} killed, {score.survived} survived, "
            f"{score.equivalent} equivalent, {score.invalid} invalid"
        )

    def place(row: Row) -> str:
        return f"{row['file']}:{row['line']} ({row['id']})"

    survivors = view["survivors"]
    return [
        *(f"SURVIVED {place(row)}: {row['before']}  ->  {row['after']}" for row in survivors[:SHOWN]),
        *[f"and {len(survivors) - SHOWN} more"] * (len(survivors) > SHOWN),
        *(f"Listed as equivalent, but killed: {place(row)}" for row in view["refuted"]),
        f"Mutation score: {view['method']}",
        *map(line, [*view["suites"], view["total"]]),
        *(
            f"{line(score)}; fails {alarms} correct cases of {view['cases']}"
            for score, alarms in view["rivals"]
        ),
    ]


if __name__ == "__main__":
    run_stage(main, *map(Path, sys.argv[1:]))
