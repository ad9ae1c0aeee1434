from .boxes import Box, ClampBox, PeriodicBox, ReflectBox
from .geometry import Geometry, map_index
from .laplace import laplacian
from .lattice import Lattice, RngOrigin
from .neighbors import CellList, neighbor_pairs

__all__ = [
    "Box",
    "CellList",
    "ClampBox",
    "Geometry",
    "Lattice",
    "PeriodicBox",
    "ReflectBox",
    "RngOrigin",
    "laplacian",
    "map_index",
    "neighbor_pairs",
]
