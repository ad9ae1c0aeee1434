"""A suite's keys cover the harness that its cells run. A target with code of its own adds this to them."""

from pathlib import Path

from kernelproof.errors import HARNESS
from kernelproof.files import checksum, fingerprint


def key(package: str) -> str:
    """Changes with any module of a package of the harness, such as `study`."""
    return fingerprint([checksum(path) for path in sorted(Path(HARNESS, package).glob("*.py"))])
