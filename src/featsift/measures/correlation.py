"""Which columns are most correlated with which, without a features × features matrix."""

import threading

import numpy as np

from featsift.kernels.basics import starts
from featsift.kernels.counting import correlation as kernels
from featsift.kernels.counting.coded import LISTED
from featsift.kernels.counting.correlation import Neighbours, Scales
from featsift.measures.information import Information
from featsift.table.points import spans


def _scales(information: Information, ordered: np.ndarray) -> Scales:
    coded = information.coded
    features, totals = coded.features, coded.totals
    first, levels = features["level_start"], features["levels"]
    ordered, binary = ordered & ~information.has_missing, features["used"] <= 2
    numbers = spans(np.zeros_like(levels), levels).astype(np.float64)
    if information.stored.numbers is not None:
        given = information.stored.numbers()
        numbers[spans(first, levels * ordered)] = given.values[spans(given.start[:-1], levels * ordered)]
    numbers = np.where(np.repeat(binary, levels), np.cumsum(totals > 0), numbers)
    numbers -= np.repeat(numbers[first], levels)
    sums = np.add.reduceat(numbers * totals, first)
    spreads = len(coded.group) * np.add.reduceat(numbers**2 * totals, first) - sums**2
    inverse = np.divide(1.0, np.sqrt(np.abs(spreads)), out=np.zeros(len(sums)), where=features["used"] > 1)
    by_row = np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0)
    if (features["form"] == LISTED).all():
        rows, columns = coded.listed[:, 0], np.repeat(np.arange(len(first), dtype=np.uint32), features["size"])
        order, row_start = np.argsort(rows, kind="stable"), starts(np.bincount(rows, minlength=len(coded.group)))
        by_row = row_start, columns[order], numbers[first[columns] + coded.listed[:, 1]][order]
    chance = 0.0 if information.as_published else 1 / (len(coded.group) - 1)
    return Scales(
        ordered | binary, numbers, 1 / np.maximum(totals, 1), sums, inverse, information.preference, chance, *by_row
    )


class Correlation:
    """|Pearson's r| between columns that are binary or `ordered` and have no missing values, and otherwise Cramér's V.

    Unless the information is as published, V is reckoned from what φ² has beyond its mean over shuffles.
    """

    def __init__(self, information: Information, ordered: np.ndarray) -> None:
        self.information, self.scales = information, _scales(information, ordered)

    def first_neighbours(self, n_neighbours: int) -> np.ndarray:
        """Return what `list_neighbours` would for all columns, counting each pair of a dense table only once."""
        information, shape = self.information, (self.information.n_columns, n_neighbours)
        columns = np.arange(shape[0])
        by_thread: dict[int, Neighbours] = {}
        out = Neighbours(np.full(shape, -1, np.int32), np.full(shape, -1.0))
        if len(self.scales.row_start):
            self.list_neighbours(columns, np.ones(shape[0], bool), out.columns)
            return out.columns
        mixed = np.column_stack([columns, columns[::-1]]).ravel()[: shape[0]]  # long and short turns alternate

        def fill(start: int, stop: int) -> None:
            if threading.get_ident() not in by_thread:
                by_thread[threading.get_ident()] = Neighbours(out.columns.copy(), out.strengths.copy())
            own = by_thread[threading.get_ident()]
            kernels.list_both_ways(information.coded, self.scales, mixed[start:stop], information.counter(), own)

        information.work.run(fill, shape[0], shape[0] * information.pair_ns / 2, "correlating")
        for own in by_thread.values():
            kernels.merge_lists(own, self.scales.preference, out)
        out.columns[information.levels < 2] = -1
        return out.columns

    def list_neighbours(self, which: np.ndarray, alive: np.ndarray, out: np.ndarray) -> None:
        """Fill `out[j]`, for each `j` of `which`, with the living columns most correlated with it, then with -1."""
        information = self.information

        def fill(start: int, stop: int) -> None:
            space, own = np.zeros(len(alive) + out.shape[1]), which[start:stop]
            kernels.list_neighbours(information.coded, self.scales, own, alive, information.counter(), space, out)

        by_rows = len(self.scales.row_start) and self.scales.ordered.all()
        information.work.run(fill, len(which), len(alive) * (2 if by_rows else information.pair_ns), "correlating")

    def add_neighbour(self, j: int, waiting: np.ndarray, lists: Neighbours) -> np.ndarray:
        """Add column `j` to the lists of the waiting columns where it is among the strongest, and return those."""
        information, changed, space = self.information, waiting.copy(), np.empty(len(waiting))
        kernels.add_neighbour(information.coded, self.scales, j, changed, information.counter(), space, lists)
        return np.flatnonzero(changed)
