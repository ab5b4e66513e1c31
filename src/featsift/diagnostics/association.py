"""Whether the information that two columns share is more than chance would give.

In a sample, independent columns share some information, and more the more values they have. For N rows,
G = 2 N ln 2 · I is then about chi-squared. With Williams's correction that holds well enough for thin tables too.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2
from sklearn.feature_selection import f_classif

from featsift.measures.discretize import learn_cuts
from featsift.table.store import Table

TARGET_BINS = 4
AT_ONCE = 16  # columns


def cut_into_classes(y: Any) -> pd.Categorical:
    """The classes that occur, or a numeric target cut into equally frequent ones."""
    values = pd.Series(y)
    if not isinstance(values.dtype, pd.CategoricalDtype) and values.nunique() > TARGET_BINS:
        # By mid-rank, so that a value which most rows share, such as 0, gets a class apart from the others.
        values = np.ceil(values.rank(pct=True) * TARGET_BINS).astype(int)
    return pd.Categorical(values).remove_unused_categories()


def cut_into_levels(table: Table, classes: pd.Categorical) -> np.ndarray:
    """The table as levels 0, 1, ... [row, column], with numbers in bins and a gap as one more level.

    The bins are equally frequent, and owe nothing to the classes.
    """
    cuts = learn_cuts(table, classes, "bins")
    columns = []
    for start in range(0, table.shape[1], AT_ONCE):
        for j, line in enumerate(table.lines(start, min(start + AT_ONCE, table.shape[1])), start):
            bins = line if cuts.as_is[j] else np.where(np.isnan(line), -1, np.searchsorted(cuts.points.of(j), line))
            levels, values = pd.factorize(bins, use_na_sentinel=False)
            columns.append(levels.astype(np.min_scalar_type(len(values))))
    return np.column_stack(columns)


def f_statistic(X: Any, y: Any) -> np.ndarray:
    """scikit-learn's ANOVA F, without its warning about each column that is constant within a fold."""
    with warnings.catch_warnings(action="ignore"):
        return f_classif(X, y)[0]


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
