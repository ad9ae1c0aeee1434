"""What the stages of a mutation run share: its files, and the words of its verdicts."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kernelproof import sources
from kernelproof.errors import UsageError
from kernelproof.files import read_sealed

SETTINGS, SAMPLE, LAST = "settings.json", "sample.json", "last.json"
KILLED, SURVIVED, INVALID = "killed", "survived", "invalid"
OWN = "own"  # the suite's tolerances, among their rivals
UNCOMPILED = "does not compile"


def read_all(record: Path) -> list[Any]:
    """The head and every further value of a record."""
    content = read_sealed(record)
    if content is None:
        raise UsageError(f"{record} is missing or damaged; run again")
    return [json.loads(line) for line in bytes(content).splitlines()]


def changed(stamps: dict[str, str]) -> list[str]:
    sources.forget_stamps()
    return sources.changed(stamps)


def require_unchanged(stamps: dict[str, str]) -> None:
    for path in changed(stamps):
        raise UsageError(f"{path} changed while the run was under way; run again")


def run_stage(main: Callable[..., None], *arguments: Any) -> None:
    try:
        main(*arguments)
    except UsageError as error:
        sys.exit(f"kernelproof: {error}")
