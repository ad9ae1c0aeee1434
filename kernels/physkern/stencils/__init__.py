"""Finite-volume operators on the cells, edges and vertices of a mesh with vertical levels."""

import lazy_loader

# Modules load on first use, so a program pays only for what it calls. `__init__.pyi` lists the names.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
