import csv
import json
import subprocess
import sys
import textwrap

import pytest

from kernelproof.benchmark import Race, cells, report, timing
from kernelproof.benchmark.rows import Row, verdict
from kernelproof.benchmark.run import Runner

HEADER = "import os\nimport numpy as np\nfrom kernelproof.benchmark import Race, benchmark\n"


@pytest.fixture
def declare(tmp_path, monkeypatch):
    monkeypatch.setattr(timing, "ROUNDS", 1)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def write(source):
        path = tmp_path / "races.py"
        path.write_text(HEADER + textwrap.dedent(source))
        return path

    return write


def one_race(declare, arguments, setup="pass"):
    path = declare(f"@benchmark()\ndef only(data):\n    {setup}\n    return Race({arguments})")
    return list(Runner("native", 1).run(path))


def command(*arguments, launcher=()):
    line = [*launcher, sys.executable, "-m", "kernelproof.benchmark", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, timeout=120, check=False)


def test_a_wrong_answer_is_never_timed(declare):
    (row,) = one_race(declare, "lambda: 1.0, {'right': lambda: 1.0, 'wrong': lambda: 1.001}")
    assert (row.status, row.peer, row.ours_s) == ("FAIL", "wrong", None)


def test_a_peer_cannot_overwrite_our_answer(declare):
    sides = "lambda: np.add(x, 1, out=out), {'peer': lambda: np.add(x, 2, out=out)}"
    (row,) = one_race(declare, sides, setup="x, out = np.ones((2, 3))")
    assert row.status == "FAIL"


def test_sides_that_return_nothing_are_an_error(declare):
    (row,) = one_race(declare, "lambda: None, {'peer': lambda: None}")
    assert row.status == "ERROR"
    assert "no answer" in row.message


def test_a_missing_peer_is_skipped_and_the_others_race(declare):
    rows = one_race(
        declare, "lambda: 1, {'absent': lambda: __import__('no_such_peer'), 'present': lambda: 1}"
    )
    assert [(row.peer, row.status) for row in rows] == [("present", "TIMED"), ("absent", "SKIP")]
    assert rows[1].message == "no_such_peer is not installed"


@pytest.mark.parametrize(
    ("module", "status"), [("no_such_peer.part", "SKIP"), ("numpy.no_such_part", "ERROR")]
)
def test_only_a_whole_missing_package_skips_a_race(declare, module, status):
    (row,) = one_race(declare, "lambda: 1, {'peer': lambda: 1}", setup=f"import {module}")
    assert row.status == status


def test_figures_come_from_the_fastest_peer_and_the_stream(declare, monkeypatch):
    monkeypatch.setattr(timing, "cache_bytes", lambda: 4000)
    monkeypatch.setattr(
        "kernelproof.benchmark.run.interleave", lambda calls, comm: [[9, 2, 1], [8], [3], [6e-6]]
    )
    sides = "lambda: 1, {'slow': lambda: 1, 'quick': lambda: 1}, bytes_moved=4e9"
    quick, slow = one_race(declare, sides)
    assert (quick.peer, quick.fastest, quick.speedup, slow.fastest, slow.speedup) == (
        "quick",
        True,
        1.5,
        False,
        4,
    )
    assert (quick.gb_per_s, quick.bandwidth_gb_per_s, quick.bandwidth_share) == pytest.approx((2, 4, 0.5))


@pytest.mark.parametrize(
    ("target", "speedup", "share", "status"),
    [(2, 2, None, "MET"), (2, 1.99, 0.89, "MISSED"), (2, 1, 0.9, "MET"), (None, 9, 1, "TIMED")],
)
def test_verdict(target, speedup, share, status):
    assert (
        verdict(Row("a", "b", "c", "native", 2, 1, target=target, speedup=speedup, bandwidth_share=share))
        == status
    )


def test_sides_take_turns(monkeypatch):
    order = []
    monkeypatch.setattr(timing, "_turn", lambda call, comm: call())
    timing.interleave([lambda: order.append("a") or 0, lambda: order.append("b") or 0])
    assert order == ["a", "b"] * timing.ROUNDS


