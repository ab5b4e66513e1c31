"""Consistency-based selection (Liu and Setiono, 1996; Hall and Holmes, 2003, section 2.5)."""

import itertools
import math
from collections.abc import Iterable, Iterator

import numpy as np

from featsift.kernels.basics import starts
from featsift.kernels.counting import partition as kernels
from featsift.kernels.work import per_thread
from featsift.measures.chance import RELEVANT, SUGGESTIVE, critical_deviate
from featsift.measures.discretize import ROWS_PER_CELL
from featsift.measures.information import Information
from featsift.selectors.base import MDLSelector, Ranking, Task
from featsift.selectors.docstrings import with_shared_docs
from featsift.selectors.search import Criterion, InformationCriterion, forward

EXACT_MAJORITIES = 16  # groups below this size have their chance majority worked out exactly
MOST_INTERACTING = 5
TEST_ROWS = 200  # a test costs as much as reading this many more rows
SEARCH_CELLS = 5e6  # the cells that a search for interacting columns may read; 40 times more if nothing else is found


def _partition(rows: np.ndarray, keys: np.ndarray, labels: np.ndarray) -> tuple[kernels.Partition, int]:
    """Group rows, which are in class order within each key. Also return how many are outside their group's majority."""
    order = np.argsort(keys, kind="stable")
    rows, keys = rows[order], keys[order]
    new_group = np.ones(len(rows), bool)
    new_group[1:] = keys[1:] != keys[:-1]
    new_run = new_group.copy()
    new_run[1:] |= labels[rows[1:]] != labels[rows[:-1]]
    group = new_group.cumsum() - 1
    n_runs = np.bincount(group[new_run])
    mixed = n_runs[group] > 1  # a pure group stays pure however it is divided, so it is dropped
    rows, group_bounds = rows[mixed], starts(n_runs[n_runs > 1])
    run_bounds = np.append(np.flatnonzero(new_run[mixed]), len(rows))
    majority = np.maximum.reduceat(np.diff(run_bounds), group_bounds[:-1])
    place = np.full(len(labels), -1)
    place[rows] = np.arange(len(rows))
    partition = kernels.Partition(rows, place, new_group[mixed].cumsum() - 1, run_bounds, group_bounds, majority)
    return partition, len(rows) - int(majority.sum())


class Agreement(Criterion):
    """The share of rows that have the majority class among the rows that agree with them on the subset."""

    may_tie_with_constants = True
    expected = np.empty(0)  # by the size of a group: what chance adds to its majority, if that is to be measured

    def __init__(self, information: Information) -> None:
        self.information, coded, n_rows = information, information.coded, information.n_labelled
        rows, fingerprints = np.arange(n_rows, dtype=np.uint32), np.zeros(n_rows, np.uint64)
        self.partition, self.misfits = _partition(rows, fingerprints, coded.group)
        kernels.fingerprint_rows(coded, information.counter(), fingerprints)
        self.least_misfits = _partition(rows, fingerprints, coded.group)[1]  # with all columns
        most_levels = coded.features["levels"].max()
        self.space = per_thread(lambda: kernels.new_division(n_rows, most_levels))
        self.gains = kernels.Gains(*(np.zeros(information.n_columns, kind) for kind in (np.int64, float, bool)))

    def can_improve(self) -> bool:
        return self.misfits > self.least_misfits

    def score(self, candidates: np.ndarray) -> np.ndarray:
        information, coded, gains = self.information, self.information.coded, self.gains

        def measure(start: int, stop: int) -> None:
            own, counter = candidates[start:stop], information.counter()
            kernels.majority_gains(coded, self.partition, own, counter, self.space(), self.expected, gains)

        if not self.can_improve():
            return np.full(information.n_columns, (information.n_labelled - self.misfits) / information.n_labelled)
        dense_ns = 4 * len(self.partition.rows) + information.n_labelled
        information.work.run(measure, len(candidates), dense_ns if coded.planes.size else 4 * information.pair_ns)
        return (information.n_labelled - self.misfits + gains.rows - gains.by_chance) / information.n_labelled

    def add(self, j: int) -> None:
        coded, counter, rows = self.information.coded, self.information.counter(), self.partition.rows
        if self.can_improve() and self.information.levels[j] > 1:
            kernels.read_levels(coded, j, counter)
            keys = self.partition.group * coded.features["levels"][j] + counter.levels[rows]
            self.partition, self.misfits = _partition(rows, keys, coded.group)

    def enough(self, scores: list[float]) -> int | None:
        return len(scores) if self.misfits == self.least_misfits else None


