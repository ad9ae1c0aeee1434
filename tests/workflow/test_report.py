"""The report in a real browser, and drift against a baseline."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from kernelproof import drift
from kernelproof.errors import UsageError
from kernelproof.report import failure, scaling

NAME = '=<img src=x onerror="alert(1)">\t\'$x$'
SUITE = f"""
FAULT, ORDER = 0, 1

def smooth(u):
    out = u + np.roll(u, 1, 0)
    out[-1, 5] += FAULT
    return out

@check(kernel=smooth, reference=lambda u: np.roll(u, 1, 0) + u, name={NAME!r})
def grid(data):
    return {{"u": data.random_field(40, 700)}}

@check(kernel=lambda x: np.cumsum(x[::ORDER])[-1], reference=lambda x: x.sum())
def total(data):
    return {{"x": data.random_field(1000)}}

@check(kernel=lambda: 1.00001, reference=lambda: 1.0, tolerance=Tolerance(rtol=1e-4, reason="stops <early>"))
def solver(data):
    return {{}}
"""


@pytest.fixture(scope="module")
def runs(new_project):
    """A passing run, kept in `good/` and as a baseline, then a failing one."""
    project = new_project()
    project.suite("a <b>", SUITE)
    project.run("workers=1,2", "repeats=3")
    shutil.copytree(project.results, project.folder / "good", ignore=shutil.ignore_patterns("cache"))
    project.kernelproof = lambda *arguments: project.call([project.command()[0], *arguments])
    assert project.kernelproof("baseline", "baseline.json").returncode == 0
    project.edit("suites/a <b>.py", "= 0, 1", "= 1e-6, -1")
    project.output = project.run("repeats=3", "baseline=baseline.json", expect=1)
    return project


@pytest.fixture(scope="module")
def browse():
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)

        def open_offline(path):
            page, requests = browser.new_context(offline=True).new_page(), []
            page.on("request", lambda request: requests.append(request.url))
            page.goto(path.as_uri())
            assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
            assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
            return page

        yield open_offline


def test_a_passing_report(runs, browse):
    page = browse(runs.folder / "good/report.html")
    expect(page.locator("#verdict")).to_have_text("PASS")
    expect(page.locator("#matrix td.PASS")).to_have_count(2)
    expect(page.locator("#failures")).to_have_count(0)
    expect(page.locator("#loose")).to_contain_text("rtol=0.0001: stops <early>")
    expect(page.locator("#bits")).to_contain_text("In 3 of 3 checks")
    expect(page.locator("#scaling svg")).to_have_count(3)
    expect(page.locator("#scaling circle")).to_have_count(6)
    expect(page.locator("#run")).to_contain_text("numba")


def test_a_failing_report(runs, browse):
    page = browse(runs.results / "report.html")
    expect(page.locator("h2").first).to_have_text("Failures")
    expect(page.locator("#failures h3")).to_contain_text(f"a <b>/{NAME}")
    expect(page.locator("#failures td").first).to_have_text("[39, 5]")
    expect(page.locator("#failures img")).to_have_count(1)
    expect(page.locator("#drift")).to_contain_text("PASS -> FAIL")


@pytest.mark.parametrize("dtype", ["f4", "i8", "U1", "S1", "m8[s]"])
def test_a_wrong_element_of_any_type_is_found(tmp_path, dtype):
    arrays = {"actual/x": np.array([1, 2, 3]).astype(dtype), "expected/x": np.array([1, 5, 3]).astype(dtype)}
    np.savez(tmp_path / "saved.npz", **arrays)
    assert [element["index"] for element in failure.inspect(tmp_path / "saved.npz", "x").elements] == [[1]]


def test_an_axis_has_round_ticks_that_cover_its_data():
    assert scaling.ticks(0.037) == pytest.approx([0, 0.01, 0.02, 0.03, 0.04])
    assert scaling.ticks(12, least_step=1) == [0, 5, 10, 15]
    assert scaling.ticks(2, least_step=1) == [0, 1, 2]


def test_names_stay_text(runs):
    (case,) = ElementTree.parse(runs.results / "junit.xml").findall(".//testcase[failure]")
    assert case.get("name") == NAME and NAME in set(runs.table()["check"])
    assert "\t'=<img" in (runs.results / "checks.tsv").read_text().replace('"', "")
    prose = [
        line for line in (runs.results / "summary.md").read_text().splitlines() if not line.startswith("    ")
    ]
    assert "<" not in "".join(prose)


def test_diff_names_what_changed(runs):
    done = runs.kernelproof("diff", "baseline.json", "results")
    assert done.returncode == 1 and done.stdout in runs.output
    found = drift.changes(drift.read(runs.folder / "baseline.json"), drift.read(runs.results))
    assert [len(found[kind]) for kind in ("changed verdict", "changed bits", "vanished")] == [1, 1, 3]
    assert found["changed bits"][0].startswith("a <b>/total ")
    same = runs.kernelproof("diff", "baseline.json", "good")
    assert (same.returncode, same.stdout) == (0, "no drift\n")


def baseline(fraction=0.1, seconds=1.0, cpu="a", seed=0):
    entry = drift.Entry(
        "suite", "check", "native", 1, 1, "PASS", 1, str(seed), fraction, seconds, seconds * 1.1
    )
    return drift.Baseline(1, "", seed, {}, {"host": cpu}, [entry])


@pytest.mark.parametrize(
    ("new", "kinds"),
    [
        (baseline(seconds=2), ["slower"]),
        (baseline(seconds=0.5), ["faster"]),
        (baseline(seconds=1.3), []),
        (baseline(seconds=2, cpu="b"), []),
        (baseline(fraction=0.5), ["grown error"]),
        (baseline(fraction=0.5, seed=1), []),
    ],
)
def test_only_a_real_move_is_drift(new, kinds):
    assert list(drift.changes(baseline(), new)) == kinds


def test_a_baseline_of_another_format_is_refused(runs):
    later = json.loads((runs.folder / "baseline.json").read_text()) | {"kernelproof_baseline": 2}
    with pytest.raises(UsageError, match="not a baseline of format 1"):
        drift.read(runs.write("later.json", json.dumps(later)))
