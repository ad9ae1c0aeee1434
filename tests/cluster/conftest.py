import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

PROGRAMS = ["munged", "slurmctld", "slurmd", "sbatch", "ip", "unshare", "nsenter"]
UNSHARE = ["unshare", "--pid", "--kill-child", "--mount-proc", "--net", "--uts", "--ipc"]
PATH = os.pathsep.join([str(Path(sys.executable).parent), "/usr/sbin", "/usr/bin", "/sbin", "/bin"])


class Login:
    """The login host of the test cluster."""

    def __init__(self, pid, env):
        self._enter = ["nsenter", f"--target={pid}", "--mount", "--net", "--uts", "--ipc", "--pid"]
        self._env = env

    def start(self, *command, folder="/"):
        return subprocess.Popen(
            [*self._enter, "env", f"--chdir={folder}", *command],
            env=self._env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def output(self, *command):
        return self.start(*command).communicate(timeout=60)[0]


@pytest.fixture(scope="module")
def login():
    """A real Slurm with two nodes of four CPUs, on a network that nothing outside can reach."""
    if missing := [name for name in PROGRAMS if not shutil.which(name, path=PATH)]:
        pytest.skip(f"{', '.join(missing)} not installed; .ci/install-cluster installs them on Debian")
    for plugin in ("slurm", "cluster_generic"):
        pytest.importorskip(
            f"snakemake_executor_plugin_{plugin}", reason="kernelproof[cluster] is not installed"
        )
    own = ("SLURM_", "SBATCH_", "SRUN_")  # of a real cluster that the tests may be running on
    env = {name: value for name, value in os.environ.items() if not name.startswith(own)} | {"PATH": PATH}
    if subprocess.run([*UNSHARE, "true"], env=env, capture_output=True).returncode:
        pytest.skip("making private namespaces needs root")
    # Not tmp_path: Slurm's sockets need a short path.
    with tempfile.TemporaryDirectory(prefix="slurm") as scratch:
        boot = [*UNSHARE, Path(__file__).with_name("boot"), scratch]
        with subprocess.Popen(boot, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cluster:
            if cluster.stdout.readline() != b"ready\n":
                logs = [log.read_text() for log in Path(scratch).glob("*.log")]
                pytest.fail("\n".join(["Slurm did not start", *logs]))
            yield Login(psutil.Process(cluster.pid).children()[0].pid, env | {"TMPDIR": scratch})
