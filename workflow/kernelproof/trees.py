"""Walks over a case's arguments, which may be nested in containers and plain objects."""

import copy
from collections.abc import Callable, Iterator
from enum import Enum
from types import ModuleType
from typing import Any

import numpy as np

from kernelproof.errors import UsageError
from kernelproof.values import MAX_DEPTH

PLAIN = frozenset({type(None), bool, int, float, str})


def is_plain_list(value: Any) -> bool:
    """Whether this is a list of what JSON holds. A long one is worth taking whole."""
    return type(value) is list and set(map(type, value)) <= PLAIN


def children(value: Any) -> dict[Any, Any] | None:
    """What a container or plain object holds, or None for a leaf."""
    if type(value) in PLAIN or type(value) is np.ndarray:
        return None
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if callable(value) or isinstance(value, ModuleType | Enum) or hasattr(value, "__array__"):
        return None
    return getattr(value, "__dict__", None)


def leaves(value: Any, name: str = "", around: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Each leaf with its dotted name."""
    parts = children(value)
    if parts is None:
        yield name, value
    elif _enter(value, around):
        for key, part in parts.items():
            yield from leaves(part, f"{name}.{key}" if name else str(key), (*around, id(value)))


def transform(value: Any, change: Callable[[Any], Any]) -> Any:
    """A like tree with `change(leaf)` for each leaf. An array that occurs twice is changed once."""
    arrays: dict[int, Any] = {}

    def visit(node: Any, around: tuple[int, ...]) -> Any:
        parts = children(node)
        if isinstance(node, np.ndarray):
            if id(node) not in arrays:
                arrays[id(node)] = change(node)
            return arrays[id(node)]
        if parts is None:
            return change(node)
        if not _enter(node, around):
            return node
        new = {key: visit(part, (*around, id(node))) for key, part in parts.items()}
        if isinstance(node, list | tuple):
            return getattr(node, "_make", type(node))(new.values())
        twin = copy.copy(node)
        (twin if isinstance(twin, dict) else vars(twin)).update(new)
        return twin

    return visit(value, ())


def is_float(leaf: Any) -> bool:
    return isinstance(leaf, float | complex | np.inexact) or (
        isinstance(leaf, np.ndarray) and leaf.dtype.kind in "fc"
    )


def _enter(value: Any, around: tuple[int, ...]) -> bool:
    if len(around) > MAX_DEPTH:
        raise UsageError(f"an argument is nested more than {MAX_DEPTH} deep")
    return id(value) not in around
