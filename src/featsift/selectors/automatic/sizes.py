"""Choosing how many candidates to keep, by cross-validating the whole procedure: each fold ranks for itself."""

import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from threadpoolctl import ThreadpoolController

from featsift.kernels.work import Work
from featsift.learners.base import Learner
from featsift.learners.metrics import INFORMATION
from featsift.learners.models import TargetScale, default_model
from featsift.learners.subsets import LARGE_MAJORITY, best_size, comparable, prefix_scores
from featsift.selectors.automatic.candidates import Candidates
from featsift.selectors.automatic.pool import Sample
from featsift.selectors.base import whole_number

PRICE = 0.003  # what twice the features must add, as a share of the best score's lead over a constant guess
PATIENCE = 3  # sizes tried beyond the best
SMOOTHING = (0.5, 0.25, 0.25)  # a size, and the next two
HASTE = 1.5
FIT_NS = 3e7

thread_pools = functools.cache(ThreadpoolController)


class RankedFold(NamedTuple):
    train: np.ndarray
    test: np.ndarray
    order: np.ndarray  # the candidates, as its training rows rank them


class SizeSearch(NamedTuple):
    sizes: np.ndarray  # in candidates
    scores: np.ndarray
    best: int


def ladder(least: int, most: int, every_up_to: int) -> list[int]:
    """Return every size at first, then steps of a third, and from 20 on steps of a half."""
    sizes = [least]
    while (last := sizes[-1]) < most:
        following = last + 1 if last < every_up_to else max(last + 1, round(last * (4 / 3 if last < 20 else 1.5)))
        sizes.append(most if last >= every_up_to and following * 1.15 > most else min(following, most))
    return sizes


def choose(sizes: Any, scores: Any, baseline: float) -> int:
    """Return the size with the best score after a price for each doubling. The score's units change nothing.

    A score counts for no more than its mean with the next ones, which discounts a lucky size but not a real step up.
    """
    scores = comparable(np.asarray(scores, np.float64))
    ahead = np.pad(scores, (0, len(SMOOTHING) - 1), mode="edge")
    steady = np.fmin(scores, np.correlate(np.where(np.isfinite(ahead), ahead, np.nan), SMOOTHING))
    lead = scores.max() - np.fmin(baseline, scores[np.isfinite(scores)].min())
    return best_size((steady - scores.max()) / (lead or 1.0) - PRICE * np.log2(sizes), sizes)


def search_sizes(
    estimator: Any,
    scoring: Any,
    wanted: Any,
    sample: Sample,
    folds: list[RankedFold],
    candidates: Candidates,
    work: Work,
) -> SizeSearch:
    """Score growing prefixes of the folds' orders. Only our own learners are quick enough to try all sizes."""
    quick = isinstance(estimator, Learner)
    sizes = ladder(
        max(len(candidates.forced), 1), len(candidates.widths), 30 if quick else 6 if sample.target.n_classes < 5 else 2
    )
    if wanted is not None:
        sizes = np.unique(
            np.clip([whole_number(size, "Each of sizes", 1) for size in wanted], sizes[0], sizes[-1])
        ).tolist()
        if not sizes:
            raise ValueError("sizes is empty. Give at least one size, or None.")
    target, baseline = sample.target, 0.0 if scoring is None else np.nan  # what a constant guess scores, if known
    if isinstance(estimator, str):
        scorer = NamedModelScorer(estimator, scoring, sample, folds, work)
        curve = (scorer.score([candidates.columns(fold.order[:size]) for fold in folds]) for size in sizes)
        baseline += 0.0 if target.is_numeric else 0.5
    else:
        if scoring is None and not target.is_numeric:
            majority = np.bincount(target.codes).max() / len(target)
            scoring, baseline = (INFORMATION, 0.0) if majority >= LARGE_MAJORITY else ("accuracy", majority)
        curve = _estimator_curve(estimator, scoring, sample, folds, candidates, sizes, work)
    scores: list[float] = []
    for _, score in zip(work.steps(len(sizes), "trying sizes"), curve, strict=True):
        scores.append(score)
        if not quick and wanted is None and len(scores) > 2 * PATIENCE and np.isfinite(scores).any():
            tried = sizes[: len(scores)]
            if choose(tried, scores, baseline) < tried[-PATIENCE]:
                break
    tried = sizes[: len(scores)]
    return SizeSearch(np.array(tried), np.array(scores), choose(tried, scores, baseline))


