"""Dependencies that show only while a job runs, such as an import inside a function.

Each is filed with the stamp that it had when first seen, and counts towards a key only while it differs from
that. So finding one reruns nothing, and editing it does.
"""

import json
from pathlib import Path

from kernelproof import sources
from kernelproof.files import fingerprint, write_text


def record(folder: Path, stamps: dict[str, str]) -> None:
    for path, stamp in stamps.items():
        entry = folder / f"{fingerprint(path)}.json"
        if not entry.exists():
            write_text(entry, json.dumps([path, stamp]))


def current(folder: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Today's stamps of all the files, and of those that have changed."""
    first = dict(json.loads(entry.read_text()) for entry in folder.glob("[!.]*.json"))
    now = {path: sources.stamp(path) for path in first}
    return now, {path: stamp for path, stamp in now.items() if stamp != first[path]}
