"""Tables as matrices of numbers with no missing value, for estimators that take nothing else."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, MetaEstimatorMixin, TransformerMixin, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from featsift.kernels.basics import starts
from featsift.kernels.ranks import BY_VALUE, Ranks
from featsift.kernels.work import Work
from featsift.table.estimator import TableEstimator
from featsift.table.points import against, listed_entries, vocabulary
from featsift.table.ranking import rank_table
from featsift.table.store import Table
from featsift.table.target import Target

MOST_INDICATORS = 100  # of one column; its rarer categories count as missing


class Encoder(TransformerMixin, TableEstimator):
    """Turn a table into floats with no missing value, by what the training rows hold.

    A missing number becomes the mean. Booleans are 0 and 1, and a sparse matrix stays sparse and keeps its columns.
    scikit-learn's imputer and encoders do the same a column at a time, which takes longer than most fits.

    Parameters
    ----------
    one_hot : bool
        Whether a categorical column becomes an indicator for each of its 100 most frequent categories, all 0 for any
        other value and for a missing one. The indicators follow the numeric columns. Otherwise columns keep their
        places: each category becomes a code, with one more for a missing or new value.

    Attributes
    ----------
    numeric_, categorical_ : ndarray
        The columns that are taken as numbers, and as categories.
    means_ : ndarray
        Of the columns `numeric_`.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"colour": ["red", "blue", None], "size": [1, None, 5]})
    >>> Encoder().fit_transform(frame).tolist()
    [[1.0, 0.0, 1.0], [3.0, 1.0, 0.0], [5.0, 0.0, 0.0]]
    >>> Encoder(one_hot=False).fit_transform(frame).tolist()
    [[1.0, 1.0], [0.0, 3.0], [2.0, 5.0]]
    """

    categorical_features = "from_dtype"
    n_jobs: int | None = 1

    def __init__(self, *, one_hot: bool = True) -> None:
        self.one_hot = one_hot

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        table = self._fit_table(X)
        categorical = self._taken_as_categories(table)
        self.numeric_, self.categorical_ = np.flatnonzero(~categorical), np.flatnonzero(categorical)
        numbers = self._numbers(table)
        n_known = table.n_rows - column_sums(map_entries(numbers, np.isnan))
        self.means_ = column_sums(map_entries(numbers, np.nan_to_num)) / np.maximum(n_known, 1)
        if categorical.any():
            ranks = rank_table(table.select(self.categorical_), Work(self.n_jobs))
            # A column has a slot for each of its categories, and then one for a missing value.
            self._vocabulary, self._first_slot = vocabulary(ranks), starts(ranks.columns["n_values"] + 1)
            self._outputs = self._assign_outputs(_count_categories(ranks, self._first_slot))
        return self

    def _taken_as_categories(self, table: Table) -> np.ndarray:
        """Text always is. Numbers that are marked as categories need indicators unless they are 0 and 1."""
        taken = np.zeros(table.shape[1], bool)
        taken[list(table.schema.categories)] = True
        marked = np.flatnonzero(table.categorical & ~taken)
        if self.one_hot and len(marked) and not table.is_sparse:
            lines = table.select(marked).lines()
            taken[marked] = ~((lines == 0) | (lines == 1) | np.isnan(lines)).all(axis=1)
        return taken

    def _assign_outputs(self, counts: np.ndarray) -> np.ndarray:
        """Given the training rows by slot, return each slot's indicator (-1 for none), or its code."""
        first, sizes, seen = self._first_slot[:-1], np.diff(self._first_slot), counts > 0
        if not self.one_hot:
            before = starts(seen)
            n_seen = np.diff(before[self._first_slot])
            return np.where(seen, before[:-1] - np.repeat(before[first], sizes), np.repeat(n_seen, sizes))
        seen[self._by_frequency(counts)[np.arange(len(counts)) - np.repeat(first, sizes) >= MOST_INDICATORS]] = False
        return np.where(seen, seen.cumsum() - 1, -1)

    def _by_frequency(self, counts: np.ndarray) -> np.ndarray:
        """Return the slots, each column's from the most frequent to the least."""
        return np.lexsort((-counts, np.repeat(self.categorical_, np.diff(self._first_slot))))

    def transform(self, X: Any) -> Any:
        table = self._new_table(X)
        numbers = self._numbers(table)
        means = np.repeat(self.means_, np.diff(numbers.indptr)) if table.is_sparse else self.means_
        numbers = map_entries(numbers, lambda values: np.where(np.isnan(values), means, values))
        if not len(self.categorical_):
            return numbers
        ranks = rank_table(table.select(self.categorical_), Work(self.n_jobs))
        ranks = against(ranks, self._vocabulary, np.full(len(self.categorical_), BY_VALUE))
        # The rows of a column's first category need not be listed if they are 0 in the output.
        skipped = self._outputs[self._first_slot[:-1]] == (-1 if self.one_hot else 0)
        rows, columns, codes = listed_entries(ranks, np.where(skipped, 0, -1))
        outputs = self._outputs[self._first_slot[columns] + codes]
        if not self.one_hot:
            matrix = np.zeros(table.shape)
            matrix[:, self.numeric_], matrix[rows, self.categorical_[columns]] = numbers, outputs
            return matrix
        places, shape = (rows[outputs >= 0], outputs[outputs >= 0]), (table.n_rows, self._outputs.max() + 1)
        indicators = sparse.csc_array((np.ones(len(places[0])), places), shape=shape)
        if table.is_sparse or self._too_large_for_dense(indicators):
            return sparse.hstack([sparse.csc_array(numbers), indicators], format="csc")
        return np.hstack([numbers, indicators.toarray()])

    def _too_large_for_dense(self, indicators: sparse.csc_array) -> bool:
        return False  # many estimators refuse a sparse matrix

    def _numbers(self, table: Table) -> Any:
        if not len(self.numeric_):
            return (sparse.csc_array if table.is_sparse else np.empty)((table.n_rows, 0))
        part = table.select(self.numeric_)
        return part.blocks[0].data.astype(np.float64) if part.is_sparse else part.lines().T


