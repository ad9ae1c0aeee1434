from . import engines, io, math, models, mpi, random, space, stencils

__all__ = ["engines", "io", "math", "models", "mpi", "random", "space", "stencils"]
