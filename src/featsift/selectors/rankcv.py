"""Choosing how many of a ranking's features to keep, by cross-validation (Hall and Holmes, 2003, section 3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from featsift.kernels.basics import descending
from featsift.learners.base import Learner
from featsift.learners.folds import make_folds
from featsift.learners.subsets import best_size, prefix_scores
from featsift.measures.orders import put_first, scores_of
from featsift.selectors.base import Ranking, Selector, Task
from featsift.selectors.components import PrincipalComponents
from featsift.selectors.wrapper import LearnerSelector
from featsift.table.encode import encode


class RankCV(LearnerSelector):
    """Rank the features once, then keep the prefix with which the estimator cross-validates best.

    The ranking has seen every inner fold, so `cv_scores_` flatters, above all on wide data. `AutoSelect` ranks again
    in each fold.

    Parameters
    ----------
    ranker : selector
        One of ours, whose own size, if set, is the largest tried; `PrincipalComponents`, whose components are then the
        features; or any estimator that has `scores_`, `ranking_` or `feature_importances_` once fitted.
    estimator, cv, scoring, random_state
        As for `Wrapper`.
    sizes : list of int or None
        The sizes to try besides the whole ranking. None tries every size.

    Attributes
    ----------
    ranker_ : the fitted ranker
    sizes_, cv_scores_ : ndarray
        The sizes tried, and their scores.
    """

    def __init__(
        self,
        ranker: Any,
        estimator: Any,
        n_features_to_select: int | float | str | None = None,
        *,
        cv: Any = 10,
        sizes: Sequence[int] | None = None,
        random_state: Any = 0,
        scoring: Any = None,
        as_published: bool = False,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.ranker = ranker
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.cv = cv
        self.sizes = sizes
        self.random_state = random_state
        self.scoring = scoring
        self.as_published = as_published
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def _rank(self, task: Task) -> Ranking:
        ranker, table = clone(self.ranker), task.table
        ours = isinstance(ranker, Selector | PrincipalComponents)
        if ours:
            table = encode(table, ranker.categorical_features)
            ranker.n_jobs = self.n_jobs if ranker.n_jobs is None else ranker.n_jobs
        if isinstance(ranker, Selector):
            ranker.n_features_to_select = ranker.n_features_to_select or "all"
            ranker.progress &= self.progress
            own = table.schema.find(() if ranker.always_keep is None else ranker.always_keep, "always_keep")
            task.forced = ranker.always_keep = np.array(list(dict.fromkeys([*task.forced, *own])), np.int64)
        extra = {"groups": task.groups} if task.groups is not None and has_fit_parameter(ranker, "groups") else {}
        self.ranker_ = ranker.fit(
            *((table, task.target) if ours else (table.to_data(), task.target.to_data())), **extra
        )
        order, scores = _ranking_of(ranker, task.forced)
        estimator = self.estimator
        features: Any = table
        if isinstance(ranker, PrincipalComponents):
            if len(task.forced):
                raise ValueError("always_keep names columns, but principal components replace them all.")
            features = ranker.transform(table)
            if isinstance(estimator, Learner):
                estimator = clone(estimator).set_params(categorical_features="from_dtype")
        if task.size is not None and task.size > len(order):
            raise ValueError(f"n_features_to_select is {task.size}, but the ranker gave only {len(order)} features.")
        self.sizes_ = np.arange(max(len(task.forced), 1), len(order) + 1)
        if task.size is not None:
            self.sizes_ = np.array([task.size])
        elif self.sizes is not None:
            self.sizes_ = np.intersect1d(self.sizes_, [*self.sizes, len(order)])
        if not len(order):
            self.cv_scores_ = np.empty(0)
            return Ranking(order, scores, 0)
        folds = make_folds(self.cv, task.target, task.groups, self.random_state)
        self.cv_scores_ = prefix_scores(
            estimator, features, task.target, order, folds, self.sizes_, self.scoring, task.work
        )
        return Ranking(order, scores, best_size(self.cv_scores_, self.sizes_))

    @property
    def _projects(self) -> bool:
        check_is_fitted(self)
        return isinstance(self.ranker_, PrincipalComponents)

    def _n_candidates(self) -> int:
        return self.ranker_.n_features_ if isinstance(self.ranker_, PrincipalComponents) else self.n_features_in_

    def transform(self, X: Any) -> Any:
        """Return the kept columns, or the kept components."""
        if self._projects:
            return np.asarray(self.ranker_.transform(self._new_table(X)))[:, : self.n_features_]
        return super().transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        if self._projects:
            return self.ranker_.get_feature_names_out(input_features)[: self.n_features_]
        return super().get_feature_names_out(input_features)

    def summary(self) -> pd.DataFrame:
        """Return the ranker's summary, with what cross-validation kept."""
        check_is_fitted(self)
        if not hasattr(self.ranker_, "summary"):
            return super().summary()
        summary = self.ranker_.summary()
        return summary.assign(kept=np.arange(len(summary)) < self.n_features_)

    def _why(self, j: int) -> str:
        return f"{type(self.ranker_).__name__} scores it {self.scores_[j]:.3g}"


def _ranking_of(ranker: Any, forced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a fitted ranker's features, best first, and their scores in that order."""
    if isinstance(ranker, Selector | PrincipalComponents):
        order = ranker.order_[: ranker.n_features_]
        return order, ranker.scores_[order]
    scores = scores_of(ranker)
    if scores is None:
        raise ValueError(
            f"{type(ranker).__name__} gives no ranking: it has no scores_, ranking_ or feature_importances_."
        )
    order = put_first(forced, descending(scores))
    return order, scores[order]
