"""A selector that needs neither a method nor a size."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline

from featsift.kernels.basics import descending
from featsift.kernels.counting.information import MINIMUM
from featsift.learners.base import Learner
from featsift.learners.bayes import NaiveBayes
from featsift.learners.folds import Folds, make_folds
from featsift.learners.subsets import best_size, comparable, prefix_scores
from featsift.measures.discretize import as_levels
from featsift.measures.orders import put_first
from featsift.selectors.base import Ranking, Task, by_score
from featsift.selectors.cfs import Merit
from featsift.selectors.components import PrincipalComponents
from featsift.selectors.lazy import Lazy
from featsift.selectors.relieff import relief_weights
from featsift.selectors.search import forward
from featsift.selectors.wrapper import LearnerSelector
from featsift.table.encode import encode
from featsift.table.estimator import TableEstimator
from featsift.table.target import Target

DEPTH = 100  # how far the forward searches go; gain orders the rest
N_NEIGHBOURS, N_PROBES = 10, 300
EVERY_SIZE_UP_TO, SIZE_GROWTH = 30, 1.25
PRICE_OF_ALL = 0.01  # the score that keeping every feature must earn over keeping none
CLEAR_LEAD = 2.0  # in standard errors over the folds


class _Ridge(RegressorMixin, TableEstimator):
    """Ridge regression on a `Table`, whose categories become indicators even where they are written as numbers."""

    def fit(self, X: Any, y: Any) -> Self:
        self.model_ = make_pipeline(PrincipalComponents("all"), RidgeCV(np.logspace(-1, 5, 7))).fit(X, y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.model_.predict(X)


def typical_ranks(task: Task, random_state: Any) -> np.ndarray:
    """Return two lines of ranks by column: the geometric mean of four methods' ranks, and ReliefF's alone."""
    information = task.information("mdl")
    weights = relief_weights(task.table, as_levels(task.target), N_NEIGHBOURS, N_PROBES, random_state, task.work)
    gains, depth = information.shared_gain(), min(task.n_columns, len(task.forced) + DEPTH)
    by_weight = by_score(task, weights).order
    by_gain = by_weight[descending(gains[by_weight])]  # MDL leaves many columns tied at 0, and ReliefF orders those
    orders = [by_weight, by_gain]
    for criterion in (Merit(information), Lazy(information, MINIMUM)):
        head = np.array(forward(task, criterion, depth).order)
        head = head[gains[head] > 0]
        orders.append(put_first(head, by_gain))
    ranks = 1.0 + np.argsort(orders, axis=1)
    return np.array([np.exp(np.log(ranks).mean(axis=0)), ranks[0]])


def sizes_between(least: int, most: int) -> np.ndarray:
    sizes = [least]
    while sizes[-1] < most:
        sizes.append(min(most, sizes[-1] + 1 if sizes[-1] < EVERY_SIZE_UP_TO else int(sizes[-1] * SIZE_GROWTH)))
    return np.array(sizes)


class AutoSelect(LearnerSelector):
    """Combine gain, CFS, CMIM and ReliefF into one ranking, and choose the size by cross-validation.

    The features are ranked again inside each fold, so wide data does not fool the choice. ReliefF's ranking alone is
    used if it does clearly better, as it does when features matter only together.

    Parameters
    ----------
    estimator : classifier, regressor or None
        The learner to select for. None means naive Bayes, or ridge regression for a numeric target.
    cv, scoring, random_state
        As for `Wrapper`.
    target_type : "auto", "classes" or "numeric"
        Read only when there is no estimator to say.

    Attributes
    ----------
    sizes_, cv_scores_ : ndarray
        The sizes tried, and their scores.
    """

    def __init__(
        self,
        estimator: Any = None,
        n_features_to_select: int | float | str | None = None,
        *,
        cv: Any = 10,
        random_state: Any = 0,
        scoring: Any = None,
        target_type: str = "auto",
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.cv = cv
        self.random_state = random_state
        self.scoring = scoring
        self.target_type = target_type
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def _target(self, y: Any) -> Target:
        return Target.from_data(y, self.target_type) if self.estimator is None else super()._target(y)

    def _curves(self, task: Task, folds: Folds) -> np.ndarray:
        """Return the scores [ranking, fold, size]."""
        estimator, curves = self.estimator, np.empty((2, len(folds), len(self.sizes_)))
        if estimator is None:
            estimator = NaiveBayes() if task.target.n_classes else _Ridge()
        for k in task.work.steps(len(folds), "cross-validating"):
            inner = replace(task, table=task.table.take(folds[k][0]), target=task.target.take(folds[k][0]))
            for curve, ranks in zip(curves, typical_ranks(inner, self.random_state), strict=True):
                asked = by_score(task, -ranks).order, folds[k : k + 1], self.sizes_, self.scoring
                curve[k] = prefix_scores(estimator, task.table, task.target, *asked, task.work)
        return curves

    def _rank(self, task: Task) -> Ranking:
        if isinstance(self.estimator, Learner):
            task = replace(task, table=encode(task.table, self.estimator.categorical_features))
        self.sizes_ = sizes_between(task.size or max(len(task.forced), 1), task.size or task.n_columns)
        folds = make_folds(self.cv, task.target, task.groups, self.random_state)
        curves = self._curves(task, folds)
        scored = np.isfinite(comparable(curves)).any(axis=(0, 2))  # such as AUC, which one class leaves undefined
        curves = curves[:, scored]
        means = np.average(curves, axis=1, weights=np.array([len(test) for _, test in folds])[scored])
        padded = np.pad(means, ((0, 0), (1, 1)), mode="edge")
        smooth = (padded[:, :-2] + 4 * means + padded[:, 2:]) / 6
        prices = PRICE_OF_ALL * self.sizes_ / task.n_columns
        best = [best_size(own - prices) - 1 for own in smooth]
        lead = (curves - prices)[1, :, best[1]] - (curves - prices)[0, :, best[0]]
        chosen = int(len(lead) > 2 and lead.mean() > CLEAR_LEAD * lead.std(ddof=1) / np.sqrt(len(lead)) + 1e-12)
        self.cv_scores_, self._by_relief = means[chosen], bool(chosen)
        ranking = by_score(task, 1 / typical_ranks(task, self.random_state)[chosen])
        return ranking._replace(n_kept=self.sizes_[best[chosen]])

    def _why(self, j: int) -> str:
        return f"{'ReliefF ranks it' if self._by_relief else 'four methods rank it about'} {1 / self.scores_[j]:.3g}"
