"""The command line and environment of a process with so many threads and ranks."""

import ctypes
import os
import shlex
import sys
from pathlib import Path

from kernelproof.builds import RESERVED, Build

BIN = Path(sys.executable).parent
THREAD_COUNTS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

# Without these, the MPI library listens on every network interface, even in a single process.
SHARED_MEMORY_ONLY = {"UCX_TLS": "self,sm", "FI_PROVIDER": "shm", "OMPI_MCA_btl": "^tcp"}

DEFAULTS = {
    # Busy waiting costs up to several hundred times the work when threads outnumber cores.
    "OMP_WAIT_POLICY": "passive",
    "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    # Open MPI 4 and 5 would bind each rank to one core, and refuse root or more ranks than cores.
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PYTHONHASHSEED": "0",  # inputs that come from a set of strings must be the same in every process
}


def environment(build: Build, workers: int, local: bool = True) -> dict[str, str]:
    """This process's environment, set up for a build. `local` keeps MPI off the network."""
    inherited = {name: value for name, value in os.environ.items() if name not in RESERVED}
    return DEFAULTS | inherited | (SHARED_MEMORY_ONLY if local else {}) | settings(build, workers)


def settings(build: Build, workers: int) -> dict[str, str]:
    """The variables that make a cell what its label says."""
    return build.env | dict.fromkeys(THREAD_COUNTS, str(workers))


def command(module: str, arguments: list[str], ranks: int = 1, launcher: str | None = None) -> list[str]:
    """Runs a module on some ranks. `-n RANKS` is added to a launcher that does not place `{ranks}` itself."""
    python = [sys.executable, "-P", "-m", module, *arguments]
    if ranks == 1:
        return python
    # MPICH's usual launcher listens on every interface, and this one on none.
    words = shlex.split(launcher) if launcher else [str(BIN / "mpiexec.gforker")]
    if not any("{ranks}" in word for word in words):
        words += ["-n", "{ranks}"]
    return [word.replace("{ranks}", str(ranks)) for word in words] + python


def die_with_parent(signal: int) -> None:
    """Have Linux send this process a signal when its parent ends, however that ends."""
    ctypes.CDLL(None).prctl(1, signal)  # PR_SET_PDEATHSIG
