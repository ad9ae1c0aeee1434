"""Runs cases in worker processes, and starts these again after a case that crashes or hangs."""

import contextlib
import json
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from kernelproof import launch, warm
from kernelproof.errors import HARNESS, MAX_MESSAGE
from kernelproof.journal import Reader
from kernelproof.spec import Spec
from kernelproof.worker import LOADING_S

POLL_S = 0.05
SILENCE = 20  # time-outs without a word, after which the workers' own watchdogs are taken to have failed


@dataclass
class Outcome:
    """A case is in `results` or in `faults`, unless the job was stopped before it."""

    results: dict[str, Any] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    facts: list[dict[str, Any]] = field(default_factory=list)  # by rank
    refusal: str = ""  # why the workers did not get as far as the cases


@dataclass
class Job:
    """`task` names a subclass of `kernelproof.tasks.Task` as `module:Class`."""

    spec: Spec
    folder: Path  # where the spec is saved
    task: str
    workers: int = 1
    ranks: int = 1
    options: dict[str, Any] = field(default_factory=dict)
    stop: Callable[[Outcome], bool] = lambda outcome: False

    def run(self, cases: list[str]) -> Outcome:
        outcome = Outcome()
        while True:
            # In the results folder, because ranks on other hosts must see it.
            with tempfile.TemporaryDirectory(
                dir=self.folder, prefix=".", ignore_cleanup_errors=True
            ) as scratch:
                self._attempt(cases, Path(scratch).absolute(), outcome)
            cases = [case for case in cases if case not in outcome.results and case not in outcome.faults]
            if not cases or self.stop(outcome):
                return outcome

    def _attempt(self, cases: list[str], scratch: Path, outcome: Outcome) -> None:
        spec = self.spec
        env = spec.settings(self.workers)
        own = {"NUMBA_CACHE_DIR": str(scratch)}
        order = {"spec": str(self.folder.absolute()), "task": self.task, "cases": cases, "env": env | own}
        order |= {"workers": self.workers, "ranks": self.ranks, **self.options}  # type: ignore[dict-item]
        (scratch / "order.json").write_text(json.dumps(order))
        shared = spec.environment(self.workers, self.ranks)
        module, *arguments = warm.program(self.folder, spec, self.task, self.ranks, shared)
        command = launch.command(module, [*arguments, str(scratch)], self.ranks, spec.launcher)
        readers: dict[Path, Reader] = {}
        ending: str | None
        try:
            process = subprocess.Popen(
                command,
                env=shared | own,
                cwd=spec.workdir,
                stdin=subprocess.DEVNULL,
                preexec_fn=partial(launch.die_with_parent, signal.SIGTERM),
            )
        except OSError as error:
            ending = f"the launcher did not start: {error}"
        else:
            try:
                ending = self._follow(process, scratch, readers, outcome)
            finally:
                _end(process)
            _read(scratch, readers, outcome)
        ranks = sorted(readers.values(), key=lambda reader: reader.said.get("rank", 0))
        sys.stdout.buffer.writelines(reader.printed() for reader in ranks)
        outcome.facts = [reader.said["facts"] for reader in ranks if "facts" in reader.said] or outcome.facts
        if ending is not None:
            self._blame(cases, ranks, ending, outcome)

    def _follow(
        self, process: Any, scratch: Path, readers: dict[Path, Reader], outcome: Outcome
    ) -> str | None:
        """Wait for the end. Returns what to say if no rank explains it, or None after a stop."""
        heard, limit = time.monotonic(), self.spec.timeout + LOADING_S
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return f"the launcher ended with code {process.wait(POLL_S)}; see the job's log"
            if _read(scratch, readers, outcome):
                heard = time.monotonic()
                if self.stop(outcome):
                    return None
            if (
                _lingers(process)
                and sum("finished" in reader.said for reader in readers.values()) == self.ranks
            ):
                return ""
            silent = time.monotonic() - heard
            if silent > 2 * POLL_S and any(
                reader.said.keys() & {"fault", "exit"} for reader in readers.values()
            ):
                return ""  # not every launcher ends the other ranks
            if silent > limit * (SILENCE if len(readers) == self.ranks else 1):
                return f"timed out: no word from the ranks for {silent:.0f} s"

    def _blame(self, cases: list[str], ranks: list[Reader], ending: str, outcome: Outcome) -> None:
        """Charge a fault to the last case that a rank began, or to all if some rank could begin none."""
        causes = [(reader, cause) for reader in ranks if (cause := self._cause(reader))]
        named = [
            f"rank {reader.said.get('rank', '?')}: " * (self.ranks > 1) + cause for reader, cause in causes
        ]
        message = "\n".join(named)[:MAX_MESSAGE] or ending
        culprits = [reader for reader, _ in causes] or ranks
        if culprits and all("started" in reader.said for reader in culprits):
            case = cases[max(reader.said["started"] for reader in culprits)]
            if causes or any(name not in outcome.results for name in cases):
                outcome.results.pop(case, None)
                outcome.faults[case] = message
        elif cases or not outcome.facts:
            outcome.refusal = message
            outcome.faults |= dict.fromkeys(cases, message)

    def _cause(self, reader: Reader) -> str:
        if "fault" in reader.said or "exit" not in reader.said:
            return str(reader.said.get("fault", ""))
        code, stack = reader.said["exit"], reader.stack()
        if stack.startswith("Timeout"):
            cause = f"timed out after {self.spec.timeout:g} s (timeout): a hang or a deadlock?"
        elif code < 0:
            cause = f"killed by {signal.Signals(-code).name}" + " (out of memory?)" * (
                -code == signal.SIGKILL
            )
        else:
            cause = f"the process exited with code {code}"
        frames = re.findall(r'^  File ".*', stack, re.MULTILINE)
        return "\n".join(
            [cause, *[line for line in frames if str(HARNESS) not in line and "<frozen" not in line][:8]]
        )


def _read(scratch: Path, readers: dict[Path, Reader], outcome: Outcome) -> bool:
    news = False
    for path in scratch.glob("*.journal"):
        reader = readers.setdefault(path, Reader(path))
        if reader.update():
            news = True
            outcome.results |= reader.done
            reader.done.clear()
    return news


def _lingers(process: Any) -> bool:
    """gforker sleeps for seconds before it exits. It need not, as its ranks die with their parent."""
    return Path(process.args[0]).name == launch.GFORKER.name


def _end(process: subprocess.Popen[bytes]) -> None:
    """A launcher passes SIGTERM on to its ranks."""
    process.terminate()
    try:
        process.wait(0 if _lingers(process) else 5)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
