"""The distribution of G = 2·Σ n·ln(n / expected) over all shuffles of a table, which keep its margins.

G is chi-squared only if every expected count is large. In a sparse table its mean can be far above the degrees of
freedom and its variance far below. Each cell is hypergeometric, which gives the mean exactly (Vinh, Epps and Bailey,
2010). For the variance, each cell's term is split into a part that is linear in the count and a rest, which is taken
as quadratic. A chi-squared variable is then shifted and scaled to those moments.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import fill
from featsift.kernels.jit import inline, routine

ROWS, COLUMNS = 0, 1  # the two margins of a table
LEAST_EXPECTED = 5  # with this many rows expected in every cell, Williams's correction is accurate
LEAST_FOR_SERIES = 20  # from this expected count, a cell's moments come from a Taylor series
N_LN_N = np.arange(128) * np.log(np.maximum(np.arange(128), 1))
MEMO_SIZE = 1 << 13
NO_EVIDENCE = -40.0  # the normal deviate of a p-value of 1

# The fields of `Shuffles.sums`, over the strata so far.
MEAN, LINEAR_VARIANCE, OTHER_VARIANCE, LINEAR_THIRD_MOMENT, FREEDOM = range(5)


class Shuffles(NamedTuple):
    """One thread's space for the moments of G. Equal totals of a margin are worked on once."""

    memo: np.ndarray  # [slot, (row total, column total, rows, then the three results of `cell_moments`)]
    repeats: np.ndarray  # int32 [margin, total]: how often the margin has that total; zero between tables
    totals: np.ndarray  # int64 [margin, k]: how many different totals it has, and then those totals
    partial: np.ndarray  # [3, k]: sums along a margin
    sums: np.ndarray


def new_shuffles(n_rows: int, memo: np.ndarray) -> Shuffles:
    most = int(np.sqrt(2 * n_rows)) + 3  # different totals that add up to n_rows
    return Shuffles(
        memo, np.zeros((2, n_rows + 1), np.int32), np.zeros((2, most), np.int64), np.empty((3, most)), np.zeros(5)
    )


@routine
def _cell_moments(a: int, b: int, n_rows: int) -> tuple[float, float, float]:
    expected, share_a, share_b = a * (b / n_rows), a / n_rows, b / n_rows
    variance = expected * (1 - share_a) * (1 - share_b) * n_rows / (n_rows - 1)
    if variance <= 0:
        return 0.0, 0.0, 0.0
    if expected >= LEAST_FOR_SERIES:  # g = d²/2e − d³/6e² + d⁴/12e³, where d = n − e
        third = variance * (1 - 2 * share_a) * (1 - 2 * share_b)
        fourth = variance * (3 * variance + (1 - 6 * share_a * (1 - share_a)) * (1 - 6 * share_b * (1 - share_b)))
        inverse = 1 / expected
        mean = inverse * (variance / 2 - inverse * (third / 6 - inverse * fourth / 12))
        product = inverse * (third / 2 - inverse * fourth / 6)
        square = inverse * inverse * (fourth / 4 + inverse * variance * (variance * variance * inverse - third) * 5 / 3)
    else:
        weight, total, mean, product, square, log_expected = 1.0, 0.0, 0.0, 0.0, 0.0, np.log(expected)
        for n in range(max(0, a + b - n_rows), min(a, b, int(expected + 8 * np.sqrt(expected)) + 8) + 1):
            g = N_LN_N[n] - n * log_expected - (n - expected)
            total += weight
            mean += weight * g
            product += weight * g * (n - expected)
            square += weight * g * g
            weight *= (a - n) * np.float64(b - n) / ((n + 1.0) * (n_rows - a - b + n + 1))
        mean, product, square = mean / total, product / total, square / total
    return mean, product / variance, np.sqrt(max(square - mean * mean - product * product / variance, 0.0))


@inline
def cell_moments(a: int, b: int, n_rows: int, memo: np.ndarray) -> tuple[float, float, float]:
    """Describe g = n·ln(n / e) − (n − e) for the count n, expected to be e, of a cell whose margins are a and b.

    Return its mean, its slope on n, and the standard deviation of what that slope leaves.
    """
    low, high = min(a, b), max(a, b)
    slot = np.uint64((low * 193 + high + n_rows * 2477) & (MEMO_SIZE - 1))
    if memo[slot, 0] != low or memo[slot, 1] != high or memo[slot, 2] != n_rows:
        memo[slot, 0] = 0.0
        memo[slot, 3], memo[slot, 4], memo[slot, 5] = _cell_moments(low, high, n_rows)
        memo[slot, 2], memo[slot, 1], memo[slot, 0] = n_rows, high, low
    return memo[slot, 3], memo[slot, 4], memo[slot, 5]


@inline
def add_total(space: Shuffles, margin: int, total: int) -> None:
    """Give the next table one more row or column, unless it is empty."""
    if total > 0:
        if space.repeats[margin, np.uint64(total)] == 0:
            space.totals[margin, 0] += 1
            space.totals[margin, np.uint64(space.totals[margin, 0])] = total
        space.repeats[margin, np.uint64(total)] += 1


@inline
def _total(space: Shuffles, margin: int, k: int) -> tuple[int, int]:
    """Return the k-th different total of a margin, from 1, and how often it occurs."""
    total = space.totals[margin, np.uint64(k)]
    return total, space.repeats[margin, np.uint64(total)]


