"""Distributed sums for the cluster tests: two with a planted fault, and one that can be held up."""

import os
import signal
import time
from pathlib import Path

import numpy as np

from kernelproof import check


def total(x, comm):
    return comm.allreduce(int(np.array_split(x, comm.size)[comm.rank].sum()))


def total_without_remainder(x, comm):
    return total(x[: len(x) // comm.size * comm.size], comm)


def total_that_crashes(x, comm):
    if comm.rank == 3:
        os.kill(os.getpid(), signal.SIGSEGV)
    return total(x, comm)


def total_that_waits(x, comm):
    while comm.rank == 3 and Path("hold").exists():
        Path("holding").write_text(os.environ["SLURM_JOB_ID"])
        time.sleep(1)
    return total(x, comm)


def numbers(data):
    return {"x": np.arange(1, 102)}


for kernel in (total_that_crashes, total_without_remainder, total_that_waits):
    check(kernel=kernel, reference=lambda x: sum(x.tolist()), distributed=True, name=kernel.__name__)(numbers)
