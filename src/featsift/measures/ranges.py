"""The scale on which the default ReliefF measures each column: one that outliers do not set.

An outlier counts as the nearest value that is none. A missing number counts as the column's median, and the column
gets an indicator of where it is missing: one more column, whose weight is added to its own.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from featsift.kernels.basics import starts
from featsift.kernels.relief import ranges as kernels
from featsift.kernels.relief.ranges import COLUMN_RANGE, SortedLists
from featsift.kernels.work import Work
from featsift.table.ranking import read_only
from featsift.table.store import Block, Table

CELLS_AT_ONCE = 1 << 18
INDICATOR_RANGE = 4.0  # so a missing number is as far from a known one as two known ones typically are from each other
MOST_SKEWNESS, MOST_KURTOSIS, MOST_DEVIATIONS = 1.0, 5.0, 6.0  # of a column that is not searched for outliers
MOST_PLAIN_SPAN = 4  # whole numbers that span no more lie within FENCE × ½ of their median, so none is an outlier


class Ranges(NamedTuple):
    """The table's columns, followed by the indicators. A categorical column's record is blank."""

    columns: np.ndarray  # COLUMN_RANGE
    source: np.ndarray  # the table's column that each stands for


def robust_ranges(table: Table, small: np.ndarray | None, labels: np.ndarray, work: Work) -> Ranges:
    """Describe the numeric columns. A value is an outlier only if it is one in the whole column and in each class.

    `small` is the table as bytes, if they can hold it.
    """
    n_rows, n_columns = table.shape
    columns, searched = np.zeros(n_columns, COLUMN_RANGE), ~table.categorical
    for block in table.blocks if small is None else [Block(np.arange(n_columns), small, False)]:
        if searched[block.columns].any():
            low, high, regular = _survey_sparse(block.data) if table.is_sparse else _survey_dense(block.data, work)
            columns["low"][block.columns], columns["high"][block.columns] = low, high
            searched[block.columns] &= ~regular
    columns[table.categorical] = 0
    left = np.flatnonzero(searched)
    width = n_columns if table.is_sparse else max(1, CELLS_AT_ONCE // n_rows)

    def describe(start: int, stop: int) -> None:
        for first in range(start, stop, width):
            own = left[first : min(first + width, stop)]
            data = table.blocks[0].data[:, own] if table.is_sparse else table.select(own).lines()
            columns[own] = _describe(data, labels, columns[own])

    work.run(describe, len(left), 0 if table.is_sparse else 15 * n_rows, "sorting")
    incomplete = np.flatnonzero(columns["has_missing"] & ~np.isnan(columns["low"]))
    indicators = np.zeros(len(incomplete), COLUMN_RANGE)
    indicators["high"] = INDICATOR_RANGE
    for field in ("low", "median", "high"):
        columns[field][np.isnan(columns[field])] = 0.0
    everything = np.concatenate([columns, indicators], dtype=COLUMN_RANGE) if len(incomplete) else columns
    return Ranges(everything, np.append(np.arange(n_columns), incomplete))


@np.errstate(all="ignore")  # a missing value or an overflow gives NaN, and so False
def _is_regular(low: np.ndarray, high: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Whether a column is constant, or so like a normal one in skewness, kurtosis and range that it keeps its range.

    That saves sorting, which for a wide table takes half as long as the rest of ReliefF. `moments` are the means of the
    first four powers of the values. They and the two ends may be measured from any origin among the values.
    """
    mean, squares, cubes, fourths = moments
    variance = squares - mean * mean
    deviation = np.sqrt(variance)
    skewness = (cubes - mean * (3 * variance + mean * mean)) / (variance * deviation)
    kurtosis = (fourths - mean * (4 * cubes - mean * (6 * squares - 3 * mean * mean))) / (variance * variance)
    near = np.maximum(high - mean, mean - low) < MOST_DEVIATIONS * deviation
    return (near & (np.abs(skewness) < MOST_SKEWNESS) & (kurtosis < MOST_KURTOSIS)) | ((low == high) & (mean == mean))