@inline
def _describe(space: Shuffles, margin: int) -> tuple[int, int, int, float]:
    """Return a margin's length, its sum, its least total, and Σ 1 / total."""
    length, n_rows, least, inverses = 0, 0, space.repeats.shape[1], 0.0
    for k in range(1, space.totals[margin, 0] + 1):
        total, repeats = _total(space, margin, k)
        length, n_rows, least = length + repeats, n_rows + repeats * total, min(least, total)
        inverses += repeats / total
    return length, n_rows, least, inverses


@inline
def _add_sparse_table(space: Shuffles, n_rows: int) -> None:
    """The quadratic parts of two cells of a row correlate as the product of their columns' odds, and likewise down."""
    partial, sums, inverse = space.partial, space.sums, 1 / n_rows
    height, width = space.totals[ROWS, 0] + 1, space.totals[COLUMNS, 0] + 1
    for k in range(1, width):
        partial[0, k] = partial[1, k] = 0.0  # by column: the mean slope, and Σ row odds × deviation
    mean = variance = overall_slope = overall = 0.0
    for i in range(1, height):
        a, n_a = _total(space, ROWS, i)
        row_odds, row_slope, squares, along = a / (n_rows - a), 0.0, 0.0, 0.0
        for k in range(1, width):
            b, n_b = _total(space, COLUMNS, k)
            own, slope, deviation = cell_moments(a, b, n_rows, space.memo)
            odds = b / (n_rows - b)
            mean += n_a * (n_b * own)
            row_slope += n_b * b * inverse * slope
            squares += n_b * (1 - odds * odds) * deviation * deviation
            along += n_b * odds * deviation
            partial[0, k] += n_a * a * inverse * slope
            partial[1, k] += n_a * row_odds * deviation
        partial[2, i] = row_slope
        overall_slope += n_a * a * inverse * row_slope
        overall += n_a * row_odds * along
        variance += n_a * (1 - row_odds * row_odds) * (squares + along * along)
    second = third = 0.0
    for k in range(1, width):
        b, n_b = _total(space, COLUMNS, k)
        odds = b / (n_rows - b)
        variance += n_b * (1 - odds * odds) * partial[1, k] * partial[1, k]
        for i in range(1, height):  # the fixed margins take away the part of a slope that its row or column shares
            a, n_a = _total(space, ROWS, i)
            slope = cell_moments(a, b, n_rows, space.memo)[1] - partial[2, i] - partial[0, k] + overall_slope
            term = np.float64(n_a * a) * (n_b * b) * slope * slope
            second, third = second + term, third + term * slope
    sums[MEAN] += 2 * mean
    sums[OTHER_VARIANCE] += 4 * max(variance + overall * overall, 0.0)
    sums[LINEAR_VARIANCE] += 4 * second / (n_rows - 1)
    sums[LINEAR_THIRD_MOMENT] += 8 * third * inverse


@routine
def add_table(space: Shuffles) -> None:
    """Add to `space.sums` the moments of G for the margins that `add_total` has gathered, and forget those."""
    height, n_rows, least_row, row_inverses = _describe(space, ROWS)
    width, _, least_column, column_inverses = _describe(space, COLUMNS)
    if height > 1 and width > 1:
        freedom = (height - 1.0) * (width - 1.0)
        space.sums[FREEDOM] += freedom
        if least_row * least_column >= LEAST_EXPECTED * n_rows:
            mean = freedom + (n_rows * row_inverses - 1) * (n_rows * column_inverses - 1) / (6 * n_rows)
            space.sums[MEAN] += mean
            space.sums[OTHER_VARIANCE] += 2 * mean * mean / freedom
        else:
            _add_sparse_table(space, n_rows)
    for margin in range(2):
        for k in range(1, space.totals[margin, 0] + 1):
            space.repeats[margin, np.uint64(space.totals[margin, k])] = 0
        space.totals[margin, 0] = 0


@inline
def start_test(space: Shuffles) -> None:
    fill(space.sums, 0.0)


@inline
def as_chi_squared(g: float, sums: np.ndarray) -> tuple[float, float]:
    """Return the chi-squared value and the degrees of freedom whose upper tail is the p-value of G."""
    variance = sums[LINEAR_VARIANCE] + sums[OTHER_VARIANCE]
    if variance < 1e-6:  # every shuffle gives the same G, as with an identifier
        return 0.0, 1.0
    # Where G moves in a few large steps, as when a rare value meets a rare class, half a step is taken off.
    step = max(sums[LINEAR_THIRD_MOMENT], 0.0) / variance
    scale = max(1.0, sums[OTHER_VARIANCE] / variance + step / 4, variance / (2 * sums[FREEDOM]))
    freedom = variance / (2 * scale * scale)
    return max((g - sums[MEAN] - step / 2) / scale + freedom, 0.0), freedom


@inline
def normal_deviate(value: float, freedom: float) -> float:
    """The standard normal value with about the same upper tail as a chi-squared value, by the saddlepoint formula."""
    if value < 1e-9:
        return NO_EVIDENCE
    standardized = (value - freedom) / np.sqrt(2 * freedom)
    if abs(standardized) < 0.01:
        return standardized + np.sqrt(2 / freedom) / 3
    root = np.sqrt(value - freedom - freedom * np.log(value / freedom)) * (1.0 if value > freedom else -1.0)
    return max(root + np.log(standardized / root) / root, NO_EVIDENCE)
