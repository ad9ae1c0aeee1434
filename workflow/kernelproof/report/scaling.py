"""Time against threads. The page draws it as SVG, as a plotting library would double the report's time."""

import math
from dataclasses import dataclass

import pandas as pd

CHARTS = 6
INTERVALS = 5  # along an axis, at most


@dataclass(frozen=True)
class Chart:
    title: str
    lines: dict[int, list[tuple[int, float, bool]]]  # by rank count: threads, ms, and if oversubscribed
    threads: list[float]  # the ticks of each axis
    ms: list[float]


def charts(checks: pd.DataFrame) -> list[Chart]:
    """Of the checks that take longest in their quickest cell, spread over the suites."""
    name = ["suite", "check", "build"]
    groups = checks[(checks["bad"] == 0) & (checks["median_s"] > 0)].groupby(name)
    weights = groups["median_s"].min()[groups.size() > 1].sort_values(ascending=False).reset_index()
    weights["turn"] = weights.groupby("suite").cumcount()
    chosen = weights.sort_values("turn", kind="stable").head(CHARTS)[name].itertuples(index=False, name=None)
    return [_chart("{}/{} ({})".format(*key), groups.get_group(key)) for key in chosen]


def ticks(largest: float, least_step: float = 0) -> list[float]:
    """Round numbers from 0 to `largest` or just beyond."""
    rough = max(largest / INTERVALS, least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    return [k * step for k in range(math.ceil(largest / step) + 1)]


def _chart(title: str, cells: pd.DataFrame) -> Chart:
    lines: dict[int, list[tuple[int, float, bool]]] = {}
    for cell in cells.itertuples():
        point = cell.workers * cell.ranks, cell.median_s * 1e3, cell.oversubscribed
        lines.setdefault(cell.ranks, []).append(point)
    threads, ms, _ = zip(*(point for line in lines.values() for point in line), strict=True)
    return Chart(title, lines, ticks(max(threads), least_step=1), ticks(max(ms)))
