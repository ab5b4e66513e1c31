"""Choosing how many candidates to keep, by cross-validating the whole procedure: each fold ranks for itself."""

import functools
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtri
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import check_scoring
from threadpoolctl import ThreadpoolController

from featsift.kernels.work import Work
from featsift.learners.base import Learner
from featsift.learners.c45 import C45
from featsift.learners.metrics import INFORMATION
from featsift.learners.models import TargetScale, default_model
from featsift.learners.subsets import LARGE_MAJORITY, best_size, comparable, prefix_scores
from featsift.selectors.automatic.candidates import Candidates
from featsift.selectors.automatic.pool import POOL_SIZE, Observations
from featsift.selectors.base import whole_number

DOUBLING_PENALTY = 0.002  # what twice the features must add, as a share of the best score's lead over a constant guess
DISCOUNT = 6.0  # in rows: see `SizeRule.choose`
MOST_CHEAP, MOST_WITHOUT_SIGNAL = 40, 10
LEVEL = 0.01  # how often noise may pass for signal at one of the sizes tried
PATIENCE = 3  # sizes tried beyond the best
LAST_TRY = 160  # see `SizeRule.last_try`
STEP_FACTOR = 1.5  # the trees that score a size take steps this many times as long, and as many times fewer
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


class SizeRule(NamedTuple):
    """Turns a curve of scores into a size. The score's units change nothing."""

    baseline: float  # what a constant guess scores, or NaN if that is not known
    n_tested: int
    n_cheap: float  # a size up to which more features seldom do harm
    last_try: int  # the size that is tried before a search stops
    smooth: bool  # whether a lone peak is luck. For C4.5, whose tree one more column can spoil, it need not be

    @staticmethod
    def of(estimator: Any, baseline: float, n_tested: int, n_candidates: int) -> "SizeRule":
        """The penalty of "linear" lets it gain from hundreds of weak columns, after a dip at middling sizes."""
        most_cheap, last_try = (POOL_SIZE, POOL_SIZE) if estimator == "linear" else (MOST_CHEAP, LAST_TRY)
        n_cheap = min(max(n_candidates / 3, 1), most_cheap)
        return SizeRule(baseline, n_tested, n_cheap, last_try, smooth=not isinstance(estimator, C45))

    def choose(self, sizes: Any, scores: Any) -> int:
        """Return the size with the best score after a penalty for each doubling.

        With `smooth`, a score counts for no more than its mean with the best of the next few, which discounts a lucky
        size but not a real step up. On few rows, too short a list loses more than too long a one. So up to `n_cheap`
        the penalty falls the fewer the rows are and the more is unexplained, and can become a reward.
        Where no size does better than luck could, the list is kept short.
        """
        scores = comparable(np.asarray(scores, np.float64))
        best, ahead = scores.max(), sliding_window_view(np.pad(scores, (0, PATIENCE), mode="edge")[1:], PATIENCE).max(1)
        steady = np.where(np.isfinite(ahead) & self.smooth, np.fmin(scores, (scores + ahead) / 2), scores)
        lead = best - np.fmin(self.baseline, scores[np.isfinite(scores)].min())
        unexplained = np.clip((1 - best) / (1 - self.baseline), 0, 1) if best > self.baseline else 0.0
        discounts = DISCOUNT * unexplained / self.n_tested * np.log2(np.minimum(sizes, self.n_cheap))
        # Luck gives the predictions this correlation with the target. An accuracy or an AUC gains about half of it,
        # and R² or information, whose baseline is 0, at most its square.
        by_luck = ndtri(1 - LEVEL / len(scores)) / self.n_tested**0.5
        if best < self.baseline + (by_luck / 2 if self.baseline else by_luck**2):
            discounts = np.where(np.array(sizes) > max(sizes[0], MOST_WITHOUT_SIGNAL), -np.inf, 0.0)
        return best_size((steady - best) / (lead or 1.0) - DOUBLING_PENALTY * np.log2(sizes) + discounts, sizes)


def search_sizes(
    estimator: Any,
    scoring: Any,
    wanted: Any,
    sample: Observations,
    folds: list[RankedFold],
    candidates: Candidates,
    work: Work,
) -> SizeSearch:
    """Score prefixes of the folds' orders: at the sizes `wanted`, or else along a ladder."""
    target, sizes = sample.target, _sizes_to_try(estimator, wanted, candidates, sample.target.n_classes)
    baseline = 0.0 if scoring is None else np.nan
    if isinstance(estimator, str):
        score = NamedModelScorer(estimator, scoring, sample, folds, candidates, work).score
        baseline += 0.0 if target.is_numeric else 0.5
    else:
        if scoring is None and not target.is_numeric:
            majority = np.bincount(target.codes).max() / len(target)
            scoring, baseline = (INFORMATION, 0.0) if majority >= LARGE_MAJORITY else ("accuracy", majority)
        score = functools.partial(_estimator_scores, estimator, scoring, sample, folds, candidates, work)
    rule = SizeRule.of(estimator, baseline, sum(len(fold.test) for fold in folds), len(candidates.widths))
    if wanted is not None or isinstance(estimator, Learner):  # our own learners are quick enough to try all
        scores = score(sizes)
    else:
        sizes, scores = _climb(score, sizes, rule, work)
    return SizeSearch(np.array(sizes), np.array(scores), rule.choose(sizes, scores))


