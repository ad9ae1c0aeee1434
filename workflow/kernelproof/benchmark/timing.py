"""Interleaved timing, and the streaming loops that measure memory bandwidth."""

import gc
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROUNDS = 7
TURN_S = 0.002  # a turn repeats a quick call until it lasts this long
SIDE_S = 0.3  # a side that has run this long sits out the remaining rounds

# Each loop works on a (3, n) array, and moves its bytes this many times. They are NumPy's, so that the
# bandwidth does not depend on the build under test.
TRAFFIC: dict[str, tuple[int, Callable[[NDArray[np.uint64]], Any]]] = {
    "read": (1, lambda rows: np.bitwise_or.reduce(rows, axis=None)),
    "add": (1, lambda rows: np.add(rows[0], rows[1], out=rows[2])),
    "update": (2, lambda rows: np.invert(rows, out=rows)),
}


def _seconds_per_call(call: Callable[[], Any], repeats: int, comm: Any) -> float:
    if comm is not None:
        comm.Barrier()
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    seconds = (time.perf_counter() - start) / repeats
    # The slowest rank's time is the job's, and sharing it keeps all ranks on the same schedule.
    return seconds if comm is None else max(comm.allgather(seconds))


def interleave(calls: Sequence[Callable[[], Any]], comm: Any = None) -> list[list[float]]:
    """Each call's seconds in each round. They take turns, so that a drifting machine slows all alike."""
    samples: list[list[float]] = [[] for _ in calls]
    gc.disable()
    try:
        for _ in range(ROUNDS):
            for call, times in zip(calls, samples, strict=True):
                if sum(times) < SIDE_S:
                    times.append(_turn(call, comm))
    finally:
        gc.enable()
    return samples


def _turn(call: Callable[[], Any], comm: Any) -> float:
    """The first calls wake this side's threads and refill the caches, so only a long one counts."""
    seconds = _seconds_per_call(call, 1, comm)
    if seconds < 10 * TURN_S:
        for _ in range(2 if seconds < TURN_S else 1):
            seconds = _seconds_per_call(call, math.ceil(TURN_S / max(seconds, 1e-7)), comm)
    return seconds


@cache
def cache_bytes() -> int:
    """The size of the largest cache, or a typical one where the system does not tell."""
    files = Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size")
    return 1024 * max((int(file.read_text().strip().removesuffix("K")) for file in files), default=32768)


class Stream:
    """Arrays of six times the cache in all, shared out over `workers` threads on each of `ranks` ranks."""

    def __init__(self, workers: int, ranks: int) -> None:
        self._workers, self._ranks = workers, ranks
        self._pool = ThreadPoolExecutor(workers)

    @cached_property
    def _parts(self) -> list[NDArray[np.uint64]]:
        columns = 2 * cache_bytes() // 8 // (self._workers * self._ranks)
        return list(self._pool.map(lambda _: np.ones((3, columns), np.uint64), range(self._workers)))

    def loop(self, traffic: str) -> tuple[Callable[[], Any], int]:
        """A call to time, and the bytes that it moves on all ranks together."""
        passes, function = TRAFFIC[traffic]
        moved = passes * self._ranks * sum(part.nbytes for part in self._parts)
        return lambda: list(self._pool.map(function, self._parts)), moved
