"""`python -m kernelproof.benchmark FILE...` times one cell, and prints a row for each peer of each race."""

import argparse
import os
import sys
import traceback
from pathlib import Path
from typing import Any

from kernelproof.benchmark.cells import cores
from kernelproof.benchmark.rows import Row, append_rows
from kernelproof.builds import cpu
from kernelproof.launch import THREAD_COUNTS

_POOLS = (*THREAD_COUNTS, "NUMEXPR_NUM_THREADS", "RAYON_NUM_THREADS")
_LINE = "{:<60} {:>10} {:<16} {:>10} {:>8} {:>6} {:>6} {:>6}  {}"


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m kernelproof.benchmark", description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("-k", dest="select", action="append", metavar="GLOB", help="on name or name[case]")
    parser.add_argument("--workers", type=int, help="threads for every side (default: the cores, per rank)")
    parser.add_argument("--ranks", type=int, help="run the distributed races, as one of this many MPI ranks")
    parser.add_argument("--build", default="native", help="names the build that the environment selects")
    parser.add_argument(
        "--cache", type=Path, help="a folder for compiled code, renewed when a callee changes"
    )
    parser.add_argument("--output", type=Path, help="write the rows here; a failed race is then no error")
    args = parser.parse_args()
    if args.workers is None:
        args.workers = max(1, cores() // (args.ranks or 1))
    if args.workers < 1:
        parser.error("--workers must be at least 1")
    if missing := [str(path) for path in args.files if not path.is_file()]:
        parser.error(f"no such file: {', '.join(missing)}")
    return args


def _give_all_sides(workers: int) -> None:
    """Thread pools read their size when their library loads, so start again if they saw another."""
    wanted = dict.fromkeys(_POOLS, str(workers))
    # Otherwise OpenBLAS's idle threads spin for 2²⁸ cycles, all through the next side's turn.
    wanted["OPENBLAS_THREAD_TIMEOUT"] = "20"
    if not wanted.items() <= os.environ.items():
        os.execve(sys.executable, sys.orig_argv, os.environ | wanted)


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return f"{seconds * 1e6:.1f} us" if seconds < 1e-3 else f"{seconds * 1e3:.2f} ms"


def _figure(value: float | None, style: str) -> str:
    return "" if value is None else style.format(value)


def _line(row: Row) -> str:
    return _LINE.format(
        row.race,
        _duration(row.ours_s),
        row.peer,
        _duration(row.peer_s),
        _figure(row.speedup, "{:.2f}x"),
        _figure(row.target, "{:g}x"),
        _figure(row.gb_per_s, "{:.1f}"),
        _figure(row.bandwidth_share, "{:.0%}"),
        row.status if row.ours_s else f"{row.status}: {row.message}",
    )


def _run(args: argparse.Namespace, comm: Any) -> int:
    if args.cache:
        from kernelproof import compiler

        compiler.install(lambda: (args.cache, args.cache))
    from kernelproof.benchmark.run import Runner  # it defines numba functions, so the cache comes first

    runner = Runner(args.build, args.workers, comm)
    rows = (row for path in args.files for row in runner.run(path, args.select or ["*"]))
    if comm is not None and comm.rank:
        list(rows)
        return 0
    print(f"{cpu()[0]}: build {runner.build}, {runner.workers} workers, {runner.ranks} ranks")
    print(_LINE.format("race", "ours", "peer", "", "speed-up", "target", "GB/s", "share", "status"))
    if args.output:
        args.output.unlink(missing_ok=True)
        append_rows(args.output, [])
    statuses = set()
    for row in rows:
        statuses.add(row.status)
        print(_line(row), flush=True)
        if args.output:
            append_rows(args.output, [row])
    if not statuses:
        print("No race was selected. Distributed ones need --ranks.")
    return int(not args.output and (not statuses or bool(statuses & {"FAIL", "ERROR"})))


def main() -> int:
    args = _parse()
    _give_all_sides(args.workers)
    if args.ranks is None:
        return _run(args, None)
    from mpi4py.MPI import COMM_WORLD as comm

    for stream in sys.stdout, sys.stderr:  # MPICH's gforker closes them at the first byte beyond ASCII
        stream.reconfigure(encoding="ascii", errors="backslashreplace")  # type: ignore[union-attr]
    if comm.size != args.ranks:
        sys.exit(f"Asked for {args.ranks} ranks, but the launcher started a world of {comm.size}.")
    try:
        return _run(args, comm)
    except Exception:
        traceback.print_exc()
        comm.Abort(1)


if __name__ == "__main__":
    sys.exit(main())
