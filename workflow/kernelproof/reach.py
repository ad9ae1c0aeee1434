"""Everything that some functions can get at through the names in their code, found without running them."""

import contextlib
import ctypes
import dis
import importlib
import importlib.util
import re
import sys
import types
from collections.abc import Iterable, Iterator
from functools import cache, partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import xxhash

from kernelproof import sources
from kernelproof.values import digest

CONSTANTS = (type(None), bool, int, float, complex, str, bytes, np.generic, np.dtype)
COMPILER_TYPES = ("numba.core.types.", "llvmlite.")
LAZY_IMPORT: Any = getattr(types, "LazyImportType", ())  # what `lazy import` binds, from Python 3.15


class Reach:
    """The objects, local files and constant values that `roots` can use.

    With `whole_modules`, a local module that is named counts with all it holds, as `getattr` could take any.
    """

    def __init__(self, *roots: Any, whole_modules: bool = False) -> None:
        self.objects: dict[int, Any] = {}
        self.files: set[str] = set()
        self._whole_modules = whole_modules
        self._values = xxhash.xxh3_128()
        pending = list(roots)
        while pending:
            value = pending.pop()
            if isinstance(value, CONSTANTS):
                self._note(value)
            elif id(value) not in self.objects:
                self.objects[id(value)] = value
                pending += self._follow(value)

    def __contains__(self, value: Any) -> bool:
        return id(value) in self.objects

    def arrays(self) -> list[Any]:
        return [value for value in self.objects.values() if isinstance(value, np.ndarray)]

    def uses_ctypes(self) -> bool:
        return any(is_foreign(value) or isinstance(value, ctypes.CDLL) for value in self.objects.values())

    def fingerprint(self) -> str:
        """Changes with the files and the values."""
        state = self._values.copy()
        state.update(repr([sources.stamp(file) for file in sorted(self.files)]).encode())
        return state.hexdigest()

    def _note(self, value: Any) -> None:
        text = hex(value) if type(value) is int else repr(value)
        self._values.update(re.sub(r" at 0x[0-9a-f]+", "", text).encode(errors="replace") + b"\0")

    def _follow(self, value: Any) -> Iterable[Any]:
        if isinstance(value, FunctionType):
            return self._follow_function(value)
        if isinstance(value, ModuleType | type):
            module = value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)
            if not self._enter(getattr(module, "__dict__", {}).get("__file__")):
                return [value.__name__]
            if isinstance(value, type):
                return [*value.__bases__, *vars(value).values()]
            return [
                item
                for name, item in vars(value).items()
                if self._whole_modules and not name.startswith("__")
            ]
        if isinstance(value, np.ndarray):
            return [digest(value)]
        if isinstance(value, dict):
            return [*value.keys(), *value.values()]
        if isinstance(value, list | tuple):
            return [len(value), *value]
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, partial):
            return [value.func, value.args, value.keywords]
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if is_compiled(value):
            return [value.py_func, value.targetoptions, repr(value.locals)]
        if callable(value) and hasattr(value, "__wrapped__"):
            return [value.__wrapped__]
        if type(value).__module__.startswith(COMPILER_TYPES) and not hasattr(value, "jit_methods"):
            return [repr(value)]  # their attributes change as numba works
        if hasattr(value, "__dict__") and not isinstance(value, np.ufunc):
            return [type(value), vars(value)]
        slots = getattr(type(value), "__slots__", ())
        return [type(value), repr(value), *(getattr(value, name, None) for name in slots)]

    def _follow_function(self, function: FunctionType) -> Iterable[Any]:
        held = [function.__qualname__, getattr(function, "__wrapped__", None)]
        if not self._enter(function.__code__.co_filename):
            return held + list(_closure(function).values())
        return [
            *held,
            function.__code__.co_firstlineno,
            function.__defaults__,
            function.__kwdefaults__,
            *named(function),
        ]

    def _enter(self, file: str | None) -> bool:
        if file and sources.is_local(file) and not sources.is_harness(file):
            self.files.add(file)
            return True
        return False


def is_compiled(value: Any) -> bool:
    """Whether this is a numba function."""
    return getattr(type(value), "__numba__", None) == "py_func"


def is_foreign(value: Any) -> bool:
    """Whether this is a function of a library that ctypes loaded."""
    return isinstance(value, ctypes._CFuncPtr)  # type: ignore[attr-defined]


def named(function: FunctionType) -> Iterator[Any]:
    """The globals, closure values and imports that a function's code names, and what it names in modules."""
    variables, words, imports = _names(function.__code__)
    found = [*_globals(function, variables), *_closure(function).values()]
    for name in imports:
        with contextlib.suppress(ImportError):  # it may be optional, and the function will say so itself
            module = importlib.util.resolve_name(name, function.__globals__.get("__package__"))
            found += [importlib.import_module(module), sys.modules[module.partition(".")[0]]]
    modules = set()
    while found:
        value = found.pop()
        yield value
        if isinstance(value, ModuleType) and value not in modules:
            modules.add(value)
            # A lazy module has names that are not yet in it. Only local ones are worth waking.
            lazy = "__getattr__" in vars(value) and sources.is_local(vars(value).get("__file__") or "<")
            present = set(dir(value)) if lazy else vars(value)
            found += [getattr(value, word, None) for word in words if word in present]
        elif isinstance(value, ctypes.CDLL):
            found += [vars(value)[word] for word in words if word in vars(value)]


def _globals(function: FunctionType, names: list[str]) -> Iterator[Any]:
    for name in names:
        with contextlib.suppress(KeyError, ImportError):  # a builtin, or an optional package
            value = function.__globals__[name]
            yield value.resolve() if isinstance(value, LAZY_IMPORT) else value


def _closure(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not yet assigned
            values[name] = cell.cell_contents
    return values


@cache
def _names(code: CodeType) -> tuple[list[str], list[str], list[str]]:
    """The globals that code loads, all its attribute names and strings, and the modules it imports."""
    variables, imports = set(), set()
    words = {*code.co_names, *(constant for constant in code.co_consts if isinstance(constant, str))}
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for i, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            variables.add(step.argval)
        elif step.opname == "IMPORT_NAME":
            imports.add("." * steps[i - 2].argval + step.argval)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            for names, more in zip((variables, words, imports), _names(inner), strict=True):
                names.update(more)
    return sorted(variables), sorted(words), sorted(imports)
