"""A hint that brings a row into the cache before it is needed. It reads nothing and changes no result."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from physkern._jit import inline
from physkern.stencils._fields import Array

CACHE_LINE = 64  # bytes


@inline
def prefetch_row(array: Array, row: int) -> None:
    first = numba.int64(array.ctypes.data) + row * array.strides[0]
    for offset in range(0, array.strides[0], CACHE_LINE):
        _prefetch(first + offset)


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, option = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, option, option, option])
        read, keep, data = option(0), option(3), option(1)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.inttoptr(arguments[0], pointer), read, keep, data])

    return numba.void(address), generate
