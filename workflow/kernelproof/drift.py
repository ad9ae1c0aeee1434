"""What changed between two runs: verdicts, bits, errors, coverage and time."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec
import pandas as pd

from kernelproof import overview
from kernelproof.errors import UsageError
from kernelproof.files import write_text
from kernelproof.rows import PASS
from kernelproof.tables import printable

MAX_BYTES = 200 << 20
GROWTH, LEAST_FRACTION = 2.0, 0.1  # an error counts as grown if it doubled, and now uses this much tolerance
SLOWER, NOISE, LEAST_S = 1.5, 1.25, 2e-4
SHOWN = 20  # changes of one kind


class Entry(msgspec.Struct, array_like=True):
    """One check in one cell. Times are summed over its cases."""

    suite: str
    check: str
    build: str
    workers: int
    ranks: int
    status: str
    rows: int
    bits: str
    max_fraction: float | None
    min_s: float | None
    median_s: float | None

    @property
    def name(self) -> str:
        return f"{self.suite}/{self.check} build={self.build} workers={self.workers} ranks={self.ranks}"


class Baseline(msgspec.Struct):
    kernelproof_baseline: Literal[1]  # the format's version
    commit: str
    seed: int
    versions: dict[str, str]
    cpus: dict[str, str]
    entries: list[Entry]


def read(path: Path) -> Baseline:
    """A baseline file, or the run in a results folder."""
    if not path.is_dir():
        return read_baseline(path)
    if not (path / "run.json").is_file():
        raise UsageError(f"{path} holds no finished run")
    return of_run(path, overview.read(path))


def of_run(results: Path, checks: pd.DataFrame) -> Baseline:
    """`checks` is the overview of the run in `results`."""
    run = json.loads((results / "run.json").read_text())
    # Calls this short, or on shared cores, vary by more than a real slowdown.
    noisy = (checks["min_s"] < LEAST_S * checks["timed"]) | checks["oversubscribed"].eq(True)
    table = checks[list(Entry.__struct_fields__)].copy()
    table.loc[noisy, ["min_s", "median_s"]] = math.nan
    entries = [Entry(*map(_short, row)) for row in table.itertuples(index=False)]
    return Baseline(1, run["commit"], run["seed"], run["versions"], run["cpus"], entries)


def read_baseline(path: Path) -> Baseline:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise UsageError(f"{path} is not a baseline file of at most {MAX_BYTES >> 20} MB")
    try:
        return msgspec.convert(json.loads(path.read_bytes()), Baseline)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(
            f"{path} is not a baseline of format 1, as `kernelproof baseline` writes: {error}"
        ) from None


def write(path: Path, baseline: Baseline) -> None:
    """One entry to a line, so that version control shows what changed."""
    fields = msgspec.to_builtins(baseline)
    entries = ",\n".join(map(json.dumps, fields.pop("entries")))
    head = "".join(f"{json.dumps(key)}: {json.dumps(value)},\n" for key, value in fields.items())
    write_text(path, f'{{\n{head}"entries": [\n{entries}\n]}}\n')


def changes(old: Baseline, new: Baseline) -> dict[str, list[str]]:
    """The changes of each kind."""
    found: dict[str, list[str]] = {}
    after = {entry.name: entry for entry in new.entries}
    same_inputs, same_machine = old.seed == new.seed, old.cpus == new.cpus
    for before in old.entries:
        for kind, detail in _changes(before, after.get(before.name), same_inputs, same_machine):
            found.setdefault(kind, []).append(f"{before.name}: {detail}")
    return found


def describe(old: Baseline, new: Baseline) -> str:
    lines = []
    for kind, found in changes(old, new).items():
        lines += [f"{kind} ({len(found)})", *(f"  {line}" for line in found[:SHOWN])]
        lines += [f"  ... and {len(found) - SHOWN} more"] * (len(found) > SHOWN)
    lines = lines or ["no drift"]
    if added := len({entry.name for entry in new.entries} - {entry.name for entry in old.entries}):
        lines.append(f"note: {added} checks or cells are new")
    before, after = (
        {"commit": run.commit, "seed": run.seed, "CPU": run.cpus, **run.versions} for run in (old, new)
    )
    lines += [
        f"note: {key} was {before[key]}, is {after[key]}"
        for key in before
        if before[key] != after.get(key, before[key])
    ]
    if old.seed != new.seed:
        lines.append("note: bits and errors are not compared across seeds")
    if old.cpus != new.cpus:
        lines.append("note: timings are not compared across machines")
    return "\n".join(map(printable, lines))


def _changes(
    old: Entry, new: Entry | None, same_inputs: bool, same_machine: bool
) -> Iterator[tuple[str, str]]:
    if new is None:
        yield "vanished", f"was {old.status}"
    elif new.status != old.status:
        yield "changed verdict", f"{old.status} -> {new.status}"
    elif new.rows != old.rows:
        yield "vanished" if new.rows < old.rows else "more cases", f"{old.rows} -> {new.rows} rows"
    elif new.status == PASS:
        if same_inputs and new.bits != old.bits:
            yield "changed bits", f"{old.bits} -> {new.bits}"
        if same_inputs and (new.max_fraction or 0) > max(LEAST_FRACTION, GROWTH * (old.max_fraction or 0)):
            yield "grown error", f"{old.max_fraction or 0:.2g} -> {new.max_fraction:.2g} of the tolerance"
        if same_machine and (_is_behind(new, old) or _is_behind(old, new)):
            yield "slower" if _is_behind(new, old) else "faster", f"{old.min_s:.3g} s -> {new.min_s:.3g} s"


def _is_behind(slow: Entry, fast: Entry) -> bool:
    """Whether one side's best call is well behind the other's best, and its usual one too."""
    if not (slow.min_s and fast.min_s):
        return False
    return slow.min_s > max(SLOWER * fast.min_s, NOISE * (fast.median_s or 0))


def _short(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return float(f"{value:.3g}") if math.isfinite(value) else None
