"""Flat JSON arrays of one scalar type, to and from NumPy, with nothing lost."""

import math
import re
import struct
from collections.abc import Iterator
from decimal import Decimal
from itertools import chain
from typing import Annotated, Any

import msgspec
import numpy as np
import orjson

from physkern.math.casts import cast
from physkern.math.scalars import Array, Scalar
from physkern.math.storage import MAX_RANK

from ._schema import at, refusal

Shape = Annotated[list[Annotated[int, msgspec.Meta(ge=1)]], msgspec.Meta(min_length=1, max_length=MAX_RANK)]

# Bytes parsed at a time. The Python numbers in between then stay in the cache, and never add up in memory.
_PIECE = 1 << 16

_INTEGERS = msgspec.json.Decoder(list[int])
_DECODERS: dict[str, msgspec.json.Decoder[Any]] = {
    "i": _INTEGERS,
    "u": _INTEGERS,
    "f": msgspec.json.Decoder(list[float]),
    "c": msgspec.json.Decoder(list[tuple[float, float]]),
}
_COMMA, _AFTER_PAIR = re.compile(rb","), re.compile(rb"\]\s*,")
_MINUS_ZERO = re.compile(rb"-0(?<![eE]-0)(?![.eE])")


class Misfit(ValueError):
    """A number lies outside its scalar's range."""


def read(raw: msgspec.Raw, scalar: Scalar, place: str) -> Array:
    """The numbers of the array at `place`, whose syntax has been checked."""
    parts, done = [], 0
    for piece in _pieces(memoryview(raw), _AFTER_PAIR if scalar.kind == "c" else _COMMA):
        try:
            numbers = _parse(piece, scalar)
        except msgspec.DecodeError, orjson.JSONDecodeError:
            with at(place):
                _DECODERS[scalar.kind].decode(raw)  # fails too, and counts elements from the start
                raise
        values, misfit = _integers(numbers, scalar) if scalar.is_integer else _floats(numbers, piece, scalar)
        if misfit is not None:
            raise Misfit(f"{place}[{done + misfit}]: {numbers[misfit]!s:.60} does not fit {scalar}")
        parts.append(values)
        done += len(numbers)
    return np.concatenate(parts)


def read_shaped(raw: msgspec.Raw, scalar: Scalar, shape: tuple[int, ...], place: str) -> Array:
    values = read(raw, scalar, place)
    if len(values) != math.prod(shape):
        raise refusal(place, f"shape {list(shape)} needs length {math.prod(shape)}, not {len(values)}")
    return values.reshape(shape)


def write(values: Array, scalar: Scalar, place: str) -> Any:
    """What orjson writes as the flat array of `values`."""
    flat = np.require(cast(values, scalar), requirements=["C", "ALIGNED"]).reshape(-1)
    if scalar.is_wide:
        return orjson.Fragment(msgspec.json.encode(flat.tolist()))  # orjson stops at 64 bits
    if not scalar.is_integer and not (finite := np.isfinite(flat)).all():
        raise refusal(f"{place}[{finite.argmin()}]", f"{flat[finite.argmin()]} is non-finite")
    return flat.view(flat.real.dtype).reshape(-1, 2) if scalar.kind == "c" else flat


def _pieces(text: memoryview, separator: re.Pattern[bytes]) -> Iterator[bytes]:
    """A long array as several short ones, cut where `separator` matches. Anything else comes whole."""
    if text[:1] != b"[":
        yield bytes(text)
        return
    start = 1
    while cut := separator.search(text, start + _PIECE):
        yield b"".join((b"[", text[start : cut.end() - 1], b"]"))
        start = cut.end()
    yield b"".join((b"[", text[start:]))


def _parse(text: bytes, scalar: Scalar) -> list[Any]:
    # orjson is half again as quick, but checks no types and rounds long integers. Every value other than a
    # number has one of these marks.
    if scalar.kind == "f" and text.rfind(b"[") == 0 and not any(map(text.__contains__, b'{"tfn')):
        return orjson.loads(text)
    return _DECODERS[scalar.kind].decode(text)


def _integers(numbers: list[int], scalar: Scalar) -> tuple[Any, int | None]:
    """The array, or else the position of the first number that does not fit."""
    if not scalar.is_wide:
        try:
            return _packed(numbers, scalar.dtype), None
        except struct.error:
            pass
    misfits = (k for k, number in enumerate(numbers) if not scalar.min <= number <= scalar.max)
    return np.array(numbers, object), next(misfits, None)


def _floats(numbers: list[Any], text: bytes, scalar: Scalar) -> tuple[Array, int | None]:
    """The array, and the position of the first number that does not fit."""
    reals = _packed(list(chain.from_iterable(numbers)) if scalar.kind == "c" else numbers, np.dtype(float))
    if np.count_nonzero(reals) < len(reals) and _MINUS_ZERO.search(text):
        # The parsers take it for an integer, which has no sign.
        signed = _MINUS_ZERO.sub(b"-0.0", text)
        return _floats(_parse(signed, scalar), signed, scalar)
    if scalar in (Scalar.f64, Scalar.complex_f64):
        return reals.view(scalar.dtype), None
    values = _singles(reals, text).view(scalar.dtype)
    return values, None if (finite := np.isfinite(values)).all() else int(finite.argmin())


def _singles(reals: Array, text: bytes) -> Array:
    """Round to f32 as if straight from the decimal `text`, and not by way of its f64 values `reals`.

    The two differ when an f64 lands exactly half way between two f32, as that of 7.038531e-26 does.
    """
    with np.errstate(over="ignore", under="ignore"):
        singles = reals.astype(np.float32)
        ties = np.flatnonzero((reals.view(np.int64) & (2**28 - 1) == 0) & (singles != reals))
        tokens = text.translate(None, b"[]").decode().split(",") if len(ties) else []
        for k in ties:
            if side := Decimal(tokens[k]).compare(Decimal.from_float(reals[k])):
                singles[k] = np.nextafter(reals[k], float(side) * np.inf)
    return singles


def _packed(numbers: list[Any], dtype: np.dtype[Any]) -> Array:
    """Half again as quick as `np.array`."""
    return np.frombuffer(struct.Struct(f"{len(numbers)}{dtype.char}").pack(*numbers), dtype)
