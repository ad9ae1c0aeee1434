"""Lets pytest collect the checks of a suite, one test per case. It loads nothing until it meets a suite."""

import re
from pathlib import Path
from typing import Any

import pytest

DECLARES_CHECKS = re.compile(rb"^\s*@?(kernelproof\.|kp\.)?check\(", re.MULTILINE)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--kernelproof-seed", type=int, default=0, help="the seed of the checks' inputs (default 0)"
    )


def is_suite(path: Path) -> bool:
    if path.suffix != ".py":
        return False
    source = path.read_bytes()
    return path.name == "checks.py" or (b"kernelproof" in source and bool(DECLARES_CHECKS.search(source)))


def pytest_pycollect_makemodule(module_path: Path, parent: Any) -> Any:
    """A suite that is named on the command line. A `test_*.py` stays an ordinary test module."""
    if module_path.name.startswith("test_") or not is_suite(module_path):
        return None
    from kernelproof.pytest_items import SuiteModule

    return SuiteModule.from_parent(parent, path=module_path)


def pytest_collect_file(file_path: Path, parent: Any) -> Any:
    """A folder suite below a folder that is named."""
    found = file_path.name == "checks.py" and not parent.session.isinitpath(file_path)
    return (
        pytest_pycollect_makemodule(file_path, parent)
        if found and b"kernelproof" in file_path.read_bytes()
        else None
    )
