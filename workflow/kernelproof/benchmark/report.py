"""`python -m kernelproof.benchmark.report` joins and plots the cells' rows, or gives the verdict on them."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kernelproof.benchmark.rows import AT_BANDWIDTH
from kernelproof.files import write_text

_CELL = ["build", "workers", "ranks"]


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", keep_default_na=False, na_values=[""])


def merge(parts: Sequence[Path], table: Path) -> pd.DataFrame:
    frames = [read(part) for part in parts]
    rows = pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)
    # Races keep the order of their files, and each has its cells together.
    race = rows.groupby(["area", "benchmark", "case"], sort=False).ngroup()
    rows = rows.assign(race=race).sort_values(["area", "race"], kind="stable").drop(columns="race")
    write_text(table, rows.to_csv(sep="\t", index=False, float_format="%.4g"))
    return rows


def _dot_plot(rows: pd.DataFrame, column: str, title: str, line: float, path: Path) -> None:
    """A line for each race, and on it a dot for each cell."""
    from matplotlib.figure import Figure

    line_of, races = pd.factorize(rows["benchmark"] + " " + rows["case"].astype(str))
    rows = rows.assign(line=line_of)
    figure = Figure(figsize=(11, 1.8 + 0.24 * len(races)), layout="constrained")
    axes = figure.subplots()
    for k, ((build, workers, ranks), cell) in enumerate(rows.groupby(_CELL)):
        label = f"{build}, workers={workers}, ranks={ranks}"
        axes.plot(cell[column], cell["line"], "osD^vP"[k % 6], alpha=0.75, label=label)
    if column == "speedup":
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter("{x:.3g}×")
        axes.plot(rows["target"], rows["line"], "k|", markersize=12, label="target")
        axes.set_xlim(min(rows[column].min(), 1) / 2, max(rows[[column, "target"]].max().max(), 1) * 2)
    else:
        axes.xaxis.set_major_formatter("{x:.0%}")
        axes.set_xlim(left=0)
    axes.axvline(line, color="grey", linewidth=1)
    axes.set_yticks(range(len(races)), list(races), fontsize=8)
    axes.set(ylim=(len(races) - 0.5, -0.5), title=title)
    axes.grid(alpha=0.3)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path)


def plot(rows: pd.DataFrame, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    fastest = rows[rows["fastest"].astype(bool)]
    for area, races in fastest.groupby("area"):
        _dot_plot(
            races, "speedup", f"{area}: speed-up over the fastest peer", 1, folder / f"speedup_{area}.png"
        )
    if len(streaming := fastest.dropna(subset="bandwidth_share")):
        title = "Share of the measured memory bandwidth"
        _dot_plot(streaming, "bandwidth_share", title, AT_BANDWIDTH, folder / "bandwidth.png")


def gate(rows: pd.DataFrame) -> int:
    """Print what needs attention. A wrong answer or an error fails; a missed target is a measurement."""
    for row in rows[~rows["status"].isin(["MET", "TIMED"])].itertuples():
        race = "" if row.benchmark == "all" else f" {row.benchmark}[{row.case}]"
        peer = "" if pd.isna(row.peer) else f" against {row.peer}"
        cell = f"{row.build}, workers={row.workers}, ranks={row.ranks}"
        detail = f"{row.speedup:.2f}× of {row.target:g}×" if row.status == "MISSED" else row.message
        print(f"{row.status} {row.area}:{race}{peer} ({cell}): {detail}")
    print(", ".join(f"{count} {status}" for status, count in rows["status"].value_counts().items()))
    if not rows["fastest"].any():
        print("Nothing was timed.")
        return 1
    return int(rows["status"].isin(["FAIL", "ERROR"]).any())


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m kernelproof.benchmark.report", description=__doc__)
    parser.add_argument("table", type=Path, help="benchmarks.tsv: written with --merge, and otherwise judged")
    parser.add_argument("--merge", nargs="+", type=Path, metavar="PART")
    parser.add_argument("--plots", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    rows = merge(args.merge, args.table) if args.merge else read(args.table)
    if args.plots:
        plot(rows, args.plots)
    return 0 if args.merge else gate(rows)


if __name__ == "__main__":
    sys.exit(main())
