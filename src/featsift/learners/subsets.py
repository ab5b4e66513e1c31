"""How well does a learner do on these folds, with one more feature?"""

import time
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.dummy import DummyClassifier
from sklearn.metrics import check_scoring

from featsift.kernels.basics import first_best
from featsift.kernels.work import Work
from featsift.learners.base import Allowance, FoldScorer, Learner, Trial
from featsift.learners.folds import Folds
from featsift.table.encode import encode
from featsift.table.estimator import TableEstimator
from featsift.table.ranking import rank_table
from featsift.table.store import Table
from featsift.table.target import Target, as_classes

COUNTED = (None, "accuracy", "balanced_accuracy")
BUDGET_BYTES = 1 << 30  # shared by the folds of a search, for what they remember
JOBS_AT_ONCE_NS = 1e8


def target_for(estimator: Any, y: Any) -> Target:
    """Read the target as the estimator will."""
    if is_regressor(estimator):
        return Target.from_data(y, "numeric")
    return as_classes(y, type(estimator).__name__) if is_classifier(estimator) else Target.from_data(y)


def _settle_types(estimator: Any, table: Table) -> tuple[Any, Table]:
    """Move a learner's `categorical_features`, which names columns of the whole table, into the table."""
    if not isinstance(estimator, Learner):
        return estimator, table
    settled = copy(estimator)
    settled.__dict__.update(categorical_features="from_dtype", n_jobs=1, progress=False)
    return settled, encode(table, estimator.categorical_features)


