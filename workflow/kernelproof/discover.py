"""Finds suites on disk, and the workflow's own files."""

import ast
import re
from pathlib import Path

from kernelproof.errors import HARNESS, UsageError

FOLDER_ENTRY = "checks.py"
# A wheel carries the workflow inside the package. In a checkout it lies around it.
ROOT = HARNESS / "_workflow" if (HARNESS / "_workflow").is_dir() else HARNESS.parents[1]
SNAKEFILE = str(ROOT / "Snakefile")
BUILT_IN = ROOT / "workflow" / "suites"

# Better to import a helper in vain than to pass over a suite.
_MENTIONS_CHECKS = re.compile(rb"\bkernelproof\b|^\s*@[\w.]*check\b", re.MULTILINE)


def is_suite(path: Path) -> bool:
    """Whether a file may declare checks. A test module must surely do so, with `@check` at its top level."""
    if path.suffix != ".py" or not (path.name == FOLDER_ENTRY or _MENTIONS_CHECKS.search(path.read_bytes())):
        return False
    if not re.fullmatch("test_.*|.*_test|conftest", path.stem):
        return True
    try:
        body = ast.parse(path.read_bytes()).body
    except SyntaxError:
        return True  # importing it will say what is wrong
    decorators = [decorator for node in body for decorator in getattr(node, "decorator_list", [])]
    return any(re.match(r"(\w+\.)?check\(", ast.unparse(decorator)) for decorator in decorators)


def find_suites(paths: list[Path]) -> dict[str, Path]:
    """The file of each suite, by name. A path is a suite, or a folder that holds suites."""
    suites: dict[str, Path] = {}
    for path in paths:
        if not path.exists():
            raise UsageError(f"suite_paths: there is no {path}")
        files = _files(path)
        if not files:
            raise UsageError(
                f"suite_paths: {path} holds no suite: no {FOLDER_ENTRY}, and no .py file with @check"
            )
        for file in map(Path.resolve, files):
            name = file.parent.name if file.name == FOLDER_ENTRY else file.stem
            if suites.setdefault(name, file) != file:
                raise UsageError(f"two suites are named {name!r}: {suites[name]} and {file}. Rename one")
    return suites


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if path.suffix == ".py" else []
    if (path / FOLDER_ENTRY).is_file():
        return [path / FOLDER_ENTRY]
    return sorted([*filter(is_suite, path.glob("[!.]*.py")), *path.glob(f"[!.]*/{FOLDER_ENTRY}")])
