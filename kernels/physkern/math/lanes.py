"""Sums that stay in vector registers, and have the same bits on every processor.

LLVM vectorises a sum only when it may reorder the terms, and then the bits would depend on the processor. So
the vector code is written out here. Element i goes to lane i mod the number of lanes, whatever the width of a
register, and the lanes are then folded in halves.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

from physkern._jit import inline
from physkern.math.scalars import Array

REGISTER = 32  # bytes
_ROUND = 128  # bytes in the lanes of a block: enough independent sums to hide the latency of an addition

Round = list[Any]  # a value for each lane, in registers. A complex element has two lanes.


@inline
def block_sum(a: Array, b: Array | None, conjugate: bool) -> Any:
    """Σ a[i], or Σ a[i] b[i] with `a` conjugated or not. `b` is at least as long, and both are contiguous."""
    return sums_from(a, b, conjugate, (0,), len(a))[0]


@intrinsic
def sums_from(_: Any, a: Any, b: Any, conjugate: Any, firsts: Any, length: Any) -> Any:
    """The `block_sum` of `length` elements from each of a tuple of indices, all in one loop."""
    kinds = [a] if b == types.none else [a, b]
    if any(kind.layout != "C" or kind.dtype != a.dtype for kind in kinds):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        arrays = [context.make_array(t)(context, builder, v).data for t, v in zip(kinds, args, strict=False)]
        blocks = [[builder.gep(x, [k]) for x in arrays] for k in cgutils.unpack_tuple(builder, args[3])]

        def totals(lanes: Lanes, first: Any) -> list[list[Any]]:
            sums = [RunningSum(lanes) for _ in blocks]
            with lanes.rounds(first, args[4]) as at:
                for total, block in zip(sums, blocks, strict=True):
                    total.add(*(lanes.load(data, at) for data in block))
            return [total.total(args[2]) for total in sums]

        wide, single = (Lanes(context, builder, a.dtype, size) for size in (_ROUND, a.dtype.bitwidth // 8))
        zero = cgutils.intp_t(0)
        results = map(wide.plus, totals(wide, zero), totals(single, wide.reach(zero, args[4])), strict=True)
        return context.make_tuple(builder, signature.return_type, list(map(wide.element, results)))

    results, indices = (types.UniTuple(kind, len(firsts)) for kind in (a.dtype, types.intp))
    return results(a, b, types.boolean, indices, types.intp), generate


class Lanes:
    """Emits LLVM code that works on rounds of `size` bytes, from arrays of `dtype`."""

    def __init__(self, context: Any, builder: Any, dtype: Any, size: int) -> None:
        self.builder, self.is_complex = builder, isinstance(dtype, types.Complex)
        part = dtype.underlying_float if self.is_complex else dtype
        self._align, self._step = part.bitwidth // 8, cgutils.intp_t(8 * size // dtype.bitwidth)
        is_vector = config.LOOP_VECTORIZE and size >= REGISTER  # a scalar build stays scalar
        self._width = REGISTER // self._align if is_vector else 1
        self._count = size // self._align // self._width
        self._register = ir.VectorType(context.get_value_type(part), self._width)
        is_float = isinstance(part, types.Float)
        self._add, self._multiply = (builder.fadd, builder.fmul) if is_float else (builder.add, builder.mul)
        self._negate = builder.fneg if is_float else builder.neg

    def reach(self, first: Any, stop: Any) -> Any:
        """Where the whole rounds from `first` to `stop` end."""
        return self.builder.sub(stop, self.builder.urem(self.builder.sub(stop, first), self._step))

    @contextmanager
    def rounds(self, first: Any, stop: Any) -> Iterator[Any]:
        """A loop over the whole rounds, which gives the index at which each begins."""
        with cgutils.for_range_slice(self.builder, first, self.reach(first, stop), self._step) as (at, _):
            yield at
            body = self.builder.block
        # A round fills the registers already. Unrolled, the sums of a complex product spill to memory.
        module = self.builder.module
        option = module.add_metadata(["llvm.loop.unroll.disable"])
        loop = ir.MDValue(module, [], name=str(len(module.metadata)))
        loop.operands = (loop, option)
        body.terminator.set_metadata("llvm.loop", loop)

    def load(self, data: Any, at: Any) -> Round:
        return [self.builder.load(place, align=self._align) for place in self._places(data, at)]

    def store(self, x: Round, data: Any, at: Any) -> None:
        for register, place in zip(x, self._places(data, at), strict=True):
            self.builder.store(register, place, align=self._align)

    def _places(self, data: Any, at: Any) -> list[Any]:
        first = self.builder.bitcast(self.builder.gep(data, [at]), self._register.as_pointer())
        return [cgutils.gep(self.builder, first, k) for k in range(self._count)]

    def zeros(self) -> Round:
        return [self._register(None)] * self._count

    def repeated(self, parts: list[Any]) -> Round:
        """A round that holds these values in turn."""
        x = self.zeros()
        for lane in range(self._count * self._width):
            k, place = divmod(lane, self._width)
            x[k] = self.builder.insert_element(x[k], parts[lane % len(parts)], cgutils.int32_t(place))
        return x

    def parts(self, element: Any) -> list[Any]:
        return [self.builder.extract_value(element, k) for k in (0, 1)] if self.is_complex else [element]

    def element(self, parts: list[Any]) -> Any:
        return cgutils.pack_struct(self.builder, parts) if self.is_complex else parts[0]

    def plus(self, x: Round, y: Round) -> Round:
        return list(map(self._add, x, y, strict=True))

    def times(self, x: Round, y: Round) -> Round:
        return list(map(self._multiply, x, y, strict=True))

    def negated_if(self, condition: Any, value: Any) -> Any:
        return self.builder.select(condition, self._negate(value), value)

    def swap_neighbours(self, x: Round) -> Round:
        if self._width == 1:
            return [x[k ^ 1] for k in range(self._count)]
        order = ir.VectorType(cgutils.int32_t, self._width)([k ^ 1 for k in range(self._width)])
        return [self.builder.shuffle_vector(register, register, order) for register in x]

    def fold(self, x: Round) -> list[Any]:
        """The total of all lanes; for complex elements, the totals of the even and of the odd ones."""
        parts = 2 if self.is_complex else 1
        registers = self._halve(x, down_to=parts if self._width == 1 else 1)
        lanes = [
            self.builder.extract_element(r, cgutils.int32_t(k)) for r in registers for k in range(self._width)
        ]
        return self._halve(lanes, down_to=parts)

    def _halve(self, items: list[Any], down_to: int) -> list[Any]:
        while len(items) > down_to:
            items = self.plus(items[: len(items) // 2], items[len(items) // 2 :])
        return items


class RunningSum:
    """Emits a sum for each lane, of elements or of their products."""

    def __init__(self, lanes: Lanes) -> None:
        self._lanes, self._is_complex_product = lanes, False
        # In a complex product, `straight` has re·re and im·im in turn, and `crossed` has re·im and im·re.
        self._straight, self._crossed = (
            [cgutils.alloca_once_value(lanes.builder, zero) for zero in lanes.zeros()] for _ in range(2)
        )

    def add(self, x: Round, y: Round | None = None) -> None:
        lanes = self._lanes
        self._accumulate(self._straight, x if y is None else lanes.times(x, y))
        if y is not None and lanes.is_complex:
            self._is_complex_product = True
            self._accumulate(self._crossed, lanes.times(x, lanes.swap_neighbours(y)))

    def total(self, conjugate: Any) -> list[Any]:
        """The parts of the total: one, or the real and the imaginary. `conjugate` is about each `x`."""
        lanes = self._lanes
        straight = lanes.fold(self._read(self._straight))
        if not self._is_complex_product:
            return straight
        crossed, plain = lanes.fold(self._read(self._crossed)), lanes.builder.not_(conjugate)
        seconds = [lanes.negated_if(plain, straight[1]), lanes.negated_if(conjugate, crossed[1])]
        return lanes.plus([straight[0], crossed[0]], seconds)

    def _read(self, sums: list[Any]) -> Round:
        return [self._lanes.builder.load(total) for total in sums]

    def _accumulate(self, sums: list[Any], terms: Round) -> None:
        for total, value in zip(sums, self._lanes.plus(self._read(sums), terms), strict=True):
            self._lanes.builder.store(value, total)
