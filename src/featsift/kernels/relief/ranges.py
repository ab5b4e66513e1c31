"""Each numeric column's range without its outliers: values more than `FENCE` median absolute deviations out."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import count_below
from featsift.kernels.jit import inline, kernel, pasted, routine

FENCE = 5 * 1.4826  # five standard deviations, for a normal column
TILE = 512  # columns whose sums stay in cache together

COLUMN_RANGE = np.dtype(
    [
        ("low", "f8"),  # the least and the greatest value that is no outlier; NaN if no value is known
        ("high", "f8"),
        ("median", "f8"),  # stands in for a missing number
        ("has_missing", "?"),
        ("has_outliers", "?"),
    ],
    align=True,
)


@kernel
def add_moments(matrix: np.ndarray, first: int, out: np.ndarray) -> None:
    """Update `out` [(least, greatest, sums of the powers 1 to 4), column] for the columns of a matrix from `first` on.

    The powers are of the differences from the first row, and their sums are NaN if a value is missing.
    """
    for start in range(0, out.shape[1], TILE):
        origin, least, greatest = matrix[0, first + start :], out[0, start : start + TILE], out[1, start:]
        sums, squares, cubes, fourths = out[2, start:], out[3, start:], out[4, start:], out[5, start:]
        for i in range(0, len(matrix), 2):  # two rows share a pass; an odd last one is paired with the first
            one, two = matrix[i, first + start :], matrix[i + 1 if i + 1 < len(matrix) else 0, first + start :]
            for j in range(len(least)):
                a, b, low, high = np.float64(one[j]), np.float64(two[j]), least[j], greatest[j]
                low, high = a if a < low else low, a if a > high else high
                least[j], greatest[j] = b if b < low else low, b if b > high else high
            for j in range(len(least)):
                a, b = np.float64(one[j]) - origin[j], np.float64(two[j]) - origin[j]
                aa, bb = a * a, b * b
                sums[j] += a + b
                squares[j] += aa + bb
                cubes[j] += aa * a + bb * b
                fourths[j] += aa * aa + bb * bb


class SortedLists(NamedTuple):
    """Lists of ascending values, one after another, each with its NaNs last."""

    values: np.ndarray
    start: np.ndarray  # where each list starts, and then where the last one ends
    n_zeros: np.ndarray  # by list: zeros that belong to it but are not stored, as in a sparse column


class _Known(NamedTuple):
    """The known values of one list."""

    stored: np.ndarray
    n_negative: int  # the zeros that are not stored belong after this many
    n_zeros: int
    size: int


@pasted
def _known(lists: SortedLists, k: int) -> _Known:
    start, stop, n_zeros = lists.start[k], lists.start[k + 1], lists.n_zeros[k]
    while stop > start and lists.values[stop - 1] != lists.values[stop - 1]:
        stop -= 1
    stored = lists.values[start:stop]
    return _Known(stored, count_below(stored, 0.0) if n_zeros else 0, n_zeros, stop - start + n_zeros)


@inline
def _at(known: _Known, place: int) -> float:
    if place < known.n_negative:
        return known.stored[place]
    return known.stored[place - known.n_zeros] if place >= known.n_negative + known.n_zeros else 0.0


@routine
def _n_below(known: _Known, value: float) -> int:
    return count_below(known.stored, value) + (known.n_zeros if value > 0 else 0)


@routine
def _n_up_to(known: _Known, value: float) -> int:
    return _n_below(known, np.nextafter(value, np.inf))


@routine
def _whiskers(known: _Known, skip_ties: bool) -> tuple[float, float, float]:
    """Return the least value that is no outlier, the median, and the greatest value that is no outlier.

    `skip_ties` leaves the values that equal the median out of the median absolute deviation, which would otherwise be
    0 for a column that is mostly zeros.
    """
    size = known.size
    median = _at(known, (size - 1) // 2) / 2 + _at(known, size // 2) / 2
    n_skipped = _n_up_to(known, median) - _n_below(known, median) if skip_ties else 0
    n_nearest = n_skipped + (size - n_skipped + 1) // 2
    first, last = 0, size - n_nearest  # the values nearest to the median are a run, whose start is found by bisection
    while first < last:
        middle = (first + last) >> 1
        if median - _at(known, middle) > _at(known, middle + n_nearest) - median:
            first = middle + 1
        else:
            last = middle
    reach = FENCE * max(median - _at(known, first), _at(known, first + n_nearest - 1) - median)
    return _at(known, _n_below(known, median - reach)), median, _at(known, _n_up_to(known, median + reach) - 1)


@kernel
def set_ranges(lists: SortedLists, out: np.ndarray) -> None:
    """Fill in the `COLUMN_RANGE` of each list."""
    for j in range(len(out)):
        known, column = _known(lists, j), out[j]
        column.has_missing = len(known.stored) < lists.start[j + 1] - lists.start[j]
        column.low = column.median = column.high = np.nan
        if known.size:
            column.low, column.median, column.high = _whiskers(known, True)
            column.has_outliers = column.low > _at(known, 0) or column.high < _at(known, known.size - 1)


@kernel
def widen_ranges(lists: SortedLists, columns: np.ndarray, out: np.ndarray) -> None:
    """Take in the values that are no outliers within their own class. Each of `columns` has a list for every class."""
    n_classes = len(lists.n_zeros) // len(columns)
    for j in range(len(columns)):
        column, least, greatest = out[columns[j]], np.inf, -np.inf
        for k in range(j * n_classes, (j + 1) * n_classes):
            known = _known(lists, k)
            if known.size:
                least, greatest = min(least, _at(known, 0)), max(greatest, _at(known, known.size - 1))
            if known.size >= 3:  # among fewer, an outlier would be the median or half of it
                low, _, high = _whiskers(known, False)
                column.low, column.high = min(column.low, low), max(column.high, high)
        column.has_outliers = column.low > least or column.high < greatest
