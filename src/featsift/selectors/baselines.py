"""The rankings that people use today, to compare with: forest importance, boosted gain, the lasso."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn import ensemble
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import lars_path

from featsift.kernels.basics import descending
from featsift.learners.encoded import Encoder
from featsift.learners.inputs import ModelInputs, outputs_of
from featsift.selectors.automatic.rows import WeightedTask, at_most, checked_weights
from featsift.selectors.automatic.screening import screen
from featsift.selectors.base import Ranking, Selector, Task, by_score

MOST_ROWS_A_TREE = 5000
MOST_COLUMNS_A_SPLIT = 100  # scikit-learn's trees sort each column that a node tries
MOST_LASSO_CELLS = 1 << 23
LEAST_LASSO_STEPS = 60

_DOCS = """

    Parameters
    ----------
    n_features_to_select : int, float, "all" or None
        A count, a fraction of the columns, or all of them. None keeps the better half.
    random_state : int
        Seeds the model, and the sample of a tall table.
    target_type : "auto", "classes" or "numeric"
        The kind of the target.
    categorical_features : "from_dtype", "all", or column names, numbers or a mask
        Columns of numbers to take as categories.
    always_keep : column names, numbers or a mask
        Ranked first, and counted in the size. The model does not know of them.
    n_jobs : int or None
        Threads. None uses every core.
    progress : bool
        Whether a fit that passes two seconds shows a bar.

    Attributes
    ----------
    order_, scores_ : ndarray
        All column numbers, best first; and the scores by column.
    n_features_, n_features_in_ : int
        How many columns are kept, and how many there are.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 5))
    >>> {name}(1).fit(X, X[:, 3] > 0).get_support(indices=True).tolist()
    [3]
    """


class Baseline(Selector):
    """Ranks by `_scores`, on at most 30,000 rows."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = (cls.__doc__ or "").rstrip() + _DOCS.format(name=cls.__name__)

    def __init__(
        self,
        n_features_to_select: int | float | str | None = None,
        *,
        random_state: int = 0,
        target_type: str = "auto",
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.random_state = random_state
        self.target_type = target_type
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Rank the columns of X: an array, a DataFrame or a sparse matrix."""
        return self._fit(WeightedTask(**vars(self._task(X, y)), sample_weight=sample_weight))

    def _rank(self, task: Any) -> Ranking:
        weights = checked_weights(task.sample_weight, task.target)
        rows = at_most(np.flatnonzero(weights), task.target, self.random_state, balance=True)
        if len(rows) < len(weights):
            task.table, task.target = task.table.take(rows), task.target.take(rows)
        return by_score(task, np.nan_to_num(self._scores(task, weights[rows] / weights[rows].mean())))

    def _scores(self, task: Task, weights: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _why(self, j: int) -> str:
        return f"{type(self).__name__} scores it {self.scores_[j]:.3g}"


def _importances(model: Any, task: Task, weights: np.ndarray) -> np.ndarray:
    codes = Encoder(one_hot=False).fit(task.table).transform(task.table)
    return model.fit(codes, task.target.codes, weights if np.ptp(weights) else None).feature_importances_


class ForestImportance(Baseline):
    """The impurity importance of a random forest of 100 trees, each on at most 5,000 rows.

    A split tries the square root of the number of columns; for a numeric target, a third of them up to 100.
    """

    def _scores(self, task: Task, weights: np.ndarray) -> np.ndarray:
        numeric, third = task.target.is_numeric, min(max(task.n_columns // 3, 1), MOST_COLUMNS_A_SPLIT)
        model = (ensemble.RandomForestRegressor if numeric else ensemble.RandomForestClassifier)(
            max_features=third if numeric else "sqrt",
            max_samples=min(len(weights), MOST_ROWS_A_TREE),
            n_jobs=task.work.threads,
            random_state=self.random_state,
        )
        return _importances(model, task, weights)


class BoostedGain(Baseline):
    """The total gain of 40 rounds of gradient boosting, by trees of 12 leaves, each on at most 5,000 rows.

    A split tries half of the columns, up to 100.
    """

    def _scores(self, task: Task, weights: np.ndarray) -> np.ndarray:
        kind = ensemble.GradientBoostingRegressor if task.target.is_numeric else ensemble.GradientBoostingClassifier
        model = kind(
            n_estimators=40,
            learning_rate=0.2,
            max_depth=None,
            max_leaf_nodes=12,
            min_samples_leaf=5 if len(weights) < 400 else 20,
            max_features=min(max(task.n_columns // 2, 1), MOST_COLUMNS_A_SPLIT),
            subsample=min(1.0, MOST_ROWS_A_TREE / len(weights)),
            random_state=self.random_state,
        )
        return _importances(model, task, weights)


class LassoPath(Baseline):
    """The order of entry on the lasso's path, for standardised columns and indicators.

    The score is the largest penalty at which a column is in the model, for any class against the rest. Of a table with
    over 8 million cells, only the columns with the most evidence alone take part.
    """

    def _scores(self, task: Task, weights: np.ndarray) -> np.ndarray:
        outputs = outputs_of(task.target)
        outputs = outputs - np.average(outputs, axis=0, weights=weights)
        evidence = screen(task.table, outputs * weights[:, None], task.work).evidence
        columns = np.sort(descending(np.maximum(evidence, -1e9))[: MOST_LASSO_CELLS // len(weights)])
        inputs = (encoder := ModelInputs()).fit_transform(task.table.select(columns), task.target).T
        matrix = (inputs - np.average(inputs, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
        n_steps, entry = max(LEAST_LASSO_STEPS, 2 * min(task.size or 0, 250)), np.zeros(task.n_columns)
        for output in outputs.T * np.sqrt(weights):
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # indicators are collinear
                penalties, _, path = lars_path(matrix, output, method="lasso", max_iter=n_steps)
            np.maximum.at(
                entry, columns[encoder.source], np.where(path[:, 1:] != 0, penalties[:-1], 0).max(axis=1, initial=0)
            )
        return entry
