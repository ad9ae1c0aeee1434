from . import elementwise, reductions
from .casts import cast
from .distributed import gather, scatter
from .functions import absolute, conjugate, imag, norm_squared, real, sqrt
from .matrix import Matrix, VectorList
from .reductions import dot, hermitian_dot, max, max_abs, min, norm, sum
from .scalars import Scalar
from .storage import RawStorage
from .structured import StructuredMatrix
from .structures import (
    AntisymmetricMatrix,
    DiagonalMatrix,
    LowerMatrix,
    StrictlyLowerMatrix,
    StrictlyUpperMatrix,
    SymmetricMatrix,
    UpperMatrix,
)
from .tensor import Tensor

__all__ = [
    "AntisymmetricMatrix",
    "DiagonalMatrix",
    "LowerMatrix",
    "Matrix",
    "RawStorage",
    "Scalar",
    "StrictlyLowerMatrix",
    "StrictlyUpperMatrix",
    "StructuredMatrix",
    "SymmetricMatrix",
    "Tensor",
    "UpperMatrix",
    "VectorList",
    "absolute",
    "cast",
    "conjugate",
    "dot",
    "elementwise",
    "gather",
    "hermitian_dot",
    "imag",
    "max",
    "max_abs",
    "min",
    "norm",
    "norm_squared",
    "real",
    "reductions",
    "scatter",
    "sqrt",
    "sum",
]
