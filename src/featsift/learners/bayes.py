"""Naive Bayes over mixed columns with missing values."""

from numbers import Real
from typing import Any, Self

import numpy as np

from featsift.kernels.basics import starts
from featsift.kernels.bayes import likelihoods as kernels
from featsift.kernels.bayes import subsets
from featsift.kernels.ranks import AS_IS, BY_VALUE, Points, Ranks
from featsift.kernels.tally import Sample, new_sample, new_tally
from featsift.kernels.work import Work
from featsift.learners.base import Allowance, FoldScorer, Learner, Trial
from featsift.table.points import against, join_points, vocabulary
from featsift.table.ranking import map_ranks, refuse_huge_counts
from featsift.table.store import Table

BLOCK_ROWS = 8192


def _log_prior(totals: np.ndarray) -> np.ndarray:
    """Laplace's estimate, up to a constant. A class with no row is never predicted."""
    return np.where(totals > 0, np.log(totals + 1), -np.inf)


def _model_lines(ranks: Ranks) -> np.ndarray:
    return np.where(ranks.columns["categorical"], ranks.columns["n_values"], kernels.NUMERIC_LINES)


class NaiveBayes(Learner):
    """P(class | row) ∝ P(class) · Π P(value | class), leaving out missing values.

    The prior is Laplace's estimate. A numeric column is rounded to the mean step δ between its distinct values, and its
    likelihood is the mass within δ/2 under the class's normal curve, whose deviation is at least δ/6.

    Parameters
    ----------
    alpha : float
        A positive number, added to the count of each category in each class. 1 is Laplace's estimate.
    categorical_features : "from_dtype", "all", or column names, numbers or a mask
        Columns of numbers to take as categories. Text, booleans and Categoricals always are.
    n_jobs : int or None
        Threads. None uses every core; the result is the same for any number.
    progress : bool
        Whether a fit that passes two seconds shows a bar.

    Attributes
    ----------
    classes_ : ndarray
        The classes that occur, sorted.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"]})
    >>> model = NaiveBayes().fit(X, ["out", "out", "in", "in"])
    >>> model.predict_proba(X[:1]).round(2).tolist()
    [[0.25, 0.75]]
    """

    _tie = kernels.CLASS_TIE

    def __init__(
        self,
        *,
        alpha: float = 1.0,
        categorical_features: Any = "from_dtype",
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.alpha = alpha
        self.categorical_features = categorical_features
        self.n_jobs = n_jobs
        self.progress = progress

    def _trainer(self, ranks: Ranks, sample: Sample) -> kernels.Trainer:
        if not (isinstance(self.alpha, Real) and 0 < float(self.alpha) < np.inf):
            raise ValueError(f"alpha must be a positive number, not {self.alpha!r}.")
        return kernels.Trainer(sample, float(self.alpha), new_tally(ranks, len(sample.totals)))

    def fit(self, X: Any, y: Any) -> Self:
        table, target = self._fit_data(X, y)
        sample = new_sample(table.n_rows, np.arange(table.n_rows), target.codes, target.n_classes)

        def fit_chunk(ranks: Ranks, _: int) -> tuple[np.ndarray, np.ndarray, Points]:
            lines = _model_lines(ranks)
            refuse_huge_counts(int(lines.sum()), target.n_classes)
            model = np.zeros((lines.sum(), target.n_classes))
            kernels.fit_columns(ranks, self._trainer(ranks, sample), starts(lines), model)
            return model, lines, vocabulary(ranks)

        models, lines, known = zip(*map_ranks(table, fit_chunk, Work(self.n_jobs, self.progress)), strict=True)
        self._model, self._start = np.concatenate(models), starts(np.concatenate(lines))
        self._vocabulary, self._prior = join_points(list(known)), _log_prior(sample.totals)
        self._remember_classes(target)
        return self

    def _evidence(self, X: Any) -> np.ndarray:
        table, work = self._new_table(X), Work(self.n_jobs, self.progress)
        size = table.n_rows if table.is_sparse else BLOCK_ROWS

        def block(k: int) -> np.ndarray:
            rows = np.arange(k * size, min((k + 1) * size, table.n_rows))
            return self._log_posteriors(table if len(rows) == table.n_rows else table.take(rows), work)

        return np.hstack(work.each(block, -(-table.n_rows // size), 100 * size * table.shape[1], "predicting"))

    def _log_posteriors(self, table: Table, work: Work) -> np.ndarray:
        n_rows, n_classes = table.n_rows, len(self._prior)
        sample = new_sample(n_rows, np.arange(n_rows), np.zeros(n_rows), 1)

        def add_chunk(ranks: Ranks, first: int) -> np.ndarray:
            known = self._vocabulary.between(first, first + len(ranks.columns))
            ranks = against(ranks, known, np.where(ranks.columns["categorical"], BY_VALUE, AS_IS))
            sums = np.zeros((n_classes, n_rows))
            kernels.add_columns(ranks, self._start[first:], self._model, kernels.new_queries(sample, n_classes), sums)
            return sums

        return self._prior[:, None] + sum(map_ranks(table, add_chunk, work, "predicting"))

    def predict_proba(self, X: Any) -> np.ndarray:
        evidence = self._evidence(X)[self._sorted]
        odds = np.exp(evidence - evidence.max(axis=0))
        return (odds / odds.sum(axis=0)).T

    def fold_scorer(self, ranks: Ranks, trial: Trial, allowance: Allowance) -> FoldScorer:
        n_classes, n_columns, labels = trial.target.n_classes, len(ranks.columns), trial.target.codes
        test = trial.test[np.argsort(labels[trial.test], kind="stable")]
        learnt, tested = (new_sample(ranks.n_rows, rows, labels[rows], n_classes) for rows in (trial.train, test))
        shape, counts_hits = (n_classes, len(test)), not len(trial.floors)
        n_slots = n_columns if allowance.revisits and 8 * n_columns * n_classes * len(test) <= allowance.at_first else 1

        def cache(n_slots: int) -> subsets.Columns:
            return subsets.Columns(np.empty((n_slots, *shape)), np.full(n_slots, -1))

        fold = subsets.Posteriors(
            trainer=self._trainer(ranks, learnt),
            test=kernels.new_queries(tested, n_classes),
            class_bounds=starts(tested.totals.astype(np.int64)),
            model=np.empty((_model_lines(ranks).max(), n_classes)),
            logs=cache(n_slots if counts_hits else 1),
            n_added=np.zeros(1, np.int64),
            sums=np.repeat(_log_prior(learnt.totals)[:, None], len(test), axis=1),
            by_case=np.empty(len(test)),
        )
        space: Any
        if counts_hits:
            kernel, space = subsets.count_hits, np.empty(len(test), np.int64)
        elif n_slots == 1:
            kernel, space = subsets.sum_log_probabilities, subsets.LogSpace(trial.floors, np.empty(len(test)))
        else:
            kernel = subsets.sum_log_probabilities_cached
            space = subsets.Odds(trial.floors, np.empty(shape), cache(n_slots))

        def score(base: np.ndarray, jobs: np.ndarray) -> np.ndarray:
            scores = np.empty((len(jobs), n_classes))
            kernel(ranks, fold, base, jobs, space, scores)
            return scores

        return score
