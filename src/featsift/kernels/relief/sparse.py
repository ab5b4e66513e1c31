"""ReliefF's distances and weights for a sparse table, from its entries alone."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.jit import kernel
from featsift.kernels.relief.differences import ColumnScales, difference
from featsift.kernels.relief.neighbours import NearestRows


class Entries(NamedTuple):
    """A sparse matrix by rows or by columns, with each entry's difference from 0."""

    start: np.ndarray  # where each row or column starts, and then where the last one ends
    indices: np.ndarray  # ascending within each
    values: np.ndarray
    from_zero: np.ndarray


@kernel
def differences_from_zero(metric: ColumnScales, columns: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    """Write how much each value differs from a zero in its column."""
    for i in range(len(values)):
        out[i] = difference(metric, columns[i], values[i], np.float64(0))


@kernel
def sparse_distances(
    by_row: Entries, by_column: Entries, metric: ColumnScales, probes: np.ndarray, norms: np.ndarray, out: np.ndarray
) -> None:
    """Write the distances [probe, row], given each row's distance from a row of zeros in `norms`.

    Two rows are as far apart as the sum of their norms, but for the columns where both have an entry. For rows that are
    nearly equal most of that sum cancels, so the result is only as precise as the norms are.
    """
    for p in range(len(probes)):
        probe, line = probes[p], out[p]
        for row in range(len(norms)):
            line[row] = norms[row] + norms[probe]
        for entry in range(by_row.start[probe], by_row.start[probe + 1]):
            j, value, own = by_row.indices[entry], by_row.values[entry], by_row.from_zero[entry]
            for other in range(by_column.start[j], by_column.start[j + 1]):
                between = difference(metric, j, value, by_column.values[other])
                line[by_column.indices[other]] += between - own - by_column.from_zero[other]


@kernel
def exact_sparse_distances(
    by_row: Entries, metric: ColumnScales, firsts: np.ndarray, seconds: np.ndarray, out: np.ndarray
) -> None:
    """Write the distances between pairs of rows, with no cancellation, by merging their entries."""
    indices, n_columns = by_row.indices, len(metric.scale)
    for pair in range(len(out)):
        a, a_stop = by_row.start[firsts[pair]], by_row.start[firsts[pair] + 1]
        b, b_stop = by_row.start[seconds[pair]], by_row.start[seconds[pair] + 1]
        total = 0.0
        while a < a_stop or b < b_stop:
            a_column = np.int64(indices[a]) if a < a_stop else n_columns
            b_column = np.int64(indices[b]) if b < b_stop else n_columns
            if a_column == b_column:
                total += difference(metric, a_column, by_row.values[a], by_row.values[b])
            else:
                total += by_row.from_zero[a if a_column < b_column else b]
            a, b = a + (a_column <= b_column), b + (b_column <= a_column)
        out[pair] = total


@kernel
def add_sparse_weights(
    by_row: Entries,
    metric: ColumnScales,
    probes: np.ndarray,
    neighbours: NearestRows,
    line: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Add coefficient × difference for every probe and neighbour. `line` has a zero for each column, and is left so.

    A probe's entries are first taken to differ from zeros in all its neighbours, and corrected where one has an entry.
    """
    rows, coefficients, ends = neighbours
    for p in range(len(probes)):
        first, stop, total = by_row.start[probes[p]], by_row.start[probes[p] + 1], 0.0
        for entry in range(first, stop):
            line[by_row.indices[entry]] = by_row.values[entry]
        for i in range(ends[p], ends[p + 1]):
            total += coefficients[i]
            for entry in range(np.uint64(by_row.start[rows[i]]), np.uint64(by_row.start[rows[i] + 1])):
                j, change = by_row.indices[entry], by_row.from_zero[entry]
                if line[j] != 0:
                    assumed = difference(metric, j, line[j], np.float64(0))
                    change = difference(metric, j, line[j], by_row.values[entry]) - assumed
                weights[j] += coefficients[i] * change
        for entry in range(first, stop):
            weights[by_row.indices[entry]] += total * by_row.from_zero[entry]
            line[by_row.indices[entry]] = 0.0
