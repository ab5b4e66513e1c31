"""n·log₂ n as integers.

With S the sum of n·log₂ n over the cells of a table of N rows, its entropy is (N·log₂ N − S) / N. In fixed point that
sum is exact, so it does not depend on the order of the cells, and equal tables tie exactly.
"""

import functools
from typing import NamedTuple

import numpy as np

from featsift.kernels.jit import inline

NOISE_BITS = 1e-13  # information below this is rounding


class NLogN(NamedTuple):
    """n·log₂ n, by n."""

    of: np.ndarray  # int64, in fixed point
    unit: float  # the value of 1 in `of`
    real: np.ndarray  # float64, for sums that also take fractional weights


@functools.lru_cache(maxsize=4)
def _table(size: int) -> NLogN:
    counts = np.arange(size + 1.0)
    counts[0] = 1.0
    exact = counts * np.log2(counts)
    unit = 2.0 ** (np.ceil(np.log2(exact[-1])) - 60)
    return NLogN(np.rint(exact / unit).astype(np.int64), float(unit), exact)


def n_log_n(n_rows: int) -> NLogN:
    """Return the table for counts up to `n_rows`."""
    return _table(1 << max(n_rows, 4095).bit_length())


@inline
def bits(table: NLogN, total: int, n_rows: int) -> float:
    """Turn a sum of entries of the table into information per row."""
    information = total * table.unit / n_rows
    return information if information > NOISE_BITS else 0.0


@inline
def x_log_x(table: NLogN, weight: float) -> float:
    """x·log₂ x for a weight that need not be whole."""
    whole = np.int64(weight)
    if whole == weight:
        return table.real[np.uint64(whole)]
    return weight * np.log2(weight) if weight > 0 else 0.0
