"""The sum of one block, in running sums that stay in vector registers.

LLVM vectorises a sum only when it may reorder the terms, and then the bits would depend on the processor. So
the vector code is written out here. Element i goes to lane i mod the number of lanes, whatever the width of a
register, and the lanes are then folded in halves.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

from physkern._jit import inline
from physkern.math.scalars import Array

_ROUND = 128  # bytes in all the lanes: enough independent sums to hide the latency of an addition
_REGISTER = 32


@inline
def block_sum(a: Array, b: Array | None, conjugate: bool) -> Any:
    """Σ a[i], or Σ a[i] b[i] with `a` conjugated or not. `b` is at least as long, and both are contiguous."""
    rounds = len(a) * a.itemsize // _ROUND
    total, rest = _whole_rounds(a, b, conjugate, rounds), a.dtype.type(0)
    for i in range(np.uint64(rounds * _ROUND // a.itemsize), np.uint64(len(a))):
        rest += a[i] if b is None else (a[i].conjugate() if conjugate else a[i]) * b[i]
    return total + rest


@intrinsic
def _whole_rounds(_: Any, a: Any, b: Any, conjugate: Any, rounds: Any) -> Any:
    is_complex = isinstance(a.dtype, types.Complex)
    part = a.dtype.underlying_float if is_complex else a.dtype
    arrays = [a] if b == types.none else [a, b]
    if any(array.layout != "C" or array.dtype != a.dtype for array in arrays):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _Lanes(context, builder, part)
        data = [context.make_array(t)(context, builder, v).data for t, v in zip(arrays, args, strict=False)]
        straight, crossed = lanes.zeros(), lanes.zeros()
        with cgutils.for_range(builder, args[3]) as loop:
            x, *y = (lanes.load(pointer, loop.index) for pointer in data)
            lanes.accumulate(straight, x, *y)
            if is_complex and y:
                lanes.accumulate(crossed, x, lanes.swap_neighbours(*y))
            body = builder.block
        _forbid_unrolling(body.terminator)
        # Even lanes hold real parts. In a product, `straight` has re·re and im·im, `crossed` the mixed ones.
        real, imag = lanes.fold(straight)
        if not is_complex:
            return lanes.add(real, imag)
        if y:

            def plus_or_minus(minus: Any, first: Any, second: Any) -> Any:
                return builder.fadd(first, builder.select(minus, builder.fneg(second), second))

            real = plus_or_minus(builder.not_(args[2]), real, imag)
            imag = plus_or_minus(args[2], *lanes.fold(crossed))
        return cgutils.pack_struct(builder, [real, imag])

    return a.dtype(a, b, types.boolean, types.intp), generate


def _forbid_unrolling(back_edge: Any) -> None:
    """A round fills the registers already. Unrolled, the sums of a complex product spill to memory."""
    module = back_edge.module
    option = module.add_metadata(["llvm.loop.unroll.disable"])
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = (loop, option)
    back_edge.set_metadata("llvm.loop", loop)


class _Lanes:
    """Emits LLVM code on one round of lanes, held as a list of registers."""

    def __init__(self, context: Any, builder: Any, part: Any) -> None:
        self.builder, self.size = builder, part.bitwidth // 8
        self.width = _REGISTER // self.size if config.LOOP_VECTORIZE else 1  # a scalar build stays scalar
        self.count = _ROUND // self.size // self.width
        self.register = ir.VectorType(context.get_value_type(part), self.width)
        is_float = isinstance(part, types.Float)
        self.add, self.multiply = (builder.fadd, builder.fmul) if is_float else (builder.add, builder.mul)

    def zeros(self) -> list[Any]:
        return [cgutils.alloca_once_value(self.builder, self.register(None)) for _ in range(self.count)]

    def load(self, data: Any, index: Any) -> list[Any]:
        builder = self.builder
        first = builder.gep(
            builder.bitcast(data, self.register.as_pointer()), [builder.mul(index, index.type(self.count))]
        )
        return [builder.load(builder.gep(first, [index.type(k)]), align=self.size) for k in range(self.count)]

    def accumulate(self, sums: list[Any], x: list[Any], y: list[Any] | None = None) -> None:
        for total, term in zip(sums, x if y is None else map(self.multiply, x, y), strict=True):
            self.builder.store(self.add(self.builder.load(total), term), total)

    def swap_neighbours(self, x: list[Any]) -> list[Any]:
        if self.width == 1:
            return [x[k ^ 1] for k in range(self.count)]
        order = ir.VectorType(cgutils.int32_t, self.width)([k ^ 1 for k in range(self.width)])
        return [self.builder.shuffle_vector(register, register, order) for register in x]

    def fold(self, sums: list[Any]) -> list[Any]:
        """The totals of the even and of the odd lanes."""
        registers = self._halve(
            [self.builder.load(total) for total in sums], down_to=2 if self.width == 1 else 1
        )
        lanes = [
            self.builder.extract_element(r, cgutils.int32_t(k)) for r in registers for k in range(self.width)
        ]
        return self._halve(lanes, down_to=2)

    def _halve(self, items: list[Any], down_to: int) -> list[Any]:
        while len(items) > down_to:
            items = list(map(self.add, items[: len(items) // 2], items[len(items) // 2 :]))
        return items
