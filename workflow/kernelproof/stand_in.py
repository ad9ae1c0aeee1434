"""Stands, for the launcher, in the place of a worker that `warm` forks."""

import contextlib
import ctypes
import json
import os
import signal
import socket
import sys


def main(address: str, scratch: str) -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # how the launcher ends the other ranks
    ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # as `launch.die_with_parent`, which is slow to import
    with socket.socket(socket.AF_UNIX) as server:
        if not _answers(server, address):
            os.execv(sys.executable, [sys.executable, "-P", "-m", "kernelproof.worker", scratch])
        socket.send_fds(server, [b"!"], [int(os.environ["PMI_FD"])] if "PMI_FD" in os.environ else [])
        server.sendall(json.dumps({"env": dict(os.environ), "scratch": scratch}).encode() + b"\n")
        return (server.recv(1) or b"\1")[0]


def _answers(server: socket.socket, address: str) -> bool:
    with contextlib.suppress(OSError):
        server.connect(address)
        return bool(server.recv(1))
    return False


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
