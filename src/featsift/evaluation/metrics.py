"""Scores of a fitted learner on held-out rows. Higher is better.

A study takes tens of thousands of scores on a few dozen rows each, where scikit-learn's input checks cost more than
the fit. So the common metrics are a line of NumPy here, and any other name goes to scikit-learn's scorer.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean(truth == predicted))


def balanced_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean recall of the classes that the test rows have."""
    classes = np.unique(truth, return_inverse=True)[1]
    return float(np.mean(np.bincount(classes, truth == predicted) / np.bincount(classes)))


def r2(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(1 - np.mean((truth - predicted) ** 2) / np.var(truth)) if np.ptp(truth) else np.nan


def correlation(truth: np.ndarray, predicted: np.ndarray) -> float:
    """Pearson's; 0 for a prediction that does not vary."""
    return float(np.corrcoef(truth, predicted)[0, 1]) if np.ptp(truth) and np.ptp(predicted) else 0.0


def roc_auc(model: Any, X: Any, truth: np.ndarray) -> float:
    """The Mann-Whitney statistic of the model's confidence in its second class; NaN without both classes."""
    positive = np.asarray(truth) == model.classes_[-1]
    n_positive, n_negative = positive.sum(), (~positive).sum()
    if not n_positive or not n_negative:
        return np.nan
    confidence = model.decision_function(X) if hasattr(model, "decision_function") else model.predict_proba(X)[:, -1]
    return float((rankdata(confidence)[positive].mean() - (n_positive + 1) / 2) / n_negative)


_OF_PREDICTIONS = {metric.__name__: metric for metric in (accuracy, balanced_accuracy, r2, correlation)}
_SCORERS = {"correlation": make_scorer(correlation), "roc_auc": roc_auc}
_FOR_NUMBERS = ("r2", "correlation", "explained_variance", "_error", "_deviance", "d2_pinball", "d2_absolute")


def metric_names() -> list[str]:
    return ["correlation", *get_scorer_names()]


def suits_numbers(metric: str) -> bool:
    """Whether the metric is one for a numeric target; all others are for classes."""
    return any(part in metric for part in _FOR_NUMBERS)


def scoring(metric: str) -> str | Callable[..., float]:
    """The metric as a `scoring` argument."""
    return _SCORERS.get(metric, metric)


def measure(model: Any, X: Any, truth: np.ndarray, metrics: Sequence[str]) -> list[float]:
    """One score per metric, from one prediction."""
    predicted = np.asarray(model.predict(X))

    def score(metric: str) -> float:
        if metric in _OF_PREDICTIONS:
            return _OF_PREDICTIONS[metric](truth, predicted)
        return roc_auc(model, X, truth) if metric == "roc_auc" else float(get_scorer(metric)(model, X, truth))

    return [score(metric) for metric in metrics]
