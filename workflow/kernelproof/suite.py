"""Imports a suite, which sees the files beside it and no other suite's."""

import importlib.util
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from kernelproof import declare, sources
from kernelproof.declare import Case, Check
from kernelproof.discover import FOLDER_ENTRY
from kernelproof.errors import UsageError, describe

_folders: dict[Path, dict[str, ModuleType]] = {}  # the modules of each suite folder that has stepped aside
_active: list[Path] = []


@dataclass
class Suite:
    module: ModuleType
    checks: list[Check]
    builds: list[str]  # its `BUILDS`, which hold unless the config names others

    @property
    def cases(self) -> dict[str, Case]:
        return {case.id: case for check in self.checks for case in check.cases}


def load(file: Path, results: Path = Path("results")) -> Suite:
    """Import a suite's file, noting all that it uses outside the folder of `results`."""
    file = file.absolute()
    sources.watch(file.parent, results)
    activate(file.parent)
    if str(Path.cwd()) not in sys.path[1:]:
        sys.path.append(str(Path.cwd()))  # where a project keeps its kernels
    # Under its own name, a suite called `json` or `random` would shadow Python's module.
    spec = importlib.util.spec_from_file_location(f"kernelproof_suite_{file.stem}", file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    before = len(declare.declared)
    try:
        spec.loader.exec_module(module)
    except UsageError:
        raise
    except (Exception, SystemExit) as error:
        raise UsageError(f"{file} does not import: {describe(error)}") from None
    return Suite(
        module, own_checks(file, declare.declared[before:]), list(getattr(module, "BUILDS", ["native"]))
    )


def own_checks(file: Path, declared: list[tuple[Path, Check]]) -> list[Check]:
    """The checks of a suite's file and, for a folder suite, of the files in its folder."""
    checks: dict[str, Check] = {}
    for origin, check in declared:
        if origin == file or (file.name == FOLDER_ENTRY and origin.is_relative_to(file.parent)):
            first = checks.setdefault(check.name, check)
            if first is not check:
                where = f"{first.origin[0].name}:{first.origin[1]}"
                raise check.mistake(f"the check at {where} has the same name. Rename one, or give it name=")
    return list(checks.values())


def require_all_imported(file: Path) -> None:
    """Checks in a folder suite that its entry forgets to import would never run, and nobody would know."""
    imported = sources.used()
    for other in sorted(file.parent.glob("[!.]*.py")) if file.name == FOLDER_ENTRY else ():
        if str(other) not in imported and re.search(rb"(?m)^@(kernelproof\.)?check\(", other.read_bytes()):
            raise UsageError(
                f"{other} declares checks, but {FOLDER_ENTRY} does not import it. "
                f"Add `import {other.stem}` there, or move the file out of the suite's folder"
            )


def activate(folder: Path) -> None:
    """Make `import reference` mean the file in this folder, in a process that holds several suites."""
    if _active == [folder]:
        return
    for old in _active:
        sys.path.remove(str(old))
        names = {path.stem for path in old.iterdir()}
        _folders[old] = {
            name: sys.modules.pop(name)
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] in names and _lies_in(module, old / name.partition(".")[0])
        }
    sys.path.insert(0, str(folder))
    sys.modules.update(_folders.get(folder, {}))
    _active[:] = [folder]


def _lies_in(module: ModuleType, stem: Path) -> bool:
    file = Path(vars(module).get("__file__") or "")
    return file.with_name(file.stem or "_") == stem or file.is_relative_to(stem)
