"""ReliefF: exact differences between rows, each probe's nearest rows in every class, and the weights they give."""

from typing import NamedTuple

import numpy as np

from .basics import TIE, fill
from .jit import inline, kernel, reduction, routine

TILE = 512
UNEQUAL = 1e300  # the scale of a categorical column: any two different values differ by the cap of 1


class Metric(NamedTuple):
    """How each column measures a difference."""

    low: np.ndarray
    scale: np.ndarray  # 1 / range, 0 for a constant column, or UNEQUAL
    at_gap: np.ndarray  # 1 − 1/V for a categorical column; NaN for a numeric one
    gaps: bool  # whether the table has any
    numeric: bool  # whether all its columns are


class Classes(NamedTuple):
    """Rows are numbered class by class."""

    order: np.ndarray  # the table's row for each number
    label: np.ndarray
    bounds: np.ndarray
    n_neighbors: int


@kernel
def survey_columns(matrix: np.ndarray, start: int, stop: int, ranges: np.ndarray, gaps: np.ndarray) -> None:
    """Widen `ranges` [(low, high), column] to the known values of some columns, and mark those with gaps."""
    low, high, own = ranges[0, start:stop], ranges[1, start:stop], gaps[start:stop]
    for i in range(len(matrix)):
        line, any_gap = matrix[i, start:stop], False
        for j in range(len(line)):
            value = np.float64(line[j])
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
            any_gap |= value != value
        for j in range(len(line) if any_gap else 0):
            own[j] |= line[j] != line[j]


@inline
def _known_difference(a: float, b: float, scale: float) -> float:
    difference = abs(np.float64(a) - np.float64(b)) * scale
    return difference if difference < 1.0 else 1.0


@inline
def difference(metric: Metric, j: int, a: float, b: float) -> float:
    known = a if a == a else b
    z = (known - metric.low[j]) * metric.scale[j]
    at_gap = metric.at_gap[j] if metric.at_gap[j] >= 0 else (z if z > 0.5 else 1 - z) if known == known else 1.0
    return _known_difference(a, b, metric.scale[j]) if (a == a) & (b == b) else at_gap


