"""Joins the cells' rows, compares their bits, and writes the tables and the verdict."""

import json
import shlex
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd

from kernelproof import provenance, summary, tables
from kernelproof.files import checksum, read_sealed, replacing, write_record, write_text
from kernelproof.rows import COLUMNS, ERROR, FAIL, PASS, SKIP
from kernelproof.spec import Spec, token
from kernelproof.stages.run import parse
from kernelproof.upkeep import TABLES, verdict_file

BATCH = 50_000  # rows in memory at a time
CELL = ["suite", "build", "workers", "ranks"]
CASE = ["suite", "check", "case", "build"]
CHECKS = [
    *["suite", "check", "case", "output", "build", "workers", "ranks", "status", "values", "max_abs_error"],
    *["max_fraction", "tolerance", "digest", "message", "detects", "reason", "reproducible", "same_bits"],
    *["hosts", "replay", "saved"],
]
TIMINGS = [*CASE, "workers", "ranks", "median_s", "min_s", "max_s", "speedup", "efficiency", "oversubscribed"]
COUNTS = {PASS: "passed", FAIL: "failed", ERROR: "errors", SKIP: "skipped"}


@dataclass
class Cell:
    """A cell's record, read back."""

    path: Path
    spec: Spec
    head: dict[str, Any]
    rows: list[list[Any]]
    times: list[list[Any]]

    @property
    def label(self) -> tuple[str, str, int, int]:
        return self.spec.suite, self.spec.build.name, *parse(self.path)

    @property
    def hosts(self) -> str:
        return ",".join(sorted({facts["host"] for facts in self.head["facts"]}))

    @property
    def oversubscribed(self) -> bool:
        """Whether some host had more threads than cores."""
        hosts = defaultdict(list)
        for facts in self.head["facts"]:
            hosts[facts["host"]].append(facts)
        cores = {host: {core for facts in ranks for core in facts["cores"]} for host, ranks in hosts.items()}
        return any(
            sum(facts["threads"] for facts in ranks) > len(cores[host]) for host, ranks in hosts.items()
        )


class Merger:
    """Takes cells in the plan's order: for each suite and build, the fewest ranks and workers first."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._bits: dict[tuple[Any, ...], tuple[str, int, int]] = {}
        self._serial: dict[tuple[Any, ...], float] = {}

    def checks(self, cells: list[Cell]) -> pd.DataFrame:
        labels = [(*cell.label, cell.hosts, str(cell.path)) for cell in cells]
        records = [(*label, *row) for cell, label in zip(cells, labels, strict=True) for row in cell.rows]
        frame = pd.DataFrame(records, columns=[*CELL, "hosts", "record", *COLUMNS])
        self._compare_bits(frame)
        frame["reason"] = frame["reason"].where(frame["loose"].ne(False), "")
        bad = frame[frame["status"].isin([FAIL, ERROR])]
        commands = [
            _replay(self._command, *names)
            for names in zip(bad["record"], bad["check"], bad["case"], strict=True)
        ]
        frame["replay"] = pd.Series(commands, bad.index, dtype=str).reindex(frame.index, fill_value="")
        return frame[CHECKS]

    def timings(self, cells: list[Cell]) -> pd.DataFrame:
        records = []
        for cell in cells:
            (suite, build, workers, ranks), crowded = cell.label, cell.oversubscribed
            for check, case, seconds in cell.times:
                key, median = (suite, check, case, build), statistics.median(seconds)
                if workers == ranks == 1:
                    self._serial[key] = median
                speedup = self._serial.get(key, float("nan")) / median
                spread = median, min(seconds), max(seconds)
                records.append((*key, workers, ranks, *spread, speedup, speedup / (workers * ranks), crowded))
        return pd.DataFrame(records, columns=TIMINGS)

    def _compare_bits(self, frame: pd.DataFrame) -> None:
        """Hold each PASS against the first PASS of the same output in the same build."""
        passed = frame[(frame["status"] == PASS) & (frame["digest"] != "")]
        keys = zip(*(passed[name].tolist() for name in [*CASE, "output"]), strict=True)
        ours = zip(*(passed[name].tolist() for name in ["digest", "workers", "ranks"]), strict=True)
        found = [self._bits.setdefault(key, own) for key, own in zip(keys, ours, strict=True)]
        first = pd.DataFrame(found, passed.index, ["digest", "workers", "ranks"])
        same = first["digest"] == passed["digest"]
        frame["same_bits"] = same.astype("boolean")
        broken = first[~same & passed["reproducible"]]
        frame.loc[broken.index, "status"] = FAIL
        frame.loc[broken.index, "message"] = [
            f"not reproducible: the bits differ from those at workers={workers} ranks={ranks}"
            for _, workers, ranks in broken.itertuples(index=False)
        ]


def summarise(checks: pd.DataFrame) -> pd.DataFrame:
    """One row per cell."""
    flags = {column: checks["status"] == status for status, column in COUNTS.items()}
    totals = dict.fromkeys([*flags, "values"], "sum") | {"max_fraction": "max", "hosts": "first"}
    cells = checks.assign(**flags).groupby(CELL, sort=False).agg(totals).reset_index()
    cells.insert(len(CELL), "status", [summary.status(cell) for cell in cells.to_dict("records")])
    return cells


def main(manifest_file: Path) -> None:
    manifest, results = json.loads(manifest_file.read_text()), manifest_file.parents[1]
    log_file, verdict = verdict_file(results).with_name("log.txt"), summary.Verdict(manifest["coverage"])
    merger, record, summaries = Merger(manifest["command"]), provenance.Record(manifest), []
    with ExitStack() as stack:
        checks_tsv, timings_tsv, log = (
            stack.enter_context(
                stack.enter_context(replacing(path)).open("w", encoding="utf-8", errors="replace")
            )
            for path in (results / "checks.tsv", results / "timings.tsv", log_file)
        )
        for number, cells in enumerate(_batches(manifest["cells"])):
            checks = merger.checks(cells)
            text = tables.as_text(checks)
            tables.append(checks_tsv, text, header=not number)
            tables.append(timings_tsv, tables.as_text(merger.timings(cells)), header=not number)
            summaries.append(summarise(checks))
            verdict.note(checks)
            log.writelines(record.note(cell.spec, *parse(cell.path), cell.head) for cell in cells)
            log.writelines(summary.log_lines(text))
        verdict.cells = pd.concat(summaries, ignore_index=True)
        log.write(f"\n{verdict.text()}\n")
    tables.write(results / "summary.tsv", verdict.cells)
    write_text(results / "summary.md", verdict.markdown())
    write_text(results / "run.json", json.dumps(record.finish(verdict.status), indent=1))
    sums = {name: checksum(results / name) for name in (*TABLES, str(log_file.relative_to(results)))}
    head = {"key": manifest["key"], "status": verdict.status, "text": verdict.text(), "tables": sums}
    write_record(verdict_file(results), head | {"failed": verdict.failed})


def _batches(paths: list[str]) -> Iterator[list[Cell]]:
    load_spec, cells, rows = cache(Spec.load), [], 0
    for path in map(Path, paths):
        content = read_sealed(path)
        if content is None:
            sys.exit(f"{path} is missing or damaged; run again")
        cells.append(Cell(path, load_spec(path.parent), *map(json.loads, bytes(content).splitlines())))
        rows += len(cells[-1].rows)
        if rows >= BATCH:
            yield cells
            cells, rows = [], 0
    if cells:
        yield cells


def _replay(command: str, record: str, check: str, case: str) -> str:
    return shlex.join([command, "replay", record, token(f"{check}[{case}]")])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
