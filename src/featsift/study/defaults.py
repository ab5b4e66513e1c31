"""What a user's study runs where it does not say, by the table's shape and its target."""

from typing import Any, NamedTuple

import pandas as pd

LADDER = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50, 100)
FOLDS = 5
UNBALANCED = 1.5  # rows of the largest class to a row of the smallest
WIDE = 100  # columns
LARGE = 2_000_000  # values in the table
PROBES = 500  # rows that ReliefF looks at in a taller table
PENALTIES = [10.0**power for power in range(-2, 6)]


class Defaults(NamedTuple):
    """The parts of a study, as `params.yaml` would give them. The first metric is the headline."""

    selectors: dict[str, dict[str, Any] | None]
    learners: dict[str, dict[str, Any]]
    sizes: list[int]
    folds: int
    repeats: int
    metrics: list[str]


def suggest(n_rows: int, n_columns: int, y: Any, n_groups: int | None = None) -> Defaults:
    """The default study of a table. `y` is a Categorical for classes; anything else is a numeric target."""
    selectors: dict[str, dict[str, Any] | None] = {
        "none": None,
        "IG": {"class": "InfoGain"},
        "mRMR": {"class": "MRMR"},
        "JMI": {"class": "JMI"},
    }
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        probes = {"n_probes": PROBES, "random_state": 0} if n_rows > 2 * PROBES else {}
        selectors |= {"CFS": {"class": "CFS"}, "ReliefF": {"class": "ReliefF", **probes}}
        learners: dict[str, dict[str, Any]] = {"NB": {"class": "NaiveBayes"}, "C4.5": {"class": "C45"}}
        statistic = "featsift.diagnostics.association.f_statistic"
        metrics = _class_metrics(pd.Series(y).value_counts(), grouped=n_groups is not None)
    else:
        learners = {"ridge": {"class": "sklearn.linear_model.RidgeCV", "alphas": PENALTIES, "scale": True}}
        statistic = "sklearn.feature_selection.f_regression"
        metrics = ["r2", "correlation"]
    if n_columns > WIDE:  # among thousands of genes, a shift in the mean is found sooner without bins
        selectors["F-test"] = {"class": "sklearn.feature_selection.SelectKBest", "score_func": {"function": statistic}}
    sizes = sorted({min(size, n_columns) for size in LADDER})
    folds = max(2, min(FOLDS, n_groups or n_rows))
    return Defaults(selectors, learners, sizes, folds, repeats(n_rows, n_columns), metrics)


def repeats(n_rows: int, n_columns: int) -> int:
    """How many times the folds are drawn."""
    return 1 if n_rows * n_columns > LARGE else 2


def _class_metrics(counts: pd.Series, grouped: bool) -> list[str]:
    """Accuracy, unless always guessing the largest class would do well by it."""
    counts = counts[counts > 0]
    if counts.max() < UNBALANCED * counts.min():
        return ["accuracy"]
    # The area under the ROC curve needs both classes in every test fold, the inner ones too.
    if len(counts) == 2 and counts.min() >= 2 * FOLDS and not grouped:
        return ["roc_auc", "balanced_accuracy", "accuracy"]
    return ["balanced_accuracy", "accuracy"]
