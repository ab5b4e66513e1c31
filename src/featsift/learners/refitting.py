"""Scoring subsets with any estimator, by fitting it again for each subset and fold."""

import multiprocessing
import threading
import time
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits

from featsift.kernels.work import Work
from featsift.learners.base import Learner
from featsift.learners.encoded import Encoded
from featsift.learners.folds import Folds
from featsift.learners.metrics import Metric
from featsift.table.estimator import TableEstimator
from featsift.table.store import Table
from featsift.table.target import Target

START_SECONDS = 3.0  # about what worker processes take to start, so shorter work is done without them
BATCH_SECONDS = 0.25  # of work that is sent to a worker at once


def _unusual_columns(table: Table) -> np.ndarray:
    """Return the columns that have text, categories or missing values."""
    unusual = np.zeros(table.shape[1], bool)
    for block in table.blocks:
        if table.is_sparse:
            unusual[np.searchsorted(block.data.indptr, np.flatnonzero(np.isnan(block.data.data)), "right") - 1] = True
        else:
            unusual[block.columns] = block.coded or (block.data.dtype.kind == "f" and np.isnan(block.data).any(axis=0))
    return np.flatnonzero(unusual)


def _able_to_read(estimator: Any, table: Table, target: Target) -> Any:
    """Return the estimator, behind an encoding if it refuses the table's text or missing values.

    Only a fit can tell: scikit-learn's tags do not say whether a pipeline encodes for itself.
    """
    if isinstance(estimator, TableEstimator | Encoded) or not len(columns := _unusual_columns(table)):
        return estimator
    try:
        clone(estimator).fit(table.select(columns).to_data(), np.asarray(target.to_data()))
    except Exception:  # each library has its own, and any other fault will be raised again by the next fit
        return Encoded(estimator)
    return estimator


class Refitter:
    """Scores subsets of a table's columns, which the estimator meets in their original order."""

    def __init__(self, estimator: Any, table: Table, folds: Folds, metric: Metric) -> None:
        self.estimator = _able_to_read(estimator, table, metric.target)
        self.table, self.folds, self.metric = table, folds, metric
        self.seconds, self.n_timed = 0.0, 0

    def score(self, base: np.ndarray, jobs: np.ndarray, work: Work) -> np.ndarray:
        """Return, for each job (k, j), the score of `base[:k]` with column j."""
        if isinstance(self.estimator, TableEstimator):  # ours release the GIL, and share no state
            return np.array(work.each(lambda i: self._score_one(base, *jobs[i]), len(jobs), 1e7, "refitting"))
        # Threads will not do for others: liblinear and libsvm, for two, have one random generator for the process.
        outermost = multiprocessing.parent_process() is None and threading.current_thread() is threading.main_thread()
        scores, from_workers = np.empty(len(jobs)), None
        with threadpool_limits(1):  # as in a worker, since the last digits of a fit can depend on its threads
            for i in work.steps(len(jobs), "refitting"):
                if from_workers is None and outermost and work.threads > 1 and self._pays_to_share(len(jobs) - i):
                    from_workers = self._in_processes(base, jobs[i:], work.threads)
                scores[i] = self._timed(base, jobs[i]) if from_workers is None else next(from_workers)
        return scores

    def _timed(self, base: np.ndarray, job: np.ndarray) -> float:
        started = time.perf_counter()
        score = self._score_one(base, *job)
        self.seconds, self.n_timed = self.seconds + time.perf_counter() - started, self.n_timed + 1
        return score

    def _pays_to_share(self, n_waiting: int) -> bool:
        expected = self.seconds * n_waiting / max(self.n_timed, 1)
        return n_waiting > 1 and self.seconds + expected >= START_SECONDS

    def _in_processes(self, base: np.ndarray, jobs: np.ndarray, n_workers: int) -> Any:
        n_batches = max(n_workers, int(len(jobs) * self.seconds / max(self.n_timed, 1) / BATCH_SECONDS))
        batches = (delayed(self._score_batch)(base, part) for part in np.array_split(jobs, min(n_batches, len(jobs))))
        return (score for part in Parallel(n_workers, backend="loky", return_as="generator")(batches) for score in part)

    def _score_batch(self, base: np.ndarray, jobs: np.ndarray) -> list[float]:
        with threadpool_limits(1):
            return [self._score_one(base, *job) for job in jobs]

    def _score_one(self, base: np.ndarray, k: int, j: int) -> float:
        table, target, labels = (
            self.table.select(np.sort(np.append(base[:k], j))),
            self.metric.target,
            self.metric.labels,
        )
        data: Any = table if isinstance(self.estimator, TableEstimator | Encoded) else table.to_data()
        rows_of = data.take if data is table or hasattr(data, "iloc") else data.__getitem__
        observed = []
        for train, test in self.folds:
            model = clone(self.estimator)
            if not target.is_numeric and np.ptp(target.codes[train]) == 0:
                model = DummyClassifier()  # a rare class can leave a fold with one class, which learners refuse
            model.fit(rows_of(train), target.take(train) if isinstance(model, Learner) else labels[train])
            observed.append(self.metric.observe(model, rows_of(test), test))
        return self.metric.pool(observed)
