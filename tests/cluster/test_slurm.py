"""Real runs on a real Slurm, held against a run of the same checks on this machine."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

from kernelproof.discover import BUILT_IN
from kernelproof.files import read_record

SOUND = ["box_over_ranks", "total_that_waits"]
FAULTY = ["total_without_remainder", "total_that_crashes"]
KEY = ["suite", "check", "case", "output", "ranks"]
OPEN_MPI = "mpi_library=libmpi.so.40"
needs_open_mpi = pytest.mark.skipif(not shutil.which("mpiexec.openmpi"), reason="Open MPI is not installed")

RUN = [sys.executable, "-m", "kernelproof", "run"]
IMPATIENT = ["--slurm-init-seconds-before-status-checks=1", "--seconds-between-status-checks=1"]


def prepare(folder, checks, warm_from=None):
    """With two workers, four ranks need both nodes."""
    suites = [str(BUILT_IN / "spatial"), str(Path(__file__).with_name("planted.py"))]
    config = {"suite_paths": suites, "select": checks, "workers": [2], "ranks": [1, 2, 4], "repeats": 0}
    (folder / "config").mkdir()
    (folder / "config" / "config.yaml").write_text(json.dumps(config))
    for compiled in ("results/cache/harness", "results/cache/suites/spatial/compiled") if warm_from else ():
        shutil.copytree(warm_from / compiled, folder / compiled)


def start(login, folder, profile, *config):
    return login.start(
        *RUN, "--profile", profile, *IMPATIENT, *["--config"] * bool(config), *config, folder=folder
    )


def finish(process):
    print(process.communicate(timeout=900)[0])
    return process.returncode


def rows(folder):
    return (
        pd.read_csv(folder / "results/checks.tsv", sep="\t", keep_default_na=False)
        .set_index(KEY)
        .sort_index()
    )


def assert_same_verdicts(ours, theirs):
    pd.testing.assert_frame_equal(ours[["status", "digest"]], theirs[["status", "digest"]])


def jobs(login, folder):
    """The tasks, CPUs per task, memory per CPU and time limit of each job submitted from a folder."""
    columns = "WorkDir:500,NumTasks,cpus-per-task,MinMemory,TimeLimit"
    lines = login.output("squeue", "--noheader", "--states=all", f"--Format={columns}").splitlines()
    return sorted(tuple(asked) for where, *asked in map(str.split, lines) if where == str(folder))


@pytest.fixture(scope="module")
def local(login, tmp_path_factory):
    """The folder of the run without a cluster."""
    folder = tmp_path_factory.mktemp("local")
    prepare(folder, SOUND + FAULTY)
    assert subprocess.run(RUN, cwd=folder).returncode == 1
    statuses = rows(folder).groupby(["check", "ranks"])["status"].agg(set)
    assert {cell: found for cell, found in statuses.items() if found != {"PASS"}} == {
        ("total_without_remainder", 2): {"FAIL"},
        ("total_without_remainder", 4): {"FAIL"},
        ("total_that_crashes", 4): {"ERROR"},
    }
    assert len(statuses) == 3 * len(SOUND + FAULTY)
    assert (rows(folder).query("status == 'PASS'")["digest"] != "").all()
    return folder


@pytest.mark.parametrize(
    ("profile", "config", "mpi"),
    [
        pytest.param("slurm", [], "MPICH", id="slurm-defaults"),
        pytest.param("cluster-generic", ["launcher=mpiexec"], "MPICH", id="generic-hydra"),
        pytest.param(
            "slurm",
            ["launcher=mpiexec.openmpi", OPEN_MPI],
            "Open MPI",
            id="slurm-openmpi",
            marks=needs_open_mpi,
        ),
        pytest.param(
            "cluster-generic",
            ["launcher=srun --mpi=pmix", OPEN_MPI],
            "Open MPI",
            id="generic-srun-openmpi",
            marks=needs_open_mpi,
        ),
    ],
)
def test_a_cluster_gives_the_verdicts_and_digests_of_a_local_run(
    login, local, tmp_path, profile, config, mpi
):
    prepare(tmp_path, SOUND + FAULTY, warm_from=local if config else None)
    assert finish(start(login, tmp_path, profile, *config)) == 1

    found = rows(tmp_path)
    assert_same_verdicts(found, rows(local))
    assert found.query("status == 'ERROR'")["message"].str.contains("rank 3: killed by SIGSEGV").all()
    assert set(found.query("ranks == 1")["hosts"]) <= {"node1", "node2"}
    assert set(found.query("ranks == 4")["hosts"]) == {"node1,node2"}
    cells = [read_record(path) for path in tmp_path.glob("results/cache/suites/*/runs/*/w2-r[24].json")]
    assert {facts["versions"]["mpi"].rpartition(" ")[0] for cell in cells for facts in cell["facts"]} == {mpi}

    # Builds and references share a job, and so do the two cells of a shape. Merge and gate are local.
    assert jobs(login, tmp_path) == [
        ("1", "1", "4000M", "40:00"),
        ("1", "2", "2000M", "20:00"),
        ("2", "2", "2000M", "20:00"),
        ("4", "2", "2000M", "20:00"),
    ]
    assert "kernelproof.worker" not in login.output("ps", "-eww", "-o", "args")


def test_the_next_run_completes_one_whose_job_was_cancelled(login, local, tmp_path):
    prepare(tmp_path, SOUND, warm_from=local)
    hold, holding = tmp_path / "hold", tmp_path / "holding"
    hold.touch()
    run = start(login, tmp_path, "cluster-generic")
    while not (holding.exists() and (job := holding.read_text())):
        assert run.poll() is None, run.stdout.read()
        time.sleep(0.2)
    login.output("scancel", job)
    assert finish(run) == 1
    assert "NO VERDICT" in (tmp_path / "results/summary.md").read_text()
    assert not (tmp_path / "results/checks.tsv").exists()

    hold.unlink()
    submitted = jobs(login, tmp_path)
    assert finish(start(login, tmp_path, "cluster-generic")) == 0
    assert_same_verdicts(rows(tmp_path), rows(local).query("check in @SOUND"))
    assert len(jobs(login, tmp_path)) == len(submitted) + 1
    assert "kernelproof.worker" not in login.output("ps", "-eww", "-o", "args")
