"""The fast correlation-based filter (Yu and Liu, 2003)."""

from typing import Any

import numpy as np

from featsift.kernels.basics import TIE
from featsift.measures.chance import RELEVANT, AdjustedInformation
from featsift.measures.orders import put_first
from featsift.selectors.base import MDLSelector, Ranking, Task, by_score
from featsift.selectors.docstrings import with_shared_docs


@with_shared_docs
class FCBF(MDLSelector):
    """Go down the features by symmetrical uncertainty with the class, dropping each that resembles a kept one as much.

    By default it keeps those that are left, the predominant features. For a larger size the others follow by score.

    Parameters
    ----------
    $size
    $parameters

    Attributes
    ----------
    scores_ : ndarray
        By column: the symmetrical uncertainty with the target.
    relevance_, redundancy_ : ndarray
        By column: its score, and its highest symmetrical uncertainty with a kept feature that it was compared with.
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsift import FCBF
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> FCBF(3).fit(X, y).get_feature_names_out().tolist()
    ['flavanoids', 'color_intensity', 'od280/od315_of_diluted_wines']
    """

    def _rank(self, task: Task) -> Ranking:
        information = task.information(self.discretizer)
        self.relevance_ = relevance = information.class_uncertainty()
        self.redundancy_, self._covered_by = np.zeros(task.n_columns), np.full(task.n_columns, -1)
        ranked, kept = by_score(task, relevance, information).order, []
        eligible = information.worth_keeping(relevance)
        eligible[task.forced] = True
        waiting, self._eligible = ranked[eligible[ranked]], eligible
        for _ in task.work.steps(None, "selecting"):
            if not len(waiting):
                break
            leader, waiting = waiting[0], waiting[1:]
            kept.append(leader)
            resemblance = information.uncertainty(leader, waiting)[waiting]
            self.redundancy_[waiting] = np.maximum(self.redundancy_[waiting], resemblance)
            covered = resemblance >= relevance[waiting] * (1 - TIE)
            covered[: max(len(task.forced) - len(kept), 0)] = False
            self._covered_by[waiting[covered]], waiting = leader, waiting[~covered]
        order = put_first(kept, ranked)
        if task.size and isinstance(information, AdjustedInformation):  # a lucky column must not pass a relevant one
            order = put_first(task.forced, put_first(order[information.grades[order] == RELEVANT], order))
        return Ranking(order, relevance[order], task.size or len(kept))

    def _details(self) -> dict[str, Any]:
        return {"relevance": self.relevance_, "redundancy": self.redundancy_}

    def _why(self, j: int) -> str:
        if self._covered_by[j] >= 0:
            return f"covered by {self._schema.names[self._covered_by[j]]}"
        return "no better feature covers it" if self._eligible[j] else "no information beyond chance"
