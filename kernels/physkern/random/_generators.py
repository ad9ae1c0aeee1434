"""The six stateful generators. Each advances one lane's state, a row of words, and writes its draws.

| Generator    | State                                                                  |
|--------------|------------------------------------------------------------------------|
| xoshiro256++ | s0 … s3                                                                |
| both PCGs    | the state's low and high half, then the increment's (0 for the MCG)    |
| ChaCha       | four words of key, block counter, stream, 32-bit words used of a block |
"""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from physkern._jit import inline, jit
from physkern.random._bits import BLOCK, GOLDEN, Words, mix, u64, wide_product

u32 = np.uint32

LANES = 32
# A ChaCha's code is its number of rounds.
XOSHIRO, PCG, MCG = range(3)
METHODS = {
    "small_rng": XOSHIRO,
    "pcg64": PCG,
    "pcg64_mcg": MCG,
    "cha_cha8": 8,
    "cha_cha12": 12,
    "cha_cha20": 20,
}

_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_MULTIPLIER_HIGH, _MULTIPLIER_LOW = map(u64, divmod(_MULTIPLIER, 2**64))

_COUNTER, _USED = 4, 6
_SIGMA = np.frombuffer(b"expand 32-byte k", "<u8")
# The shape of the uint32 array that ChaCha works in.
SCRATCH = (32, BLOCK // 8 + 8)


@inline
def _rotate(x: u64, left: int) -> u64:
    return (x << u64(left & 63)) | (x >> u64(-left & 63))


@jit
def _xoshiro(state: Words, out: Words, n: int) -> None:
    s0, s1, s2, s3 = state[0], state[1], state[2], state[3]
    for i in range(n):
        out[i] = _rotate(s0 + s3, np.int64(23)) + s0
        s0, s1, s2, s3 = s0 ^ s1 ^ s3, s0 ^ s1 ^ s2, s0 ^ s2 ^ (s1 << u64(17)), _rotate(s1 ^ s3, np.int64(45))
    state[0], state[1], state[2], state[3] = s0, s1, s2, s3


@jit
def _pcg(state: Words, out: Words, n: int) -> None:
    low, high, add_low, add_high = state[0], state[1], state[2], state[3]
    for i in range(n):
        upper, lower = wide_product(low, _MULTIPLIER_LOW)
        high = high * _MULTIPLIER_LOW + low * _MULTIPLIER_HIGH + upper + add_high
        low = lower + add_low
        high += u64(low < lower)
        out[i] = _rotate(high ^ low, -np.int64(high >> u64(58)))
    state[0], state[1] = low, high


@inline
def _add_xor_rotate(a: u32, b: u32, d: u32, left: u32) -> tuple[u32, u32]:
    a = u32(a + b)
    d = u32(d ^ a)
    return a, u32(u32(d << left) | u32(d >> u32(32 - left)))


@jit
def _chacha(state: Words, rounds: int, narrow: bool, out: Words, n: int, scratch: NDArray[u32]) -> None:
    """Row w of `scratch` is word w of many blocks, one in each SIMD lane, and row 16 + w its start."""
    used, step = np.int64(state[_USED]), 1 if narrow else 2
    end = used + step * n
    blocks = (end + 15) // 16
    width = blocks if blocks < 3 else (blocks + 7) & ~7  # whole vectors cost less than a scalar tail
    for w in range(16):
        counting = w >> 1 == _COUNTER + 2
        pair = _SIGMA[w >> 1] if w < 4 else state[(w >> 1) - 2]
        for j in range(width):
            scratch[w, j] = scratch[16 + w, j] = u32(pair + u64(j * counting) >> u64(32 * (w & 1)))
    for quarter in range(4 * rounds):
        slant = quarter >> 2 & 1  # rounds take the columns and the diagonals in turn
        a, b = quarter & 3, 4 + (quarter + slant & 3)
        c, d = 8 + (quarter + 2 * slant & 3), 12 + (quarter + 3 * slant & 3)
        for j in range(width):
            p, s = _add_xor_rotate(scratch[a, j], scratch[b, j], scratch[d, j], u32(16))
            r, q = _add_xor_rotate(scratch[c, j], s, scratch[b, j], u32(12))
            p, s = _add_xor_rotate(p, q, s, u32(8))
            r, q = _add_xor_rotate(r, s, q, u32(7))
            scratch[a, j], scratch[b, j], scratch[c, j], scratch[d, j] = p, q, r, s
    for w in range(16):
        for j in range(width):
            scratch[w, j] += scratch[16 + w, j]
    for i in range(n):
        first, last = used + step * i, used + step * i + step - 1
        low = u32(0) if narrow else scratch[first & 15, u64(first >> 4)]
        out[i] = u64(low) | u64(scratch[last & 15, u64(last >> 4)]) << u64(32)
    state[_COUNTER] += u64(end // 16)
    state[_USED] = end % 16


@partial(jit, inline="always")  # compiled by itself, it would optimise all three generators once more
def draw(method: int, state: Words, narrow: bool, out: Words, n: int, scratch: NDArray[u32]) -> None:
    """`n` draws, at most BLOCK. A `narrow` one has 32 bits, and is left in the high half of its word."""
    if method == XOSHIRO:
        _xoshiro(state, out, n)
        for i in range(n * narrow):
            out[i] &= u64(0xFFFFFFFF00000000)
    elif method <= MCG:
        _pcg(state, out, n)
        for i in range(n * narrow):
            out[i] <<= u64(32)
    else:
        _chacha(state, method, narrow, out, n, scratch)


def seed_lane(method: int, w: list[int]) -> list[int]:
    """A lane's state from its seed words: two for the MCG, and otherwise four."""
    if method == XOSHIRO:
        return w
    if method == MCG:
        return [w[0] | 1, w[1], 0, 0]
    if method == PCG:
        increment = w[2] | 1 | w[3] << 64
        high, low = divmod(((w[0] + (w[1] << 64) + increment) * _MULTIPLIER + increment) % 2**128, 2**64)
        return [low, high, w[2] | 1, w[3]]
    return [*w, 0, 0, 0]


def master_state(seed: int) -> Words:
    """The first four outputs of SplitMix64."""
    return np.array([mix(u64((seed + k * int(GOLDEN)) % 2**64)) for k in range(4)], u64)


def seed_lanes(method: int, seed: int) -> Words:
    words = np.empty((LANES, 2 if method == MCG else 4), u64)
    _xoshiro(master_state(seed), words.ravel(), words.size)
    return np.array([seed_lane(method, row) for row in words.tolist()], u64)


def check_lanes(method: int, lanes: Words) -> None:
    """Refuses a state that its generator cannot reach, since a draw from one might never end."""
    if method == XOSHIRO:
        valid, rule = lanes.any(axis=1), "must not be all zeros"
    elif method == PCG:
        valid, rule = lanes[:, 2] % 2 == 1, "needs an odd increment"
    elif method == MCG:
        valid, rule = (lanes[:, 0] % 2 == 1) & ~lanes[:, 2:].any(axis=1), "must be odd, with no increment"
    else:
        valid, rule = lanes[:, _USED] < 16, "must have used fewer than 16 words of its block"
    if not valid.all():
        raise ValueError(f"the state of lane {valid.argmin()} {rule}")
