"""Puts numba under the harness's control: a cache that is never stale, and the `fma` build.

numba's own cache ignores edits to a callee in another file, changed globals and compiler options, and its
index is not safe for concurrent writers. Here each compiled signature is one sealed file, named by all these.
"""

import importlib
import io
import itertools
import os
import pickle
import secrets
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np
from numba.core import bytecode, caching, dispatcher, environment, serialize
from numba.core.runtime import rtsys

from kernelproof import builds, sources
from kernelproof.builds import FASTMATH, steers_numba
from kernelproof.files import fingerprint, read_sealed, write_sealed
from kernelproof.reach import Reach, is_compiled

compiled: list[str] = []  # the suite's functions that this process compiled, rather than loaded
instructions: list[list[str]] = []  # with `Cache.inspect`, the kinds in each that it compiled or loaded


class Cache(caching.NullCache):
    """Stands in for numba's cache on one function."""

    # Where the suite's code and the harness's own are kept. None keeps nothing.
    folders: Callable[[], tuple[Path, Path]] | None = None
    # Those of other suites and of earlier sources, which may hold a function that has not changed.
    lenders: Callable[[], Iterable[Path]] = tuple
    inspect = False  # it costs a second code generation

    def __init__(self, function: Any) -> None:
        self._function = function
        self._is_harness = sources.is_harness(function.py_func.__code__.co_filename)
        self._paths: dict[Any, Path] = {}

    def load_overload(self, signature: Any, context: Any) -> Any:
        if Cache.folders is None:
            return None
        path = self._paths[signature] = Cache.folders()[self._is_harness] / self._name(signature, context)
        content = read_sealed(path) or _borrow(path)
        if content is None:
            return None
        entry = _Entry(*pickle.loads(content))
        if Cache.inspect and not self._is_harness:
            if entry.instructions is None:
                return None
            instructions.append(entry.instructions)
        # numba would load all that it needs to compile, which is half of a worker's start-up. To run, code
        # needs only the runtime and the symbols that one module adds.
        rtsys.initialize(context)
        if b"_numba_hashsecret" in entry.code:
            importlib.import_module("numba.cpython.hashing")
        return numba.core.compiler.CompileResult._rebuild(context, *_Unpickler(io.BytesIO(entry.code)).load())

    def save_overload(self, signature: Any, result: Any) -> None:
        kinds = None
        if not self._is_harness:
            compiled.append(result.fndesc.qualname)
            if Cache.inspect:
                instructions.append(kinds := builds.instructions(result.library.get_asm_str()))
        portable = not (result.library.has_dynamic_globals or result.lifted or result.objectmode)
        if signature in self._paths and portable:
            # A type that is named by an address, such as a function's, says nothing of what it stands for.
            conditions = None if " at 0x" in repr(signature) else _conditions()
            try:
                entry = _Entry(serialize.dumps(result._reduce()), kinds, conditions)
                write_sealed(self._paths[signature], pickle.dumps(tuple(entry)))
            except (OSError, TypeError, pickle.PicklingError) as error:
                warnings.warn(f"{result.fndesc.qualname} is not cached: {error}", stacklevel=1)

    def _name(self, signature: Any, context: Any) -> str:
        key = fingerprint(
            Reach(self._function).fingerprint(),
            sources.stamp(self._function.py_func.__code__.co_filename),
            [repr(signature), context.codegen().magic_tuple()],
            [sys.version, np.__version__, numba.__version__, llvmlite.__version__],
            {name: value for name, value in os.environ.items() if steers_numba(name)},
            {name: value for name, value in vars(numba.config).items() if steers_numba(f"NUMBA_{name}")},
        )
        return f"{key}.bin"


class _Entry(NamedTuple):
    code: bytes
    instructions: list[str] | None
    conditions: dict[str, str] | None  # the stamps under which another folder may borrow it, if any


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return _environment if found is environment._rebuild_env else found


def _environment(module: str, *rest: Any) -> Any:
    """Compiled parts of numba read no globals, so their modules, which bring SciPy, need not be imported."""
    return environment._rebuild_env("numba" if module.startswith("numba.") else module, *rest)


def _conditions() -> dict[str, str] | None:
    """The stamps of what a function's name leaves out: installed packages, libraries and data files.

    None if local code has extended numba: any function may then depend on any file.
    """
    used = {path: stamp for path, stamp in sources.used().items() if not sources.is_harness(path)}
    local = {path for path in used if sources.is_local(path) and path.endswith(".py")}
    if any(map(sources.extends_numba, local)):
        return None
    return {path: stamp for path, stamp in used.items() if path not in local}


def _borrow(path: Path) -> memoryview | None:
    for folder in Cache.lenders():
        if content := read_sealed(folder / path.name):
            conditions = _Entry(*pickle.loads(content)).conditions
            if conditions is not None and not sources.changed(conditions) and _conditions() is not None:
                write_sealed(path, content)
                return content
    return None


def install(folders: Callable[[], tuple[Path, Path]] | None) -> None:
    """Cache every local numba function, and every other that asks for it."""
    Cache.folders = folders
    dispatcher.Dispatcher.__init__ = _init  # type: ignore[method-assign]
    dispatcher.Dispatcher.enable_caching = _enable_caching  # type: ignore[method-assign]
    # Symbols carry this counter. Code from two processes must not clash when a third loads both.
    bytecode.FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))
    for module in list(sys.modules.values()):  # those that came first, such as the comparator
        file = sources.file_of(module)
        if file and (sources.is_local(file) or sources.is_harness(file)):
            for function in filter(is_compiled, vars(module).values()):
                _enable_caching(function)


_numba_init = dispatcher.Dispatcher.__init__


def _init(self: Any, py_func: Any, *args: Any, **options: Any) -> None:
    _numba_init(self, py_func, *args, **options)
    file = py_func.__code__.co_filename
    if sources.is_harness(file) or py_func.__module__ is None or py_func.__module__.startswith("numba."):
        return
    if flags := os.environ.get(FASTMATH):
        self.targetoptions["fastmath"] = self.targetoptions.get("fastmath") or set(flags.split(","))
    if sources.is_local(file):
        _enable_caching(self)


def _enable_caching(self: Any) -> None:
    self._cache = Cache(self)
