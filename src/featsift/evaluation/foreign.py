"""Other people's estimators: numbers without gaps go in, and a ranking comes out."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, MetaEstimatorMixin, TransformerMixin, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from featsift.kernels.basics import descending
from featsift.measures.orders import scores_of

MOST_INDICATORS = 100  # of one column; its rarer categories count as gaps


def is_ours(estimator: Any) -> bool:
    """Whether the estimator takes a `Table`, as ours and their subclasses do."""
    return any(base.__module__.startswith("featsift.") for base in type(estimator).__mro__)


class Encoder(TransformerMixin, BaseEstimator):
    """A frame as floats without gaps, by what the training rows hold. A sparse matrix passes as it is.

    A gap in a column of numbers becomes the mean. A category becomes indicators, all 0 for a gap, or without
    `one_hot` one code, so that columns keep their places; a gap is then one more code.
    """

    def __init__(self, one_hot: bool = True) -> None:
        self.one_hot = one_hot

    def fit(self, X: Any, y: Any = None) -> Self:
        self.categories_: dict[int, pd.Index] = {}
        if sparse.issparse(X):
            return self
        X = pd.DataFrame(X)
        for j in np.flatnonzero([dtype.kind not in "biuf" for dtype in X.dtypes]).tolist():
            counts = X.iloc[:, j].value_counts(sort=False)
            seen = counts[counts > 0]
            self.categories_[j] = pd.Index(list((seen.nlargest(MOST_INDICATORS) if self.one_hot else seen).index))
        self.numeric_ = np.setdiff1d(np.arange(X.shape[1]), list(self.categories_))
        numbers = self._numbers(X)
        self.means_ = np.nansum(numbers, axis=0) / np.maximum((~np.isnan(numbers)).sum(axis=0), 1)
        return self

    def transform(self, X: Any) -> Any:
        if sparse.issparse(X):
            return X
        X = pd.DataFrame(X)
        numbers = self._numbers(X)
        blocks = [np.where(np.isnan(numbers), self.means_, numbers)]
        if not self.categories_:
            return blocks[0]
        for j, categories in self.categories_.items():
            codes = categories.get_indexer(X.iloc[:, j])[:, None]
            blocks.append(codes == np.arange(len(categories)) if self.one_hot else codes % (len(categories) + 1))
        encoded = np.hstack(blocks)
        return encoded if self.one_hot else encoded[:, np.argsort([*self.numeric_, *self.categories_])]

    def _numbers(self, X: pd.DataFrame) -> np.ndarray:
        return (X.iloc[:, self.numeric_] if self.categories_ else X).to_numpy(float, na_value=np.nan)


def _offered(method: str) -> Any:
    return available_if(lambda self: hasattr(self.estimator, method))


class Encoded(MetaEstimatorMixin, BaseEstimator):
    """A learner behind an `Encoder`, and with `scale` a standardisation, both learnt from the rows it is fitted on."""

    def __init__(self, estimator: Any, scale: bool = False) -> None:
        self.estimator = estimator
        self.scale = scale

    def fit(self, X: Any, y: Any) -> Self:
        self.encoder_ = Encoder().fit(X)
        X = self.encoder_.transform(X)
        if self.scale:
            self.scaler_ = StandardScaler(with_mean=not sparse.issparse(X))
            X = self.scaler_.fit_transform(X)
        self.estimator_ = clone(self.estimator).fit(X, np.asarray(y))
        return self

    def _encoded(self, X: Any) -> Any:
        X = self.encoder_.transform(X)
        return self.scaler_.transform(X) if self.scale else X

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator_.predict(self._encoded(X))

    @_offered("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator_.predict_proba(self._encoded(X))

    @_offered("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        return self.estimator_.decision_function(self._encoded(X))

    def score(self, X: Any, y: Any) -> float:
        return self.estimator_.score(self._encoded(X), np.asarray(y))

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    def __sklearn_tags__(self) -> Tags:
        tags = get_tags(self.estimator)
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags


def read_ranking(selector: Any) -> tuple[np.ndarray | None, np.ndarray | None]:
    """A fitted selector's columns from best to worst, and those that it keeps; None for what it does not tell."""
    kept = np.flatnonzero(selector.get_support()) if hasattr(selector, "get_support") else None
    if hasattr(selector, "order_"):
        return np.asarray(selector.order_), kept
    if (scores := scores_of(selector)) is not None:
        return descending(scores), kept
    if kept is None:
        raise ValueError(
            f"{type(selector).__name__} tells nothing after fit. It needs scores_, order_, ranking_ or get_support()."
        )
    return None, kept
