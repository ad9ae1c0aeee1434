from .files import load, save
from .text import dumps, loads

__all__ = ["dumps", "load", "loads", "save"]
