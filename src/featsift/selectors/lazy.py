"""The criterion behind mRMR and CMIM, in which a score that has not met the latest picks is an upper bound."""

import numpy as np

from featsift.kernels.counting.independence import G_PER_BIT
from featsift.kernels.counting.information import MINIMUM, QUOTIENT, Bounds, lazy_scores
from featsift.measures.information import Information
from featsift.selectors.search import InformationCriterion

MOST_BY_DEFAULT = 50
SHARE_TOUCHED = 0.2  # of the candidates, at each step: a guess, used only to decide on threads
LEAST_REDUNDANCY = 1e-12


class Lazy(InformationCriterion):
    """Starts from the most relevant feature, then scores by one of the rules of `lazy_scores`."""

    def __init__(self, information: Information, rule: int) -> None:
        super().__init__(information)
        self.relevance, n_columns = information.relevance(), information.n_columns
        self.coded = information.for_joint_relevance if rule == MINIMUM else information.coded
        self.memory = self.relevance.copy() if rule == MINIMUM else np.zeros(n_columns)
        self.scores = self.relevance.copy()
        least = LEAST_REDUNDANCY
        if rule == QUOTIENT and not information.as_published:  # less than chance gives a typical pair is not measurable
            least = max(float(np.median(information.levels)) - 1, 1) ** 2 / (G_PER_BIT * len(self.coded.group))
        self.state = Bounds(rule, least, self.relevance, self.memory, np.zeros(n_columns, np.int64), self.scores)
        self.picks, self.n_picks = np.empty(n_columns, np.int64), 0
        self.candidate_ns = 3 + SHARE_TOUCHED * information.pair_ns

    def score(self, candidates: np.ndarray) -> np.ndarray:
        information, picks = self.information, self.picks[: self.n_picks]

        def update(start: int, stop: int) -> None:
            spaces = information.counter(), information.pair_shuffles()
            lazy_scores(self.coded, picks, self.state, candidates[start:stop], *spaces)

        if self.n_picks:
            information.work.run(update, len(candidates), self.candidate_ns)
        return self.scores

    def add(self, j: int) -> None:
        self.picks[self.n_picks] = j
        self.n_picks += 1
