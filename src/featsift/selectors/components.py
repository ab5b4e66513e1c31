"""Principal components as ranked features (Hall and Holmes, 2003, section 2.3)."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from featsift.kernels.basics import TIE
from featsift.learners.encoded import Encoder, column_sums, map_entries
from featsift.selectors.base import resolve_size
from featsift.table.estimator import TableEstimator
from featsift.table.store import Table

PROJECTIONS = ("standard", "unit_range")
NEGLIGIBLE = 1e-11  # a smaller eigenvalue is rounding
LARGEST_SIDE = 20_000  # the matrix to decompose is 3 GB at this size
MOST_DENSE_INDICATORS = 1 << 24  # cells


class _ComponentEncoder(Encoder):
    """Every category has an indicator, but the first of two. A missing category becomes the most frequent one."""

    def __init__(self, *, n_jobs: int | None = None) -> None:
        self.one_hot, self.n_jobs = True, n_jobs

    def _taken_as_categories(self, table: Table) -> np.ndarray:
        return table.categorical

    def _assign_outputs(self, counts: np.ndarray) -> np.ndarray:
        first, missing = self._first_slot[:-1], self._first_slot[1:] - 1
        indicated = counts > 0
        indicated[first[missing - first <= 2]] = False
        outputs = np.where(indicated, indicated.cumsum() - 1, -1)
        outputs[missing] = outputs[self._by_frequency(counts)[first]]
        return outputs

    def _too_large_for_dense(self, indicators: sparse.csc_array) -> bool:
        return indicators.shape[0] * indicators.shape[1] > max(MOST_DENSE_INDICATORS, 8 * indicators.nnz)


class _Scale(NamedTuple):
    """Maps each encoded column x to (x − origin) / unit."""

    origin: np.ndarray
    unit: np.ndarray

    def apply(self, matrix: Any) -> tuple[Any, np.ndarray]:
        """Return a matrix and a row whose difference is the scaled matrix. A sparse one stays sparse."""
        if not sparse.issparse(matrix):
            return (matrix - self.origin) / self.unit, np.zeros(len(self.unit))
        units = np.repeat(self.unit, np.diff(matrix.indptr))
        return map_entries(matrix, lambda values: values / units), self.origin / self.unit


def _standard_scale(matrix: Any) -> _Scale:
    n_rows = matrix.shape[0]
    mean = column_sums(matrix) / n_rows
    if not sparse.issparse(matrix):
        return _Scale(mean, np.sqrt(((matrix - mean) ** 2).sum(axis=0) / (n_rows - 1)))
    sizes = np.diff(matrix.indptr)
    squares = column_sums(map_entries(matrix, lambda values: (values - np.repeat(mean, sizes)) ** 2))
    return _Scale(mean, np.sqrt((squares + (n_rows - sizes) * mean**2) / (n_rows - 1)))


def _extremes(matrix: Any) -> list[np.ndarray]:
    extremes = matrix.min(axis=0), matrix.max(axis=0)
    return [np.ravel(extreme.toarray() if sparse.issparse(extreme) else extreme) for extreme in extremes]


def _decompose(matrix: Any, mean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the falling eigenvalues of the covariance of `matrix − mean`, and eigenvectors on its shorter side."""
    n_rows, n_columns = matrix.shape
    if min(n_rows, n_columns) > LARGEST_SIDE:
        raise ValueError(
            f"Principal components of {n_rows:,} rows and {n_columns:,} encoded columns do not fit: one of the two "
            f"must be at most {LARGEST_SIDE:,}. Select features first, or use scikit-learn's TruncatedSVD."
        )
    products = matrix.T @ matrix if n_columns <= n_rows else matrix @ matrix.T
    products = products.toarray() if sparse.issparse(products) else products
    if n_columns <= n_rows:
        products -= n_rows * np.outer(mean, mean)
    else:
        along = matrix @ mean
        products += mean @ mean - along - along[:, None]
    values, vectors = linalg.eigh(products / (n_rows - 1), overwrite_a=True, check_finite=False, driver="evd")
    return np.where(values > NEGLIGIBLE * max(1, values.max(initial=0) / 100), values, 0.0)[::-1], vectors[:, ::-1]


