"""ReliefF's view of a table, dense or sparse: distances between rows, and differences by column."""

import threading

import numpy as np
from scipy import sparse

from featsift.kernels.basics import TIE
from featsift.kernels.counting.coded import MISSING_BYTE
from featsift.kernels.relief import differences as relief
from featsift.kernels.relief import lanes
from featsift.kernels.relief.differences import Lists, Metric
from featsift.kernels.relief.neighbours import Classes
from featsift.kernels.work import Work
from featsift.measures.rows import Rows
from featsift.table.ranking import as_bytes, rank_table
from featsift.table.store import Block, Table

SPARSE_SHARE = 0.04  # a dense table of small whole numbers with fewer entries than this is treated as sparse


def _metric(
    low: np.ndarray, high: np.ndarray, categorical: np.ndarray, n_values: np.ndarray, has_missing: bool
) -> Metric:
    low, high = np.nan_to_num(low.astype(np.float64)), np.nan_to_num(high.astype(np.float64))
    varies = high - low > TIE * np.maximum(np.abs(low), np.abs(high))
    scale = np.where(categorical, relief.UNEQUAL, np.divide(1.0, high - low, out=np.zeros(len(low)), where=varies))
    return Metric(
        low, scale, np.where(categorical, 1 - 1 / np.maximum(n_values, 1), np.nan), has_missing, not categorical.any()
    )


