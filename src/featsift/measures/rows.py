"""A dense table's rows as a matrix, for ReliefF's exact differences."""

from collections.abc import Iterator

import numpy as np

from featsift.kernels.ranks import Ranks, spell_out
from featsift.kernels.work import Work
from featsift.table.ranking import map_ranks, read_only
from featsift.table.store import Table

MOST_COPIED_CELLS = 1 << 25  # the rows of a larger table are fetched when they are needed, and not kept
CELLS_AT_ONCE = 1 << 20


class Rows:
    """The numeric columns come first, then the categorical ones with gaps, then the rest. Categories are small codes.

    `columns` is that order, which `n_values` and `gappy` follow too. `small` is the table as bytes, if it has no gaps.
    """

    def __init__(self, table: Table, small: np.ndarray | None, work: Work) -> None:
        self.table, categorical, n_columns = table, table.categorical, table.shape[1]
        n_values, incomplete, named = (
            np.zeros(n_columns, np.int64),
            np.zeros(n_columns, bool),
            np.flatnonzero(categorical),
        )
        self.n_numeric, self.at_once = n_columns - len(named), max(1, CELLS_AT_ONCE // n_columns)
        self.codes, data = np.empty((0, table.n_rows), np.uint8), table.blocks[0].data
        if small is None and len(named):
            described, codes = zip(*map_ranks(table.select(named), _spelt_out, work), strict=True)
            n_values[named], incomplete[named] = (
                np.concatenate(described)[field] for field in ("n_values", "has_missing")
            )
            self.codes = np.concatenate(codes)
        self.columns = np.argsort(2 * categorical - incomplete, kind="stable")
        self.n_values, self.incomplete = n_values[self.columns], incomplete[self.columns]
        self.code_order = np.searchsorted(named, self.columns[self.n_numeric :])
        self.kind = np.float64 if self.n_numeric else np.float32
        self.kept: np.ndarray | None = None
        if small is not None:
            self.kept = read_only(np.ascontiguousarray(small[:, self.columns] if 0 < len(named) < n_columns else small))
        elif not len(named) and len(table.blocks) == 1 and data.dtype in (np.float32, np.float64):
            if data.flags.c_contiguous or data.size <= MOST_COPIED_CELLS:
                self.kept = read_only(np.ascontiguousarray(data))
        elif table.n_rows * n_columns <= MOST_COPIED_CELLS:
            matrix = np.empty(table.shape, self.kind)
            work.run(lambda a, b: self._fetch(np.arange(a, b), matrix[a:b]), table.n_rows, 5 * n_columns, "encoding")
            self.kept = read_only(matrix)

    def _fetch(self, rows: np.ndarray, out: np.ndarray) -> None:
        for first in range(0, len(rows), self.at_once):
            own, part = rows[first : first + self.at_once], out[first : first + self.at_once]
            if self.n_numeric:
                numbers = self.table.take(own).select(self.columns[: self.n_numeric])
                part[:, : self.n_numeric] = numbers.lines(0, self.n_numeric).T
            codes = self.codes[:, own][self.code_order].T
            part[:, self.n_numeric :] = np.where(codes == self.n_values[self.n_numeric :], np.float32(np.nan), codes)

    def holding(self, *wanted: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return a matrix that has these lists of rows, and each list as places in it."""
        if self.kept is not None:
            return self.kept, *wanted
        rows, places = np.unique(np.concatenate(wanted), return_inverse=True)
        matrix = np.empty((len(rows), len(self.columns)), self.kind)
        self._fetch(rows, matrix)
        return read_only(matrix), *np.split(places, np.cumsum([len(own) for own in wanted])[:-1])

    def spans(self, start: int, stop: int) -> Iterator[slice]:
        """Divide a range into pieces whose rows may be held at once."""
        step = max(stop - start, 1) if self.kept is not None else self.at_once
        return (slice(first, min(first + step, stop)) for first in range(start, stop, step))


def _spelt_out(ranks: Ranks, _: int) -> tuple[np.ndarray, np.ndarray]:
    most = ranks.columns["n_values"].max()
    codes = np.empty((len(ranks.columns), ranks.n_rows), np.uint8 if most < 256 else np.uint32)
    spell_out(ranks, codes)
    return ranks.columns, codes
