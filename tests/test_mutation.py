"""The target `mutation`, run as a user runs it."""

import ast
import json
import shutil
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

import pytest

from kernelproof.errors import UsageError
from kernelproof.mutation import equivalents, mutants

ROOT = Path(__file__).parents[1]

KERNELS = """
import os

import numba
import numpy as np

WEIGHT = 0.5


@numba.njit
def scaled(x):
    return x * WEIGHT


@numba.njit(cache=True)
def weigh(x):
    return scaled(x)


def total(x, comm):
    return comm.allreduce(np.array_split(x, comm.size)[comm.rank].sum())


def settle(x):
    done = False
    while not done:
        done |= True
        if not done:
            os.abort()
    if x is None:
        return -x
    return x


def unchecked(x):
    return x < "<script>"
"""

SUITE = """
import kernels

from kernelproof import check


def halve(x):
    return x / 2


def wrapper(x):
    return kernels.weigh(x[0 : len(x)])


@check(kernel=wrapper, reference=halve)
def weigh(data):
    return {"x": data.random_field(3 + 4)}


@check(kernel=kernels.total, reference=lambda x: x.sum(), distributed=True)
def total(data):
    return {"x": data.random_field(9)}


@check(kernel=kernels.settle, reference=lambda x: x)
def settle(data):
    return {"x": 1}
"""

OVERLOADED = """
import numba
from numba.extending import overload

from kernelproof import check


def flip(x):
    pass


@overload(flip)
def _flip(x):
    return lambda x: -x


@numba.njit
def kernel(x):
    return flip(x)


@check(kernel=kernel, reference=lambda x: 0 - x)
def flipped(data):
    return {"x": 3.0}
"""


def run(project, *config, **mutation):
    project.run(*config, f"mutation={json.dumps(mutation)}", flags=["mutation"])
    return project.table("mutation").astype(object).fillna("")


def one(table, after):
    (row,) = table[table.after == after].itertuples()
    return row


@pytest.fixture(scope="module")
def planted(new_project):
    project = new_project()
    project.write("kernels.py", KERNELS)
    project.write("suite.py", SUITE)
    table = run(project, "suite_paths=suite.py", "ranks=1,2", sample=25, tolerances=["3e-6", "auto"])
    return project.folder, table


def test_only_kernel_code_is_mutated_and_no_file_changes(planted):
    folder, table = planted
    assert set(table.file) == {"kernels.py"}
    assert (folder / "kernels.py").read_text() == KERNELS


def test_a_fault_in_a_compiled_callee_or_constant_reaches_its_cached_caller(planted):
    for after in ("return x / WEIGHT", "WEIGHT = 0.5000000005"):
        assert one(planted[1], after).killed_by == "suite: weigh[default]"


def test_a_loose_tolerance_misses_a_small_fault(planted):
    table = planted[1].set_index("after")
    assert list(table.loc["WEIGHT = 0.5000000005", ["rtol=3e-06", "auto"]]) == ["survived", "killed"]
    assert list(table.loc["return x / WEIGHT", ["rtol=3e-06", "auto"]]) == ["killed", "killed"]


def test_a_skipped_reduction_dies_on_two_ranks(planted):
    (row,) = planted[1].query("fault == 'skipped_exchange'").itertuples()
    assert (row.status, row.killed_by) == ("killed", "suite: total[default] on 2 ranks")


def test_a_crash_is_a_kill(planted):
    row = one(planted[1], "done &= True")
    assert row.status == "killed"
    assert "SIGABRT" in row.message


def test_unreached_lines_survive_and_the_page_escapes_them(planted):
    folder, table = planted
    for after in ("return x", "return x <= '<script>'"):
        row = one(table, after)
        assert (row.status, row.cases) == ("survived", 0)
    page = (folder / "results" / "mutation.html").read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page


def test_a_hang_is_killed_an_overload_is_not_stale_and_what_does_not_compile_is_invalid(project):
    more = """
@numba.njit
def pick(x):
    return (x, x)[1]


def wait(x):
    while not x:
        pass
    return x


check(name="pick", kernel=pick, reference=lambda x: x)(flipped)
check(name="wait", kernel=wait, reference=lambda x: x)(flipped)
"""
    project.write("suites/suite.py", OVERLOADED + more)
    table = run(project, sample=25)
    assert one(table, "return lambda x: x").status == "killed"
    assert one(table, "return (x, x)[2]").status == "invalid"
    assert one(table, "while x:").message.startswith("timed out")
    assert len(table) == 3


