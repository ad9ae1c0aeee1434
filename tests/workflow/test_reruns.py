"""An edit reruns what depends on it, and nothing else."""

import json
import os
import subprocess

import pytest

KERNEL = """
import numba
from callee import factor

@numba.njit(cache=True)
def scale(x):
    return factor() * x
"""
FIRST = """
from kernel import scale

@check(kernel=scale, reference=lambda x: x + x)
def doubles(data):
    return {"x": data.random_field(5)}
"""
SECOND = """
@check(kernel=lambda x: -x, reference=lambda x: 0 - x, params={"n": [1, 2]})
def negates(data, n):
    return {"x": data.random_field(n)}
"""


@pytest.fixture
def two_suites(project):
    project.write(
        "suites/callee.py", "import numba\n@numba.njit(cache=True)\ndef factor():\n    return 2.0\n"
    )
    project.write("suites/kernel.py", KERNEL)
    project.suite("first", FIRST)
    project.suite("second", SECOND)
    return project


def test_edits_and_partial_runs(two_suites):
    project = two_suites
    assert len(project.jobs_of_run()) == 6
    assert project.jobs_of_run() == set()
    assert project.jobs_of_run("workers=1,2") == {("first", "w2-r1"), ("second", "w2-r1")}

    assert project.jobs_of_run("suites=second", "seed=5") == {
        ("second", job) for job in ("build", "done", "w1-r1")
    }
    assert "Suites left out: first" in (project.results / "summary.md").read_text()
    assert project.jobs_of_run("workers=1,2") == set()

    # The same size and date, which fools Python's bytecode cache, numba's cache and Snakemake.
    callee = project.folder / "suites/callee.py"
    before = callee.stat()
    project.edit("suites/callee.py", "2.0", "3.0")
    os.utime(callee, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.jobs_of_run(expect=1) == {("first", "build"), ("first", "w1-r1")}

    project.edit("suites/callee.py", "3.0", "4 / 2")
    assert "Only what failed last time" in project.run("only_failed=true")
    assert set(project.table()["check"]) == {"doubles"}
    assert "nothing failed last time" in project.run("only_failed=true", expect=2)


def compiled_by_suite(project):
    builds = json.loads((project.results / "run.json").read_text())["builds"]
    return {build["suite"]: build["compiled"] for build in builds}


def test_unchanged_functions_are_borrowed_and_nothing_stale_is(two_suites):
    project = two_suites
    project.write("lib/site-packages/vendor.py", "import numba\nfactor = numba.njit(lambda: 2.0)")
    project.write("suites/stub.py", "def factor(): pass")
    project.write(
        "suites/taught.py",
        "import numba.extending as ext, stub\next.overload(stub.factor)(lambda: lambda: 2.0)",
    )
    for name, imports in {"installed": "vendor", "overloaded": "taught, stub as vendor"}.items():
        project.write(
            f"suites/{name}_kernel.py",
            KERNEL.replace("from callee import factor", f"import {imports}").replace(
                "factor()", "vendor.factor()"
            ),
        )
        project.suite(name, FIRST.replace("from kernel", f"from {name}_kernel"))
    env = {"PYTHONPATH": str(project.folder / "lib/site-packages")}
    project.run("suites=first,installed,overloaded", env=env)

    project.suite("twin", FIRST)
    project.edit("suites/kernel.py", "factor() * x", "x * factor()")
    project.edit("lib/site-packages/vendor.py", "2.0", "3.25")
    project.edit("suites/taught.py", "2.0", "3.0")
    project.run("suites=first,twin,installed,overloaded", flags=["--cores", "1"], env=env, expect=1)
    compiled = compiled_by_suite(project)
    assert compiled["first"] + compiled["twin"] == 1  # `scale` once, and its callee not at all
    statuses = dict(project.table("summary")[["suite", "status"]].values)
    assert statuses == {"first": "PASS", "twin": "PASS", "installed": "FAIL", "overloaded": "FAIL"}


def test_fail_fast_skips_the_rest_and_a_later_run_does_it(project):
    project.suite("second", SECOND.replace("0 - x", "x"))
    project.run("workers=1,2", "fail_fast=true", flags=["--cores", "1"], expect=1)
    assert sorted(project.table("summary")["status"]) == ["FAIL", "SKIP"]
    project.run("workers=1,2", expect=1)
    assert list(project.table()["status"]) == ["FAIL"] * 4


def test_every_kind_of_dependency_reruns_its_suite(project):
    """One suite for each, so that two runs show them all."""
    package = "lib/site-packages/vendor"
    uses = {
        "late_import": ("", "__import__('la' + 'te').VALUE", "1"),
        "late_reference": ("", "1", "__import__('late_' + 'too').VALUE"),
        "constant": ("from constants import VALUE", "1", "VALUE"),
        "declared": ("import os\nFILE = depends_on('../declared.txt')", "os.path.getsize(FILE)", "1"),
        "opened": ("", "1", "int(open('suites/opened.txt').read())"),
        "library": ("import ctypes\nLIB = ctypes.CDLL('./libone.so')", "LIB.one()", "1"),
        "optional": ("try: from fast import VALUE\nexcept ImportError: VALUE = 1", "VALUE", "1"),
        "late_optional": ("from importlib.util import find_spec", "1 + bool(find_spec('fast'))", "1"),
        "package": ("import vendor", "vendor.VALUE", "1"),
    }
    for name, (imports, kernel, reference) in uses.items():
        check = f"@check(kernel=lambda: {kernel}, reference=lambda: {reference})\ndef one(data): return {{}}"
        project.suite(name, f"{imports}\n{check}")

    def set_value(value):
        for module in (
            "suites/late.py",
            "suites/late_too.py",
            "suites/constants.py",
            f"{package}/__init__.py",
        ):
            project.write(module, f"VALUE = {value}")
        project.write("declared.txt", "x" * value)
        project.write("suites/opened.txt", str(value))
        source = project.write("one.c", f"int one(void) {{ return {value}; }}")
        subprocess.run(["cc", "-shared", "-o", project.folder / "libone.so", source], check=True)

    env = {"PYTHONPATH": str(project.folder / "lib/site-packages")}
    set_value(1)
    project.run(env=env)
    assert project.jobs_of_run(env=env) == set()
    set_value(20)
    project.write("lib/site-packages/fast.py", "VALUE = 20")
    project.run(env=env, expect=1)
    assert dict(project.table("summary")[["suite", "status"]].values) == dict.fromkeys(uses, "FAIL")


def test_numbas_variables_and_an_exception_rerun_a_cell(project):
    project.suite(
        "overrun",
        """
        @check(kernel=numba.njit(lambda x: x[len(x)] * 0), reference=lambda x: 0)
        def one_too_far(data):
            return {"x": np.arange(3)}
        """,
    )
    project.run()
    assert "IndexError" in project.run(env={"NUMBA_BOUNDSCHECK": "1"}, expect=1)
    assert project.jobs_of_run(env={"NUMBA_BOUNDSCHECK": "1"}, expect=1) == {("overrun", "w1-r1")}


def test_another_working_directory_has_its_own_kernel(project):
    project.suite("first", FIRST)
    project.write("kernel.py", "def scale(x): return 2 * x")
    project.write("other/kernel.py", "def scale(x): return 3 * x")
    places = f"suite_paths={project.folder / 'suites'}", f"results_dir={project.results}", "workers=1"
    project.run(*places)
    project.folder /= "other"
    project.run(*places, expect=1)


def test_checks_that_a_folder_suite_forgets_to_import_are_refused(project):
    project.suite("folder/checks", SECOND)
    project.suite("folder/more", SECOND.replace("negates", "forgotten"))
    assert "Add `import more`" in project.run(expect=2)


def test_damaged_files_are_never_trusted(two_suites):
    project = two_suites
    project.run("suites=first")
    table = project.table()
    for patterns in (
        ["checks.tsv"],
        ["cache/suites/**/*.bin", "cache/suites/**/w1-r1.json", "cache/suites/*/scan.json"],
    ):
        for path in [path for pattern in patterns for path in project.results.glob(pattern)]:
            os.truncate(path, path.stat().st_size // 2)
        project.run("suites=first")
        assert project.table().equals(table)


def test_a_run_that_cannot_start_leaves_no_green_summary(project):
    project.suite("second", SECOND)
    project.run()
    project.edit("suites/second.py", "def negates", "def negates(")
    project.run(expect=2)
    assert (project.results / "summary.md").read_text().startswith("# NO VERDICT")
    assert not (project.results / "summary.tsv").exists() and not (project.results / "report.html").exists()
    assert (project.results / "previous/summary.md").read_text().startswith("# PASS")
