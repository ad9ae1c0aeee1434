"""Particles, and what moves and measures them: integrators, pair networks, a thermostat and observers."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
