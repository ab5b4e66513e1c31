"""Principal components as ranked features (Hall and Holmes, 2003, section 2.3)."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from featsift.kernels.work import Work
from featsift.selectors.base import resolve_size
from featsift.table.design import Design
from featsift.table.estimator import TableEstimator

PROJECTIONS = ("standard", "unit_range")
NEGLIGIBLE = 1e-11  # a smaller eigenvalue is rounding
LARGEST_SIDE = 20_000  # the matrix to decompose is 3 GB at this size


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

    Gaps become the training mean or mode, categories become indicators, and constant columns are left out.

    Parameters
    ----------
    n_features_to_select : int, float, "all" or None
        How many components. None keeps the fewest that explain `variance`.
    projection : {"standard", "unit_range"}
        "unit_range" applies the same eigenvectors to columns scaled to [0, 1]. Those scores are not principal
        components, but they are what Hall and Holmes's tables were made with.

    Attributes
    ----------
    eigenvalues_ : ndarray
        All of them, falling.
    components_ : ndarray
        [component, encoded column], each with its largest loading positive.
    order_, scores_, n_features_
        As for a selector, over the kept components; the score is the eigenvalue.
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
        self._design = design = Design(table, Work(self.n_jobs))
        matrix, mean = design.scaled(table, design.mean, design.deviation, Work(self.n_jobs))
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

    def transform(self, X: Any) -> np.ndarray:
        table, design = self._new_table(X), self._design
        origin, unit = (design.mean, design.deviation) if self.projection == "standard" else (design.low, design.range)
        matrix, offset = design.scaled(table, origin, unit, Work(self.n_jobs))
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
