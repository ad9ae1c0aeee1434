"""The six stateful generators. Each advances one lane's state, a row of words, and writes its draws.

| Generator    | State                                                                  |
|--------------|------------------------------------------------------------------------|
| xoshiro256++ | s0 … s3                                                                |
| both PCGs    | the state's low and high half, then the increment's (0 for the MCG)    |
| ChaCha       | four words of key, block counter, stream, 32-bit words used of a block |
"""

import numpy as np
from numpy.typing import NDArray

from physkern._jit import inline, jit
from physkern.random._bits import BLOCK, GOLDEN, Words, mix, u64, wide_product

u32 = np.uint32

LANES = 32
# A ChaCha's code is its number of rounds.
XOSHIRO, PCG, MCG = range(3)
METHODS = {"small_rng": XOSHIRO, "pcg64": PCG, "pcg64_mcg": MCG, "cha_cha8": 8, "cha_cha12": 12, "cha_cha20": 20}

_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645
_MULTIPLIER_HIGH, _MULTIPLIER_LOW = map(u64, divmod(_MULTIPLIER, 2**64))

_COUNTER, _USED = 4, 6
_SIGMA = np.frombuffer(b"expand 32-byte k", "<u4")
# ChaCha works on many blocks at once, one in each SIMD lane: word w of block j is at w × _ROW + j.
_ROW = BLOCK // 8 + 8
SCRATCH = 32 * _ROW  # the 32-bit words that `draw` needs to work in


@inline
def _rotate(x: u64, left: int) -> u64:
    return (x << u64(left & 63)) | (x >> u64(-left & 63))


@jit
def _xoshiro(state: Words, out: Words) -> None:
    s0, s1, s2, s3 = state[0], state[1], state[2], state[3]
    for i in range(len(out)):
        out[i] = _rotate(s0 + s3, 23) + s0
        s0, s1, s2, s3 = s0 ^ s1 ^ s3, s0 ^ s1 ^ s2, s0 ^ s2 ^ (s1 << u64(17)), _rotate(s1 ^ s3, 45)
    state[0], state[1], state[2], state[3] = s0, s1, s2, s3


@jit
def _pcg(state: Words, out: Words) -> None:
    low, high, add_low, add_high = state[0], state[1], state[2], state[3]
    for i in range(len(out)):
        upper, lower = wide_product(low, _MULTIPLIER_LOW)
        high = high * _MULTIPLIER_LOW + low * _MULTIPLIER_HIGH + upper + add_high
        low = lower + add_low
        high += u64(low < lower)
        out[i] = _rotate(high ^ low, -np.int64(high >> u64(58)))
    state[0], state[1] = low, high


@inline
def _add_xor_rotate(a: u32, b: u32, d: u32, left: int) -> tuple[u32, u32]:
    a = u32(a + b)
    d = u32(d ^ a)
    return a, u32(u32(d << u32(left)) | u32(d >> u32(32 - left)))


@inline
def _quarter_round(x: NDArray[u32], j: int, a: int, b: int, c: int, d: int) -> None:
    a, b, c, d = a * _ROW + j, b * _ROW + j, c * _ROW + j, d * _ROW + j
    x[a], x[d] = _add_xor_rotate(x[a], x[b], x[d], 16)
    x[c], x[b] = _add_xor_rotate(x[c], x[d], x[b], 12)
    x[a], x[d] = _add_xor_rotate(x[a], x[b], x[d], 8)
    x[c], x[b] = _add_xor_rotate(x[c], x[d], x[b], 7)


@jit
def _chacha_blocks(state: Words, rounds: int, blocks: int, scratch: NDArray[u32]) -> NDArray[u32]:
    """The key stream's next `blocks` blocks, in order, as a part of `scratch`."""
    x, other = scratch[: 16 * _ROW], scratch[16 * _ROW :]
    width = blocks if blocks < 3 else (blocks + 7) & ~7  # whole vectors cost less than a scalar tail
    halves = state.view(u32)
    for w in range(16):
        value = _SIGMA[w] if w < 4 else halves[w - 4]
        for j in range(width):
            x[w * _ROW + j] = other[w * _ROW + j] = value
    for j in range(width):
        counter = state[_COUNTER] + u64(j)
        x[12 * _ROW + j] = other[12 * _ROW + j] = u32(counter)
        x[13 * _ROW + j] = other[13 * _ROW + j] = u32(counter >> u64(32))
    for _ in range(rounds // 2):
        for j in range(width):
            _quarter_round(x, j, 0, 4, 8, 12)
            _quarter_round(x, j, 1, 5, 9, 13)
            _quarter_round(x, j, 2, 6, 10, 14)
            _quarter_round(x, j, 3, 7, 11, 15)
        for j in range(width):
            _quarter_round(x, j, 0, 5, 10, 15)
            _quarter_round(x, j, 1, 6, 11, 12)
            _quarter_round(x, j, 2, 7, 8, 13)
            _quarter_round(x, j, 3, 4, 9, 14)
    for w in range(16):
        for j in range(width):
            x[w * _ROW + j] += other[w * _ROW + j]
    for j in range(blocks):
        for w in range(16):
            other[16 * j + w] = x[w * _ROW + j]
    return other


@jit
def _chacha(state: Words, rounds: int, narrow: bool, out: Words, scratch: NDArray[u32]) -> None:
    used = np.int64(state[_USED])
    end = used + (len(out) if narrow else 2 * len(out))
    stream = _chacha_blocks(state, rounds, (end + 15) // 16, scratch)[used:]
    if narrow:
        for i in range(len(out)):
            out[i] = u64(stream[i]) << u64(32)
    else:
        for i in range(len(out)):
            out[i] = u64(stream[2 * i]) | u64(stream[2 * i + 1]) << u64(32)
    state[_COUNTER] += u64(end // 16)
    state[_USED] = end % 16


@jit
def draw(method: int, state: Words, narrow: bool, out: Words, scratch: NDArray[u32]) -> None:
    """At most BLOCK draws. A `narrow` one has 32 bits, and is left in the high half of its word."""
    if method == XOSHIRO:
        _xoshiro(state, out)
        if narrow:
            for i in range(len(out)):
                out[i] &= u64(0xFFFFFFFF00000000)
    elif method in (PCG, MCG):
        _pcg(state, out)
        if narrow:
            for i in range(len(out)):
                out[i] <<= u64(32)
    else:
        _chacha(state, method, narrow, out, scratch)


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
    _xoshiro(master_state(seed), words.reshape(-1))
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
