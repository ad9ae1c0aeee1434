"""Stores that bypass the caches.

An ordinary store first reads the line that it will overwrite. For a result too large to stay in the cache
that read is wasted, and it is a quarter of the memory traffic of `out = a + b`.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from physkern._prefetch import CACHE_LINE

CHUNK = 8 * CACHE_LINE  # bytes in one `stream`: so few that the loads of the next chunk overlap its stores
_WORD = ir.VectorType(ir.IntType(64), 2)
_WORD_BYTES = 16


@intrinsic
def stream(_: Any, target: Any, source: Any) -> Any:
    """Copies `CHUNK` bytes between contiguous arrays. `target` must start at a multiple of `CACHE_LINE`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        to, start = (
            builder.bitcast(context.make_array(kind)(context, builder, array).data, _WORD.as_pointer())
            for kind, array in zip(signature.args, args, strict=True)
        )
        hint = builder.module.add_metadata([ir.IntType(32)(1)])
        for k in range(CHUNK // _WORD_BYTES):
            word = builder.load(cgutils.gep(builder, start, k), align=1)
            builder.store(word, cgutils.gep(builder, to, k), align=_WORD_BYTES).set_metadata(
                "nontemporal", hint
            )
        return context.get_dummy_value()

    return types.void(target, source), generate


@intrinsic
def finish_streaming(_: Any) -> Any:
    """Streamed stores are weakly ordered. This makes them visible to other threads."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.fence("seq_cst")
        return context.get_dummy_value()

    return types.void(), generate
