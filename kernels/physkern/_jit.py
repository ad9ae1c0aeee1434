"""The compiler options of every kernel, and the one way in which a loop is spread over threads."""

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

import numba

from physkern._pool import in_threads

# Below this many elementary steps (one add, say), waking the threads costs more than it saves.
PARALLEL_WORK = 1 << 15
BYTES_PER_STEP = 16  # of a loop that does little but read and write, in vector registers


def jit(function: Callable[..., Any], **options: Any) -> Any:
    """Compile with IEEE semantics: no reordering, no fused multiply-add, and x/0 gives inf."""
    return numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function)


def inline(function: Callable[..., Any]) -> Any:
    """Compile a formula that must melt into the loops that call it."""
    return jit(function, forceinline=True)


def threaded(body: Callable[..., None]) -> Callable[..., None]:
    """Turns `body(start, stop, *args)`, a loop over a range of items, into `kernel(n, *args, work=n)`.

    Each thread gets one contiguous part of `range(n)`, so the body's result must not depend on where the
    parts are cut. `work` is the job's size in elementary steps; a small job stays on the calling thread.
    """
    serial = jit(body)
    # numba cannot cache a function that takes or closes over another. So each body gets its own copy
    # of `_spread`, filed under the body's source file, whose edits then expire both.
    code = _spread.__code__.replace(co_filename=body.__code__.co_filename)
    spread = FunctionType(code, {"__name__": body.__module__, "in_threads": in_threads, "_body": serial})
    spread.__qualname__ = f"{body.__qualname__}_spread"
    spread.__wrapped__ = _spread  # type: ignore[attr-defined]  # where numba finds the source to annotate
    parallel = jit(spread)

    @wraps(body)
    def kernel(n: int, *args: Any, work: int | None = None) -> None:
        if (n if work is None else work) < PARALLEL_WORK or min(n, threads := numba.get_num_threads()) < 2:
            serial(0, n, *args)
        elif not parallel(n, threads, args):
            raise RuntimeError(f"a thread of {body.__name__} failed: is memory short?")

    return kernel


_body: Any  # bound anew in each copy of `_spread`


def _spread(n: int, threads: int, args: tuple[Any, ...]) -> bool:
    return in_threads(_body, n, threads, args)  # noqa: F821
