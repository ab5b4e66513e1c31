"""How well does a learner do on these folds, with one more feature?"""

import math
import time
from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor

from featsift.kernels.basics import TIE, TIE_FLOOR
from featsift.kernels.work import Work
from featsift.learners.base import Allowance, Learner, Trial
from featsift.learners.bayes import NaiveBayes
from featsift.learners.folds import Folds
from featsift.learners.metrics import INFORMATION, Metric, metric_for
from featsift.learners.refitting import Refitter
from featsift.table.encode import encode
from featsift.table.ranking import rank_table
from featsift.table.store import Table
from featsift.table.target import Target, as_classes

BUDGET_BYTES = 1 << 30  # shared by the folds of a search, for what they remember
JOBS_AT_ONCE_NS = 1e8
LARGE_MAJORITY = 0.75  # of the rows, in one class
NEGLIGIBLE_BITS, NEGLIGIBLE_SHARE = 0.005, 0.05  # a negligible loss of information is under both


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


class Incremental:
    """Scores subsets with one of our learners, which keeps on each fold what it has worked out."""

    def __init__(
        self, learner: Learner, table: Table, folds: Folds, metric: Metric, work: Work, revisits: bool
    ) -> None:
        assert metric.floors is not None
        ranks, most = rank_table(table, work), BUDGET_BYTES // len(folds)
        first = min(most, table.n_rows * table.shape[1] // len(folds)) if table.is_sparse else most  # never dense
        self.scorers = [
            learner.fold_scorer(ranks, Trial(metric.target, *fold, metric.floors), Allowance(first, most, revisits))
            for fold in folds
        ]
        self.metric, self.job_ns = metric, 20.0 * table.n_rows

    def score(self, base: np.ndarray, jobs: np.ndarray, work: Work) -> np.ndarray:
        parts, done = [], 0
        for _ in work.steps(None, "scoring subsets"):
            if done == len(jobs):
                break
            part = jobs[done : done + max(1, min(int(JOBS_AT_ONCE_NS / self.job_ns), 256))]
            parts.append(self._by_class(base, part, work))
            done += len(part)
        return self.metric.from_classes(np.concatenate(parts))

    def _by_class(self, base: np.ndarray, jobs: np.ndarray, work: Work) -> np.ndarray:
        """Ask every fold, and note how long a job takes, which decides on threads and on the next batch's size."""
        started, n_folds = time.perf_counter_ns(), len(self.scorers)
        scores = work.each(lambda fold: self.scorers[fold](base, jobs), n_folds, self.job_ns * len(jobs))
        self.job_ns = (time.perf_counter_ns() - started) * work.threads / (len(jobs) * n_folds)
        return np.sum(scores, axis=0)


class SubsetScorer:
    """Scores subsets of a table's columns, pooled over folds. The shared part of the subsets may only grow.

    Our learners answer incrementally, for information, accuracy and balanced accuracy. Otherwise the estimator is
    refitted. `revisits` says that each column will be asked about many times.

    Where one class has most of the rows, a learner that minimises errors may predict it whatever the columns are, as a
    pruned tree does. So there a subset's information is at least half of what naive Bayes draws from it.
    """

    def __init__(
        self, estimator: Any, table: Table, target: Target, folds: Folds, scoring: Any, work: Work, revisits: bool
    ) -> None:
        estimator, table = _settle_types(estimator, table)
        ours, self.work = isinstance(estimator, Learner), work
        metric = metric_for(scoring, estimator, target, folds, calibrate=not ours)
        self.engine: Incremental | Refitter
        if ours and metric.floors is not None and all(np.bincount(rows).max() == 1 for fold in folds for rows in fold):
            self.engine = Incremental(estimator, table, folds, metric, work, revisits)
        else:
            self.engine = Refitter(estimator, table, folds, metric)
        self.bayes = None
        unequal = scoring == INFORMATION and np.bincount(target.codes).max() >= LARGE_MAJORITY * len(target)
        if unequal and not isinstance(estimator, NaiveBayes):
            self.bayes = SubsetScorer(NaiveBayes(), table, target, folds, scoring, work, revisits)

    def score(self, base: np.ndarray, jobs: np.ndarray) -> np.ndarray:
        """Return, for each job (k, j), the score of `base[:k]` with column j. k must never fall."""
        scores = self.engine.score(base, jobs, self.work)
        return scores if self.bayes is None else np.maximum(scores, self.bayes.score(base, jobs) / 2)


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
    """Return the score of the first k columns of `order`, for each k of `sizes` (by default, every k).

    `scoring` is "information" or a scikit-learn scorer. None is accuracy, or R² for a numeric target.
    """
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


def ties_for_best(scores: np.ndarray) -> np.ndarray:
    """Return the places of the `comparable` scores that equal the best but for rounding, whatever their units are."""
    best = float(scores.max())
    scale = abs(best) if math.isfinite(best) else 0.0
    if scale < TIE_FLOOR:  # a score near 0 may be a difference of larger terms, unless all the scores are small
        scale = max(scale, min(np.abs(scores[np.isfinite(scores)]).max(initial=0), TIE_FLOOR))
    return (scores >= best - TIE * scale).nonzero()[0]


def best_size(scores: np.ndarray, sizes: Sequence[int] | np.ndarray | None = None) -> int:
    """Return the size with the best score, the smallest on a tie."""
    sizes = np.arange(1, len(scores) + 1) if sizes is None else np.asarray(sizes)
    return int(sizes[ties_for_best(comparable(np.asarray(scores, np.float64)))].min())


def chance_gain(information: np.ndarray, n_rows: int, n_columns: int) -> float:
    """Return the rise in a curve of held-out information that can be put down to chance.

    The luckiest of p columns of noise adds about log₂ p bits over all the rows, and seldom twice that. On a few rows
    real gains are no larger, so the answer is never more than a negligible amount. That is more on a table with more
    columns than rows, where some column always seems to help.
    """
    best = abs(comparable(information).max())
    negligible = min(NEGLIGIBLE_BITS * max(1, n_columns / n_rows), NEGLIGIBLE_SHARE * best)
    return min(2 * math.log2(n_columns) / n_rows, negligible)
