"""The command line and environment of a process with so many threads and ranks."""

import ctypes
import os
import shlex
import sys
from functools import cache
from pathlib import Path

from kernelproof.builds import RESERVED, Build

BIN = Path(sys.executable).parent
GFORKER = BIN / "mpiexec.gforker"  # MPICH's usual launcher listens on every interface, and this one on none
THREAD_COUNTS = ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

# Without these, the MPI library listens on every network interface, even in a single process.
SHARED_MEMORY_ONLY = {
    "UCX_TLS": "self,sm",
    "FI_PROVIDER": "shm",
    "OMPI_MCA_btl": "^tcp",
    "OMPI_MCA_ess_singleton_isolated": "1",
}

# A job may itself run as a task of `srun`. With these, MPI_Init would try to join that step's world.
ENCLOSING_STEP = ("PMI_", "PMIX_", "SLURM_STEP", "SLURM_PMI")
SETTINGS_OF_PMIX = "PMIX_MCA_"

DEFAULTS = {
    # Busy waiting costs up to several hundred times the work when threads outnumber cores.
    "OMP_WAIT_POLICY": "passive",
    "MPIR_CVAR_CH4_PROGRESS_THROTTLE": "1",  # unlike ENABLE_HEAVY_YIELD, it lets short waits stay short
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
    """This process's environment, set up for a build. `local` keeps MPI off the network in a one-host job."""
    inherited = {
        name: value
        for name, value in (allocation() | dict(os.environ)).items()
        if name.startswith(SETTINGS_OF_PMIX) or not (name in RESERVED or name.startswith(ENCLOSING_STEP))
    }
    network = SHARED_MEMORY_ONLY if local and not _spans_hosts() else {}
    return DEFAULTS | inherited | network | settings(build, workers)


def settings(build: Build, workers: int) -> dict[str, str]:
    """The variables that make a cell what its label says."""
    return build.env | dict.fromkeys(THREAD_COUNTS, str(workers))


def command(module: str, arguments: list[str], ranks: int = 1, launcher: str | None = None) -> list[str]:
    """Runs a module on some ranks. `-n RANKS` is added to a launcher that does not place `{ranks}` itself."""
    python = [sys.executable, "-P", "-m", module, *arguments]
    if ranks == 1:
        return python
    words = shlex.split(launcher) if launcher else _default_launcher(ranks)
    if allocation():
        words = _inside_slurm(*words)
    if not any("{ranks}" in word for word in words):
        words += ["-n", "{ranks}"]
    return [word.replace("{ranks}", str(ranks)) for word in words] + python


@cache
def allocation() -> dict[str, str]:
    """Slurm's variables for the job that this process is in, if any.

    Snakemake's Slurm plugin removes all but the job's number. Without the rest `mpiexec` would put every rank
    on the first host, so they are read from the nearest ancestor that still has them.
    """
    job = os.environ.get("SLURM_JOB_ID")
    if not job:
        return {}
    import psutil

    process, variables = psutil.Process(), dict(os.environ)
    while variables.get("SLURM_JOB_ID") == job:
        if "SLURM_JOB_NODELIST" in variables:
            return {name: value for name, value in variables.items() if name.startswith("SLURM_")}
        try:
            process = psutil.Process(process.ppid())
            variables = process.environ()
        except psutil.Error:
            break
    return {}


def _spans_hosts() -> bool:
    return int(allocation().get("SLURM_JOB_NUM_NODES", 1)) > 1


def _default_launcher(ranks: int) -> list[str]:
    if _spans_hosts() and ranks <= int(allocation().get("SLURM_NTASKS", 0)):
        return ["srun", "--mpi=pmi2"]
    return [str(GFORKER) if GFORKER.exists() else "mpiexec"]


def _inside_slurm(program: str, *options: str) -> list[str]:
    name, cpus = Path(program).name, allocation().get("SLURM_CPUS_PER_TASK")
    if name == "srun" and cpus:  # some versions give each task one CPU, whatever the job has
        return [program, f"--cpus-per-task={cpus}", *options]
    if name.startswith(("mpiexec", "mpirun")):
        # It starts its helpers with srun, and MPICH aborts if both offer the ranks a process manager.
        return ["env", "SLURM_MPI_TYPE=none", program, *options]
    return [program, *options]


def die_with_parent(signal: int) -> None:
    """Have Linux send this process a signal when its parent ends, however that ends."""
    ctypes.CDLL(None).prctl(1, signal)  # PR_SET_PDEATHSIG
