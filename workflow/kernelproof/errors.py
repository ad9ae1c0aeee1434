"""The error for a mistake in what a user wrote."""

import difflib
import traceback
from collections.abc import Iterable
from pathlib import Path

HARNESS = Path(__file__).resolve().parent
MAX_MESSAGE = 4000


class UsageError(Exception):
    """A mistake in a config or a suite. Its message is all that the user needs to see."""


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is not among `known`, and which one is nearest."""
    names = sorted(known)
    nearest = difflib.get_close_matches(str(name), names, n=1, cutoff=0.5)
    nearest = ["workers"] if name == "threads" and "workers" in names else nearest
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."
    return f"unknown {what} {name!r}. {hint}"


def describe(error: BaseException) -> str:
    """The exception, then those frames of its traceback that are not the harness's own."""
    if isinstance(error, UsageError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith((str(HARNESS), "<frozen"))]
    headline = "".join(traceback.format_exception_only(error)).strip()[:MAX_MESSAGE]
    return f"{headline}\n{''.join(traceback.format_list((theirs or frames)[-8:]))}".rstrip()
