"""What a job may and may not do on a node. These need no Slurm."""

import os
import platform
import shutil
import subprocess
import sys

import pytest

from kernelproof.discover import ROOT
from kernelproof.files import read_record

# This machine has one kind of CPU, so LLVM is told that it has another.
OTHER_CPU = """
import llvmlite.binding as llvm
features = llvm.get_host_cpu_features()
features.update({{name: False for name in features if name.startswith({lacking!r})}})
llvm.get_host_cpu_features = lambda: features
if {model!r}:
    llvm.get_host_cpu_name = lambda: {model!r}
"""


def python(folder, *arguments, **env):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=os.environ | env).returncode


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The folder of a finished run of the starter suite, and the record of its one cell."""
    folder = tmp_path_factory.mktemp("starter")
    assert python(folder, "kernelproof", "init") == 0
    assert python(folder, "kernelproof", "run", "--config", "workers=2") == 0
    [cell] = folder.glob("results/cache/suites/example/runs/native-*/w2-r1.json")
    return folder, cell


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the other CPUs are x86-64")
@pytest.mark.parametrize(
    ("model", "lacking", "compiles"),
    [("", (), False), ("x86-64", (), True), ("", ("popcnt",), True)],
    ids=["same", "other model", "fewer instructions"],
)
def test_native_code_is_reused_only_on_the_same_cpu(finished, tmp_path, model, lacking, compiles):
    folder, cell = finished
    (tmp_path / "sitecustomize.py").write_text(OTHER_CPU.format(model=model, lacking=lacking))
    assert python(folder, "kernelproof.stages.run", cell, PYTHONPATH=str(tmp_path)) == 0
    record = read_record(cell)
    assert not record["retry"]
    assert bool(record["compiled"]) == compiles


@pytest.mark.parametrize(("edit", "code"), [("seed: 1", 0), ("no_such_key: 1", 2)])
def test_a_job_leaves_the_tables_alone_when_the_config_changed_while_it_queued(finished, edit, code):
    folder, cell = finished
    config, results = folder / "config/config.yaml", folder / "results"
    shutil.copy(config, folder / "kept.yaml")
    before = (results / "summary.md").read_text(), sorted(results.glob("cache/suites/*/runs/*"))
    config.write_text(f"{config.read_text()}\n{edit}\n")
    as_on_a_node = ["--snakefile", ROOT / "Snakefile", "--mode=remote", "--cores=1", "--force"]
    try:
        assert python(folder, "snakemake", *as_on_a_node, cell.relative_to(folder)) == code
    finally:
        shutil.move(folder / "kept.yaml", config)
    assert ((results / "summary.md").read_text(), sorted(results.glob("cache/suites/*/runs/*"))) == before
