"""Puts each mutant of one batch before the cases that reach it, until one kills it."""

import json
import os
import sys
import tempfile
import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from kernelproof import warm
from kernelproof.errors import UsageError
from kernelproof.files import write_record
from kernelproof.mutation.mutants import Mutant
from kernelproof.mutation.records import (
    INVALID,
    KILLED,
    OWN,
    SAMPLE,
    SETTINGS,
    SURVIVED,
    UNCOMPILED,
    read_all,
    require_unchanged,
    run_stage,
)
from kernelproof.spec import Spec
from kernelproof.supervisor import Job, Outcome
from kernelproof.worker import LOADING_S

# A case may take this long, plus so many times its baseline, times the machine's load per core.
GRACE_S, SLOWDOWN = 3.0, 30
ROOM = 4  # a time-out stands only if the original, run straight after, needs at most 1/ROOM of the limit

Round = dict[str, Any]  # the cases of one suite on one number of ranks, as `pick` lists them
_spec = cache(lambda folder: Spec.load(Path(folder)))


@dataclass
class Verdict:
    status: str = SURVIVED
    killed_by: str = ""
    message: str = ""
    rivals: list[str] = field(default_factory=list)  # the other tolerances that kill it
    seconds: float = 0.0


class Arena:
    """Decides the fate of one mutant after another."""

    def __init__(self, folder: Path, rivals: list[str]) -> None:
        self._folder, self._judges = folder, [OWN, *rivals]
        self._vouched: set[Any] = set()

    def decide(self, mutant: Mutant, rounds: list[Round]) -> Verdict:
        try:
            compile(mutant.source(), mutant.path, "exec", dont_inherit=True)
        except SyntaxError as error:
            return Verdict(INVALID, message=f"{UNCOMPILED}: {error}")
        if not rounds:
            return Verdict(message="no check reaches this line")
        kills: dict[str, tuple[str, str]] = {}
        digests: dict[Any, Any] = {}
        rounded = False
        with tempfile.TemporaryDirectory(dir=self._folder, prefix=".", ignore_cleanup_errors=True) as scratch:
            for round_ in rounds:
                pending = [name for name in self._judges if name not in kills]
                if not pending:
                    break
                outcome = self._confirmed(mutant, round_, pending, scratch)
                rounded |= any(result["rounded"] for result in outcome.results.values())
                for case, names, message in _kills(round_, outcome, pending, digests):
                    if UNCOMPILED in message and OWN not in kills:
                        return Verdict(INVALID, message=message)
                    kills = dict.fromkeys(names, (_label(round_, case), message)) | kills
        rivals = [name for name in kills if name != OWN]
        if OWN in kills:
            return Verdict(KILLED, *kills[OWN], rivals)
        if mutant.fault == "f32" and not rounded:
            return Verdict(INVALID, message="the checks bring no f64 value here to round")
        return Verdict(rivals=rivals)

    def _confirmed(self, mutant: Mutant, round_: Round, pending: list[str], scratch: str) -> Outcome:
        """A kill counts only if the original passes that case in the same setting, and in good time."""
        stretch = max(1.0, os.getloadavg()[0] / (os.cpu_count() or 1))
        while True:
            limits = {case: _limit(round_, case) * stretch for case in round_["seconds"]}
            outcome = self._run(mutant, round_, limits, pending, scratch)
            case, fault = next(iter(outcome.faults.items()), ("", ""))
            key, late = (round_["spec"], round_["ranks"], case), "timed out" in fault
            if not case or UNCOMPILED in fault or (key in self._vouched and not late):
                return outcome
            start = time.monotonic()
            with tempfile.TemporaryDirectory(dir=scratch, ignore_cleanup_errors=True) as apart:
                control = self._run(None, round_, {case: _spec(round_["spec"]).timeout}, [OWN], apart)
            if control.faults:
                raise UsageError(
                    f"{_label(round_, case)} fails with no fault planted, when it runs alone. Is it flaky, "
                    f"or does it depend on an earlier case?\n{control.faults[case]}"
                )
            self._vouched.add(key)
            importing = bool(outcome.refusal)
            needed = time.monotonic() - start if importing else control.results[case]["seconds"]
            allowed = min(limits.values()) + LOADING_S if importing else limits[case]
            if not late or needed * ROOM <= allowed:
                if late:
                    outcome.faults[case] = f"timed out after {allowed:.0f} s: a hang or a deadlock"
                return outcome
            stretch *= ROOM

    def _run(
        self, mutant: Mutant | None, round_: Round, limits: dict[str, float], pending: list[str], scratch: str
    ) -> Outcome:
        spec, workers, ranks = _spec(round_["spec"]), round_["workers"], round_["ranks"]
        job = Job(spec, spec.folder, "kernelproof.mutation.planting:Face", workers, ranks)
        job.options = {key: round_[key] for key in ("alarms", "cached")} | {
            "mutant": mutant and vars(mutant),
            "source": mutant and mutant.source(),
            "limits": limits,
            "pending": pending,
            "scratch": scratch,
        }
        job.stop = lambda outcome: bool(outcome.faults) or len(outcome.results) == len(limits)
        return job.run(list(limits))


def _limit(round_: Round, case: str) -> float:
    # The clock stops for a rank that compiles, but not for those that wait for it.
    waiting = LOADING_S if round_["compiled"] and round_["ranks"] > 1 else 0
    return float(GRACE_S + waiting + SLOWDOWN * round_["seconds"][case])


def _kills(
    round_: Round, outcome: Outcome, pending: list[str], digests: dict[Any, Any]
) -> list[tuple[str, list[str], str]]:
    """Each case that objects, under which tolerances, and why. `digests` remembers the earlier rounds."""
    found = []
    for case, result in outcome.results.items():
        found += [(case, [name], message) for name, message in result["kills"].items()]
        if digests.setdefault((round_["spec"], case), result["digests"]) != result["digests"]:
            found.append((case, pending, "not reproducible: its bits change with the ranks"))
    return found + [(case, pending, message) for case, message in outcome.faults.items()][:1]


def _label(round_: Round, case: str) -> str:
    return f"{_spec(round_['spec']).suite}: {case}" + f" on {round_['ranks']} ranks" * (round_["ranks"] > 1)


def main(record: Path) -> None:
    settings = json.loads(record.with_name(SETTINGS).read_text())
    head, *sample = read_all(record.with_name(SAMPLE))
    number, size = int(record.stem.removeprefix("batch-")), settings["batch"]
    verdicts, arena = {}, Arena(record.parent.absolute(), settings["tolerances"])
    with warm.servers():  # its own, as the job may be on a cluster's node
        for entry in sample[number * size : (number + 1) * size]:
            mutant, start = Mutant(**entry["mutant"]), time.monotonic()
            if mutant.id not in settings["carried"]:
                require_unchanged(head["stamps"])
                verdict = arena.decide(mutant, entry["rounds"])
                verdict.seconds = time.monotonic() - start
                verdicts[mutant.id] = vars(verdict)
                print(mutant.id, verdict.status, f"{verdict.seconds:.1f} s", flush=True)
    require_unchanged(head["stamps"])
    write_record(record, verdicts)


if __name__ == "__main__":
    run_stage(main, Path(sys.argv[1]))
