from .indexed import IndexedRng
from .lattice import choices, shuffled

__all__ = ["IndexedRng", "choices", "shuffled"]
