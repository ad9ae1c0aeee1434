"""Starts workers as forks of a process that has numba loaded, which saves most of what a mutant would cost.

The launcher starts `stand_in` for each rank. It hands its environment and its line to the launcher to the
server, over a socket in a private folder, and lives as long as the fork that does its work. The server
never imports a suite, starts a thread or touches MPI, so every fork is as good as a new process.
"""

import contextlib
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NoReturn

from kernelproof import launch, sources, worker
from kernelproof.errors import UsageError
from kernelproof.spec import Spec


def can_start(ranks: int, launcher: str | None) -> bool:
    """Any launcher but gforker may put its ranks on other hosts."""
    return ranks == 1 or launch.command("", [], ranks, launcher)[0].endswith("mpiexec.gforker")


@contextlib.contextmanager
def server(spec: Spec, workers: int) -> Iterator[list[str]]:
    """Gives the `program` of a Job with this build and so many workers."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        address = str(Path(folder, "s"))
        listener.bind(address)
        listener.listen()
        process = subprocess.Popen(
            launch.command(__name__, [str(listener.fileno()), str(spec.folder)]),
            env=launch.environment(spec.build, workers)
            | spec.env
            | spec.build.env
            | {"NUMBA_CACHE_DIR": folder},
            cwd=spec.workdir,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            preexec_fn=partial(launch.die_with_parent, signal.SIGTERM),
        )
        listener.close()
        try:
            assert process.stdout is not None
            if not process.stdout.readline():
                raise UsageError("the process that starts workers did not start; see the job's log")
            yield ["kernelproof.mutation.stand_in", address]
        finally:
            process.terminate()
            process.communicate()


def serve(listener: socket.socket, spec: Spec) -> NoReturn:
    _load(spec)
    gc.freeze()  # or each fork's collector would copy every page
    print("ready", flush=True)
    os.dup2(2, 1)
    while True:
        connection, _ = listener.accept()
        if not os.fork():
            try:
                listener.close()
                _keep(connection)
            finally:
                os._exit(1)
        connection.close()
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _load(spec: Spec) -> None:
    from kernelproof import compiler

    compiler.install(lambda: (spec.compiled, spec.harness_compiled))

    import numba
    import numpy as np

    from kernelproof import compare
    from kernelproof.mutation import planting

    compare.warm_up()
    numba.njit(lambda x: x[1:].sum() + np.empty(len(x)).size)(np.ones(1))  # the first compilation is slow
    for path in spec.sources:
        if path.endswith(".py") and sources.is_local(path) and not sources.is_harness(path):
            with contextlib.suppress(OSError, SyntaxError):
                planting.bytecode(Path(path).read_bytes(), path)


def _keep(connection: socket.socket) -> None:
    """Run one worker, tell the stand-in how it ended, and end it if the stand-in goes first."""
    _, descriptors, _, _ = socket.recv_fds(connection, 1, 1)
    request = json.loads(connection.makefile("rb").readline())
    ended, alive = os.pipe()  # it closes when the worker ends
    if not (child := os.fork()):
        connection.close()
        os.environ.clear()
        os.environ.update(request["env"] | ({"PMI_FD": str(descriptors[0])} if descriptors else {}))
        worker.main(Path(request["scratch"]))
    os.close(alive)
    if connection.fileno() in select.select([connection.fileno(), ended], [], [])[0]:
        os.kill(child, signal.SIGTERM)
    connection.send(bytes([os.waitpid(child, 0)[1] != 0]))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), Spec.load(Path(sys.argv[2])))
