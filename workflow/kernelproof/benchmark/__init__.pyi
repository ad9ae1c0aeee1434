from .declare import Race, benchmark

__all__ = ["Race", "benchmark"]
