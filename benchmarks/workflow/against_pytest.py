"""Times the workflow from nothing, warm, after an edit and idle, and pytest on the same cells.

It works in a scratch copy of physkern and the suites. Arguments go to `--config`, as in `suites=spatial`.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import physkern
from kernelproof import launch
from kernelproof.discover import BUILT_IN
from kernelproof.spec import Spec
from kernelproof.stages.run import parse

EDITED = "physkern/space/laplace.py"


def seconds(command, env=None, last_line="", ranks=1):
    """Until each rank has printed a line with `last_line`, if given: a launcher may idle before it exits."""
    start, lines, stop = time.perf_counter(), [], None
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, env=env, text=True, **pipes) as process:
        for line in process.stdout:
            lines.append(line)
            if last_line and not stop and sum(said.count(last_line) for said in lines) == ranks:
                stop = time.perf_counter()
    if process.returncode:
        sys.exit(f"{command} failed:\n{''.join(lines[-50:])}")
    return (stop or time.perf_counter()) - start


def workflow(*config):
    return seconds(
        [launch.BIN / "kernelproof", "run", "--config", "suite_paths=suites", *sys.argv[1:], *config]
    )


def forget(*kinds):
    for kind in kinds:
        for folder in Path("results/cache/suites").glob(f"*/{kind}"):
            shutil.rmtree(folder)


def cells():
    """The spec, workers and ranks of each cell that the last run ran."""
    (manifest,) = Path("results/cache").glob("manifest-*.json")
    paths = map(Path, json.loads(manifest.read_text())["cells"])
    found = [(Spec.load(path.parent), *parse(path)) for path in paths]
    return [cell for cell in found if not cell[0].build.skip_reason()]


def pytest(spec, workers, ranks):
    """One cell, with just the cases that the workflow runs in it, and no other plugin."""
    arguments = ["-q", "-p", "kernelproof.pytest_plugin", spec.file, *["-m", "distributed"] * (ranks > 1)]
    env = launch.environment(spec.build, workers) | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    cache = f"--override-ini=cache_dir={Path.cwd()}/pytest/{spec.suite}-{spec.build.name}"
    return seconds(launch.command("pytest", [*arguments, cache], ranks), env, " passed", ranks)


def say(name, value, baseline=None):
    print(f"{name:48}{value:7.1f} s" + (f"{baseline / value:7.1f}×" if baseline else ""), flush=True)


def main():
    say("workflow, from nothing", workflow())
    matrix = cells()
    for spec in {spec.folder: spec for spec, _, _ in matrix}.values():
        pytest(spec, 2, 1)  # fills its cache of compiled code
    baseline = sum(pytest(*cell) for cell in matrix)
    say(f"pytest on {len(matrix)} cells, compiled", baseline)
    forget("runs", "references")
    say("workflow, compiled, one call a case as in pytest", workflow("repeats=0"), baseline)
    forget("runs", "references")
    say("workflow, compiled", workflow(), baseline)
    with Path(EDITED).open("a") as file:
        file.write("# An edit.\n")
    say(f"workflow, after an edit to {Path(EDITED).name}", workflow(), baseline)
    say("workflow, with nothing to do", workflow())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(Path(physkern.__file__).parent, Path(scratch, "physkern"))
        shutil.copytree(BUILT_IN, Path(scratch, "suites"))
        os.environ["PYTHONPATH"] = scratch
        os.chdir(scratch)
        main()
