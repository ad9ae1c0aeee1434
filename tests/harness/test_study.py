import subprocess
import sys

import pandas as pd
import pytest

SUITE = """
import os
import numpy as np
from kernelproof import check

def difference(u):
    return 0.1 * u[1:] - 0.1 * u[:-1]

@check(kernel=difference, reference=lambda u: 0.1 * np.diff(u), params={"n": [3, 500, 5000]})
def derivative(data, n):
    return {"u": data.random_field(n)}

@check(kernel=lambda u: u * (2 + 1e-8), reference=lambda u: 2 * u)
def wrong(data):
    return {"u": data.smooth_field(9)}

@check(kernel=lambda u: np.log(u - 5), reference=lambda u: np.log2(u - 5) * np.log(2))
def narrow_domain(data):
    return {"u": data.random_field(9, low=7, high=8)}

@check(kernel=lambda u: os._exit(3), reference=lambda u: -u)
def crashes(data):
    return {"u": data.random_field(9)}

@check(kernel=lambda n: n + n, reference=lambda n: 2 * n)
def integers(data):
    return {"n": data.index_field(9)}
"""


def run_study(folder, *config):
    (folder / "mine.py").write_text(SUITE)
    command = [sys.executable, "-m", "kernelproof", "run", "tolerance_study", "--cores", "1", "--config"]
    return subprocess.run(
        [*command, "suite_paths=mine.py", *config], cwd=folder, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    finished = run_study(folder, "study={seeds: 5, max_values: 1000}")
    assert finished.returncode == 0, finished.stderr
    return folder / "results"


@pytest.fixture(scope="module")
def table(results):
    return pd.read_csv(results / "tolerance_study.tsv", sep="\t").fillna({"skipped": ""})


def test_a_users_suite_is_studied_in_every_variant(results, table):
    rows = table.query("operator == 'derivative'")
    assert (
        len(rows.drop_duplicates(["kind", "range", "precision", "tolerance"])) == len(rows) == 2 * 2 * 2 * 3
    )
    assert set(rows.case) == {"n=500"} and set(rows.seeds) == {5}
    assert all(
        (results / "tolerance_study" / name).stat().st_size for name in ("errors.png", "tolerances.png")
    )


def test_auto_tells_faults_from_rounding_where_a_fixed_rtol_cannot(table):
    rows = table.query("operator == 'derivative'")
    auto, loose = (
        rows.query("tolerance == 'auto'"),
        rows.query("tolerance == 'rtol=3e-6' and precision == 'f64'"),
    )
    assert not auto.false_alarms.any()
    assert set(auto.query("kind == 'random'").eval("faults_caught / faults_planted")) == {1}
    assert loose.faults_missed.str.contains("bias of 1e-06").all()
    strict = rows.query("tolerance == 'rtol=1e-7' and precision == 'f32'")
    assert (strict.false_alarms == 5).all() and not strict.faults_caught.any()


def test_smooth_inputs_hurt_a_difference_of_products(table):
    assert set(table.query("operator == 'derivative' and range == '[1, 2)'").smooth_inputs) == {"hurt"}


def test_a_wrong_kernel_is_pointed_out(results):
    assert "**`auto` failed wrong.**" in (results / "tolerance_study.md").read_text()


def test_what_cannot_be_studied_says_why(table):
    reasons = table.groupby("operator").skipped.agg(set)
    assert reasons["narrow_domain"] == {"the reference gives NaN", ""}
    assert set(table.query("operator == 'narrow_domain' and skipped == ''").range) == {"declared"}
    assert reasons["crashes"] == {"the process exited with code 3"}
    assert reasons["integers"] == {"it draws no floats with random_field or smooth_field"}


def test_a_dry_run_of_another_study_removes_nothing(results):
    records = set(results.glob("cache/study/*/*/f*.json"))
    assert run_study(results.parent, "study={seeds: 6}", "--dry-run").returncode == 0
    assert records and set(results.glob("cache/study/*/*/f*.json")) == records


def test_a_study_of_nothing_fails(tmp_path):
    finished = run_study(tmp_path, "select=integers", "study={precisions: f64}")
    assert finished.returncode != 0 and "nothing to study" in finished.stdout + finished.stderr
