"""What changed between two runs: verdicts, bits, errors, coverage and time."""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import msgspec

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
    return _of_results(path) if path.is_dir() else read_baseline(path)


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
    for before in old.entries:
        for kind, detail in _changes(
            before, after.get(before.name), old.seed == new.seed, old.cpus == new.cpus
        ):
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
        for kind, fast, slow in [("slower", old, new), ("faster", new, old)] if same_machine else ():
            # The slow side's best call must be well behind the fast side's best, and its usual one too.
            if (
                fast.min_s
                and slow.min_s
                and slow.min_s > max(SLOWER * fast.min_s, NOISE * (fast.median_s or 0))
            ):
                yield kind, f"{old.min_s:.3g} s -> {new.min_s:.3g} s"


def _of_results(results: Path) -> Baseline:
    if not (results / "run.json").is_file():
        raise UsageError(f"{results} holds no finished run")
    run = json.loads((results / "run.json").read_text())
    checks = overview.read(results)
    # Calls this short, or on shared cores, vary by more than a real slowdown.
    noisy = (checks["min_s"] < LEAST_S * checks["timed"]) | checks["oversubscribed"].eq(True)
    checks.loc[noisy, ["min_s", "median_s"]] = math.nan
    entries = [
        Entry(*map(_short, row)) for row in checks[list(Entry.__struct_fields__)].itertuples(index=False)
    ]
    return Baseline(1, run["commit"], run["seed"], run["versions"], run["cpus"], entries)


def _short(value: Any) -> Any:
    if not isinstance(value, float):
        return value
    return float(f"{value:.3g}") if math.isfinite(value) else None
