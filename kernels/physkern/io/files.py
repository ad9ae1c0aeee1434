"""Documents in files."""

import os
import shutil
import uuid
from pathlib import Path
from typing import Any

from physkern._arrays import together
from physkern.mpi import Comm

from .text import encode, loads


def load(path: str | os.PathLike[str], cls: type | None = None) -> Any:
    """`loads` of a file's contents. A refusal names the file too."""
    document = Path(path).read_bytes()
    try:
        return loads(document, cls)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def save(path: str | os.PathLike[str], obj: Any, *, comm: Comm | None = None) -> None:
    """Write `dumps(obj)` atomically: a reader, or a crash, finds the whole old file or the whole new one.

    With `comm`, rank 0 writes the file, and every rank returns once it is there.
    """
    document = encode(obj, comm)
    with together(comm):
        if document is not None:
            _replace(Path(path).resolve(), document)  # resolved, so that a link stays a link


def _replace(path: Path, content: bytes) -> None:
    if path.exists() and not path.is_file():
        raise FileExistsError(f"{path} is not a regular file, so it cannot be replaced")
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # the draft's name would puzzle
    finally:
        draft.unlink(missing_ok=True)