def _sizes_to_try(estimator: Any, wanted: Any, candidates: Candidates, n_classes: int) -> list[int]:
    least, most = max(len(candidates.forced), 1), len(candidates.widths)
    if wanted is not None:
        if not len(wanted):
            raise ValueError("sizes is empty. Give at least one size, or None.")
        return sorted({min(max(whole_number(size, "Each of sizes", 1), least), most) for size in wanted})
    if estimator == "trees":  # past the pool the order is rough, and the trees are slow
        most = min(most, max(least, POOL_SIZE))
    return ladder(least, most, 30 if isinstance(estimator, Learner) else 6 if n_classes < 5 else 2)


def _climb(score: Any, sizes: list[int], rule: SizeRule, work: Work) -> tuple[list[int], list[float]]:
    """Go up the sizes until several have gained nothing, and return those that were tried, with their scores.

    Many weak columns add up only slowly, so a large size is tried before stopping. If it is best, the climb goes on.
    """
    found: dict[int, float] = {}
    far = max([sizes[0], *(size for size in sizes if size <= rule.last_try)])

    def stalled(step: int) -> bool:
        tried, scores = sorted(found), [found[size] for size in sorted(found)]
        return bool(np.isfinite(scores).any()) and rule.choose(tried, scores) <= sizes[step - PATIENCE]

    for step in work.steps(len(sizes), "trying sizes"):
        if sizes[step] not in found:
            found[sizes[step]] = score([sizes[step]])[0]
        if step >= 2 * PATIENCE and stalled(step):
            if far not in found:
                found[far] = score([far])[0]
            if stalled(step):
                break
    return sorted(found), [found[size] for size in sorted(found)]


class NamedModelScorer:
    """Scores "trees" or "linear", refitted on each fold: by a scorer, or else by AUC or R² over all held-out rows."""

    def __init__(
        self, name: str, scoring: Any, sample: Observations, folds: list[RankedFold], candidates: Candidates, work: Work
    ) -> None:
        self.name, self.sample, self.folds, self.candidates, self.work = name, sample, folds, candidates, work
        self.labels = np.asarray(sample.target.to_data())
        self.scorer = None if scoring is None else check_scoring(self._model(1), scoring)
        self.scale = TargetScale.of(self.labels) if sample.target.is_numeric else TargetScale()
        self.weighted = bool(np.ptp(sample.weights))

    def _model(self, n_rows: int) -> Any:
        model = default_model(self.name, numeric=self.sample.target.is_numeric, n_rows=n_rows)
        if self.name == "trees":  # the time goes by the tree
            model.estimator.max_iter = round(model.estimator.max_iter / STEP_FACTOR)
            model.estimator.learning_rate *= STEP_FACTOR
        return model

    def score(self, sizes: list[int]) -> list[float]:
        return [self._score_one(size) for size in sizes]

    def _score_one(self, size: int) -> float:
        subsets = [self.candidates.columns(fold.order[:size]) for fold in self.folds]
        results = self.work.each(lambda k: self._on_fold(self.folds[k], subsets[k]), len(subsets), FIT_NS, "fitting")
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
        train, test = table.take(fold.train), table.take(fold.test)
        if np.ptp(target.codes[fold.train]):
            model = self._model(len(fold.train))
        else:  # a rare class can leave a fold with one class, which models refuse
            model = DummyRegressor() if target.is_numeric else DummyClassifier()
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


def _estimator_scores(
    estimator: Any,
    scoring: Any,
    sample: Observations,
    folds: list[RankedFold],
    candidates: Candidates,
    work: Work,
    sizes: Any,
) -> list[float]:
    """Return the mean score at each size. Not every estimator takes weights, so rows are drawn by them."""
    scores = []
    for fold in folds:
        train, test = (_in_proportion(rows, sample.weights[rows]) for rows in (fold.train, fold.test))
        order, widths = candidates.columns(fold.order), np.cumsum(candidates.widths[fold.order])[np.array(sizes) - 1]
        scores.append(
            prefix_scores(estimator, sample.table, sample.target, order, [(train, test)], widths, scoring, work)
        )
    return [mean_of_defined(own, [sample.weights[fold.test].sum() for fold in folds]) for own in np.transpose(scores)]


def _in_proportion(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Systematic resampling: as many rows again, and the same rows where the weights are equal."""
    return rows[np.searchsorted(np.cumsum(weights / weights.mean()), np.arange(len(rows)) + 0.5)]
