"""A selector that needs neither a method nor a size."""

from typing import Any

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline

from ..kernels.basics import descending
from ..kernels.information import DIFFERENCE, MINIMUM
from ..learners.bayes import NaiveBayes
from ..learners.folds import make_folds
from ..learners.subsets import prefix_scores
from ..measures.discretize import as_levels
from ..table.target import Target
from .base import Ranking, Task
from .components import PrincipalComponents
from .lazy import Lazy
from .relieff import relief_weights
from .search import forward
from .wrapper import LearnerSelector

DEPTH = 100  # how far the forward searches go; relevance orders the rest
N_PROBES = 500
EVERY_SIZE_UP_TO = 30
SIZE_GROWTH = 1.25
TOLERANCE = 0.001


def consensus(task: Task, random_state: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns, best first, and by column the geometric mean of their ranks by mRMR, CMIM and ReliefF."""
    information = task.information("bins")
    by_relevance, log_ranks = descending(information.relevance()), np.zeros(task.n_columns)
    depth = min(task.n_columns, max(DEPTH, len(task.forced)))
    heads = [np.array(forward(task, Lazy(information, rule), depth).order) for rule in (DIFFERENCE, MINIMUM)]
    heads.append(descending(relief_weights(task.table, as_levels(task.target), 10, N_PROBES, random_state, task.work)))
    for head in heads:
        log_ranks[np.concatenate([head, by_relevance[~np.isin(by_relevance, head)]])] += np.log1p(
            np.arange(task.n_columns)
        )
    ranks = np.exp(log_ranks / len(heads))
    order = descending(-ranks - task.n_columns * ~information.varies)
    return np.concatenate([task.forced, order[~np.isin(order, task.forced)]]), ranks


class AutoSelect(LearnerSelector):
    def __init__(
        self,
        estimator: Any = None,
        cv: Any = 10,
        *,
        random_state: Any = 0,
        scoring: Any = None,
        target_type: str = "auto",
        n_features_to_select: int | float | str | None = None,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self._set_arguments(locals())

    target_type: str

    def _target(self, y: Any) -> Target:
        return Target.from_data(y, self.target_type) if self.estimator is None else super()._target(y)

    def _rank(self, task: Task) -> Ranking:
        estimator = self.estimator
        if estimator is None:
            estimator = (
                NaiveBayes()
                if task.target.n_classes
                else make_pipeline(PrincipalComponents("all"), RidgeCV(np.logspace(-1, 4, 6)))
            )
        order, ranks = consensus(task, self.random_state)
        self.sizes_ = _sizes(max(len(task.forced), 1), task.n_columns) if task.size is None else np.array([task.size])
        folds = make_folds(self.cv, task.target, task.groups, self.random_state)
        totals = np.zeros(len(self.sizes_))
        for k in task.work.steps(len(folds), "cross-validating"):
            train, test = folds[k]
            inner, _ = consensus(
                Task(task.table.take(train), task.target.take(train), None, task.forced, task.work), self.random_state
            )
            totals += len(test) * prefix_scores(
                estimator, task.table, task.target, inner, [folds[k]], self.sizes_, self.scoring, task.work
            )
        self.cv_scores_ = totals / sum(len(test) for _, test in folds)
        return Ranking(
            order, 1 / ranks[order], self.sizes_[np.argmax(self.cv_scores_ >= self.cv_scores_.max() - TOLERANCE)]
        )

    def _why(self, j: int) -> str:
        return f"its typical rank among the methods is {1 / self.scores_[j]:.3g}"


def _sizes(least: int, most: int) -> np.ndarray:
    sizes = [least]
    while sizes[-1] < most:
        sizes.append(min(most, sizes[-1] + 1 if sizes[-1] < EVERY_SIZE_UP_TO else int(sizes[-1] * SIZE_GROWTH)))
    return np.array(sizes)
