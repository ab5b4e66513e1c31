"""Scores of a fitted learner on held-out rows. Higher is better.

A study takes tens of thousands of scores on a few dozen rows each, where scikit-learn's input checks cost more than
the fit. So the common metrics are a line of NumPy here, and any other name goes to scikit-learn's scorer.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer

from featsift.selectors.automatic.sizes import mean_auc

Weights = np.ndarray | None


def accuracy(truth: np.ndarray, predicted: np.ndarray, weights: Weights = None) -> float:
    return float(np.average(truth == predicted, weights=weights))


def balanced_accuracy(truth: np.ndarray, predicted: np.ndarray, weights: Weights = None) -> float:
    """The mean recall of the classes that the test rows have."""
    classes, weights = np.unique(truth, return_inverse=True)[1], np.ones(len(truth)) if weights is None else weights
    right, totals = np.bincount(classes, weights * (truth == predicted)), np.bincount(classes, weights)
    return float(np.mean(right[totals > 0] / totals[totals > 0]))


def r2(truth: np.ndarray, predicted: np.ndarray, weights: Weights = None) -> float:
    errors, spread = (
        np.average((truth - own) ** 2, weights=weights) for own in (predicted, np.average(truth, weights=weights))
    )
    return float(1 - errors / spread) if np.ptp(truth) else np.nan


def correlation(truth: np.ndarray, predicted: np.ndarray, weights: Weights = None) -> float:
    """Pearson's; 0 for a prediction that does not vary."""
    if not (np.ptp(truth) and np.ptp(predicted)):
        return 0.0
    (first, both), (_, second) = np.cov(truth, predicted, aweights=weights)
    return float(both / np.sqrt(first) / np.sqrt(second))


def confidences(model: Any, X: Any) -> np.ndarray:
    """[row, class of `model.classes_`]: probabilities, or what comes nearest among the model's methods."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    if not hasattr(model, "decision_function"):
        return (np.asarray(model.predict(X))[:, None] == model.classes_).astype(float)
    margins = model.decision_function(X)
    return np.column_stack([-margins, margins]) if margins.ndim == 1 else margins


def roc_auc(model: Any, X: Any, truth: np.ndarray, sample_weight: Weights = None) -> float:
    """Of each class against the rest, averaged over those that the rows have. NaN if they have only one."""
    weights = np.ones(len(truth)) if sample_weight is None else sample_weight
    # Ranks, so that probabilities which differ only far from the point are still told apart.
    ranks = rankdata(confidences(model, X), axis=0)
    codes = pd.Index(model.classes_).get_indexer(truth)
    return mean_auc(codes - 1, ranks[:, 1:], weights) if ranks.shape[1] == 2 else mean_auc(codes, ranks, weights)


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


def measure(model: Any, X: Any, truth: np.ndarray, metrics: Sequence[str], weights: Weights = None) -> list[float]:
    """One score per metric. Those of predictions share one."""
    predicted = np.asarray(model.predict(X)) if _OF_PREDICTIONS.keys() & metrics else None

    def score(metric: str) -> float:
        if predicted is not None and metric in _OF_PREDICTIONS:
            return _OF_PREDICTIONS[metric](truth, predicted, weights)
        scorer = roc_auc if metric == "roc_auc" else get_scorer(metric)
        return float(scorer(model, X, truth, sample_weight=weights))

    return [score(metric) for metric in metrics]
