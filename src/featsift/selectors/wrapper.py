"""The wrapper: forward selection by the learner's own cross-validated score (Hall and Holmes, 2003, section 2.6)."""

from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from featsift.learners.base import Learner
from featsift.learners.bayes import NaiveBayes
from featsift.learners.folds import Folds, make_folds
from featsift.learners.metrics import INFORMATION
from featsift.learners.subsets import (
    SubsetScorer,
    best_size,
    chance_gain,
    comparable,
    target_for,
    ties_for_best,
)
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

    def _folds(self, task: Task, n_repeats: int = 1) -> Folds:
        return make_folds(
            self.cv, task.target, task.groups, self.random_state, n_repeats, as_published=self.as_published
        )

    def _scoring(self, task: Task) -> Any:
        by_default = self.scoring is None and not self.as_published and not task.target.is_numeric
        return INFORMATION if by_default else self.scoring

    def _seeded(self, estimator: Any) -> Any:
        """Give `random_state` to the parts of an estimator that have no seed, so that its fits repeat."""
        if self.as_published or isinstance(estimator, Learner) or not isinstance(self.random_state, Integral):
            return estimator
        unset = [name for name, value in estimator.get_params().items() if value is None]
        seeds = {name: int(self.random_state) for name in unset if name.split("__")[-1] == "random_state"}
        return clone(estimator).set_params(**seeds)


class CrossValidation(Criterion):
    """A candidate scores what the estimator does with it and the columns picked so far."""

    def __init__(self, estimator: Any, task: Task, folds: Folds, scoring: Any) -> None:
        self.scorer = SubsetScorer(estimator, task.table, task.target, folds, scoring, task.work, revisits=True)
        self.task, self.folds, self.scoring = task, folds, scoring
        self.base = np.empty(0, np.int64)
        self.evidence = np.full(task.n_columns, np.nan)  # naive Bayes's information from each column alone

    def score(self, candidates: np.ndarray) -> np.ndarray:
        scores = comparable(self.scorer.score(self.base, _jobs(len(self.base), candidates)))
        winner, by_column = self._winner(candidates, scores), np.full(self.task.n_columns, -np.inf)
        by_column[candidates[winner]] = scores[winner]
        return by_column

    def _winner(self, candidates: np.ndarray, scores: np.ndarray) -> int:
        """Return the best candidate's place. A constant column can score as well as any, but is not picked first."""
        eligible = np.arange(len(candidates))
        while len(eligible):
            places = eligible[ties_for_best(scores[eligible])]
            if len(places) > 1 and self.scoring == INFORMATION:
                places = places[ties_for_best(self._evidence(candidates[places]))]
            if len(self.base) or not self.task.table.is_constant(candidates[places[0]]):
                return places[0]
            eligible = eligible[eligible != places[0]]
        return 0

    @cached_property
    def _bayes(self) -> SubsetScorer:
        task = self.task
        return SubsetScorer(NaiveBayes(), task.table, task.target, self.folds, INFORMATION, task.work, revisits=False)

    def _evidence(self, columns: np.ndarray) -> np.ndarray:
        if len(unknown := columns[np.isnan(self.evidence[columns])]):
            self.evidence[unknown] = self._bayes.score(self.base[:0], _jobs(0, unknown))
        return self.evidence[columns]

    def add(self, j: int) -> None:
        self.base = np.append(self.base, j)

    def enough(self, scores: list[float]) -> int | None:
        if not scores:
            return None
        least = max(len(self.task.forced), 1)
        curve, sizes = np.array(scores[least - 1 :]), np.arange(least, len(scores) + 1)
        if self.scoring == INFORMATION:  # each step picks the luckiest column, so each must gain more than chance
            curve -= sizes * chance_gain(curve, self.task.table.n_rows, self.task.n_columns)
        best = best_size(curve, sizes)
        return best if len(scores) >= min(best + PATIENCE, self.task.n_columns) else None


def _jobs(n_shared: int, columns: np.ndarray) -> np.ndarray:
    jobs = np.empty((len(columns), 2), np.int64)
    jobs[:, 0], jobs[:, 1] = n_shared, columns
    return jobs


class Wrapper(LearnerSelector):
    """Add the feature with which the estimator cross-validates best, again and again.

    `NaiveBayes` and `C45` are scored incrementally, with the same result as refitting. Any other estimator is refitted
    on the columns as they were given, or inside `Encoded` if it refuses their text or missing values.

    Parameters
    ----------
    estimator : classifier or regressor
    n_features_to_select : int, float, "all" or None
        A count, a fraction of the columns, or a full ranking. None stops once five steps have gained nothing, and
        keeps the best prefix.
    cv : int, splitter, iterable of splits or None
        Every subset meets the same folds. A number gives shuffled, stratified folds, and None five unshuffled ones.
    n_repeats : int
        How many times a number of folds is drawn.
    random_state : int, RandomState or None
        Seeds the folds. An integer also seeds an estimator that has no seed of its own.
    scoring : str, callable or None
        A scikit-learn scorer, or "information": the bits per row by which the held-out probabilities beat guessing.
        That is the default for classes, and R² is for a numeric target.
    as_published : bool
        The paper's rules: the default score is accuracy, the earlier column wins a tie, and `cv=None` is unstratified.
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
    order_ : ndarray
        Column numbers in the order of their picking.
    n_features_ : int
        How many of them are kept.
    scores_ : ndarray
        By column, the score once it was added; NaN for those that were not picked.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from featsift import NaiveBayes
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> Wrapper(NaiveBayes()).fit(X, y).get_feature_names_out().tolist()
    ['petal length (cm)', 'petal width (cm)']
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
        folds = self._folds(task, self.n_repeats)
        return forward(task, CrossValidation(self._seeded(self.estimator), task, folds, self._scoring(task)), task.size)

    def _why(self, j: int) -> str:
        return f"the learner scores {self.scores_[j]:.4g} once it is added"
