"""A dense table's rows as a matrix, for ReliefF's exact differences."""

from collections.abc import Iterator

import numpy as np

from featsift.kernels.ranks import Ranks, spell_out
from featsift.kernels.work import Work
from featsift.measures.ranges import Ranges
from featsift.table.ranking import map_ranks, read_only
from featsift.table.store import Table

MOST_COPIED_CELLS = 1 << 25  # the rows of a larger table are fetched when they are needed, and not kept
CELLS_AT_ONCE = 1 << 20


class RowMatrix:
    """The numeric columns, then the categorical ones that hold a NaN, then the rest. Categories are small codes.

    Parameters
    ----------
    small
        The table as bytes, if it has only small whole numbers and none is missing.
    ranges
        If given, the matrix has no NaN: a missing category is one more code, a missing number is its column's median,
        and the indicators of missing numbers follow the numeric columns.

    Attributes
    ----------
    columns
        The table's number for each column of the matrix. Indicators are numbered on from the table's last column.
    n_values, incomplete
        By column of the matrix: how many categories it has, and whether it is a categorical one that holds a NaN.
    kept
        The whole matrix, or None if it would be too large a copy.
    """

    def __init__(self, table: Table, small: np.ndarray | None, ranges: Ranges | None, work: Work) -> None:
        self.table, self.ranges, categorical = table, ranges, np.flatnonzero(table.categorical)
        n_columns = table.shape[1] if ranges is None else len(ranges.source)
        is_categorical, incomplete = np.zeros((2, n_columns), bool)
        is_categorical[categorical], n_values = True, np.zeros(n_columns, np.int64)
        self.codes = np.empty((0, table.n_rows), np.uint8)  # [categorical column, row], with `n_values` if missing
        if small is None and len(categorical):
            described, codes = zip(*map_ranks(table.select(categorical), _spelt_out, work), strict=True)
            self.codes, n_values[categorical] = np.concatenate(codes), np.concatenate(described)["n_values"]
            incomplete[categorical] = np.concatenate(described)["has_missing"] & (ranges is None)
        self.columns = np.argsort(2 * is_categorical - incomplete, kind="stable")
        self.n_values, self.incomplete = n_values[self.columns], incomplete[self.columns]
        self.n_numeric, self.at_once = n_columns - len(categorical), max(1, CELLS_AT_ONCE // n_columns)
        self.code_order = np.searchsorted(categorical, self.columns[self.n_numeric :])
        self.dtype = np.float64 if self.n_numeric else np.float32
        self.fills = ranges is not None and bool(ranges.columns["has_missing"].any())
        self.kept = self._whole(small, work)

    def _whole(self, small: np.ndarray | None, work: Work) -> np.ndarray | None:
        table, n_columns = self.table, len(self.columns)
        if small is not None:
            return read_only(np.ascontiguousarray(small[:, self.columns] if 0 < self.n_numeric < n_columns else small))
        data, may_copy = table.blocks[0].data, table.n_rows * n_columns <= MOST_COPIED_CELLS
        is_ready = self.n_numeric == n_columns and len(table.blocks) == 1 and not self.fills
        if is_ready and data.dtype in (np.float32, np.float64) and (data.flags.c_contiguous or may_copy):
            return read_only(np.ascontiguousarray(data))
        if not may_copy:
            return None
        matrix = np.empty((table.n_rows, n_columns), self.dtype)
        work.run(lambda a, b: self._fetch(np.arange(a, b), matrix[a:b]), table.n_rows, 5 * n_columns, "encoding")
        return read_only(matrix)

    def _fetch(self, rows: np.ndarray, out: np.ndarray) -> None:
        for first in range(0, len(rows), self.at_once):
            own, part = rows[first : first + self.at_once], out[first : first + self.at_once]
            if self.n_numeric:
                self._fetch_numbers(own, part[:, : self.n_numeric])
            codes = self.codes[:, own][self.code_order].T
            if self.ranges is None:
                codes = np.where(codes == self.n_values[self.n_numeric :], np.float32(np.nan), codes)
            part[:, self.n_numeric :] = codes

    def _fetch_numbers(self, rows: np.ndarray, out: np.ndarray) -> None:
        numeric = np.flatnonzero(~self.table.categorical)
        numbers = out[:, : len(numeric)]
        numbers[:] = self.table.take(rows).select(numeric).lines().T
        if self.ranges is not None and self.fills:
            missing = np.isnan(numbers)
            out[:, len(numeric) :] = missing[:, np.searchsorted(numeric, self.ranges.source[self.table.shape[1] :])]
            np.copyto(numbers, self.ranges.columns["median"][numeric], where=missing)

    def holding(self, *wanted: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return a matrix that has these lists of rows, and each list as places in it."""
        if self.kept is not None:
            return self.kept, *wanted
        rows, places = np.unique(np.concatenate(wanted), return_inverse=True)
        matrix = np.empty((len(rows), len(self.columns)), self.dtype)
        self._fetch(rows, matrix)
        return read_only(matrix), *np.split(places, np.cumsum([len(own) for own in wanted])[:-1])

    def spans(self, start: int, stop: int) -> Iterator[slice]:
        """Divide a range into pieces whose rows may be held at once."""
        step = max(stop - start, 1) if self.kept is not None else self.at_once
        return (slice(first, min(first + step, stop)) for first in range(start, stop, step))


def _spelt_out(ranks: Ranks, _: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the description of some columns, and their codes [column, row]."""
    most = ranks.columns["n_values"].max()
    codes = np.empty((len(ranks.columns), ranks.n_rows), np.uint8 if most < 256 else np.uint32)
    spell_out(ranks, codes)
    return ranks.columns, codes
