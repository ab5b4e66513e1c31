"""Joint mutual information (Yang and Moody, 1999)."""

from typing import Any

import numpy as np

from featsift.kernels.counting.information import add_joint_relevance
from featsift.measures.chance import critical_deviate
from featsift.measures.information import Information
from featsift.selectors.base import InformationSelector, Ranking, Task
from featsift.selectors.docstrings import with_shared_docs
from featsift.selectors.lazy import MOST_BY_DEFAULT
from featsift.selectors.search import InformationCriterion, forward


class JointRelevance(InformationCriterion):
    """Σ I(feature, pick; target) over the picks."""

    def __init__(self, information: Information) -> None:
        super().__init__(information)
        self.relevance, self.coded = information.relevance(), information.for_joint_relevance
        self.sums, self.waiting = np.zeros(information.n_columns), np.ones(information.n_columns, bool)
        self.picks: list[int] = []
        self.n_tested: dict[int, int] = {}  # by column: the picks that it has been tested with

    def score(self, candidates: np.ndarray) -> np.ndarray:
        if not self.picks:
            return self.relevance
        information, others, nothing = self.information, self.waiting.nonzero()[0], self.information.about_nothing

        def measure(a: int, b: int) -> None:
            add_joint_relevance(self.coded, self.picks[-1], others[a:b], information.counter(), self.sums, nothing)

        information.work.run(measure, len(others), information.pair_ns)
        return self.sums

    def choose(self, waiting: np.ndarray) -> tuple[int, float]:
        """A column that tells nothing alone may still go first, if it is relevant once some pick is known."""
        scores = self.score(candidates := self.candidates(waiting))
        pick = self.best(scores, candidates)
        if self.picks and len(candidates) + len(self.picks) < len(waiting):
            leader = self.best(scores, waiting.nonzero()[0])
            pick = leader if self.grades[leader] < self.grades[pick] and self._interacts(leader) else pick
        return pick, scores[pick]

    def _interacts(self, j: int) -> bool:
        given, self.n_tested[j] = np.array(self.picks[self.n_tested.get(j, 0) :])[:, None], len(self.picks)
        tests = self.information.conditional_tests(np.full(len(given), j), given)
        return tests["deviate"].max() > critical_deviate(len(self.waiting) * len(self.picks))

    def add(self, j: int) -> None:
        self.waiting[j] = False
        self.picks.append(j)


@with_shared_docs
class JMI(InformationSelector):
    """Start from the most relevant feature, then add the X with the highest Σ I(X, W; target) over the chosen W.

    By default it keeps the better half, at most 50.

    Parameters
    ----------
    $size
    $parameters

    Attributes
    ----------
    scores_ : ndarray
        By column: that sum when it was picked, in bits; NaN for those that were not ranked.
    relevance_ : ndarray
        By column: I(feature; target), in bits.
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsift import JMI
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> JMI(3).fit(X, y).get_feature_names_out().tolist()
    ['alcohol', 'flavanoids', 'proline']
    """

    def _rank(self, task: Task) -> Ranking:
        criterion = JointRelevance(task.information(self.discretizer))
        self.relevance_ = criterion.relevance
        return forward(task, criterion, task.size_or_half(MOST_BY_DEFAULT))

    def _details(self) -> dict[str, Any]:
        """The redundancy is the mean of I(X; target) − I(X; target | W), which is negative where the two cooperate."""
        later, redundancy = self.order_[1:], np.where(np.isnan(self.scores_), np.nan, 0.0)
        added = (self.scores_[later] - self.relevance_[self.order_[:-1]].cumsum()) / np.arange(1, len(self.order_))
        redundancy[later] = self.relevance_[later] - added
        return {"relevance": self.relevance_, "redundancy": redundancy}

    def _why(self, j: int) -> str:
        if j == self.order_[0]:
            return f"tells the most alone, {self.scores_[j]:.3g} bits"
        return f"its pairs with the earlier picks tell {self.scores_[j]:.3g} bits in all"
