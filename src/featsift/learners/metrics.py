"""How held-out predictions become one score, pooled over the test rows of all folds. Higher is better."""

from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.metrics import check_scoring

from featsift.learners.folds import Folds
from featsift.table.target import Target

INFORMATION = "information"
MOST_SMOOTHING = 0.25  # above a third, naive Bayes would gain by counting a column twice
SLOPE_PENALTY = 0.01  # keeps a calibration finite when the classes are parted perfectly


class Metric:
    """Scores a refitted estimator. One that has `floors` can also be added up from our learners' scores by class."""

    floors: np.ndarray | None = None  # see `Trial`

    def __init__(self, target: Target, folds: Folds) -> None:
        self.target, self.labels = target, target.codes if target.classes is None else target.classes[target.codes]
        self.tested = np.concatenate([test for _, test in folds])
        self.fold_sizes = np.array([len(test) for _, test in folds])

    def observe(self, model: Any, X: Any, rows: np.ndarray) -> Any:
        """Return what the metric needs to know of a model on one fold's test rows."""
        return np.ravel(model.predict(X))

    def pool(self, observed: list[Any]) -> float:
        raise NotImplementedError

    def from_classes(self, scores: np.ndarray) -> np.ndarray:
        """Return a score for each line of [subset, class]."""
        raise NotImplementedError


class R2(Metric):
    """R² against the variance of the whole target, so that it means something on folds of a few rows."""

    def pool(self, observed: list[Any]) -> float:
        return 1 - np.mean((self.labels[self.tested] - np.concatenate(observed)) ** 2) / self.labels.var()


class MeanOfFolds(Metric):
    """A scikit-learn scorer's mean, by fold size, over the folds where it is defined."""

    def __init__(self, target: Target, folds: Folds, scorer: Any) -> None:
        super().__init__(target, folds)
        self.scorer = scorer

    def observe(self, model: Any, X: Any, rows: np.ndarray) -> Any:
        return self.scorer(model, X, self.labels[rows])

    def pool(self, observed: list[Any]) -> float:
        weights = self.fold_sizes * np.isfinite(observed)
        return np.average(np.nan_to_num(observed), weights=weights) if weights.any() else np.nan


class Accuracy(Metric):
    """The share of rows that are right, or if `balanced`, the mean of that share over the classes."""

    floors = np.empty(0)

    def __init__(self, target: Target, folds: Folds, balanced: bool) -> None:
        super().__init__(target, folds)
        sizes = np.bincount(target.codes[self.tested], minlength=target.n_classes)
        self.divisors = np.maximum(sizes, 1) * np.count_nonzero(sizes) if balanced else None

    def pool(self, observed: list[Any]) -> float:
        right = np.concatenate(observed) == self.labels[self.tested]
        return self.from_classes(np.bincount(self.target.codes[self.tested], right, self.target.n_classes)[None])[0]

    def from_classes(self, scores: np.ndarray) -> np.ndarray:
        return scores.sum(axis=1) / len(self.tested) if self.divisors is None else (scores / self.divisors).sum(axis=1)