def test_selection_by_glob_and_build(declare):
    path = declare("""
        @benchmark(params={"n": [1, 10]}, every_build=True, target=lambda n: n)
        def first(data, n):
            return Race(lambda: n, {"peer": lambda: n})

        @benchmark()
        def second(data):
            return Race(lambda: 1, {"peer": lambda: 1})
    """)
    assert [(row.case, row.target) for row in Runner("native", 1).run(path, ["f*[n=10]"])] == [("n=10", 10)]
    assert {row.benchmark for row in Runner("scalar", 1).run(path)} == {"first"}


def test_a_race_needs_a_peer_and_known_traffic():
    with pytest.raises(ValueError, match="peer"):
        Race(int, {})
    with pytest.raises(ValueError, match="traffic"):
        Race(int, {"peer": int}, traffic="copy")


def test_peers_get_the_workers_and_the_report_fails_on_a_wrong_answer(declare, tmp_path, capsys):
    path = declare("""
        @benchmark(params={"pool": ["OPENBLAS", "NUMEXPR"], "expected": ["3", "4"]})
        def threads(data, pool, expected):
            return Race(lambda: expected, {"peer": lambda: os.environ[f"{pool}_NUM_THREADS"]})
    """)
    assert command(path, "--workers", 3, "--output", tmp_path / "part.tsv").returncode == 0
    rows = report.merge([tmp_path / "part.tsv"], tmp_path / "benchmarks.tsv")
    assert rows["status"].tolist() == ["TIMED", "FAIL"] * 2
    report.plot(rows, tmp_path / "plots")
    assert [file.name for file in (tmp_path / "plots").iterdir()] == ["speedup_races.png"]
    assert report.gate(report.read(tmp_path / "benchmarks.tsv")) == 1
    assert "FAIL races: threads[pool=OPENBLAS,expected=4]" in capsys.readouterr().out
    assert report.gate(rows[rows["status"] == "TIMED"]) == 0
    assert report.gate(rows[:0]) == 1


def test_a_wrong_answer_on_another_rank_shows(declare, tmp_path):
    path = declare("""
        @benchmark(params={"wrong_rank": [1, 2]}, distributed=True)
        def parts(data, comm, wrong_rank):
            return Race(lambda: comm.rank == wrong_rank, {"peer": lambda: False})
    """)
    part = tmp_path / "part.tsv"
    assert (
        command(path, "--ranks", 2, "--output", part, launcher=["mpiexec.gforker", "-n", "2"]).returncode == 0
    )
    rows = csv.DictReader(part.read_text().splitlines(), delimiter="\t")
    assert [(row["ranks"], row["status"]) for row in rows] == [("2", "FAIL"), ("2", "TIMED")]
    assert "a world of 1" in command(path, "--ranks", 2).stderr


def test_a_crash_keeps_the_earlier_rows_and_adds_an_error(declare, tmp_path):
    path = declare("""
        @benchmark(params={"crash": [False, True]})
        def fragile(data, crash):
            return Race(lambda: crash and os._exit(9), {"peer": lambda: False})
    """)
    job = {"files": [str(path)], "select": ["*"], "build": {"name": "native"}, "workers": 1, "ranks": None}
    cells.run_cell(tmp_path / "cell.tsv", job | {"launcher": None, "mpi_library": None})
    assert report.read(tmp_path / "cell.tsv")["status"].tolist() == ["TIMED", "ERROR"]
    cells.run_cell(tmp_path / "cell.tsv", job | {"workers": cells.cores() + 1})
    assert report.read(tmp_path / "cell.tsv")["status"].tolist() == ["SKIP"]


def test_a_custom_build_can_have_any_name():
    config = {
        "builds": ["no-simd/2"],
        "custom_builds": {"no-simd/2": {}},
        "launcher": None,
        "mpi_library": None,
    }
    timed = cells.Cells(config, given={"builds"})
    (name,) = timed.names()
    assert "/" not in name and json.loads(timed.job(name))["build"]["name"] == "no-simd/2"


def test_only_the_command_line_changes_the_cells():
    config = {"workers": [1, 4], "ranks": [3], "builds": ["native", "scalar"], "custom_builds": {}}
    names = cells.Cells(config, given={"ranks", "builds"}).names()
    assert [name.partition("-")[2] for name in names] == [
        "native-w1",
        "scalar-w1",
        "native-w2",
        "native-w1-r3",
    ]
