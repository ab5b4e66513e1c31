"""Minimum redundancy, maximum relevance (Peng, Long and Ding, 2005), and its transductive form."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from featsift.kernels.counting.information import DIFFERENCE, QUOTIENT
from featsift.selectors.base import InformationSelector, Ranking, Task
from featsift.selectors.docstrings import with_shared_docs
from featsift.selectors.lazy import MOST_BY_DEFAULT, Lazy
from featsift.selectors.search import forward
from featsift.table.encode import encode_like

FORMS = {"difference": DIFFERENCE, "quotient": QUOTIENT}


@with_shared_docs
class MRMR(InformationSelector):
    """Add the feature with the highest I(feature; target) minus its mean I(feature; chosen feature).

    By default it keeps the better half, at most 50.

    Parameters
    ----------
    $size
    form : "difference" or "quotient", default="difference"
        Whether the redundancy is subtracted from the relevance, or divides it.
    $parameters

    Attributes
    ----------
    scores_ : ndarray
        By column: the criterion when it was picked; NaN for those that were not ranked.
    relevance_, redundancy_ : ndarray
        The two terms by column, in bits. The redundancy is as it was when the feature was picked, and otherwise NaN.
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsift import MRMR
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> MRMR(3).fit(X, y).get_feature_names_out().tolist()
    ['alcohol', 'flavanoids', 'proline']
    """

    def __init__(
        self,
        n_features_to_select: int | float | str | None = None,
        *,
        form: str = "difference",
        discretizer: Any = "bins",
        target_type: str = "auto",
        as_published: bool = False,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.form = form
        self.discretizer = discretizer
        self.target_type = target_type
        self.as_published = as_published
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def _rank(self, task: Task) -> Ranking:
        if self.form not in FORMS:
            raise ValueError(f"form must be one of {tuple(FORMS)}, not {self.form!r}.")
        criterion = Lazy(task.information(self.discretizer), FORMS[self.form])
        ranking = forward(task, criterion, task.size_or_half(MOST_BY_DEFAULT))
        picks = criterion.picks[: ranking.n_kept]
        self.relevance_, self.redundancy_ = criterion.relevance, np.full(task.n_columns, np.nan)
        self.redundancy_[picks] = criterion.memory[picks] / np.maximum(np.arange(len(picks)), 1)
        return ranking

    def _details(self) -> dict[str, Any]:
        return {"relevance": self.relevance_, "redundancy": self.redundancy_}

    def _why(self, j: int) -> str:
        return (
            f"tells {self.relevance_[j]:.3g} bits, and shares {self.redundancy_[j]:.3g} with the average earlier pick"
        )


@with_shared_docs
class TransductiveMRMR(MRMR):
    """mRMR whose redundancy is measured on the training and unlabelled rows together.

    Relevance and bins come from the training rows alone. With no unlabelled rows it equals `MRMR`.

    Parameters
    ----------
    $size
    form : "difference" or "quotient", default="difference"
        Whether the redundancy is subtracted from the relevance, or divides it.
    $parameters

    Attributes
    ----------
    scores_ : ndarray
        By column: the criterion when it was picked; NaN for those that were not ranked.
    relevance_, redundancy_ : ndarray
        The two terms by column, in bits. The redundancy is as it was when the feature was picked, and otherwise NaN.
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsift import TransductiveMRMR
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> TransductiveMRMR(3).fit(X[::2], y[::2], X_unlabeled=X[1::2]).get_feature_names_out().tolist()
    ['flavanoids', 'color_intensity', 'proline']
    """

    __metadata_request__fit = {"X_unlabeled": True}  # noqa: RUF012

    def fit(self, X: Any, y: Any, X_unlabeled: Any = None) -> Self:
        """Rank the columns of X. `X_unlabeled` has the same columns, in the same units."""
        task = self._task(X, y)
        if X_unlabeled is None or (X_unlabeled.shape[0] if hasattr(X_unlabeled, "shape") else len(X_unlabeled)) == 0:
            return self._fit(task)
        try:
            unlabelled = encode_like(self._check_columns(X_unlabeled), task.table.schema, extend=True)
        except ValueError as error:
            raise ValueError(f"X_unlabeled must have the same columns as X. {error}") from error
        return self._fit(replace(task, unlabelled=unlabelled))
