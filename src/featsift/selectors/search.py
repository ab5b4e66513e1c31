"""The forward search: add the feature that scores best, again and again."""

import numpy as np

from featsift.kernels.basics import first_best
from featsift.kernels.counting.preference import preferred_best
from featsift.measures.chance import AdjustedInformation
from featsift.measures.information import Information
from featsift.selectors.base import Ranking, Task


class Criterion:
    """What a method tells the search."""

    may_tie_with_constants = False  # an informative column may score no better than a constant one

    def score(self, candidates: np.ndarray) -> np.ndarray:
        """Return, by column, what each candidate would score. One that cannot win may have any losing score."""
        raise NotImplementedError

    def choose(self, waiting: np.ndarray) -> tuple[int, float]:
        """Return the next pick among the columns marked `waiting`, and its score. The earlier column wins a tie."""
        scores = self.score(waiting.nonzero()[0])
        pick = first_best(scores, waiting)
        return pick, scores[pick]

    def add(self, j: int) -> None:
        raise NotImplementedError

    def enough(self, scores: list[float]) -> int | None:
        """The method's own stopping rule: given the scores so far, how many features to keep, or None to go on."""
        return None


class InformationCriterion(Criterion):
    """A criterion that, unless as published, takes no column while one with a higher grade of evidence is waiting."""

    def __init__(self, information: Information) -> None:
        self.information = information
        all_alike = np.zeros(information.n_columns, np.int8)
        self.grades = information.grades if isinstance(information, AdjustedInformation) else all_alike
        self._in_turn = np.zeros(information.n_columns, bool)

    def candidates(self, waiting: np.ndarray) -> np.ndarray:
        """Return the waiting columns of the highest grade."""
        if not len(candidates := (waiting & self._in_turn).nonzero()[0]):
            self._in_turn = self.grades >= self.grades[waiting].max()
            candidates = (waiting & self._in_turn).nonzero()[0]
        return candidates

    def best(self, scores: np.ndarray, candidates: np.ndarray) -> int:
        return preferred_best(scores, candidates, self.information.preference)

    def choose(self, waiting: np.ndarray) -> tuple[int, float]:
        scores = self.score(candidates := self.candidates(waiting))
        pick = self.best(scores, candidates)
        return pick, scores[pick]


def forward(task: Task, criterion: Criterion, size: int | None) -> Ranking:
    """Pick `size` features, or with None until the criterion has enough."""
    waiting, forced = np.ones(task.n_columns, bool), task.forced
    order: list[int] = []
    scores: list[float] = []
    for step in task.work.steps(size or task.n_columns, "selecting"):
        if step < len(forced):
            pick = int(forced[step])
            score = criterion.score(forced[step : step + 1])[pick]
        elif size is None and (n_kept := criterion.enough(scores)) is not None:
            return Ranking(order, scores, n_kept)
        elif step == 0 and criterion.may_tie_with_constants:
            pick, score = _first_varying(task, criterion.score(waiting.nonzero()[0]))
        else:
            pick, score = criterion.choose(waiting)
        order.append(pick)
        scores.append(score)
        waiting[pick] = False
        criterion.add(pick)
    n_kept = size or criterion.enough(scores)
    return Ranking(order, scores, len(order) if n_kept is None else n_kept)


def _first_varying(task: Task, scores: np.ndarray) -> tuple[int, float]:
    eligible = np.ones(task.n_columns, bool)
    while (pick := first_best(scores, eligible)) >= 0 and task.table.is_constant(pick):
        eligible[pick] = False
    return max(pick, 0), scores[max(pick, 0)]
