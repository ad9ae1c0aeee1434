"""A suite's keys cover the harness that its cells run. A target with code of its own adds this to them."""

from pathlib import Path

from kernelproof.errors import HARNESS
from kernelproof.files import checksum, fingerprint


def key(*packages: str) -> str:
    """Changes with any file of these packages of the harness, such as `study`."""
    files = [path for package in packages for path in sorted(Path(HARNESS, package).glob("[!.]*.*"))]
    return fingerprint([checksum(path) for path in files])
