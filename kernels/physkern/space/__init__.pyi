from .boxes import Box, ClampBox, PeriodicBox, ReflectBox
from .geometry import Geometry, map_index
from .laplace import laplacian
from .lattice import Lattice, RngOrigin

__all__ = [
    "Box",
    "ClampBox",
    "Geometry",
    "Lattice",
    "PeriodicBox",
    "ReflectBox",
    "RngOrigin",
    "laplacian",
    "map_index",
]
