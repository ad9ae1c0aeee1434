"""Wrong kernels fail, right ones pass, and a cell is what its label says."""

import re
import shlex
import shutil
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

PLANTED = """
@numba.njit
def wrong_sign(a, b):
    return a + b

@check(kernel=wrong_sign, reference=lambda a, b: a - b)
def sign(data):
    return {"a": data.random_field(9), "b": np.arange(9.0)}

@numba.njit(parallel=True)
def drops_the_remainder(x, parts):
    out, size = np.zeros_like(x), len(x) // parts
    for part in numba.prange(parts):
        out[part * size : (part + 1) * size] = 2 * x[part * size : (part + 1) * size]
    return out

@check(kernel=lambda x: drops_the_remainder(x, numba.get_num_threads()), reference=lambda x: x + x)
def remainder(data):
    return {"x": data.random_field(101)}

def exchanges_once(u, comm):
    own = np.array_split(u, comm.size)[comm.rank]
    halo = comm.sendrecv(own[-1], (comm.rank + 1) % comm.size)
    for _ in range(2):
        own = own + np.append(halo if comm.size > 1 else own[-1], own[:-1])
    return np.concatenate(comm.allgather(own))

@check(kernel=exchanges_once, reference=lambda u: u + 2 * np.roll(u, 1) + np.roll(u, 2), distributed=True)
def halo(data):
    return {"u": data.index_field(10, dtype=float)}

def split_sum(x, comm):
    return comm.allreduce(np.cumsum(x[comm.rank :: comm.size])[-1])

for name, promise in [("promised", True), ("unpromised", False)]:
    @check(kernel=split_sum, reference=lambda x: x.sum(), distributed=True, reproducible=promise, name=name)
    def total(data):
        return {"x": data.random_field(10_000)}

@check(kernel=lambda: numba.get_num_threads() + 0, reference=lambda: 0)
def threads(data):
    return {}

@check(kernel=lambda: 1 / 0, reference=lambda: 1)
def raising(data):
    return {}
"""

RIGHT = """
import psutil

def listening(comm):
    comm.Barrier()
    family = [psutil.Process(), *psutil.Process().parents()[:3]]
    return comm.allreduce(sum(len(process.net_connections()) for process in family))

@check(kernel=listening, reference=lambda: 0, distributed=True)
def sockets(data):
    return {}

@numba.njit
def add(a, b):
    return a + b

@check(kernel=add, reference=lambda a, b: b + a, params={"n": [3, 100]})
def plus(data, n):
    return {"a": data.random_field(n), "b": data.random_field(n)}
"""


@pytest.fixture(scope="module")
def planted(new_project):
    project = new_project('it\'s a "project" $HOME')
    project.suite("planted", PLANTED)
    project.output = project.run("workers=1,4", "ranks=1,2", flags=["--cores", "1"], expect=1)
    project.rows = project.table().set_index(["check", "workers", "ranks"]).sort_index()
    return project


@pytest.mark.parametrize(
    ("check", "passes", "fails", "element"),
    [("sign", None, (1, 1), 8), ("remainder", (1, 1), (4, 1), 100), ("halo", (4, 1), (4, 2), 0)],
)
def test_a_planted_fault_fails_and_names_its_element(planted, check, passes, fails, element):
    row = planted.rows.loc[(check, *fails)]
    assert row.status == "FAIL" and f"element [{element}]" in row.message
    assert re.search(r"actual .*, expected .*, error .*, allowed .*tolerance auto", row.message)
    assert f"FAIL planted/{check}" in planted.output
    assert passes is None or planted.rows.loc[(check, *passes)].status == "PASS"


def test_the_exit_code_survives_a_rerun_and_a_pipe(planted):
    before = (planted.results / "checks.tsv").read_bytes()
    command = shlex.join(planted.command("workers=1,4", "ranks=1,2"))
    done = planted.call(
        ["bash", "-o", "pipefail", "-c", f"{command} | tee out.txt"], {"CORRECTNESS_LOG_DIR": "elsewhere"}
    )
    assert done.returncode == 1 and "FAIL planted/sign" in (planted.folder / "out.txt").read_text()
    assert (planted.results / "checks.tsv").read_bytes() == before
    (log,) = (planted.folder / "elsewhere").iterdir()
    assert re.fullmatch(r"\d{8}T\d{6}Z-\d+\.log", log.name)
    assert re.search(
        r"REFERENCE PASS planted/remainder.* values=101 max_abs_error=0.* max_fraction=0", log.read_text()
    )


def test_bits_must_agree_across_cells_only_where_promised(planted):
    promised, unpromised = planted.rows.loc["promised", 1, 2], planted.rows.loc["unpromised", 1, 2]
    assert promised.status == "FAIL" and "not reproducible" in promised.message
    assert unpromised.status == "PASS" and not unpromised.same_bits


