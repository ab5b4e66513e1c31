"""Fayyad and Irani's discretizer as a scikit-learn transformer."""

from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from featsift.kernels.basics import starts
from featsift.kernels.ranks import BY_INTERVAL, BY_VALUE, Points, Ranks, spell_out
from featsift.kernels.work import Work
from featsift.measures.discretize import Cuts, Rule
from featsift.table.estimator import TableEstimator
from featsift.table.points import against, join_points, listed_entries, merge_points, vocabulary
from featsift.table.ranking import map_ranks

CRITERIA = {"published": "mdl_published", "better_encoding": "mdl"}


class MDLDiscretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Cut each numeric column where that tells more about the class than it costs to describe (Fayyad and Irani, 1993).

    `transform` gives each value's interval, from 0, and NaN if missing. A categorical column gives its category's
    number. Sparse input stays sparse: there the intervals count from the one that holds 0, negative below it.

    Parameters
    ----------
    criterion : "published" or "better_encoding", default="published"
        The cost of naming a cut: log₂(rows − 1), or log₂(candidate cuts), which accepts more.
    categorical_features : "from_dtype", "all", or column names, numbers or a mask, default="from_dtype"
        Columns of numbers to take as categories, and not to cut. Text, booleans and Categoricals always are.
    n_jobs : int or None, default=None
        Threads. None uses every core; the result is the same for any number.
    progress : bool, default=True
        Whether a fit that passes two seconds shows a bar.

    Attributes
    ----------
    cut_points_ : list of ndarray
        Ascending, for each column; empty if the column is uncut or categorical.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray
        Their names, if they all were text.

    Examples
    --------
    >>> from featsift import MDLDiscretizer
    >>> discretizer = MDLDiscretizer().fit([[1.0]] * 10 + [[2.0]] * 10, ["A"] * 10 + ["B"] * 10)
    >>> discretizer.cut_points_
    [array([1.5])]
    >>> discretizer.transform([[0.7], [1.9]]).tolist()
    [[0.0], [1.0]]
    """

    def __init__(
        self,
        *,
        criterion: str = "published",
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.criterion = criterion
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any) -> Self:
        if self.criterion not in CRITERIA:
            raise ValueError(f"criterion must be one of {tuple(CRITERIA)}, not {self.criterion!r}.")
        table, target = self._fit_data(X, y)
        rule = Rule(CRITERIA[self.criterion], target)
        parts = map_ranks(
            table, lambda ranks, _: (rule.cut(ranks), vocabulary(ranks)), Work(self.n_jobs, self.progress)
        )
        self._cuts, self._vocabulary = (
            Cuts.join([cuts for cuts, _ in parts]),
            join_points([known for _, known in parts]),
        )
        self.cut_points_ = [self._cuts.values[start:stop] for start, stop in pairwise(self._cuts.start.tolist())]
        return self

    def transform(self, X: Any) -> Any:
        table = self._new_table(X)
        points = merge_points(self._cuts.points, self._vocabulary)
        modes = np.where(self._cuts.as_is, BY_VALUE, BY_INTERVAL)
        out = np.empty((0, 0) if table.is_sparse else table.shape[::-1])

        def convert(ranks: Ranks, first: int) -> Any:
            stop = first + len(ranks.columns)
            coded = against(ranks, points.between(first, stop), modes[first:stop])
            if table.is_sparse:
                return _sparse_intervals(coded, points)
            lines = out[first:stop]
            spell_out(coded, lines)
            lines[lines == coded.columns["n_values"][:, None]] = np.nan

        parts = map_ranks(table, convert, Work(self.n_jobs, self.progress))
        return parts[0] if table.is_sparse else out.T


def _sparse_intervals(coded: Ranks, points: Points) -> sparse.csr_array:
    zero = np.diff(starts(points.values < 0)[points.start])
    rows, columns, codes = listed_entries(coded, zero)
    intervals = np.where(codes == coded.columns["n_values"][columns], np.nan, codes - zero[columns])
    return sparse.csr_array((intervals, (rows, columns)), shape=(coded.n_rows, len(zero)))
