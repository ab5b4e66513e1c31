"""The Markov blanket filter (Koller and Sahami, 1996)."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.special import chdtri

from featsift.kernels.basics import first_best
from featsift.kernels.counting.information import conditional_relevance
from featsift.measures.correlation import Correlation
from featsift.measures.information import Information
from featsift.selectors.base import Ranking, Selector, Task, whole_number
from featsift.selectors.search import Criterion, forward

SPARE_NEIGHBOURS = 48  # listed beyond the blanket, so that a lost member is seldom a reason to correlate again
BLOCK = 512


class Blankets(Criterion):
    """Each feature's blanket, and δ = I(feature; class | blanket): the paper's expected cross-entropy.

    As a criterion it is the forward variant, in which blankets are drawn from the features already added.
    """

    def __init__(self, information: Information, ordered: np.ndarray, size: int) -> None:
        self.information, self.correlation = information, Correlation(information, ordered)
        self.members = np.full((information.n_columns, size), -1)
        self.strengths = np.full(self.members.shape, -1.0)
        self.losses, self.waiting = information.relevance(), np.ones(information.n_columns, bool)

    def rescore(self, which: np.ndarray) -> None:
        information, given, losses = self.information, self.members[which], np.empty(len(which))

        def measure(a: int, b: int) -> None:
            conditional_relevance(information.coded, which[a:b], given[a:b], information.counter(), losses[a:b])

        information.work.run(measure, len(which), 8 * information.pair_ns)
        self.losses[which] = losses

    def score(self, candidates: np.ndarray) -> np.ndarray:
        return self.losses

    def add(self, j: int) -> None:
        self.waiting[j] = False
        if self.members.size:
            self.rescore(self.correlation.offer(j, self.waiting, self.members, self.strengths))


def eliminate(task: Task, blankets: Blankets) -> list[int]:
    """Drop the feature with the least δ until only the forced ones are left, and return them in the order dropped.

    After a drop, only the features whose blanket lost a member get a new blanket and a new δ.
    """
    n_columns, size = blankets.members.shape
    alive, everything = np.ones(n_columns, bool), np.arange(n_columns)
    leaning_on = defaultdict(set)
    if size:
        neighbours = blankets.correlation.first_neighbours(size + SPARE_NEIGHBOURS)
        blankets.members[:] = neighbours[:, :size]
        blankets.rescore(everything)
        for j, members in enumerate(blankets.members.tolist()):
            for member in members:
                leaning_on[member].add(j)

    # The least δ is found among blocks, each of which knows its own.
    slack = np.full((-(-n_columns // BLOCK), BLOCK), -np.inf)
    flat, anywhere, droppable = slack.ravel(), np.ones(max(slack.shape), bool), ~np.isin(everything, task.forced)
    flat[:n_columns][droppable] = -blankets.losses[droppable]
    best_in_block, dropped = slack.max(axis=1), []
    for _ in task.work.steps(n_columns - len(task.forced), "eliminating"):
        block = first_best(best_in_block, anywhere)
        drop = block * BLOCK + first_best(slack[block], anywhere)
        dropped.append(drop)
        alive[drop], flat[drop] = False, -np.inf
        bereft = [j for j in leaning_on.pop(drop, ()) if alive[j]]
        for j in bereft:
            members = [member for member in neighbours[j].tolist() if member < 0 or alive[member]][:size]
            if len(members) < size:
                blankets.correlation.list_neighbours(np.array([j]), alive, neighbours)
                members = neighbours[j, :size].tolist()
            blankets.members[j] = members
            leaning_on[members[-1]].add(j)
        if bereft:
            which = np.array(bereft)
            blankets.rescore(which)
            flat[which] = np.where(droppable[which], -blankets.losses[which], -np.inf)
        for block in {j // BLOCK for j in (drop, *bereft)}:
            best_in_block[block] = slack[block].max()
    return dropped


class MarkovBlanket(Selector):
    """Drop, one at a time, the feature that says least about the class beyond the features most correlated with it.

    By default it keeps the better half. `scores_` is the information lost when a feature was dropped, in bits, and
    `summary()` gives its blanket at that moment.

    Parameters
    ----------
    blanket_size : int
        The paper's K, from 0.
    direction : {"backward", "forward"}
        Forward adds the feature that says most beyond the chosen features most correlated with it.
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
        blankets = Blankets(information, task.table.schema.ordered, size)
        if self.direction == "forward":
            order = np.array(forward(task, blankets, task.size_or_half()).order)
        else:
            order = np.array([*task.forced, *eliminate(task, blankets)[::-1]])
        self.relevance_, self._members = information.relevance(), blankets.members
        self._levels, self._n_classes, self._n_rows = (
            information.levels.copy(),
            information.n_classes,
            information.n_labelled,
        )
        return Ranking(order, blankets.losses[order], task.size_or_half())

    def _blanket(self, j: int) -> tuple[str, ...]:
        return tuple(self._schema.names[member] for member in self._members[j] if member >= 0)

    def _details(self) -> dict[str, Any]:
        blankets = np.fromiter(map(self._blanket, range(self.n_features_in_)), object)
        return {"relevance": self.relevance_, "blanket": blankets}

    def _by_chance(self, j: int, given: list[int]) -> float:
        """The bits that an unrelated feature stays under 99.9% of the time, by the G-test."""
        freedom = (
            (self._levels[j] - 1) * (self._n_classes - 1) * min(np.prod(self._levels[given], dtype=float), self._n_rows)
        )
        return float(chdtri(freedom, 0.001)) / (2 * self._n_rows * np.log(2)) if freedom else 0.0

    def _why(self, j: int) -> str:
        given = [member for member in self._members[j] if member >= 0 and self._levels[member] > 1]
        names, loss, alone = (
            " and ".join(filter(None, [", ".join(self._schema.names[given[:-1]]), *self._schema.names[given[-1:]]])),
            self.scores_[j],
            self.relevance_[j],
        )
        if alone <= self._by_chance(j, []) and loss <= self._by_chance(j, given):
            return f"irrelevant: its {alone:.2g} bits are within chance" if alone else "irrelevant: no information"
        if given and loss <= alone / 2:
            return f"covered by {names}: of its {alone:.3g} bits, {loss:.2g} are lost without it"
        return f"tells {loss:.3g} bits" + (f" beyond {names}" if given else "")