class PrincipalComponents(TransformerMixin, TableEstimator):
    """Replace the columns by the eigenvectors of their correlation matrix, ranked by eigenvalue. The class is not used.

    Missing values become the training mean or mode, categories become indicators, and constant columns are left out.

    Parameters
    ----------
    n_features_to_select : int, float, "all" or None
        How many components. None keeps the fewest that explain `variance`.
    variance : float
        A share of the total variance, in (0, 1].
    projection : {"standard", "unit_range"}
        "unit_range" applies the same eigenvectors to columns scaled to [0, 1]. Those scores are not principal
        components, but they are what Hall and Holmes's tables were made with.
    categorical_features : "from_dtype", "all", or column names, numbers or a mask
        Columns of numbers to take as categories. Text, booleans and Categoricals always are.
    n_jobs : int or None
        Threads for the encoding. None uses every core.

    Attributes
    ----------
    eigenvalues_ : ndarray
        All of them, falling.
    components_ : ndarray
        [component, encoded column], each with its largest loading positive.
    order_, scores_, n_features_
        As for a selector, over the kept components; the score is the eigenvalue.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, _ = load_iris(return_X_y=True)
    >>> components = PrincipalComponents().fit(X)
    >>> components.eigenvalues_.round(2).tolist()
    [2.92, 0.91, 0.15, 0.02]
    >>> components.transform(X).shape
    (150, 2)
    """

    def __init__(
        self,
        n_features_to_select: int | float | str | None = None,
        *,
        variance: float = 0.95,
        projection: str = "standard",
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.variance = variance
        self.projection = projection
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.projection not in PROJECTIONS or not 0 < self.variance <= 1:
            raise ValueError(
                f"projection must be one of {PROJECTIONS} and variance in (0, 1], "
                f"not {self.projection!r} and {self.variance}."
            )
        table = self._fit_table(X)
        if table.n_rows < 2:
            raise ValueError("Principal components need two rows or more, but X has 1 sample.")
        matrix, mean = self._standardise(table)
        values, vectors = _decompose(matrix, mean)
        self.eigenvalues_ = np.pad(values, (0, matrix.shape[1] - len(values)))
        n_varying = int(np.count_nonzero(values))
        size = resolve_size(
            self.n_features_to_select, len(values) if isinstance(self.n_features_to_select, int) else n_varying
        )
        if size is None:
            size = int(np.searchsorted(values.cumsum(), self.variance * values.sum() * (1 - 1e-12))) + 1
        size = min(size, len(values))
        vectors = vectors[:, :size]
        if matrix.shape[1] > table.n_rows:
            lengths = np.sqrt(values[:size] * (table.n_rows - 1))
            vectors = (matrix.T @ vectors - np.outer(mean, vectors.sum(axis=0))) / np.where(
                lengths > 0, lengths, np.inf
            )
        leading = (
            (np.abs(vectors) >= np.abs(vectors).max(axis=0, initial=0) * (1 - 1e-8)).argmax(axis=0) if size else []
        )
        self.components_ = (vectors * np.where(vectors[leading, np.arange(size)] < 0, -1, 1)).T
        self.n_features_, self.order_, self.scores_ = size, np.arange(size), values[:size]
        return self

    def _standardise(self, table: Table) -> tuple[Any, np.ndarray]:
        """Learn the encoding and the scales, and return the standardised training rows as `_Scale.apply` does."""
        self._encoder = _ComponentEncoder(n_jobs=self.n_jobs)
        matrix = self._encoder.fit_transform(table)
        low, high = _extremes(matrix)
        # A constant column's mean, which fills its missing values, can be off in the last bit.
        self._varying = np.flatnonzero(high - low > TIE * np.maximum(np.abs(low), np.abs(high)))
        matrix = matrix[:, self._varying]
        standard, unit_range = _standard_scale(matrix), _Scale(low[self._varying], (high - low)[self._varying])
        self._scale = standard if self.projection == "standard" else unit_range
        return standard.apply(matrix)

    def transform(self, X: Any) -> np.ndarray:
        table = self._new_table(X)
        matrix, offset = self._scale.apply(self._encoder.transform(table)[:, self._varying])
        return matrix @ self.components_.T - offset @ self.components_.T

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        if input_features is not None and len(input_features) != self.n_features_in_:
            raise ValueError(f"input_features should have length equal to number of features ({self.n_features_in_}).")
        if input_features is not None and not np.array_equal(
            input_features, getattr(self, "feature_names_in_", input_features)
        ):
            raise ValueError("input_features is not equal to feature_names_in_.")
        return np.array([f"pc{k + 1}" for k in range(self.n_features_)], dtype=object)

    def summary(self) -> pd.DataFrame:
        """Return a row for each kept component, as a selector does for its features."""
        names = pd.Index(self.get_feature_names_out(), name="feature")
        why = [f"explains {value / self.eigenvalues_.sum():.1%} of the variance" for value in self.scores_]
        return pd.DataFrame({"rank": self.order_ + 1, "kept": True, "score": self.scores_, "why": why}, index=names)
