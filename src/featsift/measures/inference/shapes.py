"""The forms in which a column enters a regression: its values, functions of its ranks, and indicators of its levels.

Arrays are [column, row], as `Table.lines` gives them, with NaN for a missing value.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from featsift.table.store import Table

HEAVY_KURTOSIS = 5.0  # a normal column has 3, and passes this in one sample of 100 even with 24 rows
MOST_LEVELS = 200
ROUNDING = 1e-9  # a sum of squares that has shrunk to this share of what it was is zero


class MidRanks(NamedTuple):
    """Numeric columns by rank."""

    positions: np.ndarray  # mid-ranks among the known values, from -1 to 1; 0 where missing
    missing: np.ndarray  # mask
    n_values: np.ndarray  # how many different values each column has


def rank(lines: np.ndarray) -> MidRanks:
    n_rows, missing = lines.shape[1], np.isnan(lines)
    filled = np.where(missing, np.inf, lines) if missing.any() else lines
    order = np.argsort(filled, axis=1)
    order += n_rows * np.arange(len(lines))[:, None]
    ascending, is_new = np.ravel(filled)[order], np.ones(lines.shape, bool)
    np.not_equal(ascending[:, 1:], ascending[:, :-1], out=is_new[:, 1:])
    doubled: np.ndarray = np.arange(1.0, 2 * n_rows, 2)  # twice each mid-rank
    if not is_new.all():
        first = np.flatnonzero(is_new)
        sizes = np.diff(first, append=lines.size)
        doubled = np.repeat(2.0 * (first % n_rows) + sizes, sizes).reshape(lines.shape)
    n_known, positions = n_rows - missing.sum(axis=1), np.empty(lines.shape)
    positions.ravel()[order] = doubled / np.maximum(n_known, 1)[:, None] - 1
    positions[missing] = 0
    return MidRanks(positions, missing, is_new.sum(axis=1) - (n_known < n_rows))


def squares(lines: np.ndarray) -> np.ndarray:
    """The sum of squares along the last axis."""
    return np.einsum("...i,...i->...", lines, lines)


def inverse(values: np.ndarray, least: np.ndarray | float = 0.0) -> np.ndarray:
    """1 / values, and 0 where they are not above `least`."""
    return np.divide(1.0, values, out=np.zeros(np.shape(values)), where=values > least)


def centre(lines: np.ndarray, missing: np.ndarray | None = None) -> np.ndarray:
    """Subtract the mean of the known values. Missing values, and all of a constant column, become exactly 0."""
    if missing is None or not missing.any():
        lines = lines - lines[:, :1]
        lines -= lines.mean(axis=1, keepdims=True)
        return lines
    lines = np.where(missing, 0, lines - np.take_along_axis(lines, missing.argmin(axis=1)[:, None], axis=1))
    lines -= (lines.sum(axis=1) * inverse((~missing).sum(axis=1)))[:, None]
    lines[missing] = 0
    return lines


def standardize(lines: np.ndarray, missing: np.ndarray | None = None) -> np.ndarray:
    lines = centre(lines, missing)
    lines *= np.sqrt(lines.shape[1] * inverse(squares(lines)))[:, None]
    return lines


def normal_scores(positions: np.ndarray, missing: np.ndarray) -> np.ndarray:
    return standardize(ndtri((positions + 1) / 2), missing)


def _is_heavy(standardized: np.ndarray, missing: np.ndarray) -> np.ndarray:
    return squares(standardized**2) * (~missing).sum(axis=1) / missing.shape[1] ** 2 > HEAVY_KURTOSIS


def robust_values(lines: np.ndarray, ranked: MidRanks, classes: Sequence[np.ndarray] = ()) -> np.ndarray:
    """Standardized values; or normal scores, for a column that has outliers or a long tail.

    A small class that lies far from the others looks like a tail, unless the rows of each class are given.
    """
    values = standardize(lines, ranked.missing)
    heavy = _is_heavy(values, ranked.missing) & (ranked.n_values > 2)
    if len(classes) and heavy.any():
        own, missing = values[heavy], ranked.missing[heavy]
        for rows in classes:
            own[:, rows] = centre(own[:, rows], missing[:, rows])
        heavy[heavy] = _is_heavy(standardize(own, missing), missing)
    values[heavy] = normal_scores(ranked.positions[heavy], ranked.missing[heavy])
    return values


def curves(ranked: MidRanks, degree: int) -> Iterator[np.ndarray]:
    """The centred Legendre polynomials of the ranks, from the straight line up to `degree`."""
    previous, current = np.ones(1), ranked.positions
    for k in range(1, degree + 1):
        yield centre(current, ranked.missing)
        if k < degree:
            previous, current = current, (2 * k + 1) / (k + 1) * ranked.positions * current - k / (k + 1) * previous


def level_codes(line: np.ndarray, most: float = MOST_LEVELS) -> np.ndarray:
    """Number a column's categories, a missing value among them, from the most frequent. The rarest share a number."""
    codes, _ = pd.factorize(line, sort=True, use_na_sentinel=False)
    places = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return np.minimum(places, most - 1).astype(np.int32)[codes]


def indicators(codes: np.ndarray, n_levels: int) -> sparse.csc_array:
    """A line for each level of each column of `codes`, where every column is given `n_levels`."""
    n_columns, n_rows = codes.shape
    places = (codes + n_levels * np.arange(n_columns)[:, None]).T.ravel()
    bounds = n_columns * np.arange(n_rows + 1)
    return sparse.csc_array((np.ones(codes.size), places, bounds), shape=(n_columns * n_levels, n_rows))


def has_levels(table: Table, start: int, lines: np.ndarray) -> np.ndarray:
    """Which of the columns from `start` have more than two categories. Two categories are as good as two numbers."""
    found = table.categorical[start : start + len(lines)].copy()
    own = lines[found]
    low, high = np.fmin.reduce(own, axis=1, keepdims=True), np.fmax.reduce(own, axis=1, keepdims=True)
    found[found] = ((own > low) & (own < high)).any(axis=1)
    return found
