"""The criterion behind mRMR and CMIM, whose scores can only be bounded from above by the picks not yet counted."""

import numpy as np

from featsift.kernels.counting.information import MINIMUM, lazy_scores
from featsift.measures.information import Information
from featsift.selectors.search import Criterion

MOST_BY_DEFAULT = 50
SHARE_TOUCHED = 0.2  # of the candidates, at each step: a guess, used only to decide on threads


class Lazy(Criterion):
    """Starts from the most relevant feature, then scores by one of the rules of `lazy_scores`."""

    def __init__(self, information: Information, rule: int) -> None:
        self.information, self.rule, self.relevance = information, rule, information.relevance()
        n_columns = information.n_columns
        self.memory = self.relevance.copy() if rule == MINIMUM else np.zeros(n_columns)
        self.scores = self.relevance.copy()
        self.state = self.relevance, self.memory, np.zeros(n_columns, np.int64), self.scores
        self.picks, self.n_picks = np.empty(n_columns, np.int64), 0
        self.candidate_ns = 3 + SHARE_TOUCHED * information.pair_ns

    def score(self, candidates: np.ndarray) -> np.ndarray:
        information, picks = self.information, self.picks[: self.n_picks]

        def update(start: int, stop: int) -> None:
            lazy_scores(information.coded, self.rule, picks, self.state, candidates[start:stop], information.counter())

        if self.n_picks:
            information.work.run(update, len(candidates), self.candidate_ns)
        return self.scores

    def add(self, j: int) -> None:
        self.picks[self.n_picks] = j
        self.n_picks += 1
