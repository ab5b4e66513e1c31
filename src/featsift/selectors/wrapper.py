"""The wrapper: forward selection by the learner's own cross-validated score (Hall and Holmes, 2003, section 2.6)."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from featsift.learners.folds import make_folds
from featsift.learners.subsets import SubsetScorer, best_size, comparable, target_for
from featsift.selectors.base import Ranking, Selector, Task
from featsift.selectors.search import Criterion, forward
from featsift.table.target import Target

PATIENCE = 5


class LearnerSelector(Selector):
    """A selector that cross-validates an estimator."""

    estimator: Any
    cv: Any
    scoring: Any
    random_state: Any

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Rank the columns of X. Folds never split `groups`."""
        return self._fit(replace(self._task(X, y), groups=groups))

    def _target(self, y: Any) -> Target:
        return target_for(self.estimator, y)


class Accuracy(Criterion):
    blind = True

    def __init__(self, scorer: SubsetScorer, task: Task) -> None:
        self.scorer, self.n_columns, self.n_forced = scorer, task.n_columns, len(task.forced)
        self.base = np.empty(0, np.int64)

    def score(self, candidates: np.ndarray) -> np.ndarray:
        scores, jobs = np.empty(self.n_columns), np.empty((len(candidates), 2), np.int64)
        jobs[:, 0], jobs[:, 1] = len(self.base), candidates
        scores[candidates] = comparable(self.scorer.score(self.base, jobs))
        return scores

    def add(self, j: int) -> None:
        self.base = np.append(self.base, j)

    def enough(self, scores: list[float]) -> int | None:
        if not scores:
            return None
        least = max(self.n_forced, 1)
        best = best_size(np.array(scores[least - 1 :]), np.arange(least, len(scores) + 1))
        return best if len(scores) in (best + PATIENCE, self.n_columns) else None


class Wrapper(LearnerSelector):
    """Add the feature with which the estimator scores best.

    By default it keeps the best prefix, once five steps have gained nothing.
    `NaiveBayes` and `C45` are scored incrementally, with the same result as refitting. Any other estimator is refitted,
    on the columns as they were given.

    Parameters
    ----------
    estimator : classifier or regressor
    cv : int, splitter or iterable of splits
        Every subset meets the same folds. A number gives stratified folds, shuffled `n_repeats` times.
    scoring : str, callable or None
        A scikit-learn scorer. The default is accuracy, or R² for a regressor, over all test rows together.
    """

    def __init__(
        self,
        estimator: Any,
        n_features_to_select: int | float | str | None = None,
        *,
        cv: Any = 5,
        n_repeats: int = 1,
        random_state: Any = 0,
        scoring: Any = None,
        as_published: bool = False,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.cv = cv
        self.n_repeats = n_repeats
        self.random_state = random_state
        self.scoring = scoring
        self.as_published = as_published
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def _rank(self, task: Task) -> Ranking:
        folds = make_folds(self.cv, task.target, task.groups, self.random_state, self.n_repeats)
        scorer = SubsetScorer(self.estimator, task.table, task.target, folds, self.scoring, task.work, revisits=True)
        return forward(task, Accuracy(scorer, task), task.size)

    def _why(self, j: int) -> str:
        return f"the learner scores {self.scores_[j]:.4g} once it is added"