def _survey_dense(data: np.ndarray, work: Work) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each column's least and greatest value, and whether those are its range."""
    (n_rows, n_columns), is_bytes = data.shape, data.dtype == np.uint8
    in_place = data.flags.c_contiguous and (is_bytes or data.dtype in (np.float32, np.float64))
    width, totals = n_columns if in_place else max(1, CELLS_AT_ONCE // n_rows), np.empty((6, n_columns))

    def survey(start: int, stop: int) -> None:
        for first in range(start, stop, width):
            span = slice(first, min(first + width, stop))
            matrix = data if in_place else np.ascontiguousarray(data[:, span], np.uint8 if is_bytes else np.float64)
            part = np.zeros((6, span.stop - first))
            part[0], part[1] = np.inf, -np.inf
            kernels.add_moments(read_only(matrix), first if in_place else 0, part)
            totals[:, span] = part

    work.run(survey, n_columns, n_rows, "scaling")
    low, high = totals[:2]
    regular = _is_regular(low - data[0], high - data[0], totals[2:] / n_rows)
    return low, high, regular | (high - low <= MOST_PLAIN_SPAN) if is_bytes else regular


@np.errstate(over="ignore", invalid="ignore")
def _survey_sparse(matrix: sparse.csc_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `_survey_dense`."""
    (n_rows, n_columns), n_stored = matrix.shape, np.diff(matrix.indptr)
    low, high = (ends.toarray().ravel().astype(np.float64) for ends in (matrix.min(axis=0), matrix.max(axis=0)))
    origin, columns = np.where(n_stored == n_rows, low, 0.0), np.repeat(np.arange(n_columns), n_stored)
    values = matrix.data - origin[columns]
    sums = [np.bincount(columns, power, n_columns) for power in np.cumprod([values] * 4, axis=0)]
    return low, high, _is_regular(low - origin, high - origin, np.array(sums) / n_rows)


def _describe(data: np.ndarray | sparse.csc_array, labels: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Fill in and return the `COLUMN_RANGE` of dense lines [column, row], or of a sparse matrix's columns."""
    sort = _sorted_entries if sparse.issparse(data) else _sorted_lines
    kernels.set_ranges(sort(data, None), out)
    if len(suspects := np.flatnonzero(out["has_outliers"])):
        kernels.widen_ranges(
            sort(data[:, suspects] if sparse.issparse(data) else data[suspects], labels), suspects, out
        )
    return out


def _sorted_lines(lines: np.ndarray, labels: np.ndarray | None) -> SortedLists:
    """Sort each line, or each class within each line."""
    sizes = np.array([lines.shape[1]]) if labels is None else np.bincount(labels)
    values = lines.copy() if labels is None else lines.take(np.argsort(labels, kind="stable"), axis=1)
    for part in np.split(values, np.cumsum(sizes)[:-1], axis=1):
        part.sort(axis=1)
    return SortedLists(values.ravel(), starts(np.tile(sizes, len(lines))), np.zeros(len(lines) * len(sizes), np.int64))


def _sorted_entries(matrix: sparse.csc_array, labels: np.ndarray | None) -> SortedLists:
    """As `_sorted_lines`, for the columns of a sparse matrix."""
    n_rows, n_columns = matrix.shape
    sizes, stored = np.array([n_rows]) if labels is None else np.bincount(labels), matrix.data != 0
    lists = np.repeat(np.arange(n_columns) * len(sizes), np.diff(matrix.indptr))
    lists = (lists if labels is None else lists + labels[matrix.indices])[stored]
    values, n_stored = matrix.data[stored].astype(np.float64), np.bincount(lists, minlength=n_columns * len(sizes))
    return SortedLists(values[np.lexsort((values, lists))], starts(n_stored), np.tile(sizes, n_columns) - n_stored)


def within_ranges(table: Table, ranges: Ranges) -> sparse.csc_array:
    """Return a sparse table with no outlier and no missing value, followed by its indicators.

    A numeric column is shifted so that its range takes in 0 and its zeros stay zeros, which changes no difference.
    """
    matrix, n_columns = table.blocks[0].data, table.shape[1]
    columns, values = np.repeat(np.arange(n_columns), np.diff(matrix.indptr)), matrix.data.astype(np.float64)
    low, median, high = (ranges.columns[field][columns] for field in ("low", "median", "high"))
    missing, unused_code = np.isnan(values), 2 * np.nanmax(np.abs(values), initial=0) + 1
    numbers = np.clip(np.where(missing, median, values), low, high) - np.clip(0.0, low, high)
    values = np.where(table.categorical[columns], np.where(missing, unused_code, values), numbers)
    result = sparse.csc_array((values, matrix.indices.copy(), matrix.indptr.copy()), matrix.shape)
    if len(incomplete := ranges.source[n_columns:]):
        indicators = sparse.csc_array((missing * 1.0, matrix.indices, matrix.indptr), matrix.shape)
        result = sparse.hstack([result, indicators[:, incomplete]], "csc")
    result.eliminate_zeros()
    return result
