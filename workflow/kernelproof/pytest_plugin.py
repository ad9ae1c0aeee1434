"""Lets pytest collect the checks of a suite, one test per case. It loads nothing until it meets a suite."""

from pathlib import Path
from typing import Any

import pytest

from kernelproof.discover import FOLDER_ENTRY, is_suite


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption(
        "--kernelproof-seed", type=int, default=0, help="the seed of the checks' inputs (default 0)"
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "distributed: a case of a check with distributed=True")


def pytest_pycollect_makemodule(module_path: Path, parent: Any) -> Any:
    """A suite that is named on the command line, or that has the name of a test module."""
    if not is_suite(module_path):
        return None
    from kernelproof.pytest_items import SuiteModule

    return SuiteModule.from_parent(parent, path=module_path)


def pytest_collect_file(file_path: Path, parent: Any) -> Any:
    """A folder suite below a folder that is named."""
    found = file_path.name == FOLDER_ENTRY and not parent.session.isinitpath(file_path)
    return (
        pytest_pycollect_makemodule(file_path, parent)
        if found and b"kernelproof" in file_path.read_bytes()
        else None
    )
