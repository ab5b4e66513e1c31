"""Selectors whose ranking comes from elsewhere: from another library's estimator, or from an earlier fit."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.feature_selection import RFE
from sklearn.utils.validation import has_fit_parameter

from featsift.kernels.basics import descending
from featsift.learners.encoded import Encoder
from featsift.measures.orders import put_first
from featsift.selectors.base import Ranking, Selector, Task
from featsift.table.encode import encode_like


class Adapted(Selector):
    """Another library's estimator as one of our selectors.

    It is fitted on floats with no missing value, a column for each feature. Its ranking is the first that it has of
    `order_`, `ranking_`, `scores_` and `feature_importances_`. With only `get_support()`, it has a subset and no order.

    Parameters
    ----------
    estimator : scikit-learn estimator
    n_features_to_select : int, float, "all" or None
        How much of the ranking to keep. None keeps what the estimator keeps by itself.
    categorical_features, always_keep, n_jobs, progress
        As for any selector.

    Attributes
    ----------
    estimator_ : the fitted estimator
    ordered_ : bool
        Whether it gave a ranking. If not, its subset is kept whatever size was asked for.
    """

    target_type = "auto"

    def __init__(
        self,
        estimator: Any,
        n_features_to_select: int | float | str | None = None,
        *,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, groups: Any = None, X_unlabeled: Any = None) -> Self:
        """Fit the estimator, with `groups` and `X_unlabeled` if it takes them."""
        task = self._task(X, y)
        unlabelled = None if X_unlabeled is None else encode_like(X_unlabeled, task.table.schema)
        return self._fit(replace(task, groups=groups, unlabelled=unlabelled))

    def _rank(self, task: Task) -> Ranking:
        estimator = self.estimator_ = self._fitted(task)
        name, scores = type(estimator).__name__, _scores_of(estimator)
        kept = np.flatnonzero(estimator.get_support()) if hasattr(estimator, "get_support") else None
        self.ordered_ = hasattr(estimator, "order_") or scores is not None
        if hasattr(estimator, "order_"):
            order = np.asarray(estimator.order_, np.int64)
        elif scores is None and kept is None:
            raise ValueError(f"{name} gives no ranking: it needs scores_, order_, ranking_ or get_support() after fit.")
        elif task.size is None and kept is None:
            raise ValueError(f"{name} ranks the features, but keeps no subset by itself. Give it sizes.")
        else:
            order = np.asarray(kept) if scores is None else descending(scores)
        if task.size is None and kept is not None:
            order = order[np.isin(order, kept)]
        order = put_first(task.forced, order)[: task.size if self.ordered_ else None]
        return Ranking(order, np.nan if scores is None else scores[order], len(order))

    def _fitted(self, task: Task) -> Any:
        estimator = clone(self.estimator)
        if task.size and type(estimator) is RFE and estimator.n_features_to_select is None:
            estimator.n_features_to_select = 1  # the features that it keeps tie for first place
        encoder, extra = Encoder(one_hot=False).fit(task.table), {}
        if task.groups is not None and has_fit_parameter(estimator, "groups"):
            extra["groups"] = task.groups
        if has_fit_parameter(estimator, "X_unlabeled"):
            extra["X_unlabeled"] = None if task.unlabelled is None else encoder.transform(task.unlabelled)
        estimator.fit(encoder.transform(task.table), np.asarray(task.target.to_data()), **extra)
        return estimator

    def _why(self, j: int) -> str:
        return f"{type(self.estimator_).__name__} scores it {self.scores_[j]:.3g}"


def _scores_of(ranker: Any) -> np.ndarray | None:
    """Return what another library's fitted ranker makes of each column, higher being better, if it tells."""
    for name, sign in (("ranking_", -1), ("scores_", 1), ("feature_importances_", 1)):
        if hasattr(ranker, name):
            return np.nan_to_num(
                sign * np.asarray(getattr(ranker, name), float), nan=-1e300, posinf=1e300, neginf=-1e300
            )
    return None


class FixedOrder(Selector):
    """A ranking that is already known, as column numbers. It lets several `RankCV`s share one fit of their ranker.

    `always_keep` and `categorical_features` are those of that ranker.
    """

    target_type = "auto"

    def __init__(self, order: np.ndarray, *, always_keep: Any = None, categorical_features: Any = "from_dtype") -> None:
        self.order = order
        self.always_keep = always_keep
        self.categorical_features = categorical_features
        self.n_features_to_select, self.n_jobs, self.progress = None, 1, False

    def _rank(self, task: Task) -> Ranking:
        return Ranking(self.order, np.nan, len(self.order))
