"""Relief's weight with every row as a neighbour: how well each column separates the classes on its own.

With squared differences it needs no pairs of rows, since Σ (a − b)² over the ordered pairs of n rows is
2·(n·Σa² − (Σa)²). Two categories differ by half the squared differences of the 0/1 columns of all their levels.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from featsift.kernels.basics import starts
from featsift.kernels.relief.differences import UNEQUAL, Sums, add_class_sums
from featsift.kernels.work import Work
from featsift.measures.distances import DenseSpace, Space, SparseSpace


class Separation(NamedTuple):
    """By column, in mean squared differences."""

    weights: np.ndarray  # between rows of different classes, less that within the classes
    overall: np.ndarray  # between any two rows


class _Levels(NamedTuple):
    """How a space adds up rows."""

    columns: np.ndarray  # the column of each of `Sums.values`
    sums: Callable[[np.ndarray], Sums]  # of some rows of the table


def separation(space: Space, labels: np.ndarray, work: Work) -> Separation:
    """Each pair of classes counts in proportion to the product of their sizes. A class of one row takes no part."""
    levels = _dense_levels(space) if isinstance(space, DenseSpace) else _sparse_levels(space)
    sizes = np.bincount(labels)
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1])
    groups = [rows for rows in members if len(rows) > 1]
    n_counted = sum(map(len, groups))

    def over_pairs(sums: Sums, n_rows: int) -> np.ndarray:
        numbers, counts = np.split(sums.values, [len(sums.squares)])
        by_level = np.append(2 * (n_rows * sums.squares - numbers * numbers), counts * (n_rows - counts))
        return np.bincount(levels.columns, by_level, space.n_columns)

    total, within, hits = levels.sums(np.empty(0, np.int64)), np.zeros(space.n_columns), np.zeros(space.n_columns)
    for k in work.steps(len(groups), "comparing classes"):
        sums, size = levels.sums(groups[k]), len(groups[k])
        total, own = Sums(*map(np.add, total, sums)), over_pairs(sums, size)
        within += own
        hits += own * (n_counted - size) / (size - 1)  # its mean difference, once for each pair with another class
    n_pairs = n_counted**2 - sum(len(rows) ** 2 for rows in groups)
    weights = (over_pairs(total, n_counted) - within - hits) / n_pairs if n_pairs else np.zeros(space.n_columns)
    total = Sums(*map(np.add, total, levels.sums(np.flatnonzero(sizes[labels] == 1))))
    return Separation(weights, np.maximum(over_pairs(total, len(labels)), 0) / len(labels) ** 2)


def _dense_levels(space: DenseSpace) -> _Levels:
    matrix, n_numeric = space.rows, space.rows.n_numeric
    greatest = matrix.n_values
    if matrix.kept is not None and matrix.kept.dtype == np.uint8 and n_numeric < space.n_columns:
        greatest = np.max(matrix.kept, axis=0)
    n_levels = greatest[n_numeric:].astype(np.int64) + 1
    first_level = n_numeric + starts(n_levels)

    def sums(rows: np.ndarray) -> Sums:
        out = Sums(np.zeros(first_level[-1]), np.zeros(n_numeric))
        for span in matrix.spans(0, len(rows)):
            held, places = matrix.holding(rows[span])
            add_class_sums(held, space.metric, places, first_level[:-1], out)
        return out

    return _Levels(np.append(matrix.columns[:n_numeric], np.repeat(matrix.columns[n_numeric:], n_levels)), sums)


def _sparse_levels(space: SparseSpace) -> _Levels:
    """The numeric columns, the levels that are stored, and then each categorical column's level of 0."""
    matrix, scale, n_columns = space.matrix, space.metric.scale, space.n_columns
    numeric, categorical = np.flatnonzero(scale != UNEQUAL), np.flatnonzero(scale == UNEQUAL)
    is_level = scale[matrix.indices] == UNEQUAL
    codes, keys = pd.factorize(pd.factorize(matrix.data[is_level])[0] * n_columns + matrix.indices[is_level])
    places = np.searchsorted(numeric, matrix.indices)
    places[is_level] = len(numeric) + codes
    values = np.where(is_level, 1.0, matrix.data * np.where(is_level, 0.0, scale[matrix.indices]))
    columns = np.append(numeric, keys % n_columns)
    expanded = type(matrix)((values, places, matrix.indptr), (matrix.shape[0], len(columns)))

    def sums(rows: np.ndarray) -> Sums:
        part = expanded[rows]
        stored, squares = (np.bincount(part.indices, data, len(columns)) for data in (part.data, part.data**2))
        zeros = len(rows) - np.bincount(columns, stored, n_columns)[categorical]
        return Sums(np.append(stored, zeros), squares[: len(numeric)])

    return _Levels(np.append(columns, categorical), sums)
