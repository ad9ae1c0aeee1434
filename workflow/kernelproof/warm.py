"""Starts workers as forks of a server that has numba loaded, which is much of what a short job costs.

The launcher starts `stand_in` for each rank. That hands its environment and its line to the launcher to a
server, over a socket in a private folder, and lives as long as the fork that does its work. A server has the
very environment of its jobs, and never imports a suite, runs a parallel loop or touches MPI, so every fork is
as good as a new process. Where no server answers, the worker starts in the ordinary way.
"""

import contextlib
import gc
import json
import os
import pkgutil
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from kernelproof import launch, worker
from kernelproof.files import fingerprint
from kernelproof.spec import Spec

FOLDER = "KERNELPROOF_SERVERS"  # the variable that tells jobs where the servers listen
IDLE_S = 30  # after so long without a job, a server gives its memory back


@contextlib.contextmanager
def servers() -> Iterator[None]:
    """Lets this process and its children use servers, which end with the block, or with this process."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        os.mkfifo(alive := Path(folder, "alive"))
        with alive.open("r+b", buffering=0):
            os.environ[FOLDER] = folder
            yield


def program(spec_folder: Path, spec: Spec, task: str, ranks: int, env: dict[str, str]) -> list[str]:
    """The module that a rank runs, and its first arguments. Starts the server if there is none yet."""
    # Any launcher but gforker may put its ranks on other hosts.
    is_local = ranks == 1 or launch.command("", [], ranks, spec.launcher)[0] == str(launch.GFORKER)
    if FOLDER not in os.environ or not is_local or spec.build.skip_reason():
        return ["kernelproof.worker"]
    address = Path(os.environ[FOLDER], fingerprint(env, task, sys.executable, spec.workdir))
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(address))  # of all the jobs that try, only the first gets past this
        listener.listen()
        subprocess.Popen(
            launch.command(__name__, [str(listener.fileno()), str(spec_folder.absolute()), task]),
            env=env | {"NUMBA_CACHE_DIR": str(address.parent)},
            cwd=spec.workdir,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
    return ["kernelproof.stand_in", str(address)]


def _serve(listener: socket.socket, spec: Spec, task: str) -> None:
    address = Path(listener.getsockname())
    alive = os.open(address.with_name("alive"), os.O_RDONLY | os.O_NONBLOCK)
    gc.disable()
    pkgutil.resolve_name(task).preload(spec)
    gc.freeze()  # or each fork's collector would copy every page
    while (ready := select.select([listener.fileno(), alive], [], [], IDLE_S)[0]) == [listener.fileno()]:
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
    if ready:  # the folder's owner has gone, and may have been killed
        shutil.rmtree(address.parent, ignore_errors=True)
    address.unlink(missing_ok=True)
    os._exit(0)


def _keep(connection: socket.socket) -> None:
    """Run one worker, tell the stand-in how it ended, and end it if the stand-in goes first."""
    connection.send(b"!")
    _, descriptors, _, _ = socket.recv_fds(connection, 1, 1)
    request = json.loads(connection.makefile("rb").readline())
    ended, alive = os.pipe()  # it closes when the worker ends
    if not (child := os.fork()):
        connection.close()
        os.environ.clear()
        os.environ.update(request["env"] | ({"PMI_FD": str(descriptors[0])} if descriptors else {}))
        sys.modules["numba"].config.reload_config()
        sys.modules["numpy"].random.seed()  # or a kernel that draws unseeded would agree in every cell
        worker.main(Path(request["scratch"]))
    os.close(alive)
    if connection.fileno() in select.select([connection.fileno(), ended], [], [])[0]:
        os.kill(child, signal.SIGTERM)
    connection.send(bytes([os.waitpid(child, 0)[1] != 0]))


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])), Spec.load(Path(sys.argv[2])), sys.argv[3])
