"""The order that sorts a column, by way of integer keys: a rounded value in the high bits, and its row in the low ones.

NumPy sorts integers two to five times as fast as it finds the order of floats.
"""

import numpy as np

from featsift.kernels.jit import inline, kernel

MOST_ROWS_IN_32_BITS = 1 << 13  # which leaves 19 bits for the value
MOST_MOVES = 2  # for each row
SHIFT = 1.5 * 2.0**52  # the low bits of a sum with this are the other term, rounded. Unlike a cast, that vectorises
SHIFT_BITS = int(np.float64(SHIFT).view(np.int64))


@inline
def _known_range(line: np.ndarray) -> tuple[float, float]:
    """Return the least and the greatest known value. Two of each are kept, so that a comparison seldom waits."""
    low = other_low = np.inf
    high = other_high = -np.inf
    for i in range((len(line) + 1) // 2):
        a, b = line[i], line[np.uint64(len(line) - 1 - i)]
        low, other_low = a if a < low else low, b if b < other_low else other_low
        high, other_high = a if a > high else high, b if b > other_high else other_high
    return min(low, other_low), max(high, other_high)


@kernel
def write_keys(lines: np.ndarray, row_bits: int, keys: np.ndarray) -> None:
    """Write a signed key for each value of `lines` [column, row]. Missing values get the highest."""
    top = 2.0 ** min(8 * keys.itemsize - row_bits - 1, 50) - 1
    for j in range(len(lines)):
        line, own = lines[j], keys[j]
        low, high = _known_range(line)
        middle, scale = low / 2 + high / 2, min((top - 1) / (high / 2 - low / 2), 1e300)
        for i in range(len(line)):
            rounded = (line[i] - middle) * scale
            rounded = rounded if rounded < top - 1 else top - 1  # `middle` is rounded, so the greatest can overshoot
            rounded = rounded if rounded > -top else -top
            rounded = rounded if line[i] == line[i] else top
            own[i] = (np.float64(rounded + SHIFT).view(np.int64) - SHIFT_BITS) << row_bits | i


@kernel
def read_orders(keys: np.ndarray, row_bits: int, lines: np.ndarray, orders: np.ndarray, crowded: np.ndarray) -> None:
    """Write the rows of sorted keys, and by insertion put in order those whose values were rounded to the same number.

    A column with too many of those, as one far outlier causes, is marked as `crowded` and left unfinished.
    """
    for j in range(len(lines)):
        own, line, order, moves_left = keys[j], lines[j], orders[j], MOST_MOVES * lines.shape[1]
        for i in range(len(own)):
            order[i] = own[i] & ((1 << row_bits) - 1)
        for i in range(1, len(own)):
            if own[i - 1] >> row_bits == own[i] >> row_bits and moves_left > 0:
                row, place = order[i], i
                while place > 0 and line[order[place - 1]] > line[row]:
                    order[place], place = order[place - 1], place - 1
                order[place], moves_left = row, moves_left - (i - place)
        crowded[j] = moves_left <= 0
