"""Races between a kernel and its peers. `python -m kernelproof.benchmark FILE...` runs them."""

from kernelproof.benchmark.declare import Race, benchmark

__all__ = ["Race", "benchmark"]
