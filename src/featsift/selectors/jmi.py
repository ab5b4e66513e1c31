"""Joint mutual information (Yang and Moody, 1999)."""

from typing import Any

import numpy as np

from featsift.kernels.counting.information import add_joint_relevance
from featsift.measures.information import Information
from featsift.selectors.base import InformationSelector, Ranking, Task
from featsift.selectors.lazy import MOST_BY_DEFAULT
from featsift.selectors.search import Criterion, forward


class JointRelevance(Criterion):
    def __init__(self, information: Information) -> None:
        self.information, self.relevance = information, information.relevance()
        self.sums, self.waiting = np.zeros(information.n_columns), np.ones(information.n_columns, bool)
        self.latest: int | None = None

    def score(self, candidates: np.ndarray) -> np.ndarray:
        if self.latest is None:
            return self.relevance
        out = self.sums, self.information.about_nothing
        self.information.across(add_joint_relevance, self.latest, self.waiting.nonzero()[0], out)
        return self.sums

    def add(self, j: int) -> None:
        self.waiting[j], self.latest = False, j


class JMI(InformationSelector):
    """Start from the most relevant feature, then add the X with the highest Σ I(X, W; target) over the chosen W.

    By default it keeps the better half, at most 50.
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