def test_an_edit_to_a_named_file_that_no_check_imports_is_seen(project):
    project.write("package/__init__.py", "")
    project.write("package/used.py", "def copy(x):\n    return x\n")
    project.suite(
        "suite",
        """
        from package.used import copy

        check(name="copy", kernel=copy, reference=lambda x: x)(lambda data: {"x": 1})
        """,
    )
    for before, after in (("x < y", "x <= y"), ("x > y", "x >= y")):
        project.write("package/unused.py", f"def order(x, y):\n    return {before}\n")
        assert list(run(project, sample=1, files=["package/unused.py"]).after) == [f"return {after}"]


def test_a_failing_baseline_gives_no_score(project):
    project.write("suites/suite.py", OVERLOADED.replace("0 - x", "x"))
    assert "must pass before any fault is planted" in project.run(flags=["mutation"], expect=1)
    assert not (project.results / "mutation.tsv").exists()


def test_the_weak_example_scores_low_and_its_survivors_die_once_it_is_strengthened(project):
    ignored = shutil.ignore_patterns("results", ".*")
    shutil.copytree(ROOT / "examples" / "weak_suite", project.folder, ignore=ignored, dirs_exist_ok=True)
    weak = run(project, sample=40, batch=20)
    assert (weak.status == "killed").mean() < 0.5
    strong = run(project, "suite_paths=strong.py", sample=40, batch=20, only_survivors=True)
    assert list(strong.id) == list(weak.id)
    assert list(strong.carried) == list(weak.status != "survived")
    assert list(strong.status == "survived") == list(strong.equivalent != "")


def test_a_sample_of_a_built_in_suite(project):
    project.write(
        "config/config.yaml", "suites: stencils\nselect: [nudge, cut_off*, vertical*]\nworkers: 1\n"
    )
    table = run(project, sample=6)
    assert len(table) == 6
    assert table.file.str.startswith("physkern/").all()
    assert (table.status == "killed").any()


def test_every_mutant_changes_the_code_and_moves_no_line():
    path = str(ROOT / "kernels" / "physkern" / "mpi.py")
    original, found = mutants.read(path), [mutant for mutant, _ in mutants.of_file(path)]
    assert len({mutant.id for mutant in found}) == len(found) > 30
    for mutant in found:
        assert mutant.source().count("\n") == original.count("\n")
        assert ast.dump(ast.parse(mutant.source())) != ast.dump(ast.parse(original))


def test_an_id_outlasts_edits_elsewhere(tmp_path):
    ids = []
    for name, head in (("before", ""), ("after", "# µ\ndef other(y):\n    return y + 1\n")):
        (tmp_path / name).mkdir()
        (tmp_path / name / "kernels.py").write_text(head + KERNELS)
        ids.append({mutant.id for mutant, _ in mutants.of_file(str(tmp_path / name / "kernels.py"))})
    assert ids[0] < ids[1]


@pytest.mark.parametrize(
    "entries", ["[{before: x}]", "[{reason: why}]", "[{befor: x, reason: why}]", "[[1]]", "{before: x}"]
)
def test_a_bad_list_of_equivalents_is_refused(tmp_path, entries):
    (tmp_path / "list.yaml").write_text(f"kernel.py: {entries}")
    with pytest.raises(UsageError, match=r"list\.yaml: kernel\.py"):
        equivalents.load(tmp_path / "list.yaml")


def test_each_listed_equivalent_still_matches_a_mutant():
    @cache
    def mutants_of(file):
        return [m for path in (ROOT / "kernels").glob(file) for m, _ in mutants.of_file(str(path))]

    @cache
    def row(mutant):
        return vars(mutant) | mutant.describe() | {"file": mutants.short_name(mutant.path)}

    def matches(entry):
        # Describing a mutant parses its file twice, so the cheap fields narrow them down first.
        globs = {key: entry.get(key, "*") for key in equivalents.GLOBS}
        near = (m for m in mutants_of(entry["file"]) if all(fnmatch(vars(m)[k], globs[k]) for k in globs))
        return any(equivalents.reason([entry], row(m)) for m in near)

    entries = equivalents.load(ROOT / "workflow" / "suites" / "equivalents.yaml")
    assert entries and [entry for entry in entries if not matches(entry)] == []
