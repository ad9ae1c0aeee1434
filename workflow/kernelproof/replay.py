"""Reruns one case of one cell: the stored input bytes, through today's kernel and reference."""

import faulthandler
import functools
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kernelproof import launch
from kernelproof.errors import UsageError, describe, unknown
from kernelproof.rows import PASS, Row, refusals
from kernelproof.spec import Spec, token
from kernelproof.stages.run import parse

# gforker closes a rank's output at the first other byte.
ASCII = {"PYTHONIOENCODING": "ascii:backslashreplace"}


def replay(cell: Path, case: str, pdb: bool = False, under: str = "") -> int:
    """`case` is a name or its token. `under` is a command, such as `gdb --args`, that starts each rank."""
    spec, (workers, ranks) = Spec.load(cell.parent), parse(cell)
    names = [name.id for name in spec.cases_on(ranks)]
    case_id = next((name for name in names if case in (name, token(name))), None)
    if case_id is None:
        raise UsageError(unknown("case", case, names))
    if reason := spec.build.skip_reason():
        raise UsageError(reason)
    arguments = [str(cell.absolute()), token(case_id), *["--pdb"] * pdb]
    command = launch.command("kernelproof.replay", arguments, ranks, spec.launcher)
    python = command.index(sys.executable)
    command[python:python] = shlex.split(under)
    print(
        f"{spec.suite}/{case_id} build={spec.build.name} workers={workers} ranks={ranks} seed={spec.seed}",
        flush=True,
    )
    with tempfile.TemporaryDirectory() as scratch:
        env = spec.environment(workers, ranks)
        code = subprocess.call(command, env=env | {"NUMBA_CACHE_DIR": scratch, **ASCII}, cwd=spec.workdir)
    return 1 if code else 0


def _in_process(cell: Path, case_token: str, pdb: bool) -> bool:
    from kernelproof import compiler, probes, suite
    from kernelproof.answer import Answer, prepare, solve
    from kernelproof.data import Data
    from kernelproof.trial import ranks_for, run_case

    spec, (workers, ranks) = Spec.load(cell.parent), parse(cell)
    # The sources may have changed since the run, so nothing of its compiled code is used.
    compiler.install(lambda: (Path(os.environ["NUMBA_CACHE_DIR"]), spec.harness_compiled))
    cases = {
        token(name): case for name, case in suite.load(Path(spec.file), Path(spec.results)).cases.items()
    }
    if case_token not in cases:
        raise UsageError(f"{spec.file} no longer has this case")
    case, team = cases[case_token], ranks_for(cases[case_token].check)
    probes.require_setup(spec.build, workers)
    if team.size != ranks:
        raise UsageError(f"the cell needs {ranks} ranks, but MPI_COMM_WORLD has {team.size}")
    if (stored := spec.answer(case.id)).exists():
        answer = solve(case, Answer.load(stored, case, spec.seed).inputs)
    else:
        answer = prepare(case, Data(spec.seed, case.id))
    if pdb and team.rank == 0:
        case = replace(case, check=replace(case.check, kernel=_with_breakpoint(case.check.kernel)))
    rows = run_case(case, answer, 0 if pdb else spec.repeats).rows
    if team.rank == 0:
        for row in rows:
            measured = f"values={row.values} max_fraction={row.max_fraction:.3g} digest={row.digest}"
            print(f"{row.status} {row.output} {measured}\n{row.message}".strip(), flush=True)
        for note in _beyond_one_case(rows):
            print(f"note: {note}", flush=True)
    return all(row.status == PASS for row in rows)


def _beyond_one_case(rows: list[Row]) -> list[str]:
    """What a run may still hold against these passes, given the other cases and cells."""
    if any(row.status != PASS for row in rows):
        return []
    notes = {f"a run gives ERROR if the other cases are alike: {refusal}" for refusal in refusals(rows)}
    if any(row.reproducible for row in rows):
        notes.add("a run also requires the same digest in every cell of a build, which a replay cannot see")
    return sorted(notes)


def _with_breakpoint(kernel: Callable[..., object]) -> Callable[..., object]:
    @functools.wraps(getattr(kernel, "py_func", kernel))
    def stop_here(**arguments: object) -> object:
        breakpoint()
        return kernel(**arguments)

    return stop_here


if __name__ == "__main__":
    faulthandler.enable()
    try:
        passed = _in_process(Path(sys.argv[1]), sys.argv[2], "--pdb" in sys.argv)
    except BaseException as error:
        print(f"ERROR {describe(error)}", flush=True)
        os._exit(1)  # without MPI_Finalize, so that the launcher ends the other ranks
    sys.exit(0 if passed else 1)
