"""A rank's parent process: it reports how the rank ended, limits its memory, and clears up after it."""

import contextlib
import os
import signal
from pathlib import Path
from typing import NoReturn

from kernelproof.journal import Writer
from kernelproof.launch import die_with_parent

FINISHED = 86  # a kernel that exits with 0 must not look like a worker that has finished
STOPS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
PAGE_MB = os.sysconf("SC_PAGE_SIZE") / 2**20


def fork(journal: Writer, limit_mb: int | None) -> None:
    """Return in a child process, which this one then guards until it ends."""
    watched = {signal.SIGCHLD, *STOPS}
    signal.pthread_sigmask(signal.SIG_BLOCK, watched)
    die_with_parent(signal.SIGTERM)
    if child := os.fork():
        _guard(child, journal, limit_mb or 0.8 * os.sysconf("SC_PHYS_PAGES") * PAGE_MB, watched)
    os.setpgid(0, 0)
    die_with_parent(signal.SIGKILL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, watched)
    # If memory runs out, Linux should take this process and not Snakemake.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _guard(child: int, journal: Writer, limit_mb: float, watched: set[signal.Signals]) -> NoReturn:
    code = 1
    try:
        while not (ended := os.waitpid(child, os.WNOHANG))[0]:
            received = signal.sigtimedwait(watched, 0.1)
            if received and received.si_signo in STOPS:
                break
            _, resident, shared, *_ = Path(f"/proc/{child}/statm").read_text().split()
            if (int(resident) - int(shared)) * PAGE_MB > limit_mb:
                journal.write(fault=f"out of memory: it took more than {limit_mb:.0f} MB (memory_limit_mb)")
                break
        else:
            status = os.waitstatus_to_exitcode(ended[1])
            if status == FINISHED:
                code = 0
            else:
                journal.write(exit=status)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(child, signal.SIGKILL)
        os._exit(code)
