"""Files that are whole or absent, whatever stops the writer."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash

SEAL = 32  # characters of a checksum


def fingerprint(*parts: Any) -> str:
    """A short hash of JSON values."""
    return xxhash.xxh3_64_hexdigest(json.dumps(parts, sort_keys=True, default=str).encode())


def checksum(path: Path) -> str:
    state = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            state.update(block)
    return state.hexdigest()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file beside `path`, which takes its place if the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(6)}.{path.name}")
    try:
        yield scratch
        os.replace(scratch, path)  # noqa: PTH105
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace")


def write_sealed(path: Path, *pieces: Any) -> None:
    """Write buffers and then their checksum, so that later damage shows."""
    state = xxhash.xxh3_128()
    with replacing(path) as scratch, scratch.open("wb") as file:
        for piece in pieces:
            state.update(piece)
            file.write(piece)
        file.write(state.hexdigest().encode())


def unseal(content: Any) -> memoryview | None:
    """What was sealed in a buffer, or None if it is damaged."""
    view = memoryview(content)
    return view[:-SEAL] if xxhash.xxh3_128_hexdigest(view[:-SEAL]).encode() == view[-SEAL:] else None


def read_sealed(path: Path) -> memoryview | None:
    """None if the file is missing or damaged."""
    try:
        return unseal(path.read_bytes())
    except FileNotFoundError:
        return None


def write_record(path: Path, head: Any, *body: Any) -> None:
    """Seal JSON values, one to a line."""
    write_sealed(path, *(json.dumps(value).encode() + b"\n" for value in (head, *body)))


def read_record(path: Path, line: int = 0) -> Any:
    """One value of a record, or None if the file is missing or damaged."""
    content = read_sealed(path)
    return None if content is None else json.loads(bytes(content).split(b"\n", line + 1)[line])
