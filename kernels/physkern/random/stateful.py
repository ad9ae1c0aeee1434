"""Stateful generators on 32 lanes. The lanes, not the threads or ranks, decide which number goes where."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from physkern._arrays import check_shape, contiguous, together
from physkern._jit import inline, threaded
from physkern.mpi import Comm
from physkern.random import _laws
from physkern.random._bits import BITS_OF_ONE, BLOCK, Words, bits_of, real_of, to_unit, u64, wide_product
from physkern.random._box_muller import cosine, radius
from physkern.random._generators import LANES, METHODS, SCRATCH, check_lanes, draw, seed_lanes
from physkern.random._laws import (
    BERNOULLI,
    CERTAIN,
    INTEGERS,
    NORMAL,
    UNIFORM,
    Destination,
    store,
    word_sized,
)


@inline
def _convert(words: Words, n: int, pairs: Words, law: tuple[Any, ...]) -> int:
    """Turn `n` draws into samples in place, and count those: integers reject some draws.

    A normal takes two draws, which are in `pairs`.
    """
    kind, offset, scale, low, span, threshold, one = law
    if kind == UNIFORM:
        for i in range(n):
            words[i] = bits_of((real_of(words[i] >> u64(12) | BITS_OF_ONE) - 1) * scale + offset)
    elif kind == NORMAL:
        for i in range(n):
            words[i] = bits_of(radius(to_unit(pairs[2 * i])))
        for i in range(n):
            words[i] = bits_of(offset + scale * (real_of(words[i]) * cosine(to_unit(pairs[2 * i + 1]))))
    elif kind == BERNOULLI:
        for i in range(n):
            words[i] = one * u64(words[i] < threshold)
    else:
        kept = 0
        for i in range(n):
            value, rest = wide_product(words[i], span) if span else (words[i], words[i])
            words[u64(kept)] = low + value
            kept += rest >= threshold
        return kept
    return n


@threaded
def _fill(
    start: int,
    stop: int,
    out: Destination,
    wide_out: Words,
    lanes: Words,
    first: int,
    chunk: int,
    method: int,
    narrow: bool,
    law: tuple[Any, ...],
) -> None:
    """`out` begins `first` samples into the chunk of `lanes[0]`. Another rank keeps those.

    Elements of 8 bytes are drawn straight into `wide_out`, so that its cache misses overlap the drawing.
    """
    buffer, pairs, scratch = np.empty(BLOCK, u64), np.empty(BLOCK, u64), np.empty(SCRATCH, np.uint32)
    (memory, itemsize, _), kind = out, law[0]
    draws = 2 if kind == NORMAL else 1
    for lane in range(start, stop):
        at = lane * chunk - first
        end = min(at + chunk, len(memory) // itemsize)
        while at < end:
            wanted = min(BLOCK // draws, -at if at < 0 else end - at)
            words = wide_out[at:] if at >= 0 and itemsize == 8 else buffer
            draw(method, lanes[lane], narrow, pairs if kind == NORMAL else words, draws * wanted, scratch)
            made = _convert(words, wanted, pairs, law)
            if at >= 0 and itemsize < 8:
                store(out, at, buffer, made)
            at += made


class StatefulRng:
    """32 generators of one `method`, seeded from `seed`. Each fill returns `out`, and moves the lanes on.

    A fill cuts `out`, in row-major order, into chunks of ceil(n / 32) elements, and lane k fills chunk k.
    With `comm`, `out` is this rank's part of that array, the parts follow in rank order, and every rank's
    generator must be in the same state, as it is again afterwards.
    """

    def __init__(self, seed: int, method: str = "small_rng") -> None:
        if method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
        self._method = method
        self._lanes = seed_lanes(METHODS[method], int(word_sized("seed", seed)))

    @property
    def method(self) -> str:
        return self._method

    @property
    def state(self) -> Words:
        """A copy of the lanes' states, one uint64 row each. Assign it to go back to that point."""
        return self._lanes.copy()

    @state.setter
    def state(self, state: Any) -> None:
        given = np.array(state, object)  # a list of large integers must not pass through floats
        check_shape("state", given, self._lanes.shape)
        lanes = np.array([word_sized("each word of state", word) for word in given.flat]).reshape(given.shape)
        check_lanes(METHODS[self._method], lanes)
        self._lanes = lanes

    def fill_uniform(
        self, out: NDArray[Any], low: float = 0, high: float = 1, *, comm: Comm | None = None
    ) -> NDArray[Any]:
        """Uniform from `low` to `high`, in 2⁵² steps."""
        return self._fill(comm, _laws.uniform, out, low, high)

    def fill_normal(
        self, out: NDArray[Any], mean: float = 0, std: float = 1, *, comm: Comm | None = None
    ) -> NDArray[Any]:
        """Normal, by Box-Muller from two draws each."""
        return self._fill(comm, _laws.normal, out, mean, std)

    def fill_bernoulli(self, out: NDArray[Any], p: float, *, comm: Comm | None = None) -> NDArray[Any]:
        """1 with probability `p`, and otherwise 0. With p = 1, nothing is drawn."""
        return self._fill(comm, _laws.bernoulli, out, p)

    def fill_integers(
        self, out: NDArray[Any], low: int, high: int, *, usize: bool = False, comm: Comm | None = None
    ) -> NDArray[Any]:
        """Integers from `low` to `high`, both included.

        Types of up to 32 bits take 32-bit draws. With `usize`, so does uint64 while `high < 2³²`, as in Rust.
        """
        return self._fill(comm, _laws.integers, out, low, high, usize=usize)

    def _fill(
        self,
        comm: Comm | None,
        check_law: Callable[..., _laws.Law],
        out: NDArray[Any],
        *parameters: float,
        usize: bool = False,
    ) -> NDArray[Any]:
        with together(comm):
            law = check_law(out, *parameters)
            if usize and out.dtype != u64:
                raise TypeError(f"usize needs out to be uint64, not {out.dtype}")
        narrow = law.kind == INTEGERS and bool(out.itemsize <= 4 or (usize and parameters[1] < 2**32))
        if law.kind == INTEGERS and law.span:
            # A narrow draw fills a word's high half, so the low half of its product is 2³² times too large.
            shift = 32 * narrow
            law = law._replace(threshold=u64((2 ** (64 - shift) % int(law.span)) << shift))
        first, total = _laws.place(out.size, comm, self._method, self._lanes.tobytes(), narrow, law)
        if law.kind == CERTAIN:
            out[...] = 1
        elif total:
            self._advance(out, first, total, narrow, law, comm)
        return out

    def _advance(
        self, out: NDArray[Any], first: int, total: int, narrow: bool, law: _laws.Law, comm: Comm | None
    ) -> None:
        chunk = -(-total // LANES)
        begin, skipped = divmod(first, chunk)
        end = -(-(first + out.size) // chunk) if out.size else begin
        lanes = self._lanes[begin:end]
        with contiguous(out) as buffer:
            wide = np.frombuffer(buffer, u64, buffer.nbytes // 8)
            job = _laws.destination(buffer), wide, lanes, skipped, chunk
            _fill(len(lanes), *job, METHODS[self._method], narrow, tuple(law), work=2 * out.size)
        # Where ranks share a lane, the last of them has drawn furthest, and its state is written last.
        for at, states in [] if comm is None else comm.allgather((begin, lanes)):
            self._lanes[at : at + len(states)] = states
