"""Correlation-based feature selection (Hall and Holmes, 2003, section 2.4)."""

from dataclasses import replace
from functools import cache

import numpy as np

from featsift.kernels.basics import TIE, descending
from featsift.measures.information import Information
from featsift.selectors.base import MDLSelector, Ranking, Task
from featsift.selectors.docstrings import with_shared_docs
from featsift.selectors.search import InformationCriterion, forward

NEGLIGIBLE = 1e-6  # a smaller uncertainty with the class counts as none
LEAST_IMPROVEMENT = 1e-5
PATIENCE = 5  # expansions without an improvement, and also the number of subsets that wait


class Merit(InformationCriterion):
    """merit = Σ SU(feature, class) / √(k + 2·Σ SU(feature, other feature)), over the k features of a subset."""

    def __init__(self, information: Information) -> None:
        super().__init__(information)
        published = information.as_published
        relevance = information.shared_class_uncertainty() if published else information.class_uncertainty()
        self.relevance = np.where(relevance < NEGLIGIBLE, 0.0, relevance)
        self.waiting = np.ones(len(relevance), bool)
        self.overlap = np.zeros(len(relevance))  # by column: Σ SU with the features added
        self.signal = self.noise = 0.0

    def redundancy(self, j: int, others: np.ndarray) -> np.ndarray:
        """SU with column j. A column without relevance, or as published one that does not vary, is wholly redundant."""
        information = self.information
        if information.as_published:
            return np.where(information.varies & information.varies[j], information.shared_uncertainty(j, others), 1.0)
        relevant = self.relevance > 0
        return np.where(relevant, information.uncertainty(j, others[relevant[others]]), 1.0)

    def extended(self, signal: float, noise: float, overlap: np.ndarray) -> np.ndarray:
        return (signal + self.relevance) / np.sqrt(noise + 1 + 2 * overlap)

    def score(self, candidates: np.ndarray) -> np.ndarray:
        return self.extended(self.signal, self.noise, self.overlap)

    def add(self, j: int) -> None:
        self.waiting[j] = False
        self.signal += self.relevance[j]
        self.noise += 1 + 2 * self.overlap[j]
        if self.information.as_published or self.relevance[self.waiting].any():
            self.overlap += self.redundancy(j, self.waiting.nonzero()[0])
        else:
            self.overlap += 1


def best_first(merit: Merit, task: Task) -> tuple[int, ...]:
    """Expand the best waiting subset until five expansions in a row find nothing better."""
    everything = np.arange(task.n_columns)
    if not merit.information.as_published:
        everything = merit.information.descending(merit.relevance)[: np.count_nonzero(merit.relevance)]
    redundancy = cache(lambda j: merit.redundancy(j, everything))

    def sums(subset: tuple[int, ...]) -> tuple[float, float, np.ndarray]:
        overlap, noise = np.zeros(task.n_columns), 0.0
        for j in subset:
            noise += 1 + 2 * overlap[j]
            overlap += redundancy(j)
        return merit.relevance[list(subset)].sum(), noise, overlap

    best = tuple(task.forced.tolist())
    signal, noise, _ = sums(best)
    best_merit, stale = signal / np.sqrt(noise) if best else 0.0, 0
    queue = [(best_merit, best)]
    for _ in task.work.steps(None, "searching"):
        if not queue or stale == PATIENCE:
            break
        _, subset = queue.pop(0)
        others = everything[~np.isin(everything, subset)]
        merits = merit.extended(*sums(subset))[others]
        stale += 1
        for k in np.flatnonzero(merits > best_merit + LEAST_IMPROVEMENT):
            if merits[k] > best_merit + LEAST_IMPROVEMENT:
                best_merit, best, stale = merits[k], (*subset, int(others[k])), 0
        if len(others):
            queue += [(merits[k], (*subset, int(others[k]))) for k in descending(merits)[:PATIENCE]]
            queue = [queue[k] for k in descending(np.array([value for value, _ in queue]))[:PATIENCE]]
    return best


def locally_predictive(merit: Merit, subset: tuple[int, ...]) -> tuple[list[int], np.ndarray]:
    """Add, by falling relevance, each feature that no member resembles more than the class does.

    Also return, by column, the member that kept it out.
    """
    members, covered_by = list(subset), np.full(len(merit.relevance), -1)
    information = merit.information
    waiting = information.descending(merit.relevance)
    if not information.as_published:  # the best column stays, so that the subset is never empty
        waiting = waiting[
            information.worth_keeping(merit.relevance)[waiting] | (waiting == (-1 if members else waiting[0]))
        ]
    waiting = waiting[~np.isin(waiting, members)]
    for k in range(len(merit.relevance)):
        if not len(waiting):
            break
        if k == len(members):
            members.append(int(waiting[0]))
            waiting = waiting[1:]
        covered = merit.redundancy(members[k], waiting)[waiting] > merit.relevance[waiting] * (1 + TIE)
        covered_by[waiting[covered]], waiting = members[k], waiting[~covered]
    return members, covered_by


@with_shared_docs
class CFS(MDLSelector):
    """Prefer features that go with the class and not with each other, by symmetrical uncertainty.

    With a size, features are ranked by forward selection. Without one, a best-first search finds a subset, and the
    locally predictive features join it.

    Parameters
    ----------
    $size
    $parameters

    Attributes
    ----------
    scores_ : ndarray
        By column: the subset's merit once it is added; NaN for those that were not ranked.
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsift import CFS
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> CFS(3).fit(X, y).get_feature_names_out().tolist()
    ['flavanoids', 'color_intensity', 'proline']
    """

    _published_for_classes = True

    def _rank(self, task: Task) -> Ranking:
        merit = Merit(task.information(self.discretizer))
        self._relevance, self._covered_by = merit.relevance, np.full(task.n_columns, -1)
        if task.size is None:
            members, self._covered_by = locally_predictive(merit, best_first(merit, task))
            merit.waiting = np.isin(np.arange(task.n_columns), members)
            return forward(replace(task, forced=np.array(members)), merit, len(members))
        return forward(task, merit, task.size)

    def _why(self, j: int) -> str:
        return (
            f"the subset's merit is {self.scores_[j]:.3g} with it"
            if self._relevance[j]
            else "no information beyond chance"
        )

    def _why_unranked(self, j: int) -> str:
        if not self._relevance[j]:
            return "no information beyond chance"
        return (
            f"covered by {self._schema.names[self._covered_by[j]]}"
            if self._covered_by[j] >= 0
            else super()._why_unranked(j)
        )
