"""Reads a mesh from a NetCDF file."""

import functools
import os
import warnings
from pathlib import Path

from kernelproof import sources
from kernelproof.mesh import formats
from kernelproof.mesh.assemble import assemble
from kernelproof.mesh.model import Mesh, MeshError, MeshWarning


def read(path: str | os.PathLike[str]) -> Mesh:
    """The ICON, UGRID or MPAS mesh in a file, with the file's numbering.

    Whatever had to be mended is given as a `MeshWarning`, and kept in `mesh.notes`.
    """
    import netCDF4

    # This also keeps the NetCDF library from taking the path for a URL.
    if not (file := Path(path).resolve()).is_file():
        raise FileNotFoundError(f"there is no mesh file at {path}")
    sources.depends_on(Path(path).absolute())  # the library opens it in C, unseen by the harness
    try:
        with netCDF4.Dataset(file) as dataset:
            draft = formats.draft(dataset)
        mesh = assemble(draft)
    except (OSError, RuntimeError) as error:
        raise MeshError(f"{path} is not a readable NetCDF file: {error}") from error
    except MeshError as error:
        raise MeshError(f"{path}: {error}") from None
    for note in mesh.notes:
        warnings.warn(f"{path}: {note}", MeshWarning, stacklevel=2)
    return mesh


def configured() -> Mesh | None:
    """The mesh that the config key `mesh` names, read once, or None if it names none."""
    path = os.environ.get("KERNELPROOF_MESH")
    return _read_once(path) if path else None


_read_once = functools.cache(read)
