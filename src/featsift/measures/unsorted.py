"""The levels of those dense numeric columns that need no sort."""

import numpy as np

from featsift.kernels.basics import MISSING_BYTE
from featsift.kernels.cuts.points import TREND
from featsift.kernels.cuts.quantiles import Bins, DenseColumns, bin_columns, new_space, tile_width, write_intervals
from featsift.kernels.work import Work, per_thread
from featsift.measures.discretize import Cuts, Rule
from featsift.table.ranking import column_chunks, read_only
from featsift.table.store import Table

CELL_NS = 4


def write_unsorted(table: Table, cutter: Rule | Cuts, levels: np.ndarray, work: Work) -> tuple[np.ndarray, np.ndarray]:
    """Fill in `levels` [column, row]. Return by column the number of levels, or 0 if it is left out, and the trend."""
    if isinstance(cutter, Cuts):
        return _by_cuts(table, cutter, levels, work), cutter.trends.copy()
    n_columns = table.shape[1]
    trends = np.zeros(0 if cutter.as_published else n_columns, TREND)
    out = Bins(levels, np.zeros(n_columns, np.int64), np.zeros(len(trends)))
    if not (cutter.by_mdl or table.is_sparse or cutter.n_bins >= MISSING_BYTE):
        for block in table.blocks:
            if not table.categorical[block.columns].all():
                _by_bins(block.data, np.where(table.categorical[block.columns], -1, block.columns), cutter, out, work)
    trends["statistic"], trends["fingerprint"] = out.statistics, 1
    return out.n_levels, trends


def _by_bins(data: np.ndarray, places: np.ndarray, rule: Rule, out: Bins, work: Work) -> None:
    """Floats are read where they lie, and other types are converted a few columns at a time."""
    labels, spaces = (
        rule.labels.astype(np.uint32),
        per_thread(lambda: (rule.binning(), new_space(len(data), rule.n_bins))),
    )
    in_place = data.dtype in (np.float32, np.float64) and (data.flags.c_contiguous or data.flags.f_contiguous)

    def cut(start: int, stop: int) -> None:
        width = stop - start if in_place else tile_width(len(data), 8)
        for first in range(start, stop, width):
            last, shift = min(first + width, stop), 0 if in_place else first
            part = data if in_place else data[:, first:last].astype(np.float64)
            across = not part.flags.f_contiguous
            columns = DenseColumns(read_only(part if across else part.T), across, places[shift:])
            bin_columns(columns, first - shift, last - shift, labels, *spaces(), out)

    work.run(cut, len(places), CELL_NS * len(data), "discretizing")


def _by_cuts(table: Table, cuts: Cuts, levels: np.ndarray, work: Work) -> np.ndarray:
    n_levels, chunks = np.diff(cuts.start) + 1, column_chunks(table)
    which = ~cuts.as_is & (n_levels < MISSING_BYTE) & (not table.is_sparse)

    def write(k: int) -> None:
        start, stop = chunks[k]
        write_intervals(
            table.lines(start, stop), cuts.points.between(start, stop), which[start:stop], levels[start:stop]
        )

    work.each(write, len(chunks) if which.any() else 0, CELL_NS * table.n_rows * chunks[0][1], "discretizing")
    return n_levels * which
