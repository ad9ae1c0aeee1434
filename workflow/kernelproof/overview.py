"""A finished run with one row per check and cell, which is what reports and baselines are made of."""

from pathlib import Path

import pandas as pd
import xxhash

from kernelproof import tables
from kernelproof.rows import SEVERITY, SKIP

KEY = ["suite", "check", "build", "workers", "ranks"]
SECONDS = ["median_s", "min_s", "max_s"]
# What the row with the worst status, and then the largest fraction, tells of its check.
WORST = ["status", "case", "output", "tolerance", "message", "replay", "saved"]


def read(results: Path) -> pd.DataFrame:
    """Besides `KEY` and `WORST`: rows, bad rows, max_fraction, detects, bits, reasons and summed times."""
    folded = [_fold(_prepare(batch)) for batch in tables.read_batches(results / "checks.tsv")]
    checks = folded[0] if len(folded) == 1 else _fold(pd.concat(folded))
    checks["bits"] = [f"{bits % 2**40:010x}" for bits in checks["bits"]]
    totals = dict.fromkeys([*SECONDS, "timed"], "sum") | {"oversubscribed": "any"}
    batches = tables.read_batches(results / "timings.tsv")
    times = pd.concat(batch.assign(timed=1).groupby(KEY).agg(totals) for batch in batches)
    if times.empty:
        return checks.assign(**dict.fromkeys(totals, float("nan")))
    return checks.merge(times.groupby(KEY).agg(totals).reset_index(), "left", on=KEY)


def _prepare(rows: pd.DataFrame) -> pd.DataFrame:
    # A sum of hashes does not depend on where the batches are cut.
    parts = zip(rows["case"].tolist(), rows["output"].tolist(), rows["digest"].tolist(), strict=True)
    bits = [xxhash.xxh3_64_intdigest(repr(part).encode()) % 2**40 for part in parts]
    severity = rows["status"].map(SEVERITY)
    reason = (rows["tolerance"] + ": " + rows["reason"]).where(rows["reason"] != "", "")
    differing = rows["same_bits"].eq(False)
    return rows.assign(
        bits=bits,
        severity=severity,
        rows=1,
        bad=severity > SEVERITY[SKIP],
        differing=differing,
        reason=reason,
    )


def _fold(rows: pd.DataFrame) -> pd.DataFrame:
    """One row for each `KEY`. Folded rows can be folded again, so a table never has to fit in memory."""
    totals = dict.fromkeys(["rows", "bad", "bits", "differing"], "sum")
    totals |= {"severity": "max", "max_fraction": "max", "detects": "min", "reproducible": "max"}
    rows = rows.reset_index(drop=True)
    worst_first = rows.sort_values(["severity", "max_fraction"], ascending=False, kind="stable")
    worst = worst_first.drop_duplicates(KEY)
    folded = rows.groupby(KEY, sort=False).agg(totals).reset_index().merge(worst[KEY + WORST], on=KEY)
    reasons = rows[rows["reason"] != ""].groupby(KEY)["reason"].agg(_distinct_lines).reset_index()
    return folded.merge(reasons, "left", on=KEY).fillna({"reason": ""})


def _distinct_lines(texts: pd.Series) -> str:
    return "\n".join(dict.fromkeys(line for text in texts.unique() for line in text.splitlines()))
