"""A hint that brings memory into the cache before it is needed. It reads nothing and changes no result."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64  # bytes


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts loading element `index` of a contiguous array, counted flat. The index need not be valid."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # for reading, into every level, as data
        operands = [builder.bitcast(address, cgutils.voidptr_t), *hints]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), operands)

    return types.void(array, types.int64), generate
