"""The models that the names "trees" and "linear" stand for: scikit-learn's, made to take any table."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeCV
from sklearn.metrics import r2_score

from featsift.learners.inputs import ModelInputs
from featsift.table.estimator import TableEstimator
from featsift.table.store import Table
from featsift.table.target import Target

MODEL_NAMES = ("trees", "linear")
FEW_ROWS, MANY_ROWS = 400, 10_000
PENALTIES = np.logspace(-1, 5, 7)
MOST_DENSE_CELLS = 1 << 26  # of a sparse table, for trees, which scikit-learn grows on dense columns only
NARROW, SMALL = 64, 1 << 20  # a sparse table with no more columns, or no more cells, is encoded as a dense one is
EXTREME_SHARE = 0.01


class TargetScale(NamedTuple):
    """The scale on which a numeric target is modelled and scored.

    It is the target's own, unless the most extreme 1% of the rows hold over half of its variance, so that squared
    errors would speak of those rows alone. Then it is the logarithm, or asinh around the median where that won't do.
    """

    name: str = "identity"  # or "log" or "asinh"
    centre: float = 0.0
    unit: float = 1.0

    @staticmethod
    def of(y: Any) -> "TargetScale":
        y = np.asarray(y, np.float64)
        if len(y) < 30 or not _has_heavy_tail(y):
            return TargetScale()
        if y.min() > 0 and not _has_heavy_tail(np.log(y)):
            return TargetScale("log")
        distances = np.abs(y - np.median(y))
        return TargetScale("asinh", float(np.median(y)), float(np.median(distances[distances > 0])))

    def forward(self, y: Any) -> np.ndarray:
        y = np.asarray(y, np.float64)
        if self.name == "log":
            return np.log(np.maximum(y, np.finfo(float).tiny))
        return np.arcsinh((y - self.centre) / self.unit) if self.name == "asinh" else y

    def inverse(self, values: np.ndarray) -> np.ndarray:
        if self.name == "log":
            return np.exp(values)
        return np.sinh(values) * self.unit + self.centre if self.name == "asinh" else values


def _has_heavy_tail(y: np.ndarray) -> bool:
    squares = np.sort(np.square(y - y.mean()))
    return bool(squares[-int(np.ceil(EXTREME_SHARE * len(y))) :].sum() > squares.sum() / 2)


class TableModel(TableEstimator):
    """A scikit-learn model behind `ModelInputs`. A wide sparse table is only scaled, with 0 for a missing value."""

    def __init__(self, estimator: Any, *, categorical_features: Any = "from_dtype") -> None:
        self.estimator = estimator
        self.categorical_features = categorical_features

    def _fit(self, table: Table, target: Target, labels: np.ndarray, sample_weight: Any) -> Self:
        model = clone(self.estimator)
        boosted = isinstance(model, HistGradientBoostingClassifier | HistGradientBoostingRegressor)
        if boosted and not target.is_numeric:  # a leaf must be able to hold a rare class alone
            model.min_samples_leaf = min(model.min_samples_leaf, int(np.sort(np.bincount(target.codes))[-2]))
        self._inputs: ModelInputs | None = None
        if table.is_sparse and table.shape[1] > max(NARROW, SMALL / table.n_rows):
            self._learn_sparse(table, model.min_samples_leaf if boosted else None)
            matrix = self._sparse_matrix(table)
            model = Ridge(table.shape[1] ** 0.5) if isinstance(model, RidgeCV) else model  # RidgeCV would go dense
        else:
            self._inputs = ModelInputs()
            matrix = self._inputs.fit_transform(table, target).T
        if sample_weight is not None:  # penalties are set for weights of about 1
            sample_weight = np.asarray(sample_weight, np.float64) / np.mean(sample_weight)
        self.estimator_ = model.fit(matrix.astype(np.float64), labels, sample_weight=sample_weight)
        return self

    def _learn_sparse(self, table: Table, least_leaf: int | None) -> None:
        """Trees get the fullest columns, of those with enough entries for a leaf. A linear model gets all."""
        matrix = _without_missing(table)
        self._dense, self._columns = least_leaf is not None, np.arange(table.shape[1])
        if least_leaf is not None:
            n_entries = np.diff(matrix.indptr)
            n_kept = min(np.count_nonzero(n_entries >= least_leaf), MOST_DENSE_CELLS // table.n_rows)
            self._columns = np.sort(np.argsort(-n_entries, kind="stable")[: max(n_kept, 1)])
        size = np.sqrt(matrix[:, self._columns].power(2).mean(axis=0))
        self._scales = sparse.diags_array(1 / np.where(size > 0, size, 1.0))

    def _sparse_matrix(self, table: Table) -> Any:
        matrix = _without_missing(table.select(self._columns)) @ self._scales
        return matrix.toarray() if self._dense else matrix.tocsr()

    def _matrix(self, X: Any) -> Any:
        table = self._new_table(X)
        return self._sparse_matrix(table) if self._inputs is None else self._inputs.transform(table).T.astype(float)


def _without_missing(table: Table) -> sparse.csc_array:
    data = table.blocks[0].data if table.is_sparse else table.lines().T
    matrix = sparse.csc_array(data, dtype=np.float64, copy=True)
    np.nan_to_num(matrix.data, copy=False)
    return matrix


class TableClassifier(ClassifierMixin, TableModel):
    """A scikit-learn classifier that takes text, missing values and sparse input. See `default_model`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, target = self._fit_data(X, y)
        assert target.classes is not None
        self.classes_, place = np.unique(target.classes, return_inverse=True)
        return self._fit(table, target, place[target.codes], sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        matrix = self._matrix(X)
        return self.estimator_.predict_proba(matrix)

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class TableRegressor(RegressorMixin, TableModel):
    """A scikit-learn regressor that takes text, missing values, sparse input and a skewed target.

    It is fitted and scored on `scale_`, a `TargetScale`, and predicts in the target's units. See `default_model`.
    """

    def _target(self, y: Any) -> Target:
        return Target.from_data(y, "numeric")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, target = self._fit_data(X, y)
        self.scale_ = TargetScale.of(target.codes)
        values = self.scale_.forward(target.codes)
        self._centre, self._unit = values.mean(), values.std()
        return self._fit(table, Target(values, None), (values - self._centre) / self._unit, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        matrix = self._matrix(X)
        return self.scale_.inverse(self.estimator_.predict(matrix) * self._unit + self._centre)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R² on `scale_`."""
        truth, predicted = self.scale_.forward(self._target(y).codes), self.scale_.forward(self.predict(X))
        return float(r2_score(truth, predicted, sample_weight=sample_weight))


def default_model(name: str, *, numeric: bool, n_rows: int) -> TableClassifier | TableRegressor:
    """Return the unfitted model that "trees" or "linear" stands for.

    Parameters
    ----------
    name : "trees" or "linear"
        Histogram gradient boosting; or logistic or ridge regression.
    numeric : bool
        Whether the target is numbers rather than classes.
    n_rows : int
        About how many rows it will be fitted on, which sets the size and the number of the trees.

    Examples
    --------
    >>> from featsift.datasets import load
    >>> vote = load("vote")
    >>> model = default_model("trees", numeric=False, n_rows=300).fit(vote.X[:300], vote.y[:300])
    >>> model.score(vote.X[300:], vote.y[300:]) > 0.9
    True
    """
    if name not in MODEL_NAMES:
        raise ValueError(f'The model must be "trees", "linear" or an estimator, not {name!r}.')
    if name == "linear":
        return TableRegressor(RidgeCV(PENALTIES)) if numeric else TableClassifier(LogisticRegression(max_iter=300))
    many = n_rows >= MANY_ROWS
    least_leaf = 20 if n_rows >= (MANY_ROWS if numeric else FEW_ROWS) else min(5, max(1, n_rows // 8))
    settings = {
        "max_iter": 60 if many else 30,
        "max_leaf_nodes": 24 if many else 12,
        "max_bins": 255 if many or numeric else 63,  # squared errors lie in the tails, which need fine bins and leaves
        "min_samples_leaf": least_leaf,
        "learning_rate": 0.2,
        "l2_regularization": 1.0,
        "early_stopping": False,
        "random_state": 0,
    }
    if numeric:
        return TableRegressor(HistGradientBoostingRegressor(**settings))
    return TableClassifier(HistGradientBoostingClassifier(**settings))
