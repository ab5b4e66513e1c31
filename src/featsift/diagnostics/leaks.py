"""Columns that nearly give the target away, as one filled in after the outcome does.

This reads the labels, so it only warns: no column is set aside because of it.
"""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

GIVES_AWAY = 0.9  # of the way from guessing to perfection: a balanced accuracy of 95% on two classes, or R²
MOST_ROWS = 20_000


def find_leaks(X: pd.DataFrame, y: Any, seed: int = 0) -> dict[str, float]:
    """The columns from which alone a tree predicts held-out rows almost perfectly, best first, with its score.

    The score is balanced accuracy for classes, and R² for a numeric target. Each column costs five trees, so pass a
    shortlist.
    """
    rows = np.random.default_rng(seed).permutation(len(X))[:MOST_ROWS]
    target = pd.Series(y).iloc[rows]
    folds = KFold(min(5, len(rows)))
    found = {}
    for name in X.columns:
        column = _as_numbers(X[name].iloc[rows])
        if isinstance(target.dtype, pd.CategoricalDtype):
            codes = target.cat.codes.to_numpy()
            tree = DecisionTreeClassifier(max_leaf_nodes=64 + 2 * target.nunique(), random_state=0)
            right = pd.Series(cross_val_predict(tree, column, codes, cv=folds) == codes).groupby(codes)
            recalls = right.mean()[right.size() > 1]  # no learner can get a class of one row right
            score, guess = recalls.mean(), 1 / max(len(recalls), 2)
        else:
            tree = DecisionTreeRegressor(max_leaf_nodes=64, random_state=0)
            score, guess = r2_score(target, cross_val_predict(tree, column, target, cv=folds)), 0.0
        if score >= guess + GIVES_AWAY * (1 - guess):
            found[name] = float(score)
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def _as_numbers(column: pd.Series) -> np.ndarray:
    """One column of the values' places in order. A gap is one more value, since having none may be the leak."""
    return pd.factorize(column, sort=True)[0][:, None]
