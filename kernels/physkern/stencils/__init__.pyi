from .columns import cut_off, nudge, vertical_derivative
from .grid import Grid

__all__ = ["Grid", "cut_off", "nudge", "vertical_derivative"]
