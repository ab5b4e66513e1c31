"""What every selector shares: its parameters, its fitted attributes, and scikit-learn's interface."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import get_config
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from featsift.kernels.basics import descending
from featsift.kernels.work import Work
from featsift.measures.chance import AdjustedInformation
from featsift.measures.information import Information
from featsift.measures.orders import put_first
from featsift.table.encode import as_container
from featsift.table.estimator import TableEstimator
from featsift.table.frames import is_other_frame, take_columns
from featsift.table.store import Table
from featsift.table.target import Target


@dataclass
class Task:
    """One fit's checked input."""

    table: Table
    target: Target
    size: int | None  # how many features were asked for; None leaves it to the method
    forced: np.ndarray  # the columns of `always_keep`
    work: Work
    unlabelled: Table | None = None
    groups: Any = None
    as_published: bool = False

    @property
    def n_columns(self) -> int:
        return self.table.shape[1]

    def size_or_half(self, at_most: float = np.inf) -> int:
        """The size asked for, or else the better half."""
        return self.size or max(int(min(max(self.n_columns // 2, 1), at_most)), len(self.forced))

    def information(self, discretizer: Any) -> Information:
        measures = Information if self.as_published else AdjustedInformation
        return measures(self.table, self.target, discretizer, self.work, self.unlabelled)


class Ranking(NamedTuple):
    order: Any  # column numbers, best first
    scores: Any  # in that order
    n_kept: int


def by_score(task: Task, scores: np.ndarray, information: Information | None = None) -> Ranking:
    """Rank all columns by their own scores, after those that must be kept. `information` breaks ties by evidence."""
    order = put_first(task.forced, descending(scores) if information is None else information.descending(scores))
    return Ranking(order, scores[order], task.size_or_half())


def resolve_size(wanted: Any, available: int) -> int | None:
    """Turn `n_features_to_select` into a count, or None."""
    if wanted is None or (isinstance(wanted, str) and wanted == "all"):
        return None if wanted is None else available
    if isinstance(wanted, Integral) and not isinstance(wanted, bool) and int(wanted) > 0:
        if int(wanted) > available:
            raise ValueError(f"n_features_to_select is {wanted}, but there are only {available} feature(s).")
        return int(wanted)
    if isinstance(wanted, Real) and not isinstance(wanted, Integral) and 0 < float(wanted) <= 1:
        return max(1, int(float(wanted) * available + 1e-9))
    raise ValueError(f'n_features_to_select must be a count, a fraction up to 1.0, "all" or None, not {wanted!r}.')


def whole_number(value: Any, name: str, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number from {least}, not {value!r}.")
    return int(value)


class Selector(SelectorMixin, TableEstimator):
    """A selector supplies `_rank`, and may say more in `_why` and `_details`.

    Parameters
    ----------
    n_features_to_select : int, float, "all" or None
        A count, a fraction of the columns, a full ranking, or the method's own stopping rule.
    as_published : bool
        Whether to follow the paper exactly. A subclass that has no paper leaves it out.
    categorical_features : "from_dtype", "all", or column names, numbers or a mask
        Columns of numbers to take as categories. Text, booleans and Categoricals always are.
    always_keep : column names, numbers or a mask
        Ranked first, and counted in the size.
    n_jobs : int or None
        Threads. None uses every core; the result is the same for any number.
    progress : bool
        Whether a fit that passes two seconds shows a bar.

    Attributes
    ----------
    order_ : ndarray
        Column numbers, best first, as far as the method ranked. The first `n_features_` are kept.
    scores_ : ndarray
        By column; NaN for those that were not ranked.
    """

    def __init__(
        self,
        n_features_to_select: int | float | str | None = None,
        *,
        as_published: bool = False,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.as_published = as_published
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _rank(self, task: Task) -> Ranking:
        raise NotImplementedError

    def _why(self, j: int) -> str:
        """Say in a few words what the score of the ranked column j means."""
        raise NotImplementedError

    def _details(self) -> dict[str, Any]:
        """Further columns of the summary, each with an entry per feature."""
        return {}

    def fit(self, X: Any, y: Any) -> Self:
        """Rank the columns of X: an array, a DataFrame or a sparse matrix."""
        return self._fit(self._task(X, y))

    def _task(self, X: Any, y: Any) -> Task:
        table, target = self._fit_data(X, y)
        size = resolve_size(self.n_features_to_select, table.shape[1])
        forced = table.schema.find(() if self.always_keep is None else self.always_keep, "always_keep")
        if size is not None and len(forced) > size:
            raise ValueError(f"always_keep has {len(forced)} features, but n_features_to_select is {size}.")
        as_published = bool(getattr(self, "as_published", False))
        return Task(table, target, size, forced, Work(self.n_jobs, self.progress), as_published=as_published)

    def _fit(self, task: Task) -> Self:
        order, scores, n_kept = self._rank(task)
        self.order_, self.scores_ = np.asarray(order, np.int64), np.full(self._n_candidates(), np.nan)
        self.scores_[self.order_] = scores
        self.n_features_, self._n_forced = int(n_kept), len(task.forced)
        return self

    def _n_candidates(self) -> int:
        return self.n_features_in_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "order_")

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        mask = np.zeros(self._n_candidates(), bool)
        mask[self.order_[: self.n_features_]] = True
        return mask

    def transform(self, X: Any) -> Any:
        """Return the kept columns in their original order.

        X has all the columns that were fitted or, if it is a frame, it may have only the kept ones. A DataFrame with
        columns other than numbers stays a DataFrame, so that the next step still knows its categories. A polars or
        Arrow table stays one.
        """
        columns, given = self.get_support(indices=True), X
        if len(columns) or not isinstance(X, pd.DataFrame):  # with none kept, a frame may have no column
            X = as_container(X)
        if (places := self._places_among_kept(X, columns)) is None:
            self._check_columns(X)
        else:
            columns = places
        if isinstance(X, Table):
            return X.select(columns)
        if not isinstance(X, pd.DataFrame):
            return X.tocsr()[:, columns] if sparse.issparse(X) and X.format != "csc" else X[:, columns]
        output = getattr(self, "_sklearn_output_config", {}).get("transform", get_config()["transform_output"])
        if is_other_frame(given) and output != "pandas":
            return take_columns(given, columns)
        plain = output == "default" and all(isinstance(own, np.dtype) and own.kind in "iuf" for own in X.dtypes)
        if places is not None and self._schema.categories:  # as with the whole frame, whose text may have been dropped
            plain = False
        return X.take(columns, axis=1).to_numpy() if plain else X.take(columns, axis=1)

    def _places_among_kept(self, X: Any, kept: np.ndarray) -> np.ndarray | None:
        """If X is a frame of the kept columns alone, in any order, return where each of them is."""
        labels = self._schema.labels
        if not isinstance(X, pd.DataFrame) or labels is None or not X.shape[1] == len(kept) < len(labels):
            return None
        places = X.columns.get_indexer(labels[kept]) if X.columns.is_unique else np.array([-1])
        return places if (places >= 0).all() else None

    def summary(self) -> pd.DataFrame:
        """Return a row for each feature, best first: its rank, whether it is kept, its score, and why."""
        kept, n_ranked = self.get_support(), len(self.order_)
        rest = np.setdiff1d(np.arange(self.n_features_in_), self.order_)
        order = np.concatenate([self.order_, rest])
        why = ["always kept"] * self._n_forced + [self._why(j) for j in self.order_[self._n_forced :].tolist()]
        columns = {
            "rank": pd.array([*range(1, n_ranked + 1), *[None] * len(rest)], dtype="Int64"),
            "kept": kept[order],
            "score": self.scores_[order],
            **{name: values[order] for name, values in self._details().items()},
            "why": why + [self._why_unranked(j) for j in rest.tolist()],
        }
        return pd.DataFrame(columns, index=pd.Index(self._schema.names[order], name="feature"))

    def _why_unranked(self, j: int) -> str:
        return "not picked before the search stopped"


class InformationSelector(Selector):
    """A selector on discretized columns, for classes or a numeric target. `docstrings` describes its parameters."""

    def __init__(
        self,
        n_features_to_select: int | float | str | None = None,
        *,
        discretizer: Any = "bins",
        target_type: str = "auto",
        as_published: bool = False,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.discretizer = discretizer
        self.target_type = target_type
        self.as_published = as_published
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress


class MDLSelector(InformationSelector):
    """An `InformationSelector` that cuts by MDL unless told otherwise."""

    def __init__(
        self,
        n_features_to_select: int | float | str | None = None,
        *,
        discretizer: Any = "mdl",
        target_type: str = "auto",
        as_published: bool = False,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.discretizer = discretizer
        self.target_type = target_type
        self.as_published = as_published
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress
