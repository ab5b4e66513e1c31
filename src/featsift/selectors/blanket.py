"""The Markov blanket filter (Koller and Sahami, 1996)."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.special import ndtri

from featsift.kernels.basics import first_best
from featsift.kernels.counting.correlation import Neighbours
from featsift.measures.blanket import find_blanket
from featsift.measures.chance import RELEVANT, critical_deviate
from featsift.measures.correlation import Correlation
from featsift.measures.information import Information
from featsift.measures.orders import put_first
from featsift.selectors.base import Ranking, Selector, Task, whole_number
from featsift.selectors.docstrings import with_shared_docs
from featsift.selectors.search import InformationCriterion, forward

SPARE_NEIGHBOURS = 48  # listed beyond the blanket, so that a lost member is seldom a reason to correlate again
BLOCK = 512
ROWS_PER_CELL = 4  # a blanket is cut short where the table of it, its feature and the class would have fewer
GRADE_BITS = 64.0  # more than any column can tell, so that a grade of evidence outweighs any loss
SUMMARY_LEVEL = 0.001


class BlanketLoss(InformationCriterion):
    """Each feature's blanket, and δ = I(feature; class | blanket): the paper's expected cross-entropy.

    Features are ranked by their `worth`. As published that is δ. Otherwise it is their grade of evidence, alone or
    given the blanket, and then δ less chance. As a criterion this is the forward variant, in which blankets are drawn
    from the features already added.
    """

    def __init__(self, information: Information, ordered: np.ndarray, size: int) -> None:
        super().__init__(information)
        self.correlation, shape = Correlation(information, ordered), (information.n_columns, size)
        self.members, self.strengths = np.full(shape, -1), np.full(shape, -1.0)
        self.given = self.members if information.as_published else self.members.copy()  # the members that are used
        self.losses, self.waiting = information.relevance(), np.ones(information.n_columns, bool)
        self.least_worth, self.critical = GRADE_BITS * self.grades, critical_deviate(information.n_columns)
        self.worth = self.least_worth + self.losses

    def rescore(self, which: np.ndarray) -> None:
        information, given = self.information, self.members[which]
        if information.as_published:
            self.losses[which] = self.worth[which] = information.conditional_relevance(which, given)
            return
        tests = information.conditional_tests(which, given, information.n_labelled / ROWS_PER_CELL)
        self.given[which], self.losses[which] = given, (losses := tests["bits"] - tests["chance"])
        by_grade = self.least_worth[which]
        by_grade[tests["deviate"] > self.critical] = GRADE_BITS * RELEVANT
        self.worth[which] = by_grade + losses

    def score(self, candidates: np.ndarray) -> np.ndarray:
        return self.losses

    def choose(self, waiting: np.ndarray) -> tuple[int, float]:
        pick = self.best(self.worth, waiting.nonzero()[0])
        return pick, self.losses[pick]

    def add(self, j: int) -> None:
        self.waiting[j] = False
        if self.members.size:
            self.rescore(self.correlation.add_neighbour(j, self.waiting, Neighbours(self.members, self.strengths)))


def eliminate(task: Task, blankets: BlanketLoss) -> list[int]:
    """Drop the feature of least worth until only the forced ones are left, and return them in the order dropped.

    After a drop, only the features whose blanket lost a member get a new blanket and a new δ.
    """
    n_columns, size = blankets.members.shape
    alive, everything = np.ones(n_columns, bool), np.arange(n_columns)
    dependents = defaultdict(set)
    if size:
        neighbours = blankets.correlation.first_neighbours(size + SPARE_NEIGHBOURS)
        blankets.members[:] = neighbours[:, :size]
        blankets.rescore(everything)
        for j, members in enumerate(blankets.members.tolist()):
            for member in members:
                dependents[member].add(j)

    # The least worth is found among blocks, each of which knows its own. Columns are placed by rising preference.
    column_at = np.argsort(blankets.information.preference, kind="stable")
    place_of = np.argsort(column_at)
    slack = np.full((-(-n_columns // BLOCK), BLOCK), -np.inf)
    flat, anywhere, droppable = slack.ravel(), np.ones(max(slack.shape), bool), ~np.isin(everything, task.forced)
    flat[place_of[droppable]] = -blankets.worth[droppable]
    best_in_block, dropped = slack.max(axis=1), []
    for _ in task.work.steps(n_columns - len(task.forced), "eliminating"):
        block = first_best(best_in_block, anywhere)
        place = block * BLOCK + first_best(slack[block], anywhere)
        drop, changed = int(column_at[place]), {block}
        dropped.append(drop)
        alive[drop], flat[place] = False, -np.inf
        affected = [j for j in dependents.pop(drop, ()) if alive[j]]
        for j in affected:
            members = [member for member in neighbours[j].tolist() if member < 0 or alive[member]][:size]
            if len(members) < size:
                blankets.correlation.list_neighbours(np.array([j]), alive, neighbours)
                members = neighbours[j, :size].tolist()
            blankets.members[j] = members
            dependents[members[-1]].add(j)
        if affected:
            which = np.array(affected)
            blankets.rescore(which)
            places = place_of[which]
            flat[places] = np.where(droppable[which], -blankets.worth[which], -np.inf)
            changed.update(place // BLOCK for place in places.tolist())
        for block in changed:
            best_in_block[block] = slack[block].max()
    return dropped


@with_shared_docs
class MarkovBlanket(Selector):
    """Keep the target's Markov blanket: the features given which no other tells more, and of which none is spare.

    With no size, it learns a Bayesian network around the target, and keeps the target's parents, children and spouses.

    With a size or `as_published`, it is Koller and Sahami's filter. That drops, one at a time, the feature that says
    least about the class beyond the features most correlated with it. `blanket_size` and `direction` are the filter's,
    and as published it keeps the better half. `summary()` gives the reason for each feature.

    Parameters
    ----------
    $size
    blanket_size : int, default=2
        The paper's K, from 0. Unless `as_published`, a blanket has fewer members where the sample is too small.
    direction : "backward" or "forward", default="backward"
        Forward adds the feature that says most beyond the chosen features most correlated with it.
    $parameters

    Attributes
    ----------
    scores_ : ndarray
        By column: the information lost when it was dropped, in bits. With no size: the evidence for its arc in
        the network, in bits for each row, and 0 outside the blanket.
    relevance_ : ndarray
        By column: I(feature; target), in bits.
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsift import MarkovBlanket
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> MarkovBlanket(3).fit(X, y).get_feature_names_out().tolist()
    ['flavanoids', 'color_intensity', 'proline']
    """

    _published_for_classes = True

    def __init__(
        self,
        n_features_to_select: int | float | str | None = None,
        *,
        blanket_size: int = 2,
        direction: str = "backward",
        discretizer: Any = "bins",
        target_type: str = "auto",
        as_published: bool = False,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.blanket_size = blanket_size
        self.direction = direction
        self.discretizer = discretizer
        self.target_type = target_type
        self.as_published = as_published
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def _rank(self, task: Task) -> Ranking:
        if self.direction not in ("backward", "forward"):
            raise ValueError(f'direction must be "backward" or "forward", not {self.direction!r}.')
        size = min(whole_number(self.blanket_size, "blanket_size", 0), task.n_columns - 1)
        information = task.information(self.discretizer)
        self._searched = task.size is None and not self.as_published
        if self._searched:
            return self._search(task, information)
        blankets = BlanketLoss(information, task.table.schema.ordered, size)
        if self.direction == "forward":
            order = np.array(forward(task, blankets, task.size_or_half()).order)
        else:
            order = np.array([*task.forced, *eliminate(task, blankets)[::-1]])
        self.relevance_ = information.relevance()
        self._members, self._levels = blankets.given, information.levels.copy()
        p_values = np.minimum(information.g_test().p_value, information.g_test(given=self._members).p_value)
        self._within_chance = p_values > SUMMARY_LEVEL
        return Ranking(order, np.maximum(blankets.losses[order], 0.0), task.size_or_half())

    def _search(self, task: Task, information: Information) -> Ranking:
        found, self.relevance_ = find_blanket(information, task.forced), information.relevance()
        self._members = found.partners[:, None]
        self._within_chance = information.marginal_tests["deviate"] < -ndtri(SUMMARY_LEVEL)
        kept = put_first(task.forced, found.members)
        order = put_first(kept, information.descending(self.relevance_))
        return Ranking(order, found.bits[order], len(kept))

    def _why_searched(self, j: int) -> str:
        partner = "".join(self._blanket(j))
        if self.scores_[j] > 0:
            return f"a spouse: it and the target bear on {partner}" if partner else "a parent or a child of the target"
        if self._within_chance[j]:
            return "irrelevant: within chance" if self.relevance_[j] else "irrelevant: no information"
        return f"covered by {partner}" if partner else "not shown to tell more than the blanket"

    def _blanket(self, j: int) -> tuple[str, ...]:
        return tuple(self._schema.names[member] for member in self._members[j] if member >= 0)

    def _details(self) -> dict[str, Any]:
        blankets = np.fromiter(map(self._blanket, range(self.n_features_in_)), object)
        return {"relevance": self.relevance_, "blanket": blankets}

    def _why(self, j: int) -> str:
        if self._searched:
            return self._why_searched(j)
        given = [member for member in self._members[j] if member >= 0 and self._levels[member] > 1]
        names = " and ".join(filter(None, [", ".join(self._schema.names[given[:-1]]), *self._schema.names[given[-1:]]]))
        loss, alone = self.scores_[j], self.relevance_[j]
        if self._within_chance[j]:
            return f"irrelevant: its {alone:.2g} bits are within chance" if alone else "irrelevant: no information"
        if given and loss <= alone / 2:
            return f"covered by {names}: of its {alone:.3g} bits, {loss:.2g} are lost without it"
        return f"tells {loss:.3g} bits" + (f" beyond {names}" if given else "")