@reduction
def _distance(metric: Metric, a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    if metric.gaps:
        for j in range(len(a)):
            total += difference(metric, j, a[j], b[j])
    else:
        for j in range(len(a)):
            total += _known_difference(a[j], b[j], metric.scale[j])
    return total


@inline
def _insert(nearest: np.ndarray, distance: float) -> None:
    """Put a distance among the ascending smallest ones, pushing the last out."""
    place = len(nearest) - 1
    while place > 0 and nearest[place - 1] > distance:
        nearest[place] = nearest[place - 1]
        place -= 1
    nearest[place] = distance


@routine
def _shortlist(distances: np.ndarray, nearest: np.ndarray, margin: float, rows: np.ndarray) -> int:
    """Fill `nearest`, and list the rows that are within `margin` of its last."""
    fill(nearest, np.inf)
    size, reach = 0, np.inf
    for first in range(0, len(distances), 32):
        part, any_near = distances[first : first + 32], False
        for i in range(len(part)):
            any_near |= part[i] <= reach
        for i in range(len(part) if any_near else 0):
            if part[i] <= reach:
                rows[size] = first + i
                size += 1
                if part[i] < nearest[len(nearest) - 1]:
                    _insert(nearest, part[i])
                    reach = nearest[len(nearest) - 1] + margin
    kept = 0
    for i in range(size):
        rows[kept] = rows[i]
        kept += distances[rows[i]] <= reach
    return kept


@kernel
def find_neighbours(
    matrix: np.ndarray, metric: Metric, classes: Classes, probes: np.ndarray, known: tuple, out: tuple
) -> None:
    """List each probe's nearest hits and misses, each with its coefficient in the weights.

    `known` is distances [probe, row], and how far they may be off. Those near the last place are then settled exactly
    from the matrix. Rows that tie for the last places share them equally. `out` is the rows, the coefficients, where
    each probe's end, and scratch for `n_neighbors` distances.
    """
    (table, slack), (rows, coefficients, ends, space), bounds, size = known, out, classes.bounds, 0
    for p in range(len(probes)):
        probe, own = probes[p], classes.label[probes[p]]
        table[p, probe] = np.inf
        for label in range(len(bounds) - 1):
            distances, found = table[p, bounds[label] : bounds[label + 1]], rows[size:]
            k = min(classes.n_neighbors, len(distances) - (label == own))
            if k == 0:
                continue
            nearest, margin = space[:k], 2 * slack + TIE * len(metric.scale)
            n_found = _shortlist(distances, nearest, margin, found)
            last = nearest[k - 1]
            if n_found > k and slack > 0:
                fill(nearest, np.inf)
                for row in found[:n_found]:
                    other = classes.order[bounds[label] + row]
                    sure = distances[row] < last - margin
                    distances[row] = -1.0 if sure else _distance(metric, matrix[classes.order[probe]], matrix[other])
                    if distances[row] < nearest[k - 1]:
                        _insert(nearest, distances[row])
                last = nearest[k - 1]
            tie, n_nearer, n_tied = TIE * max(last, 1.0), 0, 0
            for row in found[:n_found]:
                n_nearer += distances[row] < last - tie
                n_tied += abs(distances[row] - last) <= tie
            n_others = bounds[len(bounds) - 1] - (bounds[own + 1] - bounds[own])
            seat = (-1.0 if label == own else len(distances) / n_others) / k
            for i in range(n_found):
                row = found[i]
                if distances[row] <= last + tie:
                    rows[size] = classes.order[bounds[label] + row]
                    coefficients[size] = seat if distances[row] < last - tie else seat * (k - n_nearer) / n_tied
                    size += 1
        ends[p + 1] = size


@kernel
def add_weights(
    matrix: np.ndarray, metric: Metric, probe_rows: np.ndarray, neighbours: tuple, weights: np.ndarray
) -> None:
    """Add coefficient × difference for every probe and neighbour, in tiles of columns that stay in cache."""
    rows, coefficients, ends = neighbours
    for first in range(0, len(weights), TILE):
        out, scale = weights[first : first + TILE], metric.scale[first:]
        tile = Metric(metric.low[first:], scale, metric.at_gap[first:], metric.gaps, metric.numeric)
        for p in range(len(probe_rows)):
            a, i = matrix[probe_rows[p], first:], ends[p]
            while i + 4 <= ends[p + 1] and not metric.gaps:
                b, c, d, e = (
                    matrix[rows[i], first:],
                    matrix[rows[i + 1], first:],
                    matrix[rows[i + 2], first:],
                    matrix[rows[i + 3], first:],
                )
                wb, wc, wd, we = coefficients[i], coefficients[i + 1], coefficients[i + 2], coefficients[i + 3]
                for j in range(len(out) if metric.numeric else 0):  # no cap, so one scaling serves all four
                    x = np.float64(a[j])
                    out[j] += scale[j] * (
                        wb * abs(x - b[j]) + wc * abs(x - c[j]) + (wd * abs(x - d[j]) + we * abs(x - e[j]))
                    )
                for j in range(0 if metric.numeric else len(out)):
                    x, s = np.float64(a[j]), scale[j]
                    one = wb * _known_difference(x, b[j], s) + wc * _known_difference(x, c[j], s)
                    out[j] += one + (wd * _known_difference(x, d[j], s) + we * _known_difference(x, e[j], s))
                i += 4
            for k in range(i, ends[p + 1]):
                b, wb = matrix[rows[k], first:], coefficients[k]
                if metric.gaps:
                    for j in range(len(out)):
                        out[j] += wb * difference(tile, j, a[j], b[j])
                else:
                    for j in range(len(out)):
                        out[j] += wb * _known_difference(a[j], b[j], scale[j])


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
