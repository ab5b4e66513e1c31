"""ReliefF's view of a table, dense or sparse: distances between rows, and differences by column."""

import numpy as np
from scipy import sparse

from ..kernels import lanes, relief
from ..kernels.basics import TIE
from ..kernels.coded import GAP_BYTE
from ..kernels.ranks import spell_out
from ..kernels.relief import Classes, Lists, Metric
from ..kernels.work import Work
from ..table.ranking import as_bytes, map_ranks, rank_table, read_only
from ..table.store import Block, Table

SPARSE_SHARE = 0.04  # a dense table of small whole numbers with fewer entries than this is treated as sparse


def _metric(low: np.ndarray, high: np.ndarray, categorical: np.ndarray, n_values: np.ndarray, gaps: bool) -> Metric:
    low, high = np.nan_to_num(low.astype(np.float64)), np.nan_to_num(high.astype(np.float64))
    varies = high - low > TIE * np.maximum(np.abs(low), np.abs(high))
    scale = np.where(categorical, relief.UNEQUAL, np.divide(1.0, high - low, out=np.zeros(len(low)), where=varies))
    return Metric(
        low, scale, np.where(categorical, 1 - 1 / np.maximum(n_values, 1), np.nan), gaps, not categorical.any()
    )


class DenseSpace:
    """Distances are found on 16-bit lanes, and the matrix settles the close calls."""

    def __init__(self, table: Table, small: np.ndarray | None, classes: Classes, work: Work) -> None:
        self.classes, n_columns = classes, table.shape[1]
        self.columns, matrix, n_values, gappy = _arrange(table, small, work)
        self.matrix = read_only(matrix)
        categorical = table.categorical[self.columns]
        n_numeric, n_gappy = n_columns - int(categorical.sum()), int((gappy & categorical).sum())
        ranges, gaps = np.empty((2, n_columns)), np.zeros(n_columns, bool)
        ranges[0], ranges[1] = np.inf, -np.inf
        work.run(lambda a, b: relief.survey_columns(self.matrix, a, b, ranges, gaps), n_columns, table.n_rows / 2)
        self.empty = self.columns[ranges[0] > ranges[1]]
        ranges[:, ranges[0] > ranges[1]] = 0
        self.metric = metric = _metric(ranges[0], ranges[1], categorical, n_values, bool(gaps.any()))
        widths = n_numeric, n_columns - n_numeric, n_gappy
        n_blocks = -(-table.n_rows // lanes.ROWS)
        self.lanes = [
            np.zeros((n_blocks, -(-width // (2 * lanes.DEPTH)) * lanes.DEPTH, lanes.ROWS), np.uint32)
            for width in widths
        ]
        self.own, errors = np.zeros((2, n_blocks * lanes.ROWS))
        described = metric.low[:n_numeric], metric.scale[:n_numeric], 1 - metric.at_gap[n_numeric:][:n_gappy]

        def fill(start: int, stop: int) -> None:
            span, line = (
                (start * lanes.ROWS, min(stop * lanes.ROWS, table.n_rows)),
                np.empty((n_columns + 9) // 2 * 2, np.uint16),
            )
            lanes.fill_lanes(self.matrix, classes.order, described, span, line, (*self.lanes, self.own, errors))

        work.run(fill, n_blocks, 1.5 * lanes.ROWS * n_columns, "encoding")
        self.own += self.lanes[1].shape[1]  # half of the categorical lanes, padding included, for each of two rows
        # Codes past 16 bits can collide. Without any rounding, equal distances are equal to well within a tie.
        self.slack = float(2 * errors.max() + (n_values >= 0xFFFF).sum())
        self.pair_ns = 1 + n_columns / 60

    def distances(self, probes: np.ndarray) -> np.ndarray:
        padded = np.append(probes, probes[:1].repeat(-len(probes) % lanes.PROBES))
        out, sums = self.own[padded, None] + self.own, np.empty((lanes.PROBES, lanes.ROWS), np.int32)
        kinds = (False, -2 / lanes.UNITS), (True, -1.0), (False, 2 / lanes.UNITS)
        for own, kind in zip(self.lanes, kinds, strict=True):
            if own.size:
                gathered = np.empty((len(padded) // lanes.PROBES, own.shape[1], lanes.PROBES), np.uint32)
                lanes.gather_probes(own, padded, gathered)
                lanes.add_overlaps(own, gathered, kind, sums, out)
        return out

    def weights(self, probes: np.ndarray, neighbours: tuple) -> np.ndarray:
        arranged, weights = np.zeros((2, len(self.columns)))
        relief.add_weights(self.matrix, self.metric, self.classes.order[probes], neighbours, arranged)
        weights[self.columns] = arranged
        return weights


def _arrange(
    table: Table, small: np.ndarray | None, work: Work
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return an order of the columns (numeric, categorical with gaps, the rest) and the rows in that order.

    Categorical columns hold small codes. Also return, in that order, their numbers of values and which have gaps.
    """
    categorical, (n_rows, n_columns) = table.categorical, table.shape
    n_values, gappy = np.zeros(n_columns, np.int64), np.zeros(n_columns, bool)
    if small is not None:
        columns = np.argsort(categorical, kind="stable")
        return (
            columns,
            np.ascontiguousarray(small[:, columns] if 0 < categorical.sum() < n_columns else small),
            n_values,
            gappy,
        )
    data = table.blocks[0].data
    if not categorical.any() and len(table.blocks) == 1 and data.dtype in (np.float32, np.float64):
        return np.arange(n_columns), np.ascontiguousarray(data), n_values, gappy
    named = np.flatnonzero(categorical)
    if len(named):
        described = np.concatenate(map_ranks(table.select(named), lambda ranks, _: ranks.columns, work))
        n_values[named], gappy[named] = described["n_values"], described["gaps"]
    columns = np.argsort(2 * categorical - gappy, kind="stable")
    matrix, n_numeric = (
        np.empty((n_rows, n_columns), np.float64 if len(named) < n_columns else np.float32),
        n_columns - len(named),
    )
    width = max(4, (1 << 20) // n_rows)
    for first in range(0, n_numeric, width):
        own = columns[first : min(first + width, n_numeric)]
        matrix[:, first : first + len(own)] = table.select(own).lines(0, len(own)).T
    for first in range(n_numeric, n_columns, width):
        own = columns[first : first + width]
        lines = np.empty((len(own), n_rows))
        spell_out(rank_table(table.select(own), work), lines)
        matrix[:, first : first + len(own)] = np.where(lines == n_values[own, None], np.nan, lines).T
    return columns, matrix, n_values[columns], gappy[columns]


class SparseSpace:
    """Distances come exactly from the entries that two rows share."""

    slack = 0.0
    matrix = read_only(np.empty((0, 0)))

    def __init__(self, table: Table, classes: Classes, work: Work) -> None:
        ranks = rank_table(table, work)
        info, values = ranks.columns, np.append(ranks.values, 0.0)
        self.empty, n_values = np.flatnonzero(info["n_values"] == 0), info["n_values"]
        low, high = values[info["value_start"]], values[info["value_start"] + np.maximum(n_values - 1, 0)]
        self.metric = _metric(low, high, table.categorical, n_values, bool(info["gaps"].any()))
        rows = table.blocks[0].data.tocsr()[classes.order].astype(np.float64)
        columns = rows.tocsc()
        self.by_row = self._lists(rows, rows.indices)
        self.by_column = self._lists(columns, np.repeat(np.arange(table.shape[1]), np.diff(columns.indptr)))
        self.norms = np.bincount(columns.indices, self.by_column.from_zero, table.n_rows).astype(np.float64)
        self.classes = classes._replace(order=np.arange(table.n_rows))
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
    if small is None or small.max() == GAP_BYTE:
        return DenseSpace(table, None, classes, work)
    if np.count_nonzero(small) > SPARSE_SHARE * small.size:
        return DenseSpace(table, small, classes, work)
    rows, columns = np.divmod(np.flatnonzero(small != 0), table.shape[1])
    thin = sparse.csc_array((small[rows, columns], (rows, columns)), shape=table.shape)
    return SparseSpace(
        Table(table.n_rows, table.schema, [Block(np.arange(table.shape[1]), thin, False)]), classes, work
    )
