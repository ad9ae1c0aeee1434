"""Seeds and states that put a chosen word in a chosen place, to reach edges that chance never would."""

from reference import GOLDEN, mix


def _undo_xorshift(y, shift):
    return y ^ y >> shift ^ y >> 2 * shift


def _unmix(z):
    z = _undo_xorshift(z, 31) * pow(0x94D049BB133111EB, -1, 2**64) % 2**64
    z = _undo_xorshift(z, 27) * pow(0xBF58476D1CE4E5B9, -1, 2**64) % 2**64
    return (_undo_xorshift(z, 30) - GOLDEN) % 2**64


def seed_for(word, domain=0, draw=0):
    """The seed that gives `word` at step 0, item 0 and component 0."""
    for coordinate in (draw, 0, 0, domain, 0):
        word = _unmix(word) ^ mix(coordinate + GOLDEN)
    return _unmix(word) ^ 0x6A09E667F3BCC909


def xoshiro_state_for(word):
    """A xoshiro256++ state whose next output is `word`."""
    return [0, 0x0123456789ABCDEF, 0xFEDCBA9876543210, (word >> 23 | word << 41) % 2**64]


def words_at_rejection(n, bits=64):
    """For odd n: the words whose product with n has its low half at, or next to, the least accepted and n."""
    lows = [2**bits % n + k for k in (-1, 0, 1)] + [0, n - 1, n]
    return [low * pow(n, -1, 2**bits) % 2**bits for low in lows]
