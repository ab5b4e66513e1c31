"""A table as a matrix of numbers: gaps filled in, categories as indicators, and constant columns left out."""

from typing import Any

import numpy as np
from scipy import sparse

from featsift.kernels.basics import TIE, starts
from featsift.kernels.ranks import BY_VALUE
from featsift.kernels.work import Work
from featsift.table.points import against, listed_entries, vocabulary
from featsift.table.ranking import rank_table
from featsift.table.store import Table

MOST_DENSE_INDICATORS = 1 << 24  # cells


class Design:
    """Learns the fillings and the scales from training rows. A sparse table stays sparse."""

    def __init__(self, table: Table, work: Work) -> None:
        self.numeric, self.categorical = np.flatnonzero(~table.categorical), np.flatnonzero(table.categorical)
        if len(self.categorical):
            self._learn_categories(table, work)
        self.filling = np.zeros(len(self.numeric))
        numbers = self._numbers(table, fill=False)
        n_known = table.n_rows - _column_sums(_map(numbers, np.isnan))
        self.filling = _column_sums(_map(numbers, np.nan_to_num)) / np.maximum(n_known, 1)
        self.kept: Any = slice(None)
        matrix = self._matrix(table, work)
        low, high = (np.ravel(_dense(extreme(axis=0))) for extreme in (matrix.min, matrix.max))
        # A constant column's mean, and so its filling, can be off in the last bit. The tolerance covers that.
        self.kept = np.flatnonzero(high - low > TIE * np.maximum(np.abs(low), np.abs(high)))
        matrix = matrix[:, self.kept]
        self.low, self.range, self.mean = low[self.kept], (high - low)[self.kept], _column_sums(matrix) / table.n_rows
        if sparse.issparse(matrix):
            sizes = np.diff(matrix.indptr)
            squares = _column_sums(_map(matrix, lambda data: (data - np.repeat(self.mean, sizes)) ** 2))
            squares += (table.n_rows - sizes) * self.mean**2
        else:
            squares = ((matrix - self.mean) ** 2).sum(axis=0)
        self.deviation = np.sqrt(squares / (table.n_rows - 1))

    def _learn_categories(self, table: Table, work: Work) -> None:
        ranks = rank_table(table.select(self.categorical), work)
        self.vocabulary, sizes = vocabulary(ranks), ranks.columns["n_values"]
        background, first = np.maximum(ranks.columns["default"], 0), starts(sizes + 1)
        _, columns, codes = listed_entries(ranks, background)
        counts = np.bincount(first[columns] + codes, minlength=first[-1])
        counts[first[:-1] + background] = table.n_rows - np.bincount(columns, minlength=len(sizes))
        counts[first[1:] - 1] = -1  # the gaps
        by_count = np.lexsort((-counts, np.repeat(np.arange(len(sizes)), sizes + 1)))
        self.modes = by_count[first[:-1]] - first[:-1]

    def _numbers(self, table: Table, fill: bool = True) -> Any:
        part = table.select(self.numeric)
        if not part.is_sparse:
            numbers = part.lines(0, len(self.numeric)).T
            return np.where(np.isnan(numbers), self.filling, numbers) if fill else numbers
        numbers = part.blocks[0].data.astype(np.float64)
        filling = np.repeat(self.filling, np.diff(numbers.indptr))
        return _map(numbers, lambda data: np.where(np.isnan(data), filling, data)) if fill else numbers

    def _indicators(self, table: Table, work: Work) -> sparse.csc_array:
        """A column for each value, or one for the second of two values."""
        ranks = rank_table(table.select(self.categorical), work)
        ranks = against(ranks, self.vocabulary, np.full(len(self.categorical), BY_VALUE))
        sizes = ranks.columns["n_values"]
        binary = sizes <= 2
        first = starts(np.where(binary, 1, sizes))
        rows, columns, codes = listed_entries(ranks, np.where(binary, 0, -1))
        codes = np.where(codes == sizes[columns], self.modes[columns], codes) - binary[columns]
        rows, places = rows[codes >= 0], (first[columns] + codes)[codes >= 0]
        return sparse.csc_array((np.ones(len(rows)), (rows, places)), shape=(table.n_rows, first[-1]))

    def _matrix(self, table: Table, work: Work) -> Any:
        matrix = self._numbers(table)
        if len(self.categorical):
            indicators = self._indicators(table, work)
            if table.is_sparse or indicators.shape[0] * indicators.shape[1] > max(
                MOST_DENSE_INDICATORS, 8 * indicators.nnz
            ):
                matrix = sparse.hstack([sparse.csc_array(matrix), indicators], format="csc")
            else:
                matrix = np.hstack([matrix, indicators.toarray()])
        return matrix[:, self.kept]

    def scaled(self, table: Table, origin: np.ndarray, unit: np.ndarray, work: Work) -> tuple[Any, np.ndarray]:
        """Return a matrix and a row whose difference is (the encoded table − origin) / unit."""
        matrix = self._matrix(table, work)
        if not sparse.issparse(matrix):
            return (matrix - origin) / unit, np.zeros(len(unit))
        return _map(matrix, lambda data: data / np.repeat(unit, np.diff(matrix.indptr))), origin / unit


def _map(matrix: Any, function: Any) -> Any:
    """Apply a function to a dense matrix, or to the entries of a CSC one."""
    if not sparse.issparse(matrix):
        return function(matrix)
    return sparse.csc_array((function(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _column_sums(matrix: Any) -> np.ndarray:
    return np.ravel(matrix.sum(axis=0)).astype(np.float64)
