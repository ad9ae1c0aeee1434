"""Lists of mutants that cannot change any result, each with its reason."""

import fnmatch
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kernelproof import config
from kernelproof.errors import UsageError, unknown

GLOBS = ("id", "function", "fault")
PARTS = ("before", "after")
KEYS = {"reason", *GLOBS, *PARTS}

Entry = dict[str, str]


def load(path: Path) -> list[Entry]:
    """The file maps the name of each source file to its entries."""
    if not path.is_file():
        raise UsageError(f"config: mutation: equivalents: there is no file {path}")
    entries = []
    for file, listed in config.read(path).items():
        if not (isinstance(listed, list) and all(map(_is_entry, listed))):
            raise UsageError(f"{path}: {file} must hold a list of entries such as {{id: ..., reason: ...}}")
        for entry in listed:
            for key in entry.keys() - KEYS:
                raise UsageError(f"{path}: {file}: {unknown('key', key, KEYS)}")
            if not entry.get("reason", "").strip() or not any(map(entry.get, ("id", "function", *PARTS))):
                raise UsageError(
                    f"{path}: {file}: an entry needs a reason, and id, function, before or after"
                )
            entries.append({**entry, "file": file})
    return entries


def reason(entries: list[Entry], row: Mapping[str, Any]) -> str:
    """That of the first entry whose every field fits the mutant, or nothing."""
    for entry in entries:
        globs = (fnmatch.fnmatchcase(row[key], entry.get(key, "*")) for key in ("file", *GLOBS))
        if all(globs) and all(" ".join(entry.get(key, "").split()) in row[key] for key in PARTS):
            return entry["reason"].strip()
    return ""


def _is_entry(value: Any) -> bool:
    return isinstance(value, Mapping) and all(isinstance(field, str) for field in value.values())