class NamedModelScorer:
    """Scores "trees" or "linear", refitted on each fold: by a scorer, or else by AUC or R² over all held-out rows."""

    def __init__(self, name: str, scoring: Any, sample: Sample, folds: list[RankedFold], work: Work) -> None:
        self.name, self.sample, self.folds, self.work = name, sample, folds, work
        self.labels = np.asarray(sample.target.to_data())
        self.scorer = None if scoring is None else check_scoring(self._model(1), scoring)
        self.scale = TargetScale.of(self.labels) if sample.target.is_numeric else TargetScale()
        self.weighted = bool(np.ptp(sample.weights))

    def _model(self, n_rows: int) -> Any:
        model = default_model(self.name, numeric=self.sample.target.is_numeric, n_rows=n_rows)
        if self.name == "trees":  # fewer and longer steps, since the time goes by the tree
            model.estimator.max_iter = round(model.estimator.max_iter / HASTE)
            model.estimator.learning_rate *= HASTE
        return model

    def score(self, subsets: list[np.ndarray]) -> float:
        """Score one subset of the columns for each fold."""
        results = self.work.each(lambda k: self._on_fold(self.folds[k], subsets[k]), len(subsets), FIT_NS)
        if self.scorer is not None:
            return mean_of_defined(np.array(results), [self.sample.weights[fold.test].sum() for fold in self.folds])
        tested = np.concatenate([fold.test for fold in self.folds])
        truth, predicted = self.sample.target.codes[tested], np.concatenate(results)
        weights = self.sample.weights[tested]
        if not self.sample.target.is_numeric:
            return mean_auc(truth, predicted, weights)
        variance = np.cov(self.scale.forward(self.labels), aweights=self.sample.weights, bias=True)
        errors = np.square(self.scale.forward(truth) - self.scale.forward(predicted))
        return float(1 - np.average(errors, weights=weights) / variance)

    def _on_fold(self, fold: RankedFold, columns: np.ndarray) -> Any:
        target, weights, table = self.sample.target, self.sample.weights, self.sample.table.select(columns)
        if np.ptp(target.codes[fold.train]):
            model, train, test = self._model(len(fold.train)), table.take(fold.train), table.take(fold.test)
        else:  # a rare class can leave a fold with one class, which models refuse
            model = DummyRegressor() if target.is_numeric else DummyClassifier()
            train, test = np.zeros((len(fold.train), 1)), np.zeros((len(fold.test), 1))
        # Labels are passed as codes unless a scorer may need their names.
        labels = target.codes if self.scorer is None else self.labels
        with thread_pools().limit(limits=1, user_api="openmp"):  # this limit holds for one thread
            model.fit(train, labels[fold.train], sample_weight=weights[fold.train] if self.weighted else None)
            if self.scorer is not None:
                extra = {"sample_weight": weights[fold.test]} if self.weighted else {}
                return self.scorer(model, test, labels[fold.test], **extra)
            if target.is_numeric:
                return model.predict(test)
            chances = np.zeros((len(fold.test), target.n_classes))
            chances[:, model.classes_] = model.predict_proba(test)
            return chances


def mean_auc(codes: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> float:
    """Return the area under the ROC curve of each class against the rest, averaged over those that have one."""
    sides = [(codes == label, own) for label, own in enumerate(chances.T)]
    wrong = [
        np.average(share_outranked(inside, own, weights)[inside], weights=weights[inside])
        for inside, own in sides
        if inside.any() and not inside.all()
    ]
    return 1 - float(np.mean(wrong)) if wrong else np.nan


def share_outranked(inside: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return for each row the share of the other side's rows with which it is in the wrong order. A tie is half."""
    tier = np.unique(chances.round(10), return_inverse=True)[1]
    hits, others = (np.bincount(tier, weights * side) / weights[side].sum() for side in (inside, ~inside))
    return np.where(inside, (1 - others.cumsum() + others / 2)[tier], (hits.cumsum() - hits / 2)[tier])


def mean_of_defined(scores: np.ndarray, weights: Any) -> float:
    """Leave out the folds on which a score is undefined, as AUC is on one class."""
    defined = np.isfinite(scores)
    return float(np.average(scores[defined], weights=np.asarray(weights)[defined])) if defined.any() else np.nan


def _estimator_curve(
    estimator: Any,
    scoring: Any,
    sample: Sample,
    folds: list[RankedFold],
    candidates: Candidates,
    sizes: Any,
    work: Work,
) -> Iterator[float]:
    """Yield the mean score at each size. Not every estimator takes weights, so rows are drawn in proportion to them."""
    target = sample.target
    drawn = [[_in_proportion(rows, sample.weights[rows]) for rows in fold[:2]] for fold in folds]
    for batch in [sizes] if isinstance(estimator, Learner) else [[size] for size in sizes]:
        scores = []
        for fold, (train, test) in zip(folds, drawn, strict=True):
            widths = np.cumsum(candidates.widths[fold.order])[np.array(batch) - 1]
            order = candidates.columns(fold.order)
            scores.append(prefix_scores(estimator, sample.table, target, order, [(train, test)], widths, scoring, work))
        yield from (mean_of_defined(own, [len(test) for _, test in drawn]) for own in np.transpose(scores))


def _in_proportion(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Systematic resampling: as many rows again, and the same rows where the weights are equal."""
    return rows[np.searchsorted(np.cumsum(weights / weights.mean()), np.arange(len(rows)) + 0.5)]
