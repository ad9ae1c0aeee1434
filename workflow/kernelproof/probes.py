"""Small kernels that show what a process really has: its threads, its CPU target and its instructions."""

import os
import platform
import socket
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.core.registry import cpu_target

from kernelproof import builds
from kernelproof.builds import FASTMATH, Build
from kernelproof.errors import UsageError
from kernelproof.launch import settings


@numba.njit(parallel=True, cache=True)
def _mark_threads(seen: Any, rounds: int) -> None:
    for _ in numba.prange(rounds):
        seen[numba.get_thread_id()] = 1


def count_threads() -> int:
    """How many threads take part in a parallel loop."""
    seen = np.zeros(numba.config.NUMBA_NUM_THREADS, np.int64)
    _mark_threads(seen, 4 * len(seen))
    # TBB gives work to whichever threads are awake, so a short loop would undercount them.
    return int(numba.get_num_threads() if numba.threading_layer() == "tbb" else seen.sum())


def facts() -> dict[str, Any]:
    return {
        "host": socket.gethostname(),
        "cpu": builds.cpu()[0],
        "cores": sorted(os.sched_getaffinity(0)),
        "target": cpu_target.target_context.codegen().magic_tuple()[1],
        "versions": {
            "python": platform.python_version(),
            "numpy": np.__version__,
            "numba": numba.__version__,
            "llvm": ".".join(map(str, llvmlite.binding.llvm_version_info)),
        },
    }


def require_setup(build: Build, workers: int) -> None:
    """Refuse a process that is not the cell that its label says."""
    for name, value in settings(build, workers).items():
        if name.startswith(("NUMBA_", FASTMATH)) and os.environ.get(name) != value:
            raise UsageError(f"the cell needs {name}={value}, but the suite set it to {os.environ.get(name)}")
    wanted = build.env.get("NUMBA_CPU_NAME") or llvmlite.binding.get_host_cpu_name()
    if (target := facts()["target"]) != wanted:
        raise UsageError(f"the {build.name} build is for the CPU {wanted}, but numba compiles for {target}")
    if (threads := count_threads()) != workers:
        raise UsageError(f"the cell needs {workers} threads, but a parallel loop ran on {threads}")


def confirm_instructions(build: Build) -> list[str]:
    """Compile a plain loop, without running it, and hold its assembly against what the build claims."""
    if platform.machine() != "x86_64":
        return []

    def multiply_add(x: Any, y: Any, out: Any) -> None:
        for i in range(len(out)):
            out[i] = x[i] * y[i] + out[i]

    flags = set(filter(None, os.environ.get(FASTMATH, "").split(",")))
    loop = numba.njit("void(f8[::1], f8[::1], f8[::1])", fastmath=flags)(multiply_add)
    found = builds.instructions(loop.inspect_asm(loop.signatures[0]))
    if set(build.shows) - set(found) or set(build.lacks) & set(found):
        raise UsageError(
            f"the {build.name} build is not what it claims: its assembly has {found or 'only scalar'} "
            f"arithmetic, and should have {build.shows or 'none of ' + str(build.lacks)}"
        )
    return found
