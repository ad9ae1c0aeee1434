"""How the ranks of a distributed case keep in step, apart from whatever the kernel sends."""

import re
import time
from functools import cache
from pathlib import Path
from typing import Any

PATIENCE_S = 3.0


class Stranded(BaseException):
    """This rank failed while others wait for it inside the kernel. Only ending the job frees them."""


class Alone:
    """The one rank of a check that is not distributed."""

    rank, size = 0, 1

    def lend(self) -> dict[str, Any]:
        """The extra arguments of a kernel. All ranks leave this call together."""
        return {}

    def exchange(self, value: Any, failure: str = "") -> list[Any]:
        """Every rank's value. A rank with a `failure` raises `Stranded` if the others do not come."""
        return [value]


class World(Alone):
    def __init__(self) -> None:
        from mpi4py import MPI

        self._ours = MPI.COMM_WORLD.Dup()
        self._lent = self._ours.Dup()
        self.rank, self.size = self._ours.rank, self._ours.size
        # MPICH leaves its shared memory behind when it is killed. Once all ranks have it, it needs no name.
        self._ours.Barrier()
        for segment in re.findall(r"/dev/shm/mpich_shm_\w+", Path("/proc/self/maps").read_text()):
            Path(segment).unlink(missing_ok=True)

    def lend(self) -> dict[str, Any]:
        self._ours.Barrier()
        return {"comm": self._lent}

    def exchange(self, value: Any, failure: str = "") -> list[Any]:
        arrival = self._ours.Ibarrier()
        deadline = time.monotonic() + PATIENCE_S
        while failure and not arrival.Test():
            if time.monotonic() > deadline:
                raise Stranded(failure)
            time.sleep(0.001)
        arrival.Wait()
        freed = not self._lent  # by the kernel
        # A message that nobody received must not reach a later call.
        everyone = self._ours.allgather((value, bool(failure) or freed or self._lent.Iprobe()))
        if any(spoilt for _, spoilt in everyone):
            self._lent = self._ours.Dup()
        return [value for value, _ in everyone]


world = cache(World)
