"""Values stored without pickle, and copied with their strides, overlaps and flags intact.

A check may pass a strided view or one array twice on purpose. A tidy copy would test something else.
"""

import bisect
import copy
import ctypes
import json
import mmap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.format import descr_to_dtype, dtype_to_descr
from numpy.typing import NDArray

from kernelproof.files import unseal, write_sealed
from kernelproof.trees import PLAIN, leaves

ALIGNMENT = 64
CONTAINERS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


@dataclass
class Frozen:
    """A JSON tree, and the memory of its arrays."""

    tree: Any
    memory: NDArray[np.uint8]
    objects: list[Any] | None  # what the tree cannot describe. A file cannot hold them: None after loading

    def thaw(self, private: bool = True) -> Any:
        """A copy of the value or, if not `private`, a read-only view of it."""
        assert self.objects is not None
        memory, objects = self.memory, self.objects
        if private:
            memory, objects = _aligned(len(memory)), copy.deepcopy(objects)
            memory[:] = self.memory
        return _Reader(memory, objects, private).read(self.tree)


def freeze(value: Any) -> Frozen:
    arrays = [leaf for _, leaf in leaves(value) if isinstance(leaf, np.ndarray) and not leaf.dtype.hasobject]
    writer = _Writer(arrays)
    return Frozen(writer.write(value), writer.memory, writer.objects)


def save(path: Path, values: Sequence[Frozen]) -> None:
    head = json.dumps([(value.tree, len(value.memory), bool(value.objects)) for value in values]).encode()
    padding = b" " * (-(len(head) + 1) % ALIGNMENT)
    write_sealed(path, head + padding + b"\n", *(value.memory.data for value in values))


def load(path: Path) -> list[Frozen] | None:
    """Map a file into memory, where all ranks share it. None if it is damaged."""
    with path.open("rb") as file:
        head = file.readline()
        content = unseal(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)) if head else None
    if content is None:
        return None
    values, offset = [], len(head)
    for tree, size, has_objects in json.loads(head):
        values.append(
            Frozen(tree, np.frombuffer(content, np.uint8, size, offset), None if has_objects else [])
        )
        offset += size
    return values


def _aligned(size: int) -> NDArray[np.uint8]:
    room = np.empty(size + ALIGNMENT, np.uint8)
    return room[-room.ctypes.data % ALIGNMENT :][:size]


class _Writer:
    def __init__(self, arrays: list[NDArray[Any]]) -> None:
        """Copy each stretch of memory that the arrays cover, once."""
        self.objects: list[Any] = []
        spans: list[list[int]] = []  # first address, end, and the place in `memory`
        size = 0
        for array in sorted((array for array in arrays if array.size), key=byte_bounds):
            first, end = byte_bounds(array)
            if not spans or first >= spans[-1][1]:
                base = array.base.ctypes.data if isinstance(array.base, np.ndarray) else first
                spans.append([first, end, size + (first - base) % ALIGNMENT])
            span = spans[-1]
            span[1] = max(span[1], end)
            # The spare block keeps a small overrun away from the next array, and from the heap.
            size = -(-(span[2] + span[1] - span[0]) // ALIGNMENT) * ALIGNMENT + ALIGNMENT
        self.spans, self.memory = spans, _aligned(size)
        self.memory[:] = 0
        for first, end, place in spans:
            ctypes.memmove(self.memory.ctypes.data + place, first, end - first)

    def write(self, value: Any) -> Any:
        kind = type(value)
        if kind is int and value.bit_length() > 1024:  # Python limits the length of a decimal integer
            return ["hex", hex(value)]
        if kind in PLAIN:
            return value
        if kind in CONTAINERS.values():
            items = [self.write(item) for item in value]
            return [kind.__name__, items, list not in map(type, items)]
        if kind is dict:
            return ["dict", [[self.write(key), self.write(item)] for key, item in value.items()]]
        if kind is complex:
            return ["complex", value.real, value.imag]
        if kind is bytes:
            return ["bytes", value.hex()]
        if kind is np.ndarray and value.dtype == object:
            return ["objects", value.shape, [self.write(item) for item in value.flat]]
        if kind is np.ndarray and not value.dtype.hasobject:
            layout = [dtype_to_descr(value.dtype), value.shape, self._place(value), value.strides]
            return ["array", *layout, value.flags.writeable]
        if isinstance(value, np.number | np.bool_):
            return ["scalar", value.dtype.str, value.tobytes().hex()]
        if isinstance(value, np.dtype):
            return ["dtype", dtype_to_descr(value)]
        if isinstance(value, type) and value in np.sctypeDict.values():
            return ["type", value.__name__]
        self.objects.append(value)
        return ["object", len(self.objects) - 1]

    def _place(self, array: NDArray[Any]) -> int:
        if not array.size:
            return 0
        address = array.ctypes.data
        first, _, place = self.spans[bisect.bisect_right(self.spans, address, key=lambda span: span[0]) - 1]
        return place + address - first


@dataclass
class _Reader:
    memory: NDArray[np.uint8]
    objects: list[Any]
    private: bool

    def __post_init__(self) -> None:
        self.arrays: dict[str, NDArray[Any]] = {}

    def read(self, node: Any) -> Any:
        match node:
            case [kind, items, plain] if kind in CONTAINERS:
                return CONTAINERS[kind](items if plain else map(self.read, items))
            case ["dict", pairs]:
                return {self.read(key): self.read(item) for key, item in pairs}
            case ["array", descr, shape, place, strides, writeable]:
                dtype = descr_to_dtype(descr)
                array = (
                    np.ndarray(shape, dtype, self.memory, place, strides)
                    if all(shape)
                    else np.empty(shape, dtype)
                )
                array.flags.writeable = writeable and self.private
                return self.arrays.setdefault(str(node), array)
            case ["objects", shape, items]:
                return np.fromiter(map(self.read, items), object, len(items)).reshape(shape)
            case ["complex", real, imaginary]:
                return complex(real, imaginary)
            case ["hex", text]:
                return int(text, 16)
            case ["bytes", text]:
                return bytes.fromhex(text)
            case ["scalar", dtype, text]:
                return np.frombuffer(bytes.fromhex(text), dtype)[0]
            case ["dtype", descr]:
                return descr_to_dtype(descr)
            case ["type", name]:
                return np.sctypeDict[name]
            case ["object", index]:
                return self.objects[index]
        return node
