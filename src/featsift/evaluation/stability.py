"""How much a selection changes from one sample of rows to the next."""

from collections.abc import Sequence

import numpy as np


def selection_frequency(subsets: Sequence[np.ndarray], n_columns: int) -> np.ndarray:
    """The share of the subsets (arrays of column numbers) that hold each column."""
    return np.bincount(np.concatenate(subsets).astype(int), minlength=n_columns) / len(subsets)


def stability_index(subsets: Sequence[np.ndarray], n_columns: int) -> float:
    """Nogueira, Sechidis and Brown's index (JMLR 18, 2018): 1 for equal subsets, about 0 for random ones.

    It is one minus the mean sample variance of "column j is chosen", over that variance for random subsets of the
    same mean size. NaN where there is no choice to measure: one subset, or every one empty, or every one full.
    """
    frequency = selection_frequency(subsets, n_columns)
    share = frequency.mean()
    if len(subsets) < 2 or share in (0, 1):
        return float("nan")
    variance = len(subsets) / (len(subsets) - 1) * frequency * (1 - frequency)
    return float(1 - variance.mean() / (share * (1 - share)))
