"""ReliefF: exact differences between the rows of a dense table, and the weights that they give."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.jit import inline, kernel, pasted, reduction
from featsift.kernels.relief.neighbours import NearestRows

TILE = 512  # columns whose weights stay in cache together
UNEQUAL = 1e300  # the scale of a categorical column: any two different values differ by the cap of 1


class ColumnScales(NamedTuple):
    """How each column measures a difference."""

    low: np.ndarray  # the ends of a numeric column's range; 0 and infinity for a categorical one
    high: np.ndarray
    scale: np.ndarray  # 1 / range, 0 for a constant column, or UNEQUAL
    at_missing: np.ndarray  # the difference at a missing value: 1 − 1/V for V categories; NaN for a numeric column
    has_outliers: np.ndarray  # mask of the columns with values beyond their range, which count as its ends
    has_missing: bool  # whether the table has any missing value, in which case it has no outliers
    numeric: bool  # whether all its columns are


class Sums(NamedTuple):
    """Sums over some rows. A categorical column counts as a 0/1 column for each of its levels."""

    values: np.ndarray  # of the scaled numeric columns, and then of the levels
    squares: np.ndarray  # of the numeric columns alone, since a level is its own square


@kernel
def survey_columns(matrix: np.ndarray, start: int, stop: int, ranges: np.ndarray, has_missing: np.ndarray) -> None:
    """Widen `ranges` [(low, high), column] to the known values of some columns, and mark the incomplete ones."""
    low, high, own = ranges[0, start:stop], ranges[1, start:stop], has_missing[start:stop]
    last = len(matrix) - 1
    for i in range(0, len(matrix), 2):  # two rows share a pass over the ranges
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
def _clip(value: float, low: float, high: float) -> float:
    value = np.float64(value)
    value = value if value > low else low
    return value if value < high else high


@inline
def _clipped_difference(clipped: float, b: float, low: float, high: float, scale: float) -> float:
    return _known_difference(clipped, _clip(b, low, high), scale)


@inline
def difference(metric: ColumnScales, j: int, a: float, b: float) -> float:
    """Return how much two values of column j differ, from 0 to 1.

    A missing number differs by max(z, 1 − z) from a known one that is scaled to z, and by 1 from another missing one.
    """
    known = a if a == a else b
    z = (known - metric.low[j]) * metric.scale[j]
    at_missing = (
        metric.at_missing[j] if metric.at_missing[j] >= 0 else (z if z > 0.5 else 1 - z) if known == known else 1.0
    )
    return _known_difference(a, b, metric.scale[j]) if (a == a) & (b == b) else at_missing


@pasted
def _from_column(metric: ColumnScales, first: int) -> ColumnScales:
    low, high, scale, at_missing, has_outliers, has_missing, numeric = metric
    return ColumnScales(
        low[first:], high[first:], scale[first:], at_missing[first:], has_outliers[first:], has_missing, numeric
    )


@inline
def _any(mask: np.ndarray) -> bool:
    found = False
    for i in range(len(mask)):
        found |= mask[i]
    return found


@reduction
def _distance(metric: ColumnScales, clips: bool, a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    if metric.has_missing:
        for j in range(len(a)):
            total += difference(metric, j, a[j], b[j])
    elif clips:
        for j in range(len(a)):
            low, high = metric.low[j], metric.high[j]
            total += _clipped_difference(_clip(a[j], low, high), b[j], low, high, metric.scale[j])
    else:
        for j in range(len(a)):
            total += _known_difference(a[j], b[j], metric.scale[j])
    return total


@kernel
def exact_distances(
    matrix: np.ndarray, metric: ColumnScales, firsts: np.ndarray, seconds: np.ndarray, out: np.ndarray
) -> None:
    """Add the distances between pairs of rows to `out`."""
    for first in range(0, matrix.shape[1], 2 * TILE):
        tile, stop = _from_column(metric, first), first + 2 * TILE
        clips = _any(metric.has_outliers[first:stop])
        for i in range(len(out)):
            out[i] += _distance(tile, clips, matrix[firsts[i], first:stop], matrix[seconds[i], first:stop])


@reduction
def _add_tile(
    matrix: np.ndarray, first: int, tile: ColumnScales, probe_rows: np.ndarray, neighbours: NearestRows, out: np.ndarray
) -> None:
    """Add the weights of the columns from `first` on to `out`."""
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


@reduction
def _add_clipped_tile(
    matrix: np.ndarray, first: int, tile: ColumnScales, probe_rows: np.ndarray, neighbours: NearestRows, out: np.ndarray
) -> None:
    """As `_add_tile`, for a tile with outliers. Two neighbours share a pass over `out`."""
    rows, coefficients, ends = neighbours
    for p in range(len(probe_rows)):
        a = matrix[probe_rows[p], first:]
        for i in range(ends[p], ends[p + 1], 2):
            other = min(i + 1, ends[p + 1] - 1)
            b, c = matrix[rows[i], first:], matrix[rows[other], first:]
            wb, wc = coefficients[i], coefficients[other] if other > i else 0.0
            for j in range(len(out)):
                low, high, scale = tile.low[j], tile.high[j], tile.scale[j]
                x = _clip(a[j], low, high)
                some = wb * _clipped_difference(x, b[j], low, high, scale)
                out[j] += some + wc * _clipped_difference(x, c[j], low, high, scale)


@kernel
def add_weights(
    matrix: np.ndarray, metric: ColumnScales, probe_rows: np.ndarray, neighbours: NearestRows, weights: np.ndarray
) -> None:
    """Add coefficient × difference for every probe and neighbour, in tiles of columns that stay in cache."""
    for first in range(0, len(weights), TILE):
        tile, out = _from_column(metric, first), weights[first : first + TILE]
        if _any(tile.has_outliers[:TILE]):
            _add_clipped_tile(matrix, first, tile, probe_rows, neighbours, out)
        else:
            _add_tile(matrix, first, tile, probe_rows, neighbours, out)


@kernel
def add_class_sums(
    matrix: np.ndarray, metric: ColumnScales, rows: np.ndarray, first_level: np.ndarray, out: Sums
) -> None:
    """Add some rows of a matrix that has its numeric columns first, and no missing value.

    `first_level` is, for each categorical column, where the counts of its codes start in `out.values`.
    """
    n_numeric = len(out.squares)
    for first in range(0, n_numeric, TILE):
        tile, values, squares = _from_column(metric, first), out.values[first:], out.squares[first : first + TILE]
        for row in rows:
            line = matrix[row, first:]
            for j in range(len(squares)):
                scaled = (_clip(line[j], tile.low[j], tile.high[j]) - tile.low[j]) * tile.scale[j]
                values[j] += scaled
                squares[j] += scaled * scaled
    for first in range(0, len(first_level), TILE):
        levels = first_level[first : first + TILE]
        for row in rows:
            line = matrix[row, n_numeric + first :]
            for j in range(len(levels)):
                out.values[np.uint64(levels[j] + np.int64(line[j]))] += 1.0
