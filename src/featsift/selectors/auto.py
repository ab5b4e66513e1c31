"""A selector that needs neither a method nor a size."""

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from featsift.kernels.work import Work
from featsift.learners.base import Learner
from featsift.learners.folds import Folds, make_folds
from featsift.learners.models import MODEL_NAMES, TargetScale
from featsift.learners.subsets import target_for
from featsift.measures.orders import put_first
from featsift.selectors.automatic import rows
from featsift.selectors.automatic.candidates import Candidates, make_candidates
from featsift.selectors.automatic.pool import Observations, Pool, make_pool
from featsift.selectors.automatic.ranking import gains_along, rank_members, style_for
from featsift.selectors.automatic.sizes import RankedFold, SizeSearch, search_sizes, thread_pools
from featsift.selectors.base import Ranking, Selector, Task
from featsift.table.encode import encode
from featsift.table.target import Target

RANKING_NS = 1e8


class AutoSelect(Selector):
    """Choose the features, and how many, for the model that will use them.

    Every column is screened alone and in pairs. The best few hundred are ranked by stepwise regression and, for trees,
    by elimination with boosting, with the first places going to whichever contender lowers the held-out error most.
    The size follows the model's cross-validated score, with the features ranked again inside each fold. Of sizes that
    score alike it takes a short one, unless few rows leave much unexplained, where a longer list is safer.

    Parameters
    ----------
    estimator : "trees", "linear", classifier, regressor or None
        The model to select for. None and "trees" mean boosted trees, and "linear" logistic or ridge regression.
    n_features_to_select : int, float, "all" or None
        A count, a fraction of the columns, or all of them. None chooses the size, which takes most of the time.
    cv : int, splitter or iterable of splits
        The folds that choose the size. A number gives shuffled, stratified folds that keep `groups` whole.
    sizes : list of int or None
        The only sizes to choose among, in which a group of columns counts once. One that is too large means all.
    scoring : str, callable or None
        The score that chooses the size. None is R² for a numeric target. For classes it is AUC with "trees" and
        "linear", and with an estimator accuracy, or held-out information if one class has most of the rows.
    random_state : int, RandomState or None
        Seeds the folds and the search.
    target_type : "auto", "classes" or "numeric"
        Read only when there is no estimator to say.
    feature_groups : lists of columns, a dict of such lists, a label for each column, or None
        Columns that stay or go together, such as the indicators of one category. A column that is in no list, or whose
        label is None, stands alone.
    categorical_features : "from_dtype", "all", or column names, numbers or a mask
        Columns of numbers to take as categories. Text, booleans and Categoricals always are.
    always_keep : column names, numbers or a mask
        Ranked first, with the rest of their groups, and counted in the size.
    n_jobs : int or None
        Threads. None uses every core; the result is the same for any number.
    progress : bool
        Whether a fit that passes two seconds shows a bar.

    Attributes
    ----------
    order_ : ndarray
        All column numbers, best first. The first `n_features_` are kept.
    n_features_ : int
        How many are kept.
    scores_ : ndarray
        By column, 1 / its rank.
    gains_ : ndarray
        By column, the share of the target's variance (for classes, of the Brier score) that it explained on held-out
        rows when it was added; NaN for those that are not kept, are past the first 100, or failed the screen. A group's
        columns share its gain equally.
    sizes_, cv_scores_ : ndarray
        The sizes tried, and their scores. A size that was given is not scored: its score is NaN.
    n_features_in_ : int
        The number of columns in `fit`.
    feature_names_in_ : ndarray
        Their names, if they are all text.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(500, 20))
    >>> y = X[:, 3] * X[:, 7] > 0  # neither column tells anything alone
    >>> AutoSelect().fit(X, y).get_support(indices=True).tolist()
    [3, 7]
    >>> AutoSelect("linear", 2).fit(X, 2 * X[:, 5] - X[:, 0]).summary()["gain"].head(2).round(1).to_dict()
    {'x5': 0.8, 'x0': 0.2}
    """

    def __init__(
        self,
        estimator: Any = None,
        n_features_to_select: int | float | str | None = None,
        *,
        cv: Any = 5,
        sizes: Sequence[int] | None = None,
        random_state: Any = 0,
        scoring: Any = None,
        target_type: str = "auto",
        feature_groups: Any = None,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.estimator = estimator
        self.n_features_to_select = n_features_to_select
        self.cv = cv
        self.sizes = sizes
        self.random_state = random_state
        self.scoring = scoring
        self.target_type = target_type
        self.feature_groups = feature_groups
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Rank the columns of X. Rows of one of the `groups` are never on both sides of a split."""
        task = self._task(X, y)
        if isinstance(self.estimator, Learner):
            task = replace(task, table=encode(task.table, self.estimator.categorical_features))
        if groups is not None and len(groups) != len(task.target):
            raise ValueError(f"groups has {len(groups)} entries, but there are {len(task.target)} rows.")
        with thread_pools().limit(limits=1):  # the last digits of a matrix product can depend on its threads
            return self._fit(rows.WeightedTask(**vars(task) | {"groups": groups}, sample_weight=sample_weight))

    @property
    def _model(self) -> Any:
        model = "trees" if self.estimator is None else self.estimator
        if not (model in MODEL_NAMES if isinstance(model, str) else hasattr(model, "fit")):
            raise ValueError(f'estimator must be "trees", "linear" or an estimator, not {model!r}.')
        return model

    def _target(self, y: Any) -> Target:
        return Target.from_data(y, self.target_type) if isinstance(self._model, str) else target_for(self._model, y)

    def _rank(self, task: Any) -> Ranking:
        candidates = make_candidates(task.table.schema, self.feature_groups, task.forced)
        groups = None if task.groups is None else pd.factorize(np.asarray(task.groups), use_na_sentinel=False)[0]
        sample = Observations(task.table, task.target, rows.checked_weights(task.sample_weight, task.target), groups)
        folds = [] if task.size else make_folds(self.cv, task.target, task.groups, self.random_state)
        sample, folds = rows.spell_out_counts(sample, folds)
        seed, style = int(check_random_state(self.random_state).randint(2**31)), style_for(self._model)

        pool = _pool_of(sample, np.arange(len(sample.target)), candidates, style, seed, task)
        order, search = rank_members(pool, style, seed, Work(self.n_jobs), thorough=True)
        ranked = pool.in_full(order)
        if task.size:
            kept = candidates.fitting(ranked, task.size)
            self.sizes_, self.cv_scores_ = np.array([candidates.widths[kept].sum()]), np.full(1, np.nan)
        else:
            found = self._search_sizes(sample, folds, candidates, seed, task)
            self.sizes_, self.cv_scores_ = np.cumsum(candidates.widths[ranked])[found.sizes - 1], found.scores
            kept = ranked[: found.best]

        gains = np.full(len(ranked), np.nan)
        gains[kept] = gains_along(search, pd.Index(pool.members).get_indexer(kept))
        self.gains_ = (gains / candidates.widths)[candidates.of_column]
        first_columns = np.unique(candidates.of_column, return_index=True)[1][pool.members].tolist()
        self._partners = {first_columns[member]: first_columns[other] for member, other in pool.partners.items()}
        columns = put_first(task.forced, candidates.columns(put_first(kept, ranked)))
        return Ranking(columns, 1 / np.arange(1, len(columns) + 1), candidates.widths[kept].sum())

    def _search_sizes(
        self, sample: Observations, folds: Folds, candidates: Candidates, seed: int, task: Task
    ) -> SizeSearch:
        if not folds:
            raise ValueError("No fold has rows with a weight above zero on both sides.")
        if isinstance(self.cv, Integral):
            folds = rows.enough_folds(folds, sample.target)
        by_auc = isinstance(self._model, str) and self.scoring is None  # which the classes' shares do not change
        sample, folds = rows.bounded_folds(sample, folds, seed, balance=by_auc)
        style = style_for(self._model)

        def rank(k: int) -> RankedFold:
            pool = _pool_of(sample, folds[k][0], candidates, style, seed, task)
            order, _ = rank_members(pool, style, seed, Work(1), thorough=False)
            return RankedFold(*folds[k], pool.in_full(order))

        ranked = task.work.each(rank, len(folds), RANKING_NS, "ranking in folds")
        return search_sizes(self._model, self.scoring, self.sizes, sample, ranked, candidates, task.work)

    def _details(self) -> dict[str, Any]:
        return {"gain": self.gains_}

    def _why(self, j: int) -> str:
        gain = self.gains_[j]
        if np.isnan(gain):
            return (
                "kept, but too far down the list for its gain to be measured"
                if self.get_support()[j]
                else "ranked below the size that was kept"
            )
        why = f"explains {gain:.1%} more of the target" if gain >= 0.0005 else "adds little by itself"
        together = j in self._partners and self.get_support()[self._partners[j]]
        return f"{why}; matters together with {self._schema.names[self._partners[j]]}" if together else why


def _pool_of(sample: Observations, some: np.ndarray, candidates: Candidates, style: str, seed: int, task: Task) -> Pool:
    some = rows.at_most(some, sample.target, seed, balance=True)
    if not np.array_equal(some, np.arange(len(sample.target))):
        sample = sample.take(some)
    if sample.target.is_numeric:
        sample = sample._replace(target=Target(TargetScale.of(sample.target.codes).forward(sample.target.codes), None))
    return make_pool(sample, candidates, seed, task.work, wide=style == "linear")
