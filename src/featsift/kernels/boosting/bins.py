"""Equal-frequency bins of ranked columns, and each column's evidence against residuals from one histogram."""

import numpy as np

from featsift.kernels.basics import fill
from featsift.kernels.jit import kernel, routine
from featsift.kernels.ranks import Ranks, codes_of, rows_of


@routine
def _assign_bins(ranks: Ranks, j: int, most: int, bin_of: np.ndarray) -> int:
    """Fill in the bin of each code, and return how many bins the known values take. A missing value gets the next.

    Up to `most` values have a bin each. Otherwise a bin is closed once it has its share of the rows that are left.
    """
    column, codes = ranks.columns[j], codes_of(ranks, j)
    fill(bin_of[: column.n_values + 1], 0)  # it holds the counts at first
    for code in codes:
        bin_of[code] += 1
    if column.default >= 0:
        bin_of[column.default] += ranks.n_rows - len(codes)
    rows_left, values_left = ranks.n_rows - bin_of[column.n_values], 0
    for code in range(column.n_values):
        values_left += bin_of[code] > 0
    current = held = 0
    for code in range(column.n_values):
        count, bins_left = bin_of[code], most - current
        if count and held and (values_left < bins_left or (2 * held + count) * bins_left > 2 * rows_left):
            current, rows_left, held = current + 1, rows_left - held, 0
        bin_of[code], held, values_left = current, held + count, values_left - (count > 0)
    bin_of[column.n_values] = current + 1
    return current + 1


@kernel
def write_bins(ranks: Ranks, most: int, bin_of: np.ndarray, bins: np.ndarray, n_bins: np.ndarray) -> None:
    """Write uint8 [column, row], and the number of bins of each column's known values."""
    for j in range(len(ranks.columns)):
        n_bins[j] = _assign_bins(ranks, j, most, bin_of)
        default, codes, line = ranks.columns[j].default, codes_of(ranks, j), bins[j]
        if default < 0:
            for i in range(len(codes)):
                line[i] = bin_of[codes[i]]
        else:
            rows, usual = rows_of(ranks, j), bin_of[default]
            for i in range(len(line)):
                line[i] = usual
            for i in range(len(codes)):
                line[rows[i]] = bin_of[codes[i]]


@kernel
def score_columns(
    ranks: Ranks, most: np.ndarray, residuals: np.ndarray, bin_of: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    """Write by column: the sums of squares that its bins' ranks and its bins explain, its bins, its unusual rows.

    `residuals` is [row, output], and each output sums to 0. Column j is cut into at most `most[j]` bins. The unusual
    rows are those outside the fullest bin. `sums` is scratch space [bin, output], with the counts as a last output.
    """
    n_rows, n_outputs = residuals.shape
    for j in range(len(ranks.columns)):
        n_bins = _assign_bins(ranks, j, most[j], bin_of) + 1
        default, codes = ranks.columns[j].default, codes_of(ranks, j)
        rows = rows_of(ranks, j)
        for b in range(n_bins):
            for k in range(n_outputs + 1):
                sums[b, k] = 0.0
        usual = bin_of[max(default, 0)]
        for i in range(len(codes)):
            b, row = bin_of[codes[i]], i if default < 0 else np.int64(rows[i])
            for k in range(n_outputs):
                sums[b, k] += residuals[row, k]
            sums[b, n_outputs] += 1.0
        if default >= 0:  # the rows that are not listed hold whatever brings each sum to its total
            for k in range(n_outputs + 1):
                unlisted = n_rows if k == n_outputs else 0.0
                for b in range(n_bins):
                    unlisted -= sums[b, k]
                sums[usual, k] += unlisted
        trend = between = fullest = used = 0.0
        for k in range(n_outputs):
            below = product = spread = 0.0
            for b in range(n_bins):
                count = sums[b, n_outputs]
                rank = below + (count - n_rows) / 2
                below, product, spread = below + count, product + rank * sums[b, k], spread + count * rank * rank
                between += sums[b, k] ** 2 / max(count, 1.0)
                fullest, used = max(fullest, count), used + (k == 0 and count > 0)
            trend += product**2 / spread if spread > 0 else 0.0
        out[j, 0], out[j, 1], out[j, 2], out[j, 3] = trend, between, used, n_rows - fullest