class HeldOutInformation(Metric):
    """The mean of log₂(P(true class | row) / that class's share): the log-loss saved, in bits. Guessing scores 0.

    So that a few confident errors do not decide, a part of each probability is replaced by the class's share: a
    quarter, or the share of the rows outside the largest class if that is less, since rare classes need small values.

    With `calibrate`, the estimator's outputs first get the one slope and the intercepts that fit the held-out rows best
    (Platt's scaling). That serves an estimator with no probabilities, with class weights, or sure of every answer.
    """

    floors: np.ndarray

    def __init__(self, target: Target, folds: Folds, calibrate: bool) -> None:
        super().__init__(target, folds)
        self.calibrate, self.truth = calibrate, target.codes[self.tested]
        sizes = np.bincount(self.truth, minlength=target.n_classes)
        self.shares = np.maximum(sizes, 1) / np.maximum(sizes, 1).sum()
        self.smoothing = min(1 - self.shares.max(), MOST_SMOOTHING)
        self.floors, self.by_guessing = self.smoothing * self.shares, sizes @ np.log(self.shares)

    def observe(self, model: Any, X: Any, rows: np.ndarray) -> Any:
        """Return [row, class] log-probabilities, or what the estimator has in their place."""
        assert self.target.classes is not None
        if not hasattr(model, "predict_proba") and not hasattr(model, "decision_function"):
            return self._smoothed_log(np.ravel(model.predict(X))[:, None] == self.target.classes)
        code_of = {label: code for code, label in enumerate(self.target.classes.tolist())}
        known = [code_of[label] for label in np.asarray(model.classes_).tolist()]
        outputs = np.zeros((len(rows), len(code_of)))
        if hasattr(model, "predict_proba"):
            outputs[:, known] = model.predict_proba(X)
            return self._smoothed_log(outputs)
        decisions = np.reshape(model.decision_function(X), (len(rows), -1))
        decisions = np.hstack([-decisions, decisions]) if decisions.shape[1] == 1 else decisions
        outputs[:] = decisions.min(axis=1, keepdims=True)  # for a class that the training rows lack
        outputs[:, known] = decisions
        return outputs

    def _smoothed_log(self, probabilities: np.ndarray) -> np.ndarray:
        return np.log((1 - self.smoothing) * probabilities + self.floors)

    def pool(self, observed: list[Any]) -> float:
        logs = np.concatenate(observed)
        if not np.isfinite(logs).all():
            return np.nan
        if self.calibrate:
            logs = self._smoothed_log(_calibrated(logs, self.truth, self.shares))
        return self.from_classes(logs[None, np.arange(len(logs)), self.truth])[0]

    def from_classes(self, scores: np.ndarray) -> np.ndarray:
        return (scores.sum(axis=1) - self.by_guessing) / (len(self.tested) * np.log(2))


def _calibrated(outputs: np.ndarray, truth: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return softmax(slope × outputs + intercepts), [row, class], fitted to `truth` with a slope of 0 or more."""
    evidence = np.ascontiguousarray((outputs - outputs.mean(axis=0)).T)  # [class, row]
    evidence -= evidence.mean(axis=0)
    if (spread := evidence.std()) <= 1e-12 * np.abs(outputs).max():
        return np.tile(shares, (len(truth), 1))
    evidence /= spread
    own_evidence, sizes = evidence[truth, np.arange(len(truth))].sum(), np.bincount(truth, minlength=len(shares))

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        slope, intercepts = parameters[0], parameters[1:]
        logits = slope * evidence + intercepts[:, None]
        largest = logits.max(axis=0)
        odds = np.exp(logits - largest)
        totals = odds.sum(axis=0)
        odds /= totals
        loss = (largest + np.log(totals)).sum() - slope * own_evidence - sizes @ intercepts
        by_slope = np.vdot(odds, evidence) - own_evidence + 2 * SLOPE_PENALTY * slope
        return loss + SLOPE_PENALTY * slope**2, np.append(by_slope, odds.sum(axis=1) - sizes)

    bounds = [(0, None), *[(None, None)] * len(shares)]
    best = minimize(loss_and_gradient, np.append(0.0, np.log(shares)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return softmax(best[0] * evidence + best[1:, None], axis=0).T


def metric_for(scoring: Any, estimator: Any, target: Target, folds: Folds, calibrate: bool) -> Metric:
    """Return the metric that `scoring` names. None is accuracy for classes, and otherwise R²."""
    if target.is_numeric and scoring in (None, INFORMATION):
        if scoring is not None:
            raise ValueError(f"scoring={INFORMATION!r} is for classes, but the target is numeric.")
        return R2(target, folds)
    if not target.is_numeric and scoring in (None, "accuracy", "balanced_accuracy"):
        return Accuracy(target, folds, balanced=scoring == "balanced_accuracy")
    if scoring == INFORMATION:
        return HeldOutInformation(target, folds, calibrate)
    return MeanOfFolds(target, folds, check_scoring(estimator, scoring))
