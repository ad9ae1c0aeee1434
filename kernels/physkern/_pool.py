"""Hands the parts of a loop to numba's thread pool.

`prange` ends in the same call, but compiles the loop's body four times over on its way there.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.cgutils import intp_t, voidptr_t
from numba.extending import intrinsic

# The pool runs ufunc loops: void loop(char **arrays, intp *counts, intp *steps, void *data).
_LOOP = ir.FunctionType(ir.VoidType(), [intp_t.as_pointer()] * 3 + [voidptr_t])
# It takes a loop and its arguments, then the numbers of inner dimensions, of arrays and of threads.
_POOL = ir.FunctionType(ir.VoidType(), [voidptr_t] * 5 + [intp_t] * 3)


@intrinsic
def in_threads(typing: Any, body: Any, n: Any, threads: Any, args: Any) -> Any:
    """Calls `body(start, stop, *args)` on even parts of `range(n)`, a thread each, if not empty.

    Returns False if one raised. `threads` must come from `numba.get_num_threads()`: that call starts
    the pool, and the pool keeps the number for later loops.
    """
    call = typing.resolve_function_type(body, (types.intp, types.intp, *args), {})
    compiled = body.dispatcher.overloads[call.args]

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        context.add_linking_libs([compiled.library])
        items, parts = values[1:3]
        fields = [cgutils.true_bit, items, parts, _borrowed(context, builder, args, values[3])]
        job = cgutils.alloca_once_value(builder, cgutils.make_anonymous_struct(builder, fields))
        loop = _define_loop(
            context, builder.module, compiled.fndesc, body.dispatcher.__code__.co_argcount, job.type
        )
        # The pool steps through one "array" that starts at address 1, so an address is a part's number.
        array, count, step = (cgutils.alloca_once_value(builder, x) for x in (intp_t(1), parts, intp_t(1)))
        pointers = [builder.bitcast(x, voidptr_t) for x in (loop, array, count, step, job)]
        pool = cgutils.get_or_insert_function(builder.module, _POOL, "numba_parallel_for")
        builder.call(pool, [*pointers, intp_t(0), intp_t(1), parts])
        return builder.extract_value(builder.load(job), 0)

    return types.boolean(body, types.intp, types.intp, args), generate


def _borrowed(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A value whose arrays count no references. The threads would fight over the count at every slice."""
    if isinstance(kind, types.BaseTuple):
        items = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        return context.make_tuple(builder, kind, [_borrowed(context, builder, *item) for item in items])
    if isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        array.meminfo = array.meminfo.type(None)
        return array._getvalue()
    return value


def _define_loop(context: Any, module: Any, body: Any, named: int, job_type: Any) -> Any:
    """The function that the pool calls on each thread, with a run of parts. `named` counts parameters."""
    loop = ir.Function(module, _LOOP, module.get_unique_name("run_parts"))
    loop.linkage = "internal"
    builder = ir.IRBuilder(loop.append_basic_block())
    first, count = (builder.load(pointer) for pointer in loop.args[:2])
    job = builder.bitcast(loop.args[3], job_type)
    _, n, parts, args = cgutils.unpack_tuple(builder, builder.load(job))
    with cgutils.for_range(builder, count) as run:
        part = builder.add(first, run.index)
        bounds = [builder.sdiv(builder.mul(n, k), parts) for k in (builder.sub(part, intp_t(1)), part)]
        arguments = [*bounds, *cgutils.unpack_tuple(builder, args)]
        if named < len(body.argtypes):  # the rest go to `*args`
            arguments[named:] = [context.make_tuple(builder, body.argtypes[-1], arguments[named:])]
        with builder.if_then(builder.icmp_signed("<", *bounds)):
            status, _ = context.call_conv.call_function(
                builder, context.declare_function(module, body), body.restype, body.argtypes, arguments
            )
            with cgutils.if_unlikely(builder, status.is_error):
                builder.store(cgutils.false_bit, cgutils.gep_inbounds(builder, job, 0, 0))
    builder.ret_void()
    return loop
