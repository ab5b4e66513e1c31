"""What the two classifiers share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import ClassifierMixin

from featsift.kernels.ranks import Ranks
from featsift.table.estimator import TableEstimator
from featsift.table.target import Target

# (base, jobs) -> scores [job, class], as `Trial` defines them. A job (k, j) is the subset of base[:k] and column j.
FoldScorer = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Trial(NamedTuple):
    """One fold, and how to score a learner on it.

    A class scores Σ log((1 − Σ floors)·P(class | row) + its floor) over its test rows. If `floors` is empty, it scores
    the number of them that are predicted right.
    """

    target: Target
    train: np.ndarray
    test: np.ndarray
    floors: np.ndarray


class Allowance(NamedTuple):
    """The bytes that one fold's scorer may keep, to answer later questions faster."""

    at_first: int
    at_most: int  # once a search has gone on for a while
    revisits: bool  # each column will be asked about many times

    def after(self, n_steps: int) -> int:
        return min(self.at_most, self.at_first << min(n_steps // 2, 32))


class Learner(ClassifierMixin, TableEstimator):
    """A classifier that can also score growing subsets of columns on a fold, without refitting.

    `classes_` is sorted, as scikit-learn expects. Inside, classes are in declared order, and the first wins a tie.
    """

    _tie: float

    def _remember_classes(self, target: Target) -> None:
        assert target.classes is not None
        self._classes = target.classes
        self._sorted = np.argsort(target.classes) if len({type(c) for c in target.classes}) == 1 else slice(None)
        self.classes_ = target.classes[self._sorted]

    def _evidence(self, X: Any) -> np.ndarray:
        """Return [class, row] scores that rise with the probability."""
        raise NotImplementedError

    def fold_scorer(self, ranks: Ranks, trial: Trial, allowance: Allowance) -> FoldScorer:
        """Return a scorer for one fold."""
        raise NotImplementedError

    def predict(self, X: Any) -> np.ndarray:
        evidence = self._evidence(X)
        best, winner = evidence[0], np.zeros(evidence.shape[1], np.int64)
        for label, own in enumerate(evidence[1:], 1):
            wins = own > best + self._tie
            best, winner[wins] = np.where(wins, own, best), label
        return self._classes[winner]
