"""Choosing how many of a ranking's features to keep, by cross-validation (Hall and Holmes, 2003, section 3)."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from featsift.learners.base import Learner
from featsift.learners.metrics import INFORMATION
from featsift.learners.subsets import best_size, chance_gain, prefix_scores
from featsift.selectors.adapters import Adapted
from featsift.selectors.base import Ranking, Selector, Task
from featsift.selectors.components import PrincipalComponents
from featsift.selectors.wrapper import LearnerSelector
from featsift.table.encode import encode
from featsift.table.store import Table


class RankCV(LearnerSelector):
    """Rank the features once, then keep the prefix with which the estimator cross-validates best.

    The ranking has seen every inner fold, so `cv_scores_` flatters, above all on wide data. `AutoSelect` ranks again
    in each fold.

    Parameters
    ----------
    ranker : selector
        One of ours, whose own size, if set, is the largest tried; `PrincipalComponents`, whose components are then the
        features; or any estimator that has `scores_`, `ranking_` or `feature_importances_` once fitted.
    estimator : classifier or regressor
    n_features_to_select : int, float, "all" or None
        A count or a fraction of the columns, which is then the only size tried. None lets cross-validation choose.
    cv : int, splitter, iterable of splits or None
        A number gives shuffled, stratified folds, and None five unshuffled ones.
    sizes : list of int or None
        The sizes to try besides the whole ranking. None tries every size.
    random_state : int, RandomState or None
        Seeds the folds. An integer also seeds another library's ranker or estimator that has no seed of its own.
    scoring : str, callable or None
        A scikit-learn scorer, or "information": the bits per row by which the held-out probabilities beat guessing.
        That is the default for classes, and R² is for a numeric target.
    as_published : bool
        The paper's rules, for a ranker of ours too. The default score is accuracy, and `cv=None` is unstratified.
    categorical_features : "from_dtype", "all", or column names, numbers or a mask
        Columns of numbers to take as categories. Text, booleans and Categoricals always are.
    always_keep : column names, numbers or a mask
        Ranked first, and counted in the size.
    n_jobs : int or None
        Threads, or processes for another library's estimator. None uses every core; any number gives the same result.
    progress : bool
        Whether a fit that passes two seconds shows a bar.

    Attributes
    ----------
    ranker_ : the fitted ranker
    sizes_, cv_scores_ : ndarray
        The sizes tried, and their scores.
    order_, scores_ : ndarray
        The ranker's column numbers, best first, and its scores by column.
    n_features_ : int
        How many of `order_` are kept.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featsift import InfoGain, NaiveBayes
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> RankCV(InfoGain(), NaiveBayes()).fit(X, y).get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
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

    def _fit_ranker(self, task: Task) -> tuple[Selector | PrincipalComponents, Table]:
        """Return the fitted ranker, and the table as it reads it. Its `always_keep` joins the task's."""
        ours = isinstance(self.ranker, Selector | PrincipalComponents)
        ranker = clone(self.ranker) if ours else Adapted(self._seeded(self.ranker))
        table = encode(task.table, ranker.categorical_features)
        ranker.n_jobs = self.n_jobs if ranker.n_jobs is None else ranker.n_jobs
        if isinstance(ranker, Selector):
            ranker.n_features_to_select = ranker.n_features_to_select or "all"
            ranker.progress &= self.progress
            if self.as_published and hasattr(ranker, "as_published"):
                ranker.as_published = True
            own = table.schema.find(() if ranker.always_keep is None else ranker.always_keep, "always_keep")
            task.forced = np.array(list(dict.fromkeys([*task.forced, *own])), np.int64)
            if len(task.forced):
                ranker.always_keep = table.names[task.forced].tolist()
        elif len(task.forced):
            raise ValueError("always_keep names columns, but principal components replace them all.")
        extra = {"groups": task.groups} if task.groups is not None and has_fit_parameter(ranker, "groups") else {}
        ranker.fit(table, task.target, **extra)
        self.ranker_ = ranker if ours else ranker.estimator_
        if not ours and not ranker.ordered_:
            raise ValueError(f"{type(self.ranker).__name__} gives no ranking, only a subset.")
        return ranker, table

    def _rank(self, task: Task) -> Ranking:
        ranker, table = self._fit_ranker(task)
        order = ranker.order_[: ranker.n_features_]
        scores, estimator = ranker.scores_[order], self._seeded(self.estimator)
        features: Any = table
        if isinstance(ranker, PrincipalComponents):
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
        folds, scoring = self._folds(task), self._scoring(task)
        self.cv_scores_ = prefix_scores(estimator, features, task.target, order, folds, self.sizes_, scoring, task.work)
        curve = self.cv_scores_
        if scoring == INFORMATION:  # a size that comes within chance of the best ties with it
            enough = np.fmax.reduce(curve) - chance_gain(curve, table.n_rows, task.n_columns)
            curve = np.minimum(curve, enough)
        return Ranking(order, scores, best_size(curve, self.sizes_))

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
