"""Which files and packages a process has used, and stamps that change when they do."""

import inspect
import os
import re
import sys
import sysconfig
import traceback
from collections.abc import Sequence
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

import xxhash

from kernelproof.errors import HARNESS, UsageError
from kernelproof.files import checksum, fingerprint

STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
PACKAGE_FOLDERS = ("/site-packages/", "/dist-packages/")
CODE_SUFFIXES = (".py", ".pyc", ".pyi", ".nbi", ".nbc")

# Code that numba finds through its own registries, where neither a trace nor a search of names can follow.
_EXTENSIONS = (
    r"overload|lower_|type_callable|jitclass|structref|vectorize|guvectorize|cfunc|stencil|register_[mpr]"
)
_EXTENDS_NUMBA = re.compile(
    rf"(?:\b(?:numba|nb|extending)\.(?:\w+\.)*|from numba\S* import (?:[^\n]*|\([^)]*))\b(?:{_EXTENSIONS})"
    r"|\b(?:overload\w*|lower_builtin|type_callable)\(|\bpipeline_class\b"
)

ANY_MODULE = ".*"  # ends the name of a module that a folder lacked, which may yet appear there

data_files: set[str] = set()  # declared, read from a watched folder, or sought in vain by an import
libraries: set[str] = set()  # loaded through ctypes
_watched_folders: list[str] = []
_ignored_folders: list[str] = []
_stamps: dict[str, str] = {}  # as this process first saw them


def depends_on(path: str | os.PathLike[str]) -> Path:
    """Declare a file whose edits must rerun the suite. Returns its full path.

    A relative path starts at the folder of the file that makes this call.
    """
    caller = Path(inspect.stack(0)[1].filename)
    file = (caller.parent / path).absolute()
    if not file.is_file():
        raise UsageError(f"{caller}: depends_on: there is no file {file}")
    data_files.add(str(file))
    return file


def is_local(path: str) -> bool:
    """Whether a file is somebody's working copy, rather than part of Python or an installed package."""
    return not (path.startswith((STANDARD_LIBRARY, "<")) or any(name in path for name in PACKAGE_FOLDERS))


def is_harness(path: str) -> bool:
    return path.startswith(f"{HARNESS}{os.sep}")


def stamp(path: str) -> str:
    """A local file's content; for a file that stands for an installed package, its date and version."""
    if path not in _stamps:
        file = Path(path)
        if path.endswith(ANY_MODULE):  # a .pth file would add folders to search
            _stamps[path] = fingerprint(
                [sorted(file.parent.glob(x)) for x in (file.stem, file.name, "*.pth")]
            )
        elif not file.is_file():
            _stamps[path] = "missing"
        elif is_local(path) or not path.endswith((".py", ".so")):
            _stamps[path] = checksum(file)
        else:
            package = file.parent if file.stem == "__init__" else file.with_suffix("")
            versions = [
                name for name in _distributions(package.parent) if name.startswith(f"{package.name}-")
            ]
            _stamps[path] = fingerprint(file.stat().st_mtime_ns, file.stat().st_size, versions)
    return _stamps[path]


def changed(stamps: dict[str, str]) -> list[str]:
    """The files whose stamps are no longer these."""
    return [path for path, old in stamps.items() if stamp(path) != old]


@cache
def extends_numba(path: str) -> bool:
    return Path(path).is_file() and bool(_EXTENDS_NUMBA.search(Path(path).read_text(errors="replace")))


def forget_stamps() -> None:
    _stamps.clear()
    _distributions.cache_clear()


def used() -> dict[str, str]:
    """The stamp of every local module, installed package, library and data file in use."""
    files = {name: file_of(module) for name, module in list(sys.modules.items())}
    paths = data_files | libraries
    for name, file in files.items():
        if not file or name == "__main__":
            continue
        installed = any(folder in file for folder in PACKAGE_FOLDERS)
        if is_local(file) or (installed and (not files.get(name.rpartition(".")[0]) or _is_watched(file))):
            paths.add(file)
    return {path: stamp(path) for path in sorted(paths)}


def watch(folder: Path, ignored: Path) -> None:
    """From now on import local modules from their source, and note the libraries and data files opened."""
    if not _watched_folders:
        SourceFileLoader.get_code = _get_code  # type: ignore[method-assign, assignment]
        sys.addaudithook(_audit)
        sys.meta_path.append(_LastResort())
    _watched_folders.append(f"{folder}{os.sep}")
    _ignored_folders.append(f"{ignored.absolute()}{os.sep}")


class _LastResort:
    """Notes what local code fails to import. Code that falls back on a failure changes once it is there."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> None:
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(inspect.currentframe()))
        importer = next((file for file in files if file != __file__ and "importlib" not in file), "<")
        if is_local(importer) and not is_harness(importer):
            module = name.rpartition(".")[2] + ANY_MODULE
            data_files.update(str(Path(folder, module).absolute()) for folder in path or sys.path)


_cached_code = SourceFileLoader.get_code


def _get_code(self: SourceFileLoader, fullname: str) -> CodeType | None:
    # Python trusts bytecode if the source's size and second are unchanged, which a quick edit can leave so.
    if not is_local(self.path) or is_harness(self.path):
        return _cached_code(self, fullname)
    source = Path(self.path).read_bytes()
    _stamps[self.path] = xxhash.xxh3_128_hexdigest(source)
    return self.source_to_code(source, self.path)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in ("open", "ctypes.dlopen") or not isinstance(arguments[0], str | os.PathLike):
        return
    path = os.path.abspath(arguments[0])  # noqa: PTH100
    if event == "ctypes.dlopen":
        if os.sep in str(arguments[0]) and is_local(path):
            libraries.add(path)
        return
    reading = arguments[2] & os.O_ACCMODE == os.O_RDONLY
    if reading and _is_watched(path) and is_local(path) and not path.endswith(CODE_SUFFIXES):
        new = path not in libraries and "__pycache__" not in path
        if new and not Path(path).is_dir():
            data_files.add(path)


def _is_watched(path: str) -> bool:
    return path.startswith(tuple(_watched_folders)) and not path.startswith(tuple(_ignored_folders))


def file_of(module: Any) -> str | None:
    file = getattr(module, "__dict__", {}).get("__file__")  # `getattr` would wake a lazy module
    return file if isinstance(file, str) else None


@cache
def _distributions(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("*.dist-info"))
