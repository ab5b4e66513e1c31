"""ReliefF (Kononenko, 1994; Hall and Holmes, 2003, section 2.2)."""

import threading
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from featsift.kernels.basics import TIE, starts
from featsift.kernels.relief.lanes import PROBES
from featsift.kernels.relief.neighbours import Classes, Shortlists, seat, shortlist
from featsift.kernels.work import Work
from featsift.measures.distances import DenseSpace, space_for
from featsift.selectors.base import Ranking, Selector, Task, by_score, whole_number
from featsift.table.store import Table
from featsift.table.target import Target

MOST_PROBES_AT_ONCE = 128
MOST_DISTANCES_AT_ONCE = 1 << 18
FIXED_POINT = 2.0**60  # batches add their weights as integers, so the order in which threads finish does not matter
ROUNDING = 1e-15


def relief_weights(
    table: Table, target: Target, n_neighbors: int, n_probes: int | None, random_state: Any, work: Work
) -> np.ndarray:
    """Return the mean over probes of Σ P(class | miss)·difference on the misses, less the difference on the hits."""
    labels, n_rows = target.codes, table.n_rows
    order, probes = np.argsort(labels, kind="stable"), np.arange(n_rows)
    n_neighbors = min(whole_number(n_neighbors, "n_neighbors", 1), n_rows)
    if n_probes is not None and whole_number(n_probes, "n_probes", 1) < n_rows:
        probes = np.argsort(order)[check_random_state(random_state).randint(n_rows, size=n_probes)]
    classes = Classes(order, labels[order], starts(np.bincount(labels)), n_neighbors)
    space, n_classes = space_for(table, classes, work), len(classes.bounds) - 1
    if (
        isinstance(space, DenseSpace)
        and space.n_tiles > 1
        and n_rows**2 <= MOST_DISTANCES_AT_ONCE
        and 2 * len(probes) > n_rows
    ):
        space.measure_all(work)
    at_once = int(np.clip(MOST_DISTANCES_AT_ONCE // n_rows, 8, MOST_PROBES_AT_ONCE))
    n_batches = 2 * -(-len(probes) // (2 * at_once))  # fixed by the data, so that threads cannot change the sums
    size = -(-len(probes) // (n_batches * PROBES)) * PROBES
    batches = [probes[first : first + size] for first in range(0, len(probes), size)]
    totals, lock = np.zeros(table.shape[1], np.int64), threading.Lock()

    def weigh(start: int, stop: int) -> None:
        room = len(batches[0]) * n_rows + 1
        rows, values, nearest = np.empty(room, np.int64), np.empty(room), np.empty(n_neighbors)
        for batch in batches[start:stop]:
            lists = Shortlists(rows, values, np.zeros(len(batch) * n_classes + 1, np.int64), nearest)
            shortlist(classes, batch, space.distances(batch), (space.slack, TIE * table.shape[1]), lists)
            if isinstance(space, DenseSpace) and len(close := np.flatnonzero(np.isnan(values[: lists.ends[-1]]))):
                owners = (np.searchsorted(lists.ends, close, "right") - 1) // n_classes
                values[close] = space.exact_distances(batch[owners], rows[close])
            neighbours = rows, values, np.zeros(len(batch) + 1, np.int64)
            seat(classes, batch, lists, neighbours[2])
            weights = np.rint(space.weights(batch, neighbours) * (FIXED_POINT / len(probes))).astype(np.int64)
            with lock:
                np.add(totals, weights, out=totals)

    work.run(weigh, len(batches), len(batches[0]) * n_rows * space.pair_ns, "weighing")
    weights = totals / FIXED_POINT
    weights[space.empty] = 0.0
    return np.where(np.abs(weights) > ROUNDING, weights, 0.0)


class ReliefF(Selector):
    """Weigh each feature by how much more it differs on a row's nearest misses than on its nearest hits.

    It finds features that matter only together. By default it keeps the better half. Numeric columns are scaled by
    their range, not cut. Rows that tie for the last neighbour's place share it, so row order does not matter.

    Parameters
    ----------
    n_neighbors : int
        Nearest rows taken from each class.
    n_probes : int or None
        Rows whose neighbours are sought, drawn with replacement. None, or as many as there are rows, takes each once.
    random_state : int, RandomState or None
        Seeds that draw.
    """

    def __init__(
        self,
        n_features_to_select: int | float | str | None = None,
        *,
        n_neighbors: int = 10,
        n_probes: int | None = None,
        random_state: Any = None,
        as_published: bool = False,
        categorical_features: Any = "from_dtype",
        always_keep: Any = None,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.n_features_to_select = n_features_to_select
        self.n_neighbors = n_neighbors
        self.n_probes = n_probes
        self.random_state = random_state
        self.as_published = as_published
        self.categorical_features = categorical_features
        self.always_keep = always_keep
        self.n_jobs = n_jobs
        self.progress = progress

    def _rank(self, task: Task) -> Ranking:
        weights = relief_weights(task.table, task.target, self.n_neighbors, self.n_probes, self.random_state, task.work)
        return by_score(task, weights)

    def _why(self, j: int) -> str:
        if self.scores_[j] <= 0:
            return "differs no more between classes than within them"
        return f"differs {self.scores_[j]:.3g} more on the nearest misses than on the nearest hits"