def test_four_workers_are_four_threads_on_one_core(planted):
    assert "actual 4," in planted.rows.loc["threads", 4, 1].message
    assert re.search("CELL .* workers=4 ranks=2 .* rank=1 threads=4", planted.log())


def test_run_jobs_compile_nothing(planted):
    assert set(re.findall(r"^CELL .* compiled=(\d+)", planted.log(), re.MULTILINE)) == {"0"}


def test_an_exception_is_an_error_row(planted):
    row = planted.rows.loc["raising", 1, 1]
    assert row.status == "ERROR" and "ZeroDivisionError" in row.message and "planted.py" in row.message
    assert ElementTree.parse(planted.results / "junit.xml").getroot().get("errors") == "2"


@pytest.mark.parametrize("cell", [("remainder", 4, 1), ("halo", 4, 2)])
def test_a_replay_finds_the_same_element(planted, cell):
    row = planted.rows.loc[cell]
    done = planted.call(row.replay, shell=True)
    assert done.returncode == 1 and row.message in done.stdout and row.digest in done.stdout


def test_a_replay_can_stop_in_a_debugger(planted):
    done = planted.call(
        planted.rows.loc["sign", 1, 1].replay + " --pdb", shell=True, input="p arguments['b'][8]\nc\n"
    )
    assert "(Pdb) np.float64(8.0)" in done.stdout and "element [8]" in done.stdout


def test_the_values_of_a_failure_load_without_pickle(planted):
    with np.load(planted.rows.loc["sign", 1, 1].saved) as saved:
        assert np.array_equal(saved["actual/result"], saved["inputs/a"] + saved["inputs/b"])
        assert np.array_equal(saved["expected/result"], saved["inputs/a"] - saved["inputs/b"])


def test_right_kernels_pass_with_no_socket_open(project):
    project.suite("right", RIGHT)
    output = project.run("ranks=1,2", "workers=1,64", "repeats=3", "select=sockets")
    assert "PASS: 4 passed" in output and "PARTIAL RUN: 1 of the 2 checks" in output
    timings = project.table("timings").set_index(["workers", "ranks"])
    assert timings.loc[(1, 1), "speedup"] == 1 and not timings.loc[(1, 1), "oversubscribed"]
    assert (timings["min_s"] <= timings["median_s"]).all() and (timings["median_s"] <= timings["max_s"]).all()


def test_a_launcher_that_starts_separate_worlds_is_an_error(project):
    project.suite("right", RIGHT)
    project.write("launch.sh", 'shift 2\nexport UCX_TLS=self,sm FI_PROVIDER=shm\n"$@" & "$@"\nwait\nexit 0\n')
    project.run("ranks=2", f"launcher={shutil.which('sh')} launch.sh", expect=1)
    (row,) = project.table().itertuples()
    assert row.status == "ERROR" and "needs 2 ranks, but MPI_COMM_WORLD has 1" in row.message


def test_fewer_threads_than_the_label_says_is_an_error(project):
    project.suite("right", RIGHT)
    project.run(
        "workers=4", "select=plus", env={"OMP_THREAD_LIMIT": "2", "NUMBA_THREADING_LAYER": "omp"}, expect=1
    )
    assert project.table()["message"].str.contains("needs 4 threads, but a parallel loop ran on 2").all()


def test_a_build_that_the_cpu_lacks_is_skipped_and_proves_nothing(project):
    project.suite("right", RIGHT)
    output = project.run("builds=future", "custom_builds={future: {cpu_flags: [avx9000]}}", expect=1)
    assert "nothing was checked" in output and "needs avx9000, which this CPU lacks" in output
    assert set(project.table()["status"]) == set(project.table("summary")["status"]) == {"SKIP"}


def test_the_assembly_exposes_a_build_that_is_not_what_it_claims(project):
    script = "from kernelproof import builds, probes; probes.confirm_instructions(builds.BUILDS['scalar'])"
    assert "not what it claims" in project.call([sys.executable, "-c", script]).stdout


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (["wrokers=2"], "unknown key 'wrokers'. Did you mean 'workers'?"),
        (["workers=0"], "workers: 0 is less than the minimum of 1"),
        (["suites=rihgt"], "unknown suite 'rihgt'. Did you mean 'right'?"),
        (["suites=right", "select=minus*"], "select matches nothing"),
        (["suites=right", "builds=avx3"], "unknown build 'avx3'"),
        (["suites=broken"], "broken.py does not import: ModuleNotFoundError"),
        (["suites=twice"], "check 'same': the check at twice.py"),
        (["suite_paths=suites,other"], "two suites are named 'right'"),
    ],
)
def test_bad_input_gets_one_message_before_any_job(project, config, message):
    project.suite("right", RIGHT)
    project.suite("broken", "import no_such_module")
    project.suite("twice", "@check(kernel=abs, raises=ValueError)\ndef same(data): ...\n" * 2)
    project.write("other/right.py", "import kernelproof")
    output = project.run(*config, expect=2)
    assert output.count(message) == 1 and "Traceback" not in output and not project.records()