class AdjustedAgreement(Agreement, InformationCriterion):
    """`Agreement` less what dividing the groups in the same way adds by chance, among the columns that have evidence.

    In turn it takes the relevant columns that divide a group, any that are relevant only together, and the suggestive
    ones that divide a group. The rest follow by evidence.
    """

    may_tie_with_constants = False

    def __init__(self, information: Information) -> None:
        InformationCriterion.__init__(self, information)
        Agreement.__init__(self, information)
        shares = np.sort(np.diff(information.coded.bounds[0]))[::-1] / information.n_labelled
        self.expected = np.empty(information.n_labelled + 1)
        kernels.expected_majorities(shares, np.empty((2, EXACT_MAJORITIES)), self.expected)
        self.waiting = np.ones(information.n_columns, bool)
        self.picks: list[int] = []
        self.found = False  # whether anything is relevant, alone or together
        self.turns = self._turns()
        self.next: tuple[int, float, bool] | None = None

    def can_improve(self) -> bool:
        """With a rare class no majority may ever change, so columns are added for as long as a group mixes classes."""
        return self.misfits > 0

    def _dividing(self, grade: int) -> Iterator[tuple[int, float]]:
        candidates = (self.grades == grade).nonzero()[0]
        while self.can_improve() and len(candidates := candidates[self.waiting[candidates]]):
            scores = self.score(candidates)
            if len(candidates := candidates[self.gains.divides[candidates]]):
                pick = self.best(scores, candidates)
                yield pick, scores[pick]

    def _scored(self, columns: Iterable[int]) -> Iterator[tuple[int, float]]:
        return ((j, self.score(np.array([j]))[j]) for j in columns if self.waiting[j])

    def _turns(self) -> Iterator[tuple[int, float, bool]]:
        """Yield each pick, its score, and whether the stopping rule keeps it."""
        self.found = bool((self.grades == RELEVANT).any())
        yield from ((*pick, True) for pick in self._dividing(RELEVANT))
        while self.can_improve() and (together := self._interacting()):
            self.found = True
            yield from ((*pick, True) for pick in self._scored(together))
        by_evidence = self.information.descending(np.zeros(len(self.waiting)))
        relevant = by_evidence[: np.count_nonzero(self.grades == RELEVANT)]
        yield from ((*pick, False) for pick in self._scored(map(int, relevant)))
        yield from ((*pick, not self.found) for pick in self._dividing(SUGGESTIVE))
        yield from ((*pick, False) for pick in self._scored(map(int, by_evidence)))

    def _interacting(self) -> list[int]:
        """Return the fewest columns that are relevant together, given the picks, as the bits of a parity are."""
        information, levels, n_rows = self.information, self.information.levels, self.information.n_labelled
        most_cells = 2 * n_rows / ROWS_PER_CELL / math.prod(levels[self.picks].astype(float)) / information.n_classes
        for size in range(1 if self.picks else 2, MOST_INTERACTING + 1):
            small = (levels > 1) & (levels * 2 ** (size - 1) <= most_cells)
            columns = (self.waiting & small & (self.grades < RELEVANT)).nonzero()[0]
            n_cells = math.comb(len(columns), size) * (size + len(self.picks)) * (n_rows + TEST_ROWS)
            if not 0 < n_cells <= SEARCH_CELLS * (1 if self.found else 40):
                break
            columns = columns[np.argsort(-information.preference[columns], kind="stable")]
            members = itertools.chain.from_iterable(itertools.combinations(columns.tolist(), size))
            subsets = np.fromiter(members, np.int64).reshape(-1, size)
            given = np.hstack([subsets[:, :-1], np.tile(np.array(self.picks, np.int64), (len(subsets), 1))])
            deviates = information.conditional_tests(subsets[:, -1].copy(), given)["deviate"]
            if deviates.max() > critical_deviate(len(subsets) * MOST_INTERACTING):
                return subsets[deviates.argmax()].tolist()
        return []

    def choose(self, waiting: np.ndarray) -> tuple[int, float]:
        (pick, score, _), self.next = self.next or next(self.turns), None
        return pick, score

    def add(self, j: int) -> None:
        self.waiting[j] = False
        self.picks.append(j)
        super().add(j)

    def enough(self, scores: list[float]) -> int | None:
        self.next = self.next or next(self.turns, None)
        return None if self.next and self.next[2] else len(scores)


@with_shared_docs
class Consistency(MDLSelector):
    """Add the feature that best divides the rows into groups of one class.

    By default it keeps relevant features for as long as they divide a group that mixes classes. As published it keeps
    the shortest prefix that is as consistent as all columns, and from there on the ranking is only column order.

    Parameters
    ----------
    $size
    $parameters

    Attributes
    ----------
    scores_ : ndarray
        By column: the share of consistent rows once it is added; NaN for those that were not ranked.
    $attributes

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsift import Consistency
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> Consistency(3).fit(X, y).get_feature_names_out().tolist()
    ['alcohol', 'flavanoids', 'color_intensity']
    """

    _published_for_classes = True

    def _rank(self, task: Task) -> Ranking:
        criterion = Agreement if task.as_published else AdjustedAgreement
        return forward(task, criterion(task.information(self.discretizer)), task.size)

    def _why(self, j: int) -> str:
        return f"{self.scores_[j]:.1%} of the rows are consistent once it is added" + (
            "" if self.as_published else ", less what it adds by chance"
        )
