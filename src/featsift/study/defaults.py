"""What a study runs where it does not say, by the table's shape and its target."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_selection import f_classif

from featsift.report.study.files import NO_SELECTION
from featsift.table.target import Target

AUTOMATIC = "AutoSelect"  # the label of the selector that gives a report's list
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


def suggest(n_rows: int, n_columns: int, target: Target, n_groups: int | None = None) -> Defaults:
    """The default study of a table."""
    selectors: dict[str, dict[str, Any] | None] = {
        NO_SELECTION: None,
        "IG": {"class": "InfoGain"},
        "mRMR": {"class": "MRMR"},
        "JMI": {"class": "JMI"},
    }
    if not target.is_numeric:
        probes = {"n_probes": PROBES, "random_state": 0} if n_rows > 2 * PROBES else {}
        selectors |= {"CFS": {"class": "CFS"}, "ReliefF": {"class": "ReliefF", **probes}}
        learners: dict[str, dict[str, Any]] = {"NB": {"class": "NaiveBayes"}, "C4.5": {"class": "C45"}}
        statistic = "featsift.study.defaults.f_statistic"
        metrics = _class_metrics(np.bincount(target.codes), grouped=n_groups is not None)
    else:
        learners = {"ridge": {"class": "sklearn.linear_model.RidgeCV", "alphas": PENALTIES, "scale": True}}
        statistic = "sklearn.feature_selection.f_regression"
        metrics = ["r2", "correlation"]
    if n_columns > WIDE:  # among thousands of genes, a shift in the mean is found sooner without bins
        selectors["F-test"] = {"class": "sklearn.feature_selection.SelectKBest", "score_func": {"function": statistic}}
    sizes = sorted({min(size, n_columns) for size in LADDER})
    folds = max(2, min(FOLDS, n_groups or n_rows))
    return Defaults(selectors, learners, sizes, folds, 1 if n_rows * n_columns > LARGE else 2, metrics)


def for_a_report(defaults: Defaults, target: Target, n_groups: int | None, in_time_order: bool) -> Defaults:
    """Boosted trees, and one repeat. In time order the classes' shares drift, which accuracy would reward."""
    metrics = defaults.metrics
    if not target.is_numeric:
        few_groups = n_groups is not None and n_groups < 4 * FOLDS
        metrics = _class_metrics(np.bincount(target.codes), grouped=few_groups, drifting=in_time_order)
    return defaults._replace(learners={"trees": {"class": "trees"}}, repeats=1, metrics=metrics)


def f_statistic(X: Any, y: Any) -> np.ndarray:
    """scikit-learn's ANOVA F, without its warning about each column that is constant within a fold."""
    with warnings.catch_warnings(action="ignore"):
        return f_classif(X, y)[0]


def _class_metrics(counts: np.ndarray, grouped: bool, drifting: bool = False) -> list[str]:
    """Accuracy, unless always guessing the largest class would do well by it."""
    if counts.max() < UNBALANCED * counts.min() and not drifting:
        return ["accuracy"]
    # The area under the ROC curve needs both classes in every test fold, the inner ones too.
    if len(counts) == 2 and counts.min() >= 2 * FOLDS and not grouped:
        return ["roc_auc", "balanced_accuracy", "accuracy"]
    return ["balanced_accuracy", "accuracy"]
