"""Strict parsing against a schema, with errors that name their place as a path such as `$.tensor.data[3]`."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
import orjson

MAX_DEPTH = 1000
VERSION = 2
Version = Literal[2]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]


class Strict(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    """The base of every schema. A member that may be absent must default to `msgspec.UNSET`."""


def refusal(place: str, problem: object) -> ValueError:
    return ValueError(f"{place}: {problem}")


@contextmanager
def at(place: str) -> Iterator[None]:
    """Turns the errors of a constructor, or of a parser, into a refusal that names `place`."""
    try:
        yield
    except msgspec.ValidationError as error:
        problem, inner = re.fullmatch(r"(.*?)(?: - at `\$([^`]*)`)?", str(error), re.S).groups("")  # type: ignore[union-attr]
        raise refusal(place + inner, problem) from None
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise refusal(place, error) from None


def decode(text: bytes, schema: Any) -> Any:
    """Parse a whole document, and refuse unknown, missing, null and duplicate members."""
    document = parse(text, schema)
    # msgspec lets the last of two equal names win. Each member has one colon, so a document that lost none
    # has as many when written out again, unless an escape in a string stands for one.
    escaped = b"\\" in text and b"\\u003" in text
    if escaped or _colons(text) != _colons(msgspec.json.encode(document)):
        _diagnose(text)
    return document


def parse(text: bytes, schema: Any) -> Any:
    """`decode` without the search for duplicates."""
    try:
        return msgspec.json.decode(text, type=schema)
    except msgspec.ValidationError:
        with at("$"):
            raise
    except ValueError as error:
        _diagnose(text)
        raise refusal("$", error) from None


def serialize(tree: Any) -> bytes:
    """JSON of dicts, lists, contiguous arrays and `orjson.Fragment`s. The caller must rule out NaN."""
    try:
        return orjson.dumps(tree, option=orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError as error:  # a lone surrogate in a label
        raise refusal("$", error) from None


def is_too_deep(text: bytes) -> bool:
    marks = np.frombuffer(re.sub(rb'"(?:[^"\\]|\\.)*+"?|[^][{}"]+', b"", text), np.uint8)
    return bool((np.where(np.isin(marks, list(b"[{")), 1, -1).cumsum() > MAX_DEPTH).any())


def _colons(text: bytes) -> int:
    return text.count(b":", 0, text.rfind(b":") + 1)  # the search backward skips a last long array quickly


def _diagnose(text: bytes) -> None:
    """Refuse bad syntax, a duplicate or a NaN by its place. Slow, so only for documents under suspicion."""
    try:
        # Numbers are of no interest, so they become their lengths. That leaves tuples for objects, and bytes
        # for NaN and Infinity.
        tree = json.loads(
            text.decode(), object_pairs_hook=tuple, parse_constant=str.encode, parse_int=len, parse_float=len
        )
    except json.JSONDecodeError as error:
        raise refusal(f"line {error.lineno}, column {error.colno}", f"not JSON: {error.msg}") from None
    except UnicodeDecodeError as error:
        line = text.count(b"\n", 0, error.start) + 1
        raise refusal(f"line {line}", f"byte {text[error.start]:#x} is not UTF-8") from None
    _inspect(tree, "$")


def _inspect(value: Any, place: str) -> None:
    if isinstance(value, bytes):
        raise refusal(place, f"{value.decode()} is non-finite")
    if isinstance(value, list):
        for k, item in enumerate(value):
            if not isinstance(item, int):
                _inspect(item, f"{place}[{k}]")
    if isinstance(value, tuple):
        seen = set()
        for name, item in value:
            if name in seen:
                raise refusal(place, f"duplicate field `{name}`")
            seen.add(name)
            _inspect(item, f"{place}.{name}")
