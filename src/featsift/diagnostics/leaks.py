"""Columns that nearly give the target away, as one filled in after the outcome does.

This reads the labels, so it only warns: no column is set aside because of it.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from featsift.evaluation.folds import Fold
from featsift.table.store import Table
from featsift.table.target import Target

GIVES_AWAY = 0.9  # of the way from guessing to perfection: a balanced accuracy of 95% on two classes, or R²


def find_leaks(table: Table, target: Target, folds: Sequence[Fold]) -> dict[str, float]:
    """The columns from which alone a tree predicts the folds' test rows almost perfectly, best first, with its score.

    The score is balanced accuracy for classes, and for a numeric target R² of its ranks, which a long tail does not
    sway. Each column costs a tree for each fold, so pass a shortlist.
    """
    y = rankdata(target.codes) if target.is_numeric else target.codes
    tested, found = np.concatenate([fold.test for fold in folds]), {}
    kind = DecisionTreeRegressor if target.is_numeric else DecisionTreeClassifier
    tree = kind(max_leaf_nodes=64 + 2 * target.n_classes, random_state=0)
    for j, name in enumerate(table.names):
        x = pd.factorize(table.lines(j, j + 1)[0], sort=True)[0][:, None]  # having no value may be the leak
        predicted = np.concatenate([tree.fit(x[fold.train], y[fold.train]).predict(x[fold.test]) for fold in folds])
        if target.is_numeric:
            score, guess = r2_score(y[tested], predicted), 0.0
        else:
            right = pd.Series(predicted == y[tested]).groupby(y[tested])
            recalls = right.mean()[right.size() > 1]  # no learner can get a class of one row right
            score, guess = recalls.mean(), 1 / max(len(recalls), 2)
        # With few rows, the two next to the threshold are wrong whenever they are held out.
        parts = not target.is_numeric and not table.categorical[j] and _parts_the_classes(x[tested, 0], y[tested])
        if parts or score >= guess + GIVES_AWAY * (1 - guess):
            found[name] = float(score)
    return dict(sorted(found.items(), key=lambda item: -item[1]))


def _parts_the_classes(x: np.ndarray, y: np.ndarray) -> bool:
    ranges = pd.Series(x).groupby(y).agg(["min", "max"]).sort_values("min").to_numpy()
    return len(ranges) > 1 and bool((ranges[:-1, 1] < ranges[1:, 0]).all())
