"""How a worker reports to its supervisor: a file of JSON lines that nothing a kernel prints can reach."""

import contextlib
import json
import os
import socket
from pathlib import Path
from typing import Any

MAX_PRINTED = 1 << 20


class Writer:
    """One rank's journal."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{socket.gethostname()}-{os.getpid()}.journal"

    def write(self, **event: Any) -> None:
        # Closing the file is what shows the line to other hosts on NFS.
        with self.path.open("a") as file:
            file.write(json.dumps(event) + "\n")


class Reader:
    """All that one rank has said so far. For each key but `done`, the last value stands."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.said: dict[str, Any] = {}
        self.done: dict[str, Any] = {}
        self._offset = 0

    def update(self) -> bool:
        """Read on, and tell whether there was more."""
        with self.path.open("rb") as file:
            file.seek(self._offset)
            lines = file.read().split(b"\n")[:-1]
        for line in lines:
            event = json.loads(line)
            self.done |= event.pop("done", {})
            self.said |= event
            self._offset += len(line) + 1
        return bool(lines)

    def printed(self) -> bytes:
        """The end of what the rank wrote to its standard output and error."""
        with contextlib.suppress(FileNotFoundError), self.path.with_suffix(".out").open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_PRINTED))
            return file.read()
        return b""

    def stack(self) -> str:
        """What Python wrote as the rank crashed or ran out of time."""
        trace = self.path.with_suffix(".trace")
        return trace.read_text(errors="replace") if trace.exists() else ""
