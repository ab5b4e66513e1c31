"""Consistency-based selection (Liu and Setiono, 1996; Hall and Holmes, 2003, section 2.5)."""

import numpy as np

from featsift.kernels.basics import starts
from featsift.kernels.counting import partition as kernels
from featsift.kernels.work import per_thread
from featsift.measures.information import Information
from featsift.selectors.base import MDLSelector, Ranking, Task
from featsift.selectors.search import Criterion, forward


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

    blind = True

    def __init__(self, information: Information) -> None:
        self.information, coded, n_rows = information, information.coded, information.n_labelled
        rows, fingerprints = np.arange(n_rows, dtype=np.uint32), np.zeros(n_rows, np.uint64)
        self.partition, self.misfits = _partition(rows, fingerprints, coded.group)
        kernels.fingerprint_rows(coded, information.counter(), fingerprints)
        self.least_misfits = _partition(rows, fingerprints, coded.group)[1]  # with all columns
        most_levels = coded.features["levels"].max()
        self.space = per_thread(
            lambda: (
                *np.empty((2, n_rows + 1), np.uint32),
                np.zeros(n_rows // 64 + 1, np.uint64),
                tuple(np.zeros((2, most_levels), np.int64)),
            )
        )

    def score(self, candidates: np.ndarray) -> np.ndarray:
        information = self.information
        coded, gains = information.coded, np.zeros(information.n_columns, np.int64)

        def measure(start: int, stop: int) -> None:
            kernels.majority_gains(
                coded, self.partition, candidates[start:stop], information.counter(), self.space(), gains
            )

        if self.misfits > self.least_misfits:
            dense_ns = 4 * len(self.partition.rows) + information.n_labelled
            information.work.run(measure, len(candidates), dense_ns if coded.planes.size else 4 * information.pair_ns)
        return (information.n_labelled - self.misfits + gains) / information.n_labelled

    def add(self, j: int) -> None:
        coded, counter, rows = self.information.coded, self.information.counter(), self.partition.rows
        if self.misfits > self.least_misfits and self.information.levels[j] > 1:
            kernels.read_levels(coded, j, counter)
            keys = self.partition.group * coded.features["levels"][j] + counter.levels[rows]
            self.partition, self.misfits = _partition(rows, keys, coded.group)

    def enough(self, scores: list[float]) -> int | None:
        return len(scores) if self.misfits == self.least_misfits else None


class Consistency(MDLSelector):
    """Add the feature that best divides the rows into groups of one class.

    By default it keeps the shortest prefix that is as consistent as all columns. Ties are frequent and go to the
    earlier column, so from there on the ranking is only column order. A gap is one more value.
    """

    _published_for_classes = True

    def _rank(self, task: Task) -> Ranking:
        return forward(task, Agreement(task.information(self.discretizer)), task.size)

    def _why(self, j: int) -> str:
        return f"{self.scores_[j]:.1%} of the rows are consistent once it is added"
