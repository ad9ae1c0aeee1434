"""Unstructured meshes with their geometry: generated, or read from ICON, UGRID and MPAS files."""

from kernelproof.mesh.files import configured, read
from kernelproof.mesh.generate import from_corners, icosahedral, limited_area, shuffled, torus
from kernelproof.mesh.model import Location, Mesh, MeshError, MeshWarning

__all__ = [
    "Location",
    "Mesh",
    "MeshError",
    "MeshWarning",
    "configured",
    "from_corners",
    "icosahedral",
    "limited_area",
    "read",
    "shuffled",
    "torus",
]
