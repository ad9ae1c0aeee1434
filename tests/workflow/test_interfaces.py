"""The ways in: the command from a wheel, a Snakemake module, pytest, and the examples."""

import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent
LOCAL_MPI = {"UCX_TLS": "self,sm", "FI_PROVIDER": "shm"}


def test_the_tutorial_from_a_wheel_in_an_environment_that_is_not_active(project, root, tmp_path):
    venv = tmp_path / "an env's folder"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    # The dependencies come from this environment, whose link to the checkout is not followed.
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, root], check=True)
    install = ["--python", venv / "bin/python", "install", "--no-deps", "--ignore-installed"]
    subprocess.run([*pip, *install, *tmp_path.glob("*.whl")], check=True)

    def kernelproof(*arguments):
        return project.call(
            [venv / "bin/kernelproof", *arguments], {"PATH": "/usr/bin:/bin", "PYTHONPATH": ""}
        )

    assert "exists already" in kernelproof("init").stdout
    shutil.rmtree(project.folder / "config")
    assert kernelproof("init").returncode == 0
    assert "periodic_laplacian  3 cases" in kernelproof("list").stdout
    passed = kernelproof("run")
    assert passed.returncode == 0 and "none ran under MPI" in passed.stdout
    project.edit("suites/example.py", "/ dx**2\n    return", "/ np.float32(dx**2)\n    return")
    failed = kernelproof("run", "--config", "workers=1")
    assert failed.returncode == 1 and "FAIL example/periodic_laplacian[n=33]" in failed.stdout
    built_in = kernelproof(
        "list", "--config", f"suite_paths={packages}/kernelproof/_workflow/workflow/suites", "suites=scalar"
    )
    assert built_in.returncode == 0 and not (packages / "kernels").exists()


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["mine.py"], "--config suite_paths=mine.py"),
        (["--workers", "2"], "--config workers="),
        (["--config", "workers=1", "mutation"], "A target goes before --config"),
        (["--config", "threads=2"], "Did you mean 'workers'?"),
    ],
)
def test_a_slip_on_the_command_line_gets_advice(project, arguments, advice):
    done = project.call([BIN / "kernelproof", "run", *arguments])
    assert done.returncode == 2 and advice in done.stdout


def test_the_workflow_is_a_snakemake_module(project):
    project.suite("mine", "@check(kernel=lambda: 1, reference=lambda: 2)\ndef wrong(data): return {}")
    project.write("config/config.yaml", "samples: [a]\nchecks: {suite_paths: suites, workers: 1}")
    project.write(
        "Snakefile",
        """
        from kernelproof import SNAKEFILE

        configfile: "config/config.yaml"

        module kernelproof:
            snakefile: SNAKEFILE
            config: config["checks"]

        use rule * from kernelproof as kernelproof_*
        """,
    )
    done = project.call([BIN / "snakemake", "--cores", "2", "kernelproof_gate"])
    assert done.returncode == 1 and "FAIL mine/wrong" in done.stdout, done.stdout


def test_pytest_collects_suites_and_never_uses_stale_code(project):
    for name, value in [("a", 1), ("b", 2)]:
        project.write(f"suites/{name}/reference.py", f"def value(): return {value}")
        project.write(
            f"suites/{name}/callee.py", f"import numba\n@numba.njit(cache=True)\ndef value(): return {value}"
        )
        project.suite(
            f"{name}/checks",
            """
            import callee, reference
            @numba.njit(cache=True)
            def kernel(): return callee.value()
            @check(kernel=kernel, reference=reference.value, params={"n": [1, 2]})
            def same(data, n): return {}
            """,
        )
    assert "4 passed" in project.call([BIN / "pytest", "suites"]).stdout
    project.edit("suites/b/callee.py", "return 2", "return 3")
    output = project.call([BIN / "pytest", "suites"]).stdout
    assert "2 failed, 2 passed" in output and "actual 3, expected 2" in output


def test_checks_and_ordinary_tests_share_a_file(project):
    project.write("my_kernels.py", "def double(x): return 2 * x")
    project.suite(
        "test_mixed",
        """
        from my_kernels import double
        def test_plain(): assert_close(double(1.0), 2.0)
        @check(kernel=double, reference=lambda x: x + x, params={"t": ["f8", "f4"]},
               tolerance=Tolerance(rtol=1e-3))
        def test_loose(data, t): return {"x": data.random_field(3, dtype=t)}
        """,
    )
    output = project.call([BIN / "pytest"]).stdout
    assert "1 failed, 2 passed" in output and "looser than rtol=1e-07" in output


@pytest.mark.parametrize(
    ("flags", "counts"), [(["-k", "not 3"], "1 failed, 2 passed"), (["-n", "2"], "2 failed, 4 passed")]
)
def test_pytest_judges_a_whole_check_from_any_share_of_its_cases(project, flags, counts):
    project.suite(
        "shared_out",
        """
        sizes = {"n": [0, 3]}
        @check(kernel=lambda x: 2 * x, reference=lambda x: x + x, params=sizes)
        def empty_at_first(data, n): return {"x": np.ones(n)}
        @check(kernel=lambda x: 2 * x, reference=lambda x: x + x, params=sizes)
        def only_nan(data, n): return {"x": np.full(n, np.nan)}
        @check(kernel=lambda x: 2 * x, reference=lambda x: x + x, params=sizes,
               tolerance=Tolerance(atol=1e-9))
        def tiny_at_first(data, n): return {"x": np.full(2, n + 1e-6)}
        """,
    )
    output = project.call([BIN / "pytest", "suites/shared_out.py", *flags]).stdout
    assert counts in output and "nothing was checked" in output, output


@pytest.mark.parametrize(
    ("fault", "code", "said"), [("pass", 0, "3 passed"), ("1 / (comm.rank - 1)", 1, "ZeroDivisionError")]
)
def test_pytest_under_mpiexec(project, root, fault, code, said):
    source = (root / "examples/mpi_reduction/checks.py").read_text()
    project.write(
        "mine.py", source.replace("    return comm.allreduce", f"    {fault}\n    return comm.allreduce")
    )
    done = project.call([BIN / "mpiexec.gforker", "-n", "2", BIN / "pytest", "-q", "mine.py"], LOCAL_MPI)
    assert bool(done.returncode) == code and said in done.stdout, done.stdout


def test_the_examples_pass(project, root):
    names = ["numba_stencil", "mpi_reduction", "c_kernel", "jax_kernel"]
    for name in names:
        shutil.copytree(root / "examples" / name, project.folder / "suites" / name)
    build = "cc -O2 -fopenmp -shared -fPIC horner.c -o libhorner.so"
    subprocess.run(build.split(), cwd=project.folder / "suites/c_kernel", check=True)
    project.run("workers=2", "ranks=1,3")
    cells = project.table("summary")
    assert set(cells["suite"]) == set(names) and list(cells["status"]) == ["PASS"] * 5
