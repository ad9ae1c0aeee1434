"""The one record of a timing, from the race to `benchmarks.tsv`."""

import csv
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path

AT_BANDWIDTH = 0.9  # a kernel with this share of the memory bandwidth meets any target


@dataclass(frozen=True)
class Row:
    """One peer in one race. Only the fastest peer's row is judged against the target, as MET or MISSED."""

    area: str
    benchmark: str
    case: str
    build: str
    workers: int
    ranks: int
    peer: str = ""
    status: str = "TIMED"  # or MET, MISSED, FAIL (the answers differ), ERROR, SKIP
    fastest: bool = False
    ours_s: float | None = None
    peer_s: float | None = None
    speedup: float | None = None
    target: float | None = None
    gb_per_s: float | None = None
    bandwidth_gb_per_s: float | None = None
    bandwidth_share: float | None = None
    message: str = ""

    @property
    def race(self) -> str:
        return f"{self.benchmark}[{self.case}]"


def verdict(row: Row) -> str:
    """Targets are for the native build on several cores. The other cells show where the speed comes from."""
    if row.target is None or row.build != "native" or row.workers * row.ranks == 1:
        return "TIMED"
    return (
        "MET" if (row.speedup or 0) >= row.target or (row.bandwidth_share or 0) >= AT_BANDWIDTH else "MISSED"
    )


def append_rows(path: Path, rows: Iterable[Row]) -> None:
    """Add to a table, which starts with its header if it is new."""
    with path.open("a", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        if not file.tell():
            writer.writerow(field.name for field in fields(Row))
        writer.writerows(map(astuple, rows))
