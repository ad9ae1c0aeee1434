from .distances import DistanceKernel, NearestNeighbor, PowerLawDistance, UniformDistance
from .indexed import IndexedRng
from .lattice import choices, shuffled
from .pairs import Pairs, independent_pairs, kernel_pairs
from .stateful import StatefulRng
from .vectors import centred_box, gaussian_vectors, jittered_lattice, maxwell_boltzmann, uniform_vectors

__all__ = [
    "DistanceKernel",
    "IndexedRng",
    "NearestNeighbor",
    "Pairs",
    "PowerLawDistance",
    "StatefulRng",
    "UniformDistance",
    "centred_box",
    "choices",
    "gaussian_vectors",
    "independent_pairs",
    "jittered_lattice",
    "kernel_pairs",
    "maxwell_boltzmann",
    "shuffled",
    "uniform_vectors",
]