class DenseSpace:
    """Distances are found roughly on lanes, and the exact rows settle the close calls."""

    def __init__(self, table: Table, small: np.ndarray | None, classes: Classes, work: Work) -> None:
        self.classes, self.rows, (n_rows, n_columns) = classes, Rows(table, small, work), table.shape
        rows, categorical = self.rows, table.categorical[self.rows.columns]
        ranges, has_missing = self._survey(work)
        self.empty = rows.columns[ranges[0] > ranges[1]]
        ranges[:, ranges[0] > ranges[1]] = 0
        self.metric = metric = _metric(ranges[0], ranges[1], categorical, rows.n_values, bool(has_missing.any()))
        n_numeric, n_incomplete, n_blocks = rows.n_numeric, int(rows.incomplete.sum()), -(-n_rows // lanes.ROWS)
        code = np.dtype(np.uint8 if rows.n_values.max() <= 0xFF else np.uint16)
        n_bytes = 2 * n_numeric, code.itemsize * (n_columns - n_numeric), 2 * n_incomplete
        self.lanes = [
            np.empty((n_blocks, -(-size // (4 * lanes.DEPTH)) * lanes.DEPTH, lanes.ROWS), np.uint32) for size in n_bytes
        ]
        matches = lanes.BYTE_MATCHES if code.itemsize == 1 else lanes.MATCHES
        self.kinds = (lanes.LEAST, -2 / lanes.UNITS), (matches, -1.0), (lanes.LEAST, 2 / lanes.UNITS)
        self.own, errors = np.zeros((2, n_blocks * lanes.ROWS))
        described = metric.low[:n_numeric], metric.scale[:n_numeric], 1 - metric.at_missing[n_numeric:][:n_incomplete]

        def fill(start: int, stop: int) -> None:
            room = (n_columns // 16 + 1) * 16
            space, out = (np.empty(room, np.uint16), np.empty(room, code)), (*self.lanes, self.own, errors)
            for span in rows.spans(start * lanes.ROWS, min(stop * lanes.ROWS, n_rows)):
                lanes.fill_lanes(*rows.holding(classes.order[span]), span.start, described, space, out)

        work.run(fill, n_blocks, (1.5 if rows.kept is not None else 10) * lanes.ROWS * n_columns, "encoding")
        self.own += self.lanes[1].shape[1] * 2 / code.itemsize  # each of two rows brings half of the categorical lanes
        # Codes past 16 bits can collide. Without any rounding, equal distances are equal to well within a tie.
        self.slack = float(2 * errors.max() + (rows.n_values > 0xFFFF).sum())
        self.pair_ns = 1 + n_columns / 60
        self.n_tiles, self.square = -(-max(own.shape[1] for own in self.lanes) // lanes.TILE), np.empty((0, 0))

    def _survey(self, work: Work) -> tuple[np.ndarray, np.ndarray]:
        n_columns = len(self.rows.columns)
        ranges, has_missing = np.empty((2, n_columns)), np.zeros(n_columns, bool)
        ranges[0], ranges[1] = np.inf, -np.inf
        if (kept := self.rows.kept) is not None:
            work.run(lambda a, b: relief.survey_columns(kept, a, b, ranges, has_missing), n_columns, len(kept) / 2)
            return ranges, has_missing
        spans = list(self.rows.spans(0, len(self.classes.order)))
        for k in work.steps(len(spans), "encoding"):
            matrix, _ = self.rows.holding(np.arange(spans[k].start, spans[k].stop))
            relief.survey_columns(matrix, 0, n_columns, ranges, has_missing)
        return ranges, has_missing

    def _add_overlaps(self, probes: np.ndarray, tiles: tuple[int, int], upper: bool, out: np.ndarray) -> np.ndarray:
        for own, kind in zip(self.lanes, self.kinds, strict=True):
            if own.size:
                gathered = np.empty((len(probes) // lanes.PROBES, min(own.shape[1], lanes.TILE), lanes.PROBES), "u4")
                space = gathered, np.empty((lanes.PROBES, lanes.ROWS), np.int32)
                lanes.add_overlaps(own, probes, (*kind, tiles, upper), space, out)
        return out

    def measure_all(self, work: Work) -> None:
        """Find the distances between all of a few rows, each pair once."""
        everyone, upper, lock = np.arange(len(self.own)), np.zeros((len(self.own),) * 2), threading.Lock()

        def add(start: int, stop: int) -> None:
            part = self._add_overlaps(everyone, (start, stop), True, np.zeros_like(upper))
            with lock:
                np.add(upper, part, out=upper)

        work.run(add, self.n_tiles, upper.size * self.pair_ns / (2 * self.n_tiles), "measuring")
        self.square = np.where(everyone[:, None] < everyone, upper, upper.T) + (self.own[:, None] + self.own)

    def distances(self, probes: np.ndarray) -> np.ndarray:
        if self.square.size:
            return self.square[probes]
        padded = np.append(probes, probes[:1].repeat(-len(probes) % lanes.PROBES))
        return self._add_overlaps(padded, (0, self.n_tiles), False, self.own[padded, None] + self.own)

    def exact_distances(self, firsts: np.ndarray, seconds: np.ndarray) -> np.ndarray:
        out, order = np.zeros(len(firsts)), self.classes.order
        for span in self.rows.spans(0, len(out)):
            matrix, *places = self.rows.holding(order[firsts[span]], order[seconds[span]])
            relief.exact_distances(matrix, self.metric, *places, out[span])
        return out

    def weights(self, probes: np.ndarray, neighbours: tuple) -> np.ndarray:
        (rows, coefficients, ends), order = neighbours, self.classes.order
        arranged, weights = np.zeros((2, len(self.rows.columns)))
        for span in self.rows.spans(0, ends[-1]):
            first, stop = np.searchsorted(ends, span.start, "right") - 1, np.searchsorted(ends, span.stop)
            matrix, own, others = self.rows.holding(order[probes[first:stop]], order[rows[span]])
            within = np.clip(ends[first : stop + 1], span.start, span.stop) - span.start
            relief.add_weights(matrix, self.metric, own, (others, coefficients[span], within), arranged)
        weights[self.rows.columns] = arranged
        return weights


class SparseSpace:
    """Distances come exactly from the entries that two rows share."""

    slack = 0.0

    def __init__(self, table: Table, classes: Classes, work: Work) -> None:
        ranks = rank_table(table, work)
        info, values = ranks.columns, np.append(ranks.values, 0.0)
        self.empty, n_values = np.flatnonzero(info["n_values"] == 0), info["n_values"]
        low, high = values[info["value_start"]], values[info["value_start"] + np.maximum(n_values - 1, 0)]
        self.metric = _metric(low, high, table.categorical, n_values, bool(info["has_missing"].any()))
        rows = table.blocks[0].data.tocsr()[classes.order].astype(np.float64)
        columns = rows.tocsc()
        self.by_row = self._lists(rows, rows.indices)
        self.by_column = self._lists(columns, np.repeat(np.arange(table.shape[1]), np.diff(columns.indptr)))
        self.norms = np.bincount(columns.indices, self.by_column.from_zero, table.n_rows).astype(np.float64)
        self.pair_ns = 3 + 3 * (np.diff(columns.indptr) ** 2.0).sum() / table.n_rows**2

    def _lists(self, matrix: sparse.csr_array | sparse.csc_array, columns: np.ndarray) -> Lists:
        from_zero = np.empty(len(matrix.data))
        relief.differences_from_zero(self.metric, columns.astype(np.uint32), matrix.data, from_zero)
        return Lists(matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data, from_zero)

    def distances(self, probes: np.ndarray) -> np.ndarray:
        out = np.empty((len(probes), len(self.norms)))
        relief.sparse_distances(self.by_row, self.by_column, self.metric, probes, self.norms, out)
        return out

    def weights(self, probes: np.ndarray, neighbours: tuple) -> np.ndarray:
        line, weights = np.zeros((2, len(self.metric.scale)))
        relief.add_sparse_weights(self.by_row, self.metric, probes, neighbours, line, weights)
        return weights


def space_for(table: Table, classes: Classes, work: Work) -> DenseSpace | SparseSpace:
    if table.is_sparse:
        return SparseSpace(table, classes, work)
    small = as_bytes(table, work)
    if small is None or small.max() == MISSING_BYTE:
        return DenseSpace(table, None, classes, work)
    if np.count_nonzero(small) > SPARSE_SHARE * small.size:
        return DenseSpace(table, small, classes, work)
    rows, columns = np.divmod(np.flatnonzero(small != 0), table.shape[1])
    thin = sparse.csc_array((small[rows, columns], (rows, columns)), shape=table.shape)
    return SparseSpace(
        Table(table.n_rows, table.schema, [Block(np.arange(table.shape[1]), thin, False)]), classes, work
    )
