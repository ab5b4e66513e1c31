"""The forward search: add the feature that scores best, again and again."""

import numpy as np

from featsift.kernels.basics import first_best
from featsift.selectors.base import Ranking, Task


class Criterion:
    """What a method tells the search."""

    blind = False  # a column that tells something about the class may score no better than a constant one

    def score(self, candidates: np.ndarray) -> np.ndarray:
        """Return, by column, what each candidate would score. One that cannot win may have any losing score."""
        raise NotImplementedError

    def add(self, j: int) -> None:
        raise NotImplementedError

    def enough(self, scores: list[float]) -> int | None:
        """The method's own stopping rule: given the scores so far, how many features to keep, or None to go on."""
        return None


def forward(task: Task, criterion: Criterion, size: int | None) -> Ranking:
    """Pick `size` features, or with None until the criterion has enough. The earlier column wins a tie."""
    waiting, forced = np.ones(task.n_columns, bool), task.forced
    order: list[int] = []
    scores: list[float] = []
    for step in task.work.steps(size or task.n_columns, "selecting"):
        if step < len(forced):
            pick, offers = int(forced[step]), criterion.score(forced[step : step + 1])
        elif size is None and (n_kept := criterion.enough(scores)) is not None:
            return Ranking(order, scores, n_kept)
        else:
            offers = criterion.score(waiting.nonzero()[0])
            pick = _first_varying(task, offers) if step == 0 and criterion.blind else first_best(offers, waiting)
        order.append(pick)
        scores.append(offers[pick])
        waiting[pick] = False
        criterion.add(pick)
    n_kept = size or criterion.enough(scores)
    return Ranking(order, scores, len(order) if n_kept is None else n_kept)


def _first_varying(task: Task, offers: np.ndarray) -> int:
    eligible = np.ones(task.n_columns, bool)
    while (pick := first_best(offers, eligible)) >= 0 and task.table.is_constant(pick):
        eligible[pick] = False
    return max(pick, 0)
