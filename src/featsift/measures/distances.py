"""ReliefF's view of a table, dense or sparse: distances between rows, and differences by column.

Both spaces number the rows as `Classes` does. Their `distances` are fast but may be off by `error`, so that the close
calls are left to `exact_distances`. Given `Ranges`, they follow its rules for outliers and missing values, and have a
weight for each of its indicators too. Without, they follow the paper's.
"""

import threading

import numpy as np
from scipy import sparse

from featsift.kernels.basics import MISSING_BYTE, TIE
from featsift.kernels.relief import differences, lanes
from featsift.kernels.relief import sparse as entries
from featsift.kernels.relief.differences import ColumnScales
from featsift.kernels.relief.lanes import Lanes, OverlapScratch, PackedRows, Packing
from featsift.kernels.relief.neighbours import Classes, NearestRows
from featsift.kernels.relief.sparse import Entries
from featsift.kernels.work import Work
from featsift.measures.ranges import Ranges, within_ranges
from featsift.measures.rows import RowMatrix
from featsift.table.ranking import as_bytes, rank_table
from featsift.table.store import Block, Table

SPARSE_SHARE = 0.04  # a dense table of small whole numbers with fewer entries than this is treated as sparse


def _metric(low: np.ndarray, high: np.ndarray, categorical: np.ndarray, n_values: np.ndarray) -> ColumnScales:
    """Return the metric of a table that has no outlier and no missing value."""
    varies = high - low > TIE * np.maximum(np.abs(low), np.abs(high))
    return ColumnScales(
        low=np.where(categorical, 0.0, low),
        high=np.where(categorical, np.inf, high),
        scale=np.where(categorical, differences.UNEQUAL, np.divide(1.0, high - low, np.zeros(len(low)), where=varies)),
        at_missing=np.where(categorical, 1 - 1 / np.maximum(n_values, 1), np.nan),
        has_outliers=np.zeros(len(low), bool),
        has_missing=False,
        numeric=not categorical.any(),
    )


