import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from kernelproof import tables

# The first example of a test may compile a kernel, so no deadline fits.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public meshes, matrices and known answers, which the repository does not hold."""
    folder = os.environ.get("KERNELPROOF_TEST_DATA")
    if not folder:
        pytest.skip("KERNELPROOF_TEST_DATA does not name the folder of public test data")
    return Path(folder)


ROOT = Path(__file__).resolve().parents[1]
BIN = Path(sys.executable).parent
HEADER = "import numba\nimport numpy as np\nfrom kernelproof import *\n"


class Project:
    """A user's folder, in which the workflow runs as a separate process."""

    def __init__(self, folder, harness_cache):
        self.folder, self.results = folder, folder / "results"
        (self.results / "cache").mkdir(parents=True)
        # Saves each test the two seconds in which the comparator compiles.
        (self.results / "cache" / "harness").symlink_to(harness_cache)
        self.write("config/config.yaml", "suite_paths: [suites]\nworkers: 1\nranks: 1\nrepeats: 0\n")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def suite(self, name, text):
        return self.write(f"suites/{name}.py", HEADER + textwrap.dedent(text))

    def edit(self, name, old, new):
        path = self.folder / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def command(self, *config, flags=()):
        return [
            str(BIN / "kernelproof"),
            "run",
            "--cores",
            "2",
            *flags,
            *(["--config", *config] if config else []),
        ]

    def call(self, command, env=None, **options):
        merged = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "timeout": 600}
        return subprocess.run(command, cwd=self.folder, env=os.environ | (env or {}), **merged, **options)

    def run(self, *config, flags=(), expect=0, env=None):
        done = self.call(self.command(*config, flags=flags), env)
        assert done.returncode == expect, done.stdout
        return done.stdout

    def table(self, name="checks"):
        return tables.read(self.results / f"{name}.tsv")

    def log(self):
        return max((self.results / "logs").iterdir()).read_text()

    def records(self):
        """When each record of a build, reference or run job was written."""
        suites = self.results / "cache" / "suites"
        found = [*suites.glob("*/runs/*/[bw]*.json"), *suites.glob("*/references/*/done.json")]
        return {path: path.stat().st_mtime_ns for path in found}

    def jobs_of_run(self, *config, **options):
        """Run, and tell which jobs did, as (suite, "build" or "done" or a cell such as "w1-r1")."""
        before = self.records()
        self.run(*config, **options)
        return {(path.parts[-4], path.stem) for path, _ in self.records().items() - before.items()}


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    harness_cache = tmp_path_factory.mktemp("harness")
    return lambda name="project": Project(tmp_path_factory.mktemp("user") / name, harness_cache)


@pytest.fixture
def project(new_project):
    return new_project()


@pytest.fixture(scope="session")
def root():
    """The checkout."""
    return ROOT
