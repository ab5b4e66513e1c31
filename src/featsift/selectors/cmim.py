"""Conditional mutual information maximisation (Fleuret, 2004)."""

from typing import Any

from featsift.kernels.counting.information import MINIMUM
from featsift.selectors.base import InformationSelector, Ranking, Task
from featsift.selectors.docstrings import with_shared_docs
from featsift.selectors.lazy import MOST_BY_DEFAULT, Lazy
from featsift.selectors.search import forward


@with_shared_docs
class CMIM(InformationSelector):
    """Add the feature X with the highest least value among I(X; target) and each I(X; target | chosen feature).

    By default it keeps the better half, at most 50.

    Parameters
    ----------
    $size
    $parameters

    Attributes
    ----------
    scores_ : ndarray
        By column: that least value when it was picked, in bits; NaN for those that were not ranked.
    relevance_ : ndarray
        By column: I(feature; target), in bits.
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsift import CMIM
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> CMIM(3).fit(X, y).get_feature_names_out().tolist()
    ['alcohol', 'flavanoids', 'color_intensity']
    """

    def _rank(self, task: Task) -> Ranking:
        criterion = Lazy(task.information(self.discretizer), MINIMUM)
        self.relevance_ = criterion.relevance
        return forward(task, criterion, task.size_or_half(MOST_BY_DEFAULT))

    def _details(self) -> dict[str, Any]:
        return {"relevance": self.relevance_, "redundancy": self.relevance_ - self.scores_}

    def _why(self, j: int) -> str:
        return f"tells at least {self.scores_[j]:.3g} bits beyond any one earlier pick"
