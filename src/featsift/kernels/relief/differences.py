"""ReliefF: exact differences between rows, and the weights that they give."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.jit import inline, kernel, pasted, reduction

TILE = 512
UNEQUAL = 1e300  # the scale of a categorical column: any two different values differ by the cap of 1


class Metric(NamedTuple):
    """How each column measures a difference."""

    low: np.ndarray
    scale: np.ndarray  # 1 / range, 0 for a constant column, or UNEQUAL
    at_missing: np.ndarray  # 1 − 1/V for a categorical column; NaN for a numeric one
    has_missing: bool  # whether the table has any
    numeric: bool  # whether all its columns are


@kernel
def survey_columns(matrix: np.ndarray, start: int, stop: int, ranges: np.ndarray, has_missing: np.ndarray) -> None:
    """Widen `ranges` [(low, high), column] to the known values of some columns, and mark those with gaps."""
    low, high, own = ranges[0, start:stop], ranges[1, start:stop], has_missing[start:stop]
    last = len(matrix) - 1
    for i in range(0, len(matrix), 2):
        one, two, any_missing = matrix[i, start:stop], matrix[min(i + 1, last), start:stop], False
        for j in range(len(one)):
            a, b, least, most = np.float64(one[j]), np.float64(two[j]), low[j], high[j]
            least, most = a if a < least else least, a if a > most else most
            low[j], high[j] = b if b < least else least, b if b > most else most
            any_missing |= (a != a) | (b != b)
        for j in range(len(one) if any_missing else 0):
            own[j] |= (one[j] != one[j]) | (two[j] != two[j])


@inline
def _known_difference(a: float, b: float, scale: float) -> float:
    difference = abs(np.float64(a) - np.float64(b)) * scale
    return difference if difference < 1.0 else 1.0


@inline
def difference(metric: Metric, j: int, a: float, b: float) -> float:
    known = a if a == a else b
    z = (known - metric.low[j]) * metric.scale[j]
    at_missing = (
        metric.at_missing[j] if metric.at_missing[j] >= 0 else (z if z > 0.5 else 1 - z) if known == known else 1.0
    )
    return _known_difference(a, b, metric.scale[j]) if (a == a) & (b == b) else at_missing


@pasted
def _from_column(metric: Metric, first: int) -> Metric:
    return Metric(
        metric.low[first:], metric.scale[first:], metric.at_missing[first:], metric.has_missing, metric.numeric
    )


@reduction
def _distance(metric: Metric, a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    if metric.has_missing:
        for j in range(len(a)):
            total += difference(metric, j, a[j], b[j])
    else:
        for j in range(len(a)):
            total += _known_difference(a[j], b[j], metric.scale[j])
    return total


@kernel
def exact_distances(
    matrix: np.ndarray, metric: Metric, firsts: np.ndarray, seconds: np.ndarray, out: np.ndarray
) -> None:
    """Add the distances between pairs of rows to `out`."""
    for first in range(0, matrix.shape[1], 2 * TILE):
        tile, stop = _from_column(metric, first), first + 2 * TILE
        for i in range(len(out)):
            out[i] += _distance(tile, matrix[firsts[i], first:stop], matrix[seconds[i], first:stop])


@reduction
def _add_tile(
    matrix: np.ndarray, first: int, tile: Metric, probe_rows: np.ndarray, neighbours: tuple, out: np.ndarray
) -> None:
    (rows, coefficients, ends), scale = neighbours, tile.scale
    for p in range(len(probe_rows)):
        a, i = matrix[probe_rows[p], first:], ends[p]
        while i + 5 <= ends[p + 1] and not tile.has_missing:  # five neighbours share a pass over `out`
            b, c, d = matrix[rows[i], first:], matrix[rows[i + 1], first:], matrix[rows[i + 2], first:]
            e, f = matrix[rows[i + 3], first:], matrix[rows[i + 4], first:]
            wb, wc, wd = coefficients[i], coefficients[i + 1], coefficients[i + 2]
            we, wf = coefficients[i + 3], coefficients[i + 4]
            for j in range(len(out) if tile.numeric else 0):  # no cap, so one scaling serves all five
                x = np.float64(a[j])
                some = wb * abs(x - b[j]) + wc * abs(x - c[j]) + wd * abs(x - d[j])
                out[j] += scale[j] * (some + we * abs(x - e[j]) + wf * abs(x - f[j]))
            for j in range(0 if tile.numeric else len(out)):
                x, s = np.float64(a[j]), scale[j]
                some = wb * _known_difference(x, b[j], s) + wc * _known_difference(x, c[j], s)
                some += wd * _known_difference(x, d[j], s) + we * _known_difference(x, e[j], s)
                out[j] += some + wf * _known_difference(x, f[j], s)
            i += 5
        for k in range(i, ends[p + 1]):
            b, wb = matrix[rows[k], first:], coefficients[k]
            if tile.has_missing:
                for j in range(len(out)):
                    out[j] += wb * difference(tile, j, a[j], b[j])
            else:
                for j in range(len(out)):
                    out[j] += wb * _known_difference(a[j], b[j], scale[j])


@kernel
def add_weights(
    matrix: np.ndarray, metric: Metric, probe_rows: np.ndarray, neighbours: tuple, weights: np.ndarray
) -> None:
    """Add coefficient × difference for every probe and neighbour, in tiles of columns that stay in cache."""
    for first in range(0, len(weights), TILE):
        _add_tile(matrix, first, _from_column(metric, first), probe_rows, neighbours, weights[first : first + TILE])


class Lists(NamedTuple):
    """A sparse matrix by rows or by columns, with each entry's difference from 0."""

    start: np.ndarray
    indices: np.ndarray
    values: np.ndarray
    from_zero: np.ndarray


@kernel
def differences_from_zero(metric: Metric, columns: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(values)):
        out[i] = difference(metric, columns[i], values[i], np.float64(0))


@kernel
def sparse_distances(
    by_row: Lists, by_column: Lists, metric: Metric, probes: np.ndarray, norms: np.ndarray, out: np.ndarray
) -> None:
    """Two rows are as far apart as both are from the row of zeros, but for the columns where both have an entry."""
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
def add_sparse_weights(
    by_row: Lists, metric: Metric, probes: np.ndarray, neighbours: tuple, line: np.ndarray, weights: np.ndarray
) -> None:
    """As `add_weights`. `line` has a zero for each column, and is left so."""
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
                    change = difference(metric, j, line[j], by_row.values[entry]) - difference(
                        metric, j, line[j], np.float64(0)
                    )
                weights[j] += coefficients[i] * change
        for entry in range(first, stop):
            weights[by_row.indices[entry]] += total * by_row.from_zero[entry]
            line[by_row.indices[entry]] = 0.0
