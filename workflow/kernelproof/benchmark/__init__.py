"""Races between a kernel and its peers. `python -m kernelproof.benchmark FILE...` runs them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