class SubsetScorer:
    """Scores subsets of a table's columns, pooled over folds. The shared part of the subsets may only grow.

    Our learners answer incrementally, for accuracy and balanced accuracy. Otherwise the estimator is refitted, on
    the columns in their original order. `revisits` says that each column will be asked about many times.
    """

    def __init__(
        self, estimator: Any, table: Table, target: Target, folds: Folds, scoring: Any, work: Work, revisits: bool
    ) -> None:
        estimator, table = _settle_types(estimator, table)
        self.estimator, self.table, self.target, self.folds, self.work = estimator, table, target, folds, work
        self.counted = scoring in COUNTED and target.classes is not None
        self.scorer = None if self.counted or scoring is None else check_scoring(estimator, scoring)
        if self.counted:
            tested = np.bincount(target.codes[np.concatenate([test for _, test in folds])], minlength=target.n_classes)
            balanced = scoring == "balanced_accuracy"
            self.divisors = np.maximum(tested, 1) * np.count_nonzero(tested) if balanced else np.full(1, tested.sum())
        self.incremental: list[FoldScorer] = []
        if (
            self.counted
            and isinstance(estimator, Learner)
            and all(np.bincount(rows).max() == 1 for fold in folds for rows in fold)
        ):
            ranks = rank_table(table, work)
            most = BUDGET_BYTES // len(folds)
            first = min(most, table.n_rows * table.shape[1] // len(folds)) if table.is_sparse else most  # never dense
            self.incremental = [
                estimator.fold_scorer(ranks, Trial(target, *fold, np.empty(0)), Allowance(first, most, revisits))
                for fold in folds
            ]
        self.job_ns = 20.0 * table.n_rows

    def score(self, base: np.ndarray, jobs: np.ndarray) -> np.ndarray:
        """Return, for each job (k, j), the score of `base[:k]` with column j. k must never fall."""
        if not self.incremental:
            return self._refit(base, jobs)
        parts, done = [], 0
        for _ in self.work.steps(None, "scoring subsets"):
            if done == len(jobs):
                break
            part = jobs[done : done + max(1, min(int(JOBS_AT_ONCE_NS / self.job_ns), 256))]
            parts.append(self._count_hits(base, part))
            done += len(part)
        return self._from_hits(np.concatenate(parts))

    def _count_hits(self, base: np.ndarray, jobs: np.ndarray) -> np.ndarray:
        """Ask every fold, and note how long a job takes, which decides on threads and on the next batch's size."""
        started, n_folds = time.perf_counter_ns(), len(self.folds)
        hits = self.work.each(lambda fold: self.incremental[fold](base, jobs), n_folds, self.job_ns * len(jobs))
        self.job_ns = (time.perf_counter_ns() - started) * self.work.threads / (len(jobs) * n_folds)
        return np.sum(hits, axis=0)

    def _from_hits(self, hits: np.ndarray) -> np.ndarray:
        return hits.sum(axis=1) / self.divisors if len(self.divisors) == 1 else (hits / self.divisors).sum(axis=1)

    def _refit(self, base: np.ndarray, jobs: np.ndarray) -> np.ndarray:
        subsets = (np.sort(np.append(base[: jobs[k, 0]], jobs[k, 1])) for k in self.work.steps(len(jobs), "refitting"))
        results = np.array(Parallel(self.work.threads, prefer="threads")(map(delayed(self._refit_one), subsets)))
        return self._from_hits(results) if self.counted else results

    def _refit_one(self, columns: np.ndarray) -> Any:
        """Return the hits by class, the scorer's mean by fold size over the folds where it is defined, or else R².

        R² is against the variance of the whole target, so that it means something on a fold of a few rows.
        """
        table, target, ours = self.table.select(columns), self.target, isinstance(self.estimator, TableEstimator)
        data: Any = table if ours else table.to_data()
        labels = np.asarray(target.to_data())
        rows_of = data.take if ours or hasattr(data, "iloc") else data.__getitem__
        results, tested = [], np.concatenate([test for _, test in self.folds])
        for train, test in self.folds:
            model = clone(self.estimator)
            if target.classes is not None and np.ptp(target.codes[train]) == 0:
                model = DummyClassifier()  # a rare class can leave a fold with one class, which learners refuse
            model.fit(rows_of(train), target.take(train) if isinstance(model, Learner) else labels[train])
            results.append(
                self.scorer(model, rows_of(test), labels[test]) if self.scorer else model.predict(rows_of(test))
            )
        if self.scorer:
            weights = np.array([len(test) for _, test in self.folds]) * np.isfinite(results)
            return np.average(np.nan_to_num(results), weights=weights) if weights.any() else np.nan
        predicted = np.concatenate(results).ravel()
        if self.counted:
            return np.bincount(target.codes[tested], predicted == labels[tested], target.n_classes)
        return 1 - np.mean((labels[tested] - predicted) ** 2) / labels.var()


def prefix_scores(
    estimator: Any,
    X: Any,
    y: Any,
    order: np.ndarray,
    folds: Folds,
    sizes: Sequence[int] | np.ndarray | None = None,
    scoring: Any = None,
    n_jobs: int | Work | None = None,
) -> np.ndarray:
    """Return the score of the first k columns of `order`, for each k of `sizes` (by default, every k)."""
    table, order = encode(X), np.ascontiguousarray(order, np.int64)
    wanted, place = np.unique(np.arange(1, len(order) + 1) if sizes is None else sizes, return_inverse=True)
    if not len(wanted) or wanted[0] < 1 or wanted[-1] > len(order):
        raise ValueError(f"Subset sizes must be from 1 to the {len(order)} ranked features, but are {wanted.tolist()}.")
    estimator, table = _settle_types(estimator, table)
    if table.ranks is None and wanted[-1] < table.shape[1] // 2:  # the other columns need not be sorted
        columns, order = np.unique(order[: wanted[-1]], return_inverse=True)
        table = table.select(columns)
    work = n_jobs if isinstance(n_jobs, Work) else Work(n_jobs)
    scorer = SubsetScorer(estimator, table, target_for(estimator, y), folds, scoring, work, revisits=False)
    return scorer.score(order, np.column_stack([wanted - 1, order[wanted - 1]]))[place]


def comparable(scores: np.ndarray) -> np.ndarray:
    """Put undefined scores last, and refuse to choose when there are no others."""
    if np.isnan(scores).all():
        raise ValueError("The score is undefined on every fold. Use fewer folds, or a metric that needs fewer rows.")
    return np.where(np.isnan(scores), -np.inf, scores)


def best_size(scores: np.ndarray, sizes: Sequence[int] | np.ndarray | None = None) -> int:
    """Return the size with the best score, the smallest on a tie."""
    sizes = np.arange(1, len(scores) + 1) if sizes is None else np.asarray(sizes)
    rising = np.argsort(sizes)
    return int(sizes[rising[first_best(comparable(np.asarray(scores, np.float64))[rising], np.ones(len(sizes), bool))]])
