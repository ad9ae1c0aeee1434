"""Joins the sweeps into `tolerance_study.tsv`, a page of Markdown and two figures."""

import sys
from pathlib import Path
from typing import Any

import pandas as pd

from kernelproof import tables as tsv
from kernelproof.files import read_record, write_text
from kernelproof.study import plots, tables
from kernelproof.summary import as_markdown
from kernelproof.tolerance import AUTO_EPSILONS

LEGEND = """\
A run is one operator on one seed's inputs. A false alarm is a run that the tolerance fails, with the kernel
as it is. A planted fault counts as caught only where the tolerance fails it and passes the kernel as it is.
"""
OPERATOR_LEGEND = f"""\
The factor is the worst relative error on smooth inputs over that on random ones, each a median over seeds.
The tightest tolerances are the worst errors seen. Where a result can cross zero, more seeds raise the rtol
without limit. `auto` allows {AUTO_EPSILONS} ε × scale.
"""


def main(table_file: Path, records: list[Path]) -> None:
    runs = pd.DataFrame([run for path in records for run in _runs(path)])
    if runs.empty or (runs.skipped != "").all():
        reasons = [] if runs.empty else sorted(set(runs.operator + ": " + runs.skipped))
        sys.exit("\n  ".join(["kernelproof: there is nothing to study.", *reasons[:20]]))
    table = tables.by_variant(runs)
    tsv.write(table_file, table)
    measured, figures = table[table.skipped == ""], table_file.with_suffix("")
    figures.mkdir(exist_ok=True)
    plots.errors(measured, figures / "errors.png")
    plots.tolerances(tables.by_tolerance(measured), figures / "tolerances.png")
    write_text(table_file.with_suffix(".md"), page(runs[runs.skipped == ""], table, figures.name))


def page(runs: pd.DataFrame, table: pd.DataFrame, figures: str) -> str:
    measured, skipped = table[table.skipped == ""], table[table.skipped != ""]
    scope = f"{measured.seeds.max()} seeds; builds {', '.join(measured.build.unique())}."
    parts = ["# Tolerance study", scope, LEGEND]
    if len(suspects := measured[(measured.tolerance == "auto") & (measured.false_alarms > 0)]):
        names = as_markdown(", ".join(suspects.operator.unique()))
        parts.append(f"**`auto` failed {names}.** The study takes kernels to be right; these may not be.")
    parts += ["## Tolerances", _table(tables.by_tolerance(measured))]
    parts += [f"![False alarms and faults caught]({figures}/tolerances.png)"]
    parts += ["## Faults caught", _table(tables.by_fault(runs))]
    parts += ["## Operators", OPERATOR_LEGEND]
    for precision, rows in measured.groupby("precision", sort=False):
        parts += [f"### {precision}", _table(tables.by_operator(rows))]
    parts += [f"![Each operator's worst relative error]({figures}/errors.png)"]
    if len(skipped):
        parts += ["## Not studied", _table(tables.by_reason(skipped))]
    return "\n\n".join(part.rstrip() for part in parts) + "\n"


def _runs(record: Path) -> list[dict[str, Any]]:
    head = read_record(record)
    if head["refusal"]:
        sys.exit(f"kernelproof: the study of {head['labels']['suite']} did not run: {head['refusal']}")
    return [head["labels"] | run for run in read_record(record, 1)]


def _table(frame: pd.DataFrame) -> str:
    """Markdown whose columns line up on a terminal too."""
    head = [str(name).replace("_", " ") for name in frame]
    body = [[as_markdown(str(cell)) for cell in row] for row in frame.itertuples(index=False)]
    widths = [max(map(len, column)) for column in zip(head, *body, strict=True)]
    rows = [head, ["-" * width for width in widths], *body]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(path) for path in sys.argv[2:]])
