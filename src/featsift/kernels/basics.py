"""Small tools that the kernels share: bit tricks, a hash probe, and the rule for ties."""

from typing import Any

import numpy as np
from numba import types

from featsift.kernels.jit import inline, intrinsic, kernel

Record = Any  # one element of a structured array, whose fields numba reads as attributes

TIE = 1e-12  # scores, distances and thresholds this close, relatively, are equal
TIE_FLOOR = 0.01  # scores are differences of terms near 1, so the tolerance stops shrinking with them here
MISSING_BYTE = 255  # among levels that are stored as bytes
ONE = np.uint64(1)
GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, the multiplier of Fibonacci hashing


@intrinsic(lambda word: int(word).bit_count())
def popcount(context: Any, word: Any) -> Any:
    """The number of set bits in a uint64."""
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic(lambda word: (int(word) & -int(word)).bit_length() - 1)
def lowest_bit(context: Any, word: Any) -> Any:
    """The position of the lowest set bit of a uint64 that is not 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, True))

    return types.int64(types.uint64), generate


@inline
def set_bit(words: np.ndarray, position: int) -> None:
    words[position >> 6] |= ONE << np.uint64(position & 63)


@inline
def fill(array: np.ndarray, value: Any) -> None:
    for i in range(len(array)):
        array[i] = value


@inline
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@inline
def scramble(word: np.uint64) -> np.uint64:
    """Mix the bits of a word, one to one, for hashing."""
    for shift in (31, 29, 32):
        word = (word + ONE) * GOLDEN
        word ^= word >> np.uint64(shift)
    return word


@inline
def find_slot(keys: np.ndarray, key: int) -> np.int64:
    """Return where `key` is or belongs in a hash table. Its length is a power of two, and 0 marks a free slot."""
    mask = len(keys) - 1
    slot = np.int64((np.uint64(np.int64(key)) * GOLDEN) >> np.uint64(32)) & mask
    while keys[slot] != 0 and keys[slot] != key:
        slot = (slot + 1) & mask
    return slot


@inline
def count_below(ascending: np.ndarray, value: float) -> int:
    """Return how many of the ascending values are less than `value`, by bisection."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


@inline
def tolerance(score: float) -> float:
    """Return how far another score may be from this one and still tie with it."""
    return TIE * max(abs(score), TIE_FLOOR)


@kernel
def first_best(scores: np.ndarray, eligible: np.ndarray) -> int:
    """Return the earliest eligible position whose score ties with the highest, or -1 if none is eligible."""
    best = -np.inf
    for i in range(len(scores)):
        best = max(best, scores[i] if eligible[i] else -np.inf)
    floor = best - tolerance(best) if np.isfinite(best) else best
    for i in range(len(scores)):
        if scores[i] >= floor and eligible[i]:
            return i
    return -1


def descending(scores: np.ndarray) -> np.ndarray:
    """Return the positions from the highest score to the lowest, the earlier first on a tie."""
    order = np.argsort(-scores)
    ranked = scores[order]
    falls = ranked[:-1] - ranked[1:] > TIE * np.maximum(np.abs(ranked[:-1]), TIE_FLOOR)
    tier = np.concatenate(([0], np.cumsum(falls)))
    return np.sort(tier * len(scores) + order) % len(scores)


def starts(sizes: np.ndarray) -> np.ndarray:
    """Return where each of consecutive pieces starts, and then where the last one ends."""
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=bounds[1:])
    return bounds


def power_of_two(at_least: int) -> int:
    return 1 << int(at_least - 1).bit_length()
