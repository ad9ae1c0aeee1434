"""Objects to JSON text and back."""

import json
import pkgutil
import re
from functools import cache
from typing import Any

import msgspec

from physkern.mpi import Comm

from ._kinds import READERS, WRITERS
from ._schema import is_too_deep, parse, refusal, serialize

_KNOWN_NAME = re.compile(rf'"({"|".join(READERS)})"\s*:'.encode())


def loads(text: str | bytes, cls: type | None = None) -> Any:
    """The object that a document describes. Anything amiss raises a ValueError that names the place.

    Tensor, Matrix and VectorList share their documents, which give a Tensor unless `cls` names another
    container or a structured matrix. For other documents `cls` is the class that the result must have.
    """
    document = _utf8(text)
    try:
        result = _resolve(_reader(document))(document)
    except (ValueError, RecursionError) as error:
        # No valid document is deep, and Python guards the parsers' stack. So only a refused one is measured.
        if isinstance(error, RecursionError) or is_too_deep(document):
            raise refusal("$", "the document is nested too deeply") from None
        raise
    if cls is None or type(result) is cls:
        return result
    return _resolve("containers:convert")(result, cls)


def dumps(obj: Any, *, comm: Comm | None = None) -> Any:
    """The document of `obj`, as a string. A non-finite value raises a ValueError.

    With `comm`, `obj` is this rank's rows of an array, a container or Attributes. Each rank formats its
    own; rank 0 gets the whole document and the others get None.
    """
    document = encode(obj, comm)
    return None if document is None else document.decode()


def encode(obj: Any, comm: Comm | None) -> bytes | None:
    """`dumps` as UTF-8 bytes."""
    tree = _resolve(_writer(obj))(obj) if comm is None else _resolve("distributed:write")(obj, comm)
    return None if tree is None else serialize(tree)


def _utf8(text: str | bytes) -> bytes:
    """Takes what `json.loads` takes, and a string with a byte-order mark too."""
    if not isinstance(text, str | bytes | bytearray):
        raise TypeError(f"a document must be str or bytes, not {type(text).__name__}")
    try:
        if not isinstance(text, str):
            if (encoding := json.detect_encoding(text)) == "utf-8":
                return bytes(text)
            text = text.decode(encoding)
        return text.removeprefix("\ufeff").encode()
    except UnicodeError as error:
        raise refusal("$", error) from None


def _reader(document: bytes) -> str:
    # The opening names nearly always tell the kind, which saves a pass over the whole text.
    if known := _KNOWN_NAME.search(document[:128].partition(b"\\")[0]):
        return READERS[known[1].decode()]
    for name in parse(document, dict[str, msgspec.Raw]):
        if name in READERS:
            return READERS[name]
    raise refusal("$", f"not a known kind of document: it has none of the fields {', '.join(READERS)}")


def _writer(obj: Any) -> str:
    for base in type(obj).__mro__:
        if base.__name__ in WRITERS and base.__module__.partition(".")[0] in ("physkern", "numpy"):
            return WRITERS[base.__name__]
    raise TypeError(f"there is no document for a {type(obj).__name__}")


@cache
def _resolve(function: str) -> Any:
    return pkgutil.resolve_name(f"{__package__}.{function}")
