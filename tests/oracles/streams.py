"""Philox4x32-10 in NumPy. A stream is a key and a 128-bit counter, as Python ints."""

import numpy as np

LOW = 2**32 - 1
SEED_KEY = 0x02461E293EC8F720


def encrypt(key, low, high):
    """The four words, on a new last axis, for uint64 keys and counter halves."""
    key, low, high = (np.array(part, np.uint64, ndmin=1) for part in (key, low, high))
    a, b, c, d = low & LOW, low >> 32, high & LOW, high >> 32
    for turn in range(10):
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a, b = ((second >> 32) ^ b ^ (key + turn * 0x9E3779B9)) & LOW, second & LOW
        c, d = ((first >> 32) ^ d ^ ((key >> 32) + turn * 0xBB67AE85)) & LOW, first & LOW
    return np.stack(np.broadcast_arrays(a, b, c, d), -1).astype(np.uint32)


def scramble(seeds):
    """The keys and the counters' high halves for seeds of shape [rows, 2]."""
    halves = np.asarray(seeds).astype(np.int64).view(np.uint64)
    return encrypt(SEED_KEY, halves[:, 0], halves[:, 1]).view(np.uint64).T


def seeded(seed):
    key, high = scramble([seed])[:, 0].tolist()
    return key, high << 64


def blocks(stream, numbers):
    key, counter = stream
    high, low = divmod(counter % 2**128, 2**64)
    lows = np.asarray(numbers, np.uint64) + np.uint64(low)
    return encrypt(key % 2**64, lows, (lows < low) + np.uint64(high))


def words(stream, count):
    return blocks(stream, np.arange(-(-count // 4))).ravel()[:count]


def uniform_floats(raw):
    return ((raw & (2**23 - 1)) / 2**23).astype(np.float32)


def uniform_doubles(raw):
    """One for every two words on the last axis."""
    return ((raw[..., ::2] & (2**20 - 1)) * 2.0**32 + raw[..., 1::2]) / 2**52
