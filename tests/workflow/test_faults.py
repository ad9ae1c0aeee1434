"""A kernel that crashes, hangs or lies costs only its own case."""

import os
import signal
import subprocess
import time

import psutil
import pytest

FAULTY = """
import ctypes, os, subprocess, sys, time
from numba.extending import overload

@numba.njit
def spin(x):
    while x[0] == 0:
        x[1] += np.sin(x[1])
    return 1

def hog():
    kept = [np.ones(10**7) for _ in range(40)]
    time.sleep(60)

def cursed(): ...

@overload(cursed)
def crashes_the_compiler():
    ctypes.string_at(0)

def orphan():
    subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    os.abort()

def forge():
    print("REFERENCE PASS forged\\tµ\\n" * 3, '{"done": {}}', flush=True)
    return 2

FAULTS = {
    "segfault": lambda: ctypes.string_at(0),
    "abort": orphan,
    "exit": lambda: sys.exit(0),
    "hard_exit": lambda: os._exit(0),
    "memory": hog,
    "hang": lambda: spin(np.zeros(2)),
    "compiler": numba.njit(lambda: cursed()),
    "forger": forge,
    "right": lambda: 1,
}
for name, kernel in FAULTS.items():
    check(kernel=kernel, reference=lambda: 1, name=name)(lambda data: {})

check(kernel=lambda: 1, reference=lambda: ctypes.string_at(0), name="reference")(lambda data: {})

def on_rank_one(fault):
    def kernel(comm):
        if comm.rank == 1:
            fault(comm)
        return comm.allreduce(1) // comm.size
    return kernel

RANK_FAULTS = {
    "rank_raises": lambda comm: 1 / 0,
    "rank_segfault": lambda comm: ctypes.string_at(0),
    "rank_killed": lambda comm: os.kill(os.getpid(), 9),
    "deadlock": lambda comm: comm.recv(source=0, tag=77),
    "rank_prints": lambda comm: [print("µ", flush=True) for _ in range(99)],
}
for name, fault in RANK_FAULTS.items():
    check(kernel=on_rank_one(fault), reference=lambda: 1, distributed=True, name=name)(lambda data: {})
"""

SLOW = """
import time

def slow(x, comm):
    time.sleep(0.2)
    return comm.bcast(2 * x)

@check(kernel=slow, reference=lambda x: x + x, params={"n": [1, 2, 3000]}, distributed=True)
def doubles(data, n):
    return {"x": data.random_field(n)}
"""


def left_behind(project):
    inside = [
        process for process in psutil.process_iter(["cwd"]) if process.info["cwd"] == str(project.folder)
    ]
    return psutil.wait_procs(inside, timeout=30)[1]


@pytest.fixture(scope="module")
def faulty(new_project):
    project = new_project()
    project.suite("faulty", FAULTY)
    project.run("ranks=1,2", "timeout=5", "memory_limit_mb=600", expect=1)
    project.rows = project.table().set_index(["check", "ranks"])
    return project


@pytest.mark.parametrize(
    ("check", "ranks", "words"),
    [
        ("segfault", 1, ["killed by SIGSEGV", "faulty.py"]),
        ("abort", 1, ["killed by SIGABRT", "in orphan"]),
        ("exit", 1, ["SystemExit"]),
        ("hard_exit", 1, ["exited with code 0"]),
        ("memory", 1, ["out of memory"]),
        ("hang", 1, ["timed out after 5 s"]),
        ("compiler", 1, ["SIGSEGV", "crashes_the_compiler"]),
        ("reference", 1, ["no reference", "SIGSEGV"]),
        ("rank_raises", 2, ["rank 1", "ZeroDivisionError", "faulty.py"]),
        ("rank_segfault", 2, ["rank 1: killed by SIGSEGV"]),
        ("rank_killed", 2, ["rank 1: killed by SIGKILL"]),
        ("deadlock", 2, ["timed out after 5 s", "rank "]),
    ],
)
def test_a_fault_is_an_error_with_its_cause(faulty, check, ranks, words):
    row = faulty.rows.loc[check, ranks]
    assert row.status == "ERROR" and all(word in row.message for word in words), row.message


def test_the_other_checks_keep_their_verdicts(faulty):
    passed = faulty.rows.index[faulty.rows["status"] == "PASS"]
    one_rank = {
        (name, 1)
        for name in ("right", "rank_raises", "rank_segfault", "rank_killed", "deadlock", "rank_prints")
    }
    assert set(passed) == {*one_rank, ("rank_prints", 2)}


def test_what_a_kernel_prints_forges_nothing(faulty):
    assert faulty.rows.loc["forger", 1].status == "FAIL" and "forged" not in faulty.log()


def test_no_process_is_left_behind(faulty):
    assert not left_behind(faulty)


@pytest.fixture(scope="module")
def undisturbed(new_project):
    project = new_project()
    project.suite("slow", SLOW)
    project.run("ranks=1,2")
    return project.table()


@pytest.mark.parametrize(
    ("stop", "send"), [(signal.SIGINT, os.killpg), (signal.SIGKILL, os.killpg), (signal.SIGKILL, os.kill)]
)
def test_a_stopped_run_recovers(project, undisturbed, stop, send):
    project.suite("slow", SLOW)
    project.write("results/summary.md", "# PASS")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    quiet["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's `&` ignores it
    with subprocess.Popen(project.command("ranks=1,2"), cwd=project.folder, process_group=0, **quiet) as run:
        while run.poll() is None and not list(project.results.glob("cache/suites/*/runs/*/w*.log")):
            time.sleep(0.05)
        time.sleep(1)
        send(run.pid, stop)
    assert (project.results / "summary.md").read_text().startswith("# NO VERDICT")
    project.run("ranks=1,2")
    assert project.table().equals(undisturbed)
    assert not left_behind(project)


def test_a_run_that_cannot_write_recovers(project, undisturbed):
    """A limit on file size fails a write half way, as a full disk does, and needs no privilege."""
    project.suite("slow", SLOW)
    done = project.call(["prlimit", "--fsize=40000", *project.command("ranks=1,2")])
    assert done.returncode != 0 and not (project.results / "summary.md").read_text().startswith("# PASS")
    project.run("ranks=1,2")
    assert project.table().equals(undisturbed)
