"""The study's two figures."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from kernelproof.study.record import TOLERANCES

STYLE = {"random": ("#0072b2", "o"), "smooth": ("#e69f00", "D")}  # safe for colour-blind readers


def errors(table: pd.DataFrame, path: Path) -> None:
    """Each operator's worst relative error: the median over seeds, with a line to the worst seed."""
    table = table.assign(
        name=table.operator if table.suite.nunique() == 1 else table.suite + " " + table.operator
    )
    names, precisions, ranges = (list(table[column].unique()) for column in ("name", "precision", "range"))
    size = 2 + 4 * len(ranges), len(precisions) * min(1.2 + 0.25 * len(names), 100)
    figure = Figure(size, layout="constrained")
    panels = figure.subplots(len(precisions), len(ranges), sharex="row", sharey=True, squeeze=False)
    for (precision, bounds, kind), rows in table.groupby(["precision", "range", "kind"]):
        axes, (colour, marker) = panels[precisions.index(precision), ranges.index(bounds)], STYLE[kind]
        found = rows.groupby("name").agg({"median_relative_error": "median", "tightest_rtol": "max"})
        found = found[(found.median_relative_error > 0) & np.isfinite(found.tightest_rtol)]
        y = np.array([names.index(name) for name in found.index]) + (0.15 if kind == "smooth" else -0.15)
        axes.hlines(y, found.median_relative_error, found.tightest_rtol, colour, linewidth=1)
        axes.plot(found.median_relative_error, y, marker, color=colour, markersize=5, label=kind)
        axes.set_title(f"{precision}, inputs in {bounds}")
    for axes in panels.flat:
        for (name, tolerance), dashes in zip(TOLERANCES.items(), ("--", ":"), strict=False):
            axes.axvline(tolerance.rtol, color="0.3", linestyle=dashes, linewidth=1, label=name)
        axes.set(xscale="log", xlabel="worst relative error", ylim=(len(names) - 0.5, -0.5))
        axes.set_yticks(range(len(names)), names)
        axes.grid(color="0.92")
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    figure.savefig(path, dpi=100)


def tolerances(totals: pd.DataFrame, path: Path) -> None:
    """False alarms and faults caught, for each tolerance."""
    precisions = list(totals.precision.unique())
    figure = Figure((9, 0.5 + 2.2 * len(precisions)), layout="constrained")
    panels = figure.subplots(len(precisions), 2, sharex=True, sharey=True, squeeze=False)
    for (precision, kind), rows in totals.groupby(["precision", "kind"]):
        y = rows.tolerance.map(list(TOLERANCES).index) + (0.2 if kind == "smooth" else -0.2)
        shares = {
            "false alarms, % of runs": rows.false_alarms / rows.runs,
            "faults caught, % of planted": rows.faults_caught / rows.faults_planted,
        }
        for axes, (title, share) in zip(panels[precisions.index(precision)], shares.items(), strict=True):
            bars = axes.barh(y, 100 * share, 0.38, color=STYLE[kind][0], label=kind)
            axes.bar_label(bars, fmt="%.1f", padding=3)
            axes.set(title=f"{precision}: {title}", xlim=(0, 115), ylim=(len(TOLERANCES) - 0.5, -0.5))
            axes.set_yticks(range(len(TOLERANCES)), TOLERANCES)
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    figure.savefig(path, dpi=100)
