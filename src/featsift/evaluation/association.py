"""Whether the information that two columns share is more than chance would give.

In a sample, independent columns share some information, and more the more values they have. For N rows,
G = 2 N ln 2 · I is then about chi-squared. With Williams's correction that holds well enough for thin tables too.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2

TARGET_BINS = 4


def cut_into_classes(y: Any) -> pd.Categorical:
    """The classes that occur, or a numeric target cut into equally frequent ones."""
    values = pd.Series(y)
    if not isinstance(values.dtype, pd.CategoricalDtype) and values.nunique() > TARGET_BINS:
        # By mid-rank, so that a value which most rows share, such as 0, gets a class apart from the others.
        values = np.ceil(values.rank(pct=True) * TARGET_BINS).astype(int)
    return pd.Categorical(values).remove_unused_categories()


def chance_bits(levels: Any, other_levels: Any, n_rows: int) -> np.ndarray:
    """The mean information, in a sample, between independent columns with these numbers of values."""
    return _freedom(levels, other_levels) * _bits_per_unit(levels, other_levels, n_rows)


def p_values(bits: np.ndarray, levels: Any, other_levels: Any, n_rows: int) -> np.ndarray:
    """How often independent columns with these numbers of values would share so much information."""
    freedom = _freedom(levels, other_levels)
    tail = chi2.sf(bits / _bits_per_unit(levels, other_levels, n_rows), np.maximum(freedom, 1))
    return np.where(freedom > 0, tail, 1.0)


def _freedom(levels: Any, other_levels: Any) -> np.ndarray:
    return np.maximum(levels - 1.0, 0) * np.maximum(other_levels - 1.0, 0)


def _bits_per_unit(levels: Any, other_levels: Any, n_rows: int) -> np.ndarray:
    williams = 1 + (levels + 1.0) * (other_levels + 1.0) / (6 * n_rows)
    return williams / (2 * n_rows * np.log(2))
