"""One rank of a job. It journals each case before and after, so that a crash has a name."""

import faulthandler
import gc
import json
import os
import pkgutil
import sys
from pathlib import Path
from typing import Any

from kernelproof import guard
from kernelproof.errors import UsageError, describe
from kernelproof.journal import Writer
from kernelproof.spec import Spec

LOADING_S = 30  # on top of the time-out, for importing a suite and for compiling one function


class Watchdog:
    """Writes every thread's stack and ends the process, even from inside compiled code."""

    def __init__(self, path: Path, timeout: float) -> None:
        self._file, self._timeout = path.open("w"), timeout
        faulthandler.enable(self._file, all_threads=False)

    def restart(self, loading: bool = False, timeout: float | None = None) -> None:
        """A `timeout` holds from now on."""
        self._timeout = timeout or self._timeout
        faulthandler.dump_traceback_later(self._timeout + LOADING_S * loading, exit=True, file=self._file)


def main(scratch: Path) -> None:
    order = json.loads((scratch / "order.json").read_text())
    os.environ.update(order["env"])  # a launcher need not pass the environment on
    spec, journal = Spec.load(Path(order["spec"])), Writer(scratch)
    guard.fork(journal, spec.memory_limit_mb)
    # Not through the launcher: gforker closes a rank's output at the first byte that is not ASCII.
    output = os.open(journal.path.with_suffix(".out"), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666)
    os.dup2(output, 1)
    os.dup2(output, 2)
    watchdog = Watchdog(journal.path.with_suffix(".trace"), spec.timeout)
    watchdog.restart(loading=True)
    code = 1
    try:
        _work(spec, order, journal, watchdog)
        sys.stdout.flush()
        journal.write(finished=True)
        if "mpi4py.MPI" in sys.modules:
            sys.modules["mpi4py.MPI"].Finalize()
        code = guard.FINISHED
    except BaseException as error:
        journal.write(fault=describe(error))
    finally:
        sys.stdout.flush()
        os._exit(code)  # unloading numba takes longer than many a cell


def _work(spec: Spec, order: dict[str, Any], journal: Writer, watchdog: Watchdog) -> None:
    rank = 0
    if order["ranks"] > 1:
        from mpi4py import MPI

        rank, size = MPI.COMM_WORLD.rank, MPI.COMM_WORLD.size
        if size != order["ranks"]:
            raise UsageError(
                f"the cell needs {order['ranks']} ranks, but MPI_COMM_WORLD has {size}: the launcher started "
                "separate worlds. Set `launcher` and `mpi_library` to the same MPI"
            )
    journal.write(rank=rank)
    gc.disable()  # importing makes many objects and no garbage
    task = pkgutil.resolve_name(order["task"])(spec, order, watchdog.restart)
    journal.write(facts=task.facts())
    gc.freeze()
    gc.enable()
    for position, case_id in enumerate(order["cases"]):
        watchdog.restart()
        journal.write(started=position)
        result = task.perform(case_id)
        if rank == 0:
            journal.write(done={case_id: result})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
