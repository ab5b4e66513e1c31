"""How much a selection changes from one sample of rows to the next."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike


def selection_frequency(subsets: Sequence[np.ndarray], n_columns: int) -> np.ndarray:
    """The share of the subsets (arrays of column numbers) that hold each column."""
    return np.bincount(np.concatenate(subsets).astype(int), minlength=n_columns) / len(subsets)


def stability_index(subsets: Sequence[np.ndarray], n_columns: int) -> float:
    """Nogueira, Sechidis and Brown's index (JMLR 18, 2018): 1 for equal subsets, about 0 for random ones.

    It is one minus the mean sample variance of "column j is chosen", over that variance for random subsets of the
    same mean size. NaN where there is no choice to measure: one subset, or every one empty, or every one full.
    """
    return index_of_frequencies(selection_frequency(subsets, n_columns), len(subsets), n_columns)


def index_of_frequencies(frequencies: ArrayLike, n_subsets: int, n_columns: int) -> float:
    """`stability_index` from the share of the subsets that hold each column. Columns in none may be left out."""
    frequency = np.asarray(frequencies, float)
    share = frequency.sum() / n_columns
    if n_subsets < 2 or share in (0, 1):
        return float("nan")
    variance = n_subsets / (n_subsets - 1) * (frequency * (1 - frequency)).sum() / n_columns
    return float(1 - variance / (share * (1 - share)))
