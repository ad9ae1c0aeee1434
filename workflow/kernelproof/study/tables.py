"""Condenses the runs of a study into tables."""

import numpy as np
import pandas as pd

from kernelproof.study.record import KINDS, PRECISIONS

OPERATOR = ["suite", "operator"]
SETTING = [*OPERATOR, "case", "range", "precision", "build"]
NOTABLE = 2  # the ratio of errors from which smooth inputs are said to help or hurt


def by_variant(runs: pd.DataFrame) -> pd.DataFrame:
    """One row for each operator, kind, range, precision, build and tolerance, over all seeds."""
    runs = runs.assign(caught=runs.caught.map(len), planted=runs.caught.map(len) + runs.missed.map(len))
    table = (
        runs.groupby([*SETTING, "kind", "tolerance", "skipped"], sort=False)
        .agg(
            seeds=("relative_error", "count"),
            values=("values", "sum"),
            false_alarms=("false_alarm", "sum"),
            faults_planted=("planted", "sum"),
            faults_caught=("caught", "sum"),
            faults_missed=("missed", lambda lists: "; ".join(sorted(set().union(*lists)))),
            median_relative_error=("relative_error", "median"),
            tightest_rtol=("relative_error", "max"),
            tightest_epsilons=("epsilons", "max"),
        )
        .reset_index()
    )
    # Whether an error is 0 or one rounding is chance, and says nothing about the inputs.
    floor = table.precision.map({name: float(np.finfo(dtype).eps) for name, dtype in PRECISIONS.items()})
    errors = table.assign(error=table.median_relative_error.clip(floor)).pivot_table("error", SETTING, "kind")
    errors = errors.reindex(columns=list(KINDS))
    ratio = errors.smooth / errors.random
    table = table.join(ratio.rename("smooth_over_random"), on=SETTING)
    table["smooth_inputs"] = table.smooth_over_random.map(verdict)
    return table[[*table.columns.drop("skipped"), "skipped"]]


def verdict(ratio: float) -> str:
    """What smooth inputs do, given their error over that of random ones."""
    if np.isnan(ratio):
        return ""
    return "help" if ratio <= 1 / NOTABLE else "hurt" if ratio >= NOTABLE else "no effect"


def by_tolerance(table: pd.DataFrame) -> pd.DataFrame:
    counts = ["seeds", "false_alarms", "faults_planted", "faults_caught"]
    totals = table.groupby(["precision", "tolerance", "kind"], sort=False)[counts].sum()
    return totals.rename(columns={"seeds": "runs"}).reset_index()


def by_fault(runs: pd.DataFrame) -> pd.DataFrame:
    """The share of each fault that each tolerance caught."""
    outcomes = pd.concat(
        runs.explode(column).rename(columns={column: "fault"}).assign(share=float(column == "caught"))
        for column in ("caught", "missed")
    )
    shares = outcomes.pivot_table("share", ["precision", "fault"], "tolerance", sort=False)
    shares = shares.sort_index(ascending=[False, True])[runs.tolerance.unique()]
    return shares.map("{:.1%}".format).reset_index()


def by_operator(table: pd.DataFrame) -> pd.DataFrame:
    """For one precision: what smooth inputs do in each range, and the tightest tolerances that held."""
    ratios = table.pivot_table("smooth_over_random", OPERATOR, "range", "median", sort=False)
    effects = ratios.map(lambda ratio: f"{verdict(ratio)} (×{ratio:.2g})" if verdict(ratio) else "")
    rtols = table.pivot_table("tightest_rtol", OPERATOR, "kind", "max", sort=False).map("{:.1e}".format)
    epsilons = table.groupby(OPERATOR, sort=False).tightest_epsilons.max().map("{:.1f}".format)
    columns = [effects.add_prefix("smooth inputs on "), rtols.add_prefix("tightest rtol, ")]
    return pd.concat([epsilons.rename("tightest ε × scale"), *columns], axis=1).fillna("").reset_index()


def by_reason(skipped: pd.DataFrame) -> pd.DataFrame:
    def listed(values: pd.Series) -> str:
        return ", ".join(values.unique()) or "any"

    columns = skipped.groupby([*OPERATOR, "skipped"], sort=False)[["range", "precision", "build"]]
    return columns.agg(listed).reset_index().rename(columns={"skipped": "reason"})