def _count_categories(ranks: Ranks, first_slot: np.ndarray) -> np.ndarray:
    """Return the number of rows in each slot, and -1 in those of missing values."""
    usual = np.maximum(ranks.columns["default"], 0)
    _, columns, codes = listed_entries(ranks, usual)
    counts = np.bincount(first_slot[columns] + codes, minlength=first_slot[-1])
    counts[first_slot[:-1] + usual] = ranks.n_rows - np.bincount(columns, minlength=len(usual))
    counts[first_slot[1:] - 1] = -1
    return counts


def map_entries(matrix: Any, function: Any) -> Any:
    """Apply a function to a dense matrix, or to the stored entries of a CSC one."""
    if not sparse.issparse(matrix):
        return function(matrix)
    return sparse.csc_array((function(matrix.data), matrix.indices, matrix.indptr), shape=matrix.shape)


def column_sums(matrix: Any) -> np.ndarray:
    return np.ravel(matrix.sum(axis=0)).astype(np.float64)


def _if_estimator_has(method: str) -> Any:
    return available_if(lambda self: hasattr(self.estimator, method))


class Encoded(MetaEstimatorMixin, BaseEstimator):
    """Let any scikit-learn learner take text, categories and missing values.

    A missing number becomes the mean, and a categorical column becomes indicators of its 100 most frequent categories.
    Both are learnt from the rows that the learner is fitted on.

    Parameters
    ----------
    estimator : classifier or regressor
    scale : bool
        Whether to standardise the encoded columns. A sparse matrix is scaled but not centred.

    Attributes
    ----------
    estimator_ : the fitted clone of `estimator`
    encoder_ : Encoder
    scaler_ : StandardScaler
        Only with `scale`.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> X = pd.DataFrame({"colour": ["red", "red", "blue", "blue"], "size": [1, None, 5, 6]})
    >>> Encoded(LogisticRegression(), scale=True).fit(X, [0, 0, 1, 1]).predict(X).tolist()
    [0, 0, 1, 1]
    """

    def __init__(self, estimator: Any, *, scale: bool = False) -> None:
        self.estimator = estimator
        self.scale = scale

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the encoding and then the estimator, which alone sees `sample_weight`."""
        self.encoder_ = Encoder()
        X = self.encoder_.fit_transform(X)
        if self.scale:
            self.scaler_ = StandardScaler(with_mean=not sparse.issparse(X))
            X = self.scaler_.fit_transform(X)
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.estimator_ = clone(self.estimator).fit(X, _labels(y), **weights)
        return self

    def _encoded(self, X: Any) -> Any:
        check_is_fitted(self)
        X = self.encoder_.transform(X)
        return self.scaler_.transform(X) if self.scale else X

    def predict(self, X: Any) -> np.ndarray:
        X = self._encoded(X)
        return self.estimator_.predict(X)

    @_if_estimator_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        X = self._encoded(X)
        return self.estimator_.predict_proba(X)

    @_if_estimator_has("decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        X = self._encoded(X)
        return self.estimator_.decision_function(X)

    def score(self, X: Any, y: Any) -> float:
        X = self._encoded(X)
        return self.estimator_.score(X, _labels(y))

    @property
    def classes_(self) -> np.ndarray:
        return self.estimator_.classes_

    @property
    def n_features_in_(self) -> int:
        return self.encoder_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.encoder_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = get_tags(self.estimator)
        tags.input_tags.allow_nan = tags.input_tags.categorical = True
        return tags


def _labels(y: Any) -> Any:
    return y if y is None else np.asarray(y.to_data() if isinstance(y, Target) else y)
