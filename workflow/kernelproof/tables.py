"""TSV files in which a row is one line, and no name can turn into a formula."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pandas as pd

from kernelproof.files import replacing

# Spreadsheets run a cell that starts with one of these. The apostrophe is among them so that it reads back.
_FORMULA = ("=", "+", "-", "@", "'")
_SPECIAL = re.compile(r"[\\\x00-\x1f\x7f-\x9f\u2028\u2029]")
_ESCAPED = re.compile(r"\\(?:[\\tnr]|x[0-9a-f]{2}|u[0-9a-f]{4})")
TEXT = [
    *["suite", "check", "case", "output", "build", "status", "tolerance", "digest", "message", "reason"],
    *["hosts", "replay", "saved"],
]


def printable(text: str) -> str:
    """Text on one line, with backslash escapes for backslashes and control characters."""
    return _SPECIAL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def escape(text: str) -> str:
    return "'" * text.startswith(_FORMULA) + printable(text)


def unescape(text: str) -> str:
    return _ESCAPED.sub(lambda match: match[0].encode().decode("unicode_escape"), text.removeprefix("'"))


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its strings escaped."""
    return _convert(frame, escape, [name for name in frame if pd.api.types.is_string_dtype(frame[name])])


def append(file: IO[str], escaped: pd.DataFrame, header: bool) -> None:
    # pandas' own `float_format` takes several times as long.
    floats = escaped.select_dtypes("float")
    numbers = {name: [f"{x:.6g}" if x == x else "" for x in floats[name].tolist()] for name in floats}
    escaped.assign(**numbers).to_csv(file, sep="\t", index=False, header=header, lineterminator="\n")


def write(path: Path, frame: pd.DataFrame) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as file:
        append(file, as_text(frame), header=True)


def read_batches(path: Path, rows: int = 100_000) -> Iterator[pd.DataFrame]:
    """A table as it was written, so many rows at a time. A check named `NA` or `1` stays text."""
    with path.open(encoding="utf-8") as file:
        names = file.readline().rstrip("\n").split("\t")
    text = [name for name in names if name in TEXT]
    blanks = {name: [""] for name in names if name not in TEXT}
    options: dict[str, Any] = {
        "dtype": dict.fromkeys(text, str),
        "keep_default_na": False,
        "na_values": blanks,
    }
    for frame in pd.read_csv(path, sep="\t", chunksize=rows, low_memory=False, **options):
        yield _convert(frame, unescape, text)


def read(path: Path) -> pd.DataFrame:
    return pd.concat(read_batches(path), ignore_index=True)


def _convert(frame: pd.DataFrame, convert: Any, columns: list[Any]) -> pd.DataFrame:
    changed = {}
    for name in columns:
        spellings = {text: new for text in frame[name].dropna().unique() if (new := convert(text)) != text}
        if spellings:
            changed[name] = frame[name].map(spellings).fillna(frame[name])
    return frame.assign(**changed)
