"""Shows parallel numerical kernels to be right, against independent references."""

import lazy_loader

# The planner and the gate start without NumPy or numba. `__init__.pyi` lists the names.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