class DenseSpace:
    """Approximate distances come from rows that are packed in lanes of 16 or 8 bits."""

    def __init__(self, rows: RowMatrix, classes: Classes, work: Work) -> None:
        self.classes, self.rows, self.n_columns = classes, rows, len(rows.columns)
        categorical = np.arange(self.n_columns) >= rows.n_numeric
        self.empty = np.empty(0, np.int64)  # columns with no known value, whose differences the paper leaves open
        if rows.ranges is None:
            ends, has_missing = self._survey(work)
            self.empty = rows.columns[ends[0] > ends[1]]
            ends[:, ends[0] > ends[1]] = 0
            self.metric = _metric(ends[0], ends[1], categorical, rows.n_values)._replace(has_missing=has_missing)
        else:
            low, high, clipped = (rows.ranges.columns[field][rows.columns] for field in ("low", "high", "has_outliers"))
            self.metric = _metric(low, high, categorical, rows.n_values)._replace(has_outliers=clipped)
        self.packed = self._pack(work)
        # Codes past 16 bits can collide. Without any rounding, equal distances are equal to well within a tie.
        self.error = float(2 * self.packed.errors.max() + (rows.n_values > 0xFFFF).sum())
        self.pair_ns = 1 + self.n_columns / 60
        self.n_tiles = -(-max(own.words.shape[1] for own in self.packed[:3]) // lanes.TILE)
        self.square = np.empty((0, 0))  # the distances between all rows, after `measure_all`

    def _survey(self, work: Work) -> tuple[np.ndarray, bool]:
        """Return [(least, greatest), column] of the known values, and whether any value is missing."""
        ends, has_missing = np.empty((2, self.n_columns)), np.zeros(self.n_columns, bool)
        ends[0], ends[1] = np.inf, -np.inf
        if (kept := self.rows.kept) is not None:
            work.run(
                lambda a, b: differences.survey_columns(kept, a, b, ends, has_missing), self.n_columns, len(kept) / 2
            )
        else:
            spans = list(self.rows.spans(0, len(self.classes.order)))
            for k in work.steps(len(spans), "encoding"):
                matrix, _ = self.rows.holding(np.arange(spans[k].start, spans[k].stop))
                differences.survey_columns(matrix, 0, self.n_columns, ends, has_missing)
        return ends, bool(has_missing.any())

    def _pack(self, work: Work) -> PackedRows:
        rows, metric, order = self.rows, self.metric, self.classes.order
        n_numeric, n_incomplete, n_blocks = rows.n_numeric, int(rows.incomplete.sum()), -(-len(order) // lanes.ROWS)
        code = np.dtype(np.uint8 if rows.n_values.max() <= 0xFF else np.uint16)

        def words(n_bytes: int) -> np.ndarray:
            return np.empty((n_blocks, -(-n_bytes // (4 * lanes.DEPTH)) * lanes.DEPTH, lanes.ROWS), np.uint32)

        matches = lanes.BYTE_MATCHES if code.itemsize == 1 else lanes.MATCHES
        packed = PackedRows(
            numbers=Lanes(words(2 * n_numeric), lanes.LEAST, -2 / lanes.UNITS),
            categories=Lanes(words(code.itemsize * (self.n_columns - n_numeric)), matches, -1.0),
            missing=Lanes(words(2 * n_incomplete), lanes.LEAST, 2 / lanes.UNITS),
            own=np.zeros(n_blocks * lanes.ROWS),
            errors=np.zeros(n_blocks * lanes.ROWS),
        )
        described = metric.low[:n_numeric], metric.scale[:n_numeric], 1 - metric.at_missing[n_numeric:][:n_incomplete]

        def fill(start: int, stop: int) -> None:
            room = (self.n_columns // 16 + 1) * 16
            packing = Packing(*described, np.empty(room, np.uint16), np.empty(room, code))
            for span in rows.spans(start * lanes.ROWS, min(stop * lanes.ROWS, len(order))):
                lanes.fill_lanes(*rows.holding(order[span]), span.start, packing, packed)

        work.run(fill, n_blocks, (1.5 if rows.kept is not None else 10) * lanes.ROWS * self.n_columns, "encoding")
        # Mismatches are lanes less matches, and each of two rows brings half of the lanes.
        packed.own[:] += packed.categories.words.shape[1] * 2 / code.itemsize
        return packed

    def _add_overlaps(self, probes: np.ndarray, tiles: tuple[int, int], upper: bool, out: np.ndarray) -> np.ndarray:
        for own in self.packed[:3]:
            if n_words := min(own.words.shape[1], lanes.TILE):
                gathered = np.empty((len(probes) // lanes.PROBES, n_words, lanes.PROBES), np.uint32)
                scratch = OverlapScratch(gathered, np.empty((lanes.PROBES, lanes.ROWS), np.int32))
                lanes.add_overlaps(own, probes, tiles, upper, scratch, out)
        return out

    def measure_all(self, work: Work) -> None:
        """Find the distances between all of a few rows, each pair once."""
        own = self.packed.own
        everyone, upper, lock = np.arange(len(own)), np.zeros((len(own), len(own))), threading.Lock()

        def add(start: int, stop: int) -> None:
            part = self._add_overlaps(everyone, (start, stop), True, np.zeros_like(upper))
            with lock:
                np.add(upper, part, out=upper)

        work.run(add, self.n_tiles, upper.size * self.pair_ns / (2 * self.n_tiles), "measuring")
        self.square = np.where(everyone[:, None] < everyone, upper, upper.T) + (own[:, None] + own)

    def distances(self, probes: np.ndarray) -> np.ndarray:
        """Return [probe, row]. Either side may be padded at its end."""
        if self.square.size:
            return self.square[probes]
        own, padded = self.packed.own, np.append(probes, probes[:1].repeat(-len(probes) % lanes.PROBES))
        return self._add_overlaps(padded, (0, self.n_tiles), False, own[padded, None] + own)

    def exact_distances(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        out, order = np.zeros(len(firsts)), self.classes.order
        for span in self.rows.spans(0, len(out)):
            matrix, *places = self.rows.holding(order[firsts[span]], order[seconds[span]])
            differences.exact_distances(matrix, self.metric, *places, out[span])
        return out

    def weights(self, probes: np.ndarray, neighbours: NearestRows) -> np.ndarray:
        """Return, by column, the sum of coefficient × difference between each probe and its neighbours."""
        (rows, coefficients, ends), order = neighbours, self.classes.order
        arranged, weights = np.zeros((2, self.n_columns))
        for span in self.rows.spans(0, ends[-1]):
            first, stop = np.searchsorted(ends, span.start, "right") - 1, np.searchsorted(ends, span.stop)
            matrix, own, others = self.rows.holding(order[probes[first:stop]], order[rows[span]])
            within = np.clip(ends[first : stop + 1], span.start, span.stop) - span.start
            differences.add_weights(matrix, self.metric, own, NearestRows(others, coefficients[span], within), arranged)
        weights[self.rows.columns] = arranged
        return weights


class SparseSpace:
    """Approximate distances come from the rows' norms and the entries that they share. The methods are as above."""

    def __init__(self, table: Table, ranges: Ranges | None, classes: Classes, work: Work) -> None:
        matrix = table.blocks[0].data
        if ranges is None:
            ranks = rank_table(table, work)
            first, n_values, values = (
                ranks.columns["value_start"],
                ranks.columns["n_values"],
                np.append(ranks.values, 0),
            )
            metric = _metric(values[first], values[first + np.maximum(n_values - 1, 0)], table.categorical, n_values)
            self.metric = metric._replace(has_missing=bool(ranks.columns["has_missing"].any()))
            self.empty = np.flatnonzero(n_values == 0)
        else:
            matrix, low, high = within_ranges(table, ranges), ranges.columns["low"], ranges.columns["high"]
            categorical = np.append(table.categorical, np.zeros(len(low) - table.shape[1], bool))
            self.metric = _metric(low, high, categorical, np.ones(len(low)))
            self.empty = np.empty(0, np.int64)
        self.matrix, self.n_columns = matrix.tocsr(), matrix.shape[1]
        rows = self.matrix[classes.order].astype(np.float64)
        rows.sort_indices()
        columns = rows.tocsc()
        self.by_row = self._entries(rows, rows.indices)
        self.by_column = self._entries(columns, np.repeat(np.arange(self.n_columns), np.diff(columns.indptr)))
        self.norms = np.bincount(columns.indices, self.by_column.from_zero, table.n_rows).astype(np.float64)
        self.pair_ns = 3 + 3 * (np.diff(columns.indptr) ** 2.0).sum() / table.n_rows**2
        # Sums of whole differences are exact. Otherwise each entry can add a few roundings of the size of two norms.
        is_whole = np.isin(self.metric.scale, (0, 1, differences.UNEQUAL)).all() and (rows.data % 1 == 0).all()
        self.error = 0.0 if is_whole else 4 * np.finfo(float).eps * np.diff(rows.indptr).max() * (self.norms.max() + 1)

    def _entries(self, matrix: sparse.csr_array | sparse.csc_array, columns: np.ndarray) -> Entries:
        from_zero = np.empty(len(matrix.data))
        entries.differences_from_zero(self.metric, columns.astype(np.uint32), matrix.data, from_zero)
        return Entries(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data, from_zero)

    def distances(self, probes: np.ndarray) -> np.ndarray:
        out = np.empty((len(probes), len(self.norms)))
        entries.sparse_distances(self.by_row, self.by_column, self.metric, probes, self.norms, out)
        return out

    def exact_distances(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        out = np.empty(len(firsts))
        entries.exact_sparse_distances(self.by_row, self.metric, firsts, seconds, out)
        return out

    def weights(self, probes: np.ndarray, neighbours: NearestRows) -> np.ndarray:
        line, weights = np.zeros((2, self.n_columns))
        entries.add_sparse_weights(self.by_row, self.metric, probes, neighbours, line, weights)
        return weights


Space = DenseSpace | SparseSpace


def compact_form(table: Table, work: Work) -> tuple[Table, np.ndarray | None]:
    """Return the table, made sparse if it is mostly zeros; and, if it is dense and they can hold it, its bytes."""
    small = as_bytes(table, work)
    if small is None or small.max() == MISSING_BYTE:
        return table, None
    if np.count_nonzero(small) > SPARSE_SHARE * small.size:
        return table, small
    rows, columns = np.divmod(np.flatnonzero(small != 0), table.shape[1])
    matrix = sparse.csc_array((small[rows, columns], (rows, columns)), shape=table.shape)
    return Table(table.n_rows, table.schema, [Block(np.arange(table.shape[1]), matrix, False)]), None
