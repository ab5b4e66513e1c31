"""Searches that ask boosted trees."""

from typing import Any, NamedTuple

import numpy as np

from featsift.kernels.boosting.stages import (
    AT_ONCE,
    MOST_BINS,
    SPLIT,
    Binned,
    Boosting,
    Stages,
    boost,
    line_width,
    split_gains,
)
from featsift.kernels.work import Work
from featsift.learners.models import FEW_ROWS
from featsift.selectors.automatic.pool import Pool
from featsift.selectors.automatic.screening import bin_table
from featsift.table.encode import encode

DEPTH = 4
N_FOLDS = 3
SHARE_ALLOWED = 0.4  # of the inputs, in each tree of an elimination
HALVE_DOWN_TO, SHARE_KEPT = 40, 0.85  # an elimination halves the members at first, and then drops a few at a time


class Schedule(NamedTuple):
    n_trees: int
    rate: float
    depth: int = DEPTH  # at most, since that sizes the arrays


ELIMINATING, ELIMINATING_BY_CLASS = Schedule(24, 0.25), Schedule(12, 0.35, depth=3)
FITTING, EXTENDING = Schedule(9, 0.4), Schedule(5, 0.4)


class HeldOut(NamedTuple):
    """A subset's fits on the folds."""

    residuals: np.ndarray  # [row, output], each row's from trees that did not see it
    raws: list[np.ndarray]  # by fold, the `Boosting.raw` from which further trees can go on


def new_fit(data: Binned) -> Boosting:
    """Return a fit with no tree yet, which predicts the training rows' mean."""
    (n_rows, n_outputs), n_train, n_leaves = data.outputs.shape, len(data.weights), 1 << DEPTH
    start = data.weights @ data.outputs[:n_train] / data.weights.sum()
    if data.logistic:
        start = ((1 - start) * n_train + 0.5) / (start * n_train + 0.5)
    return Boosting(
        gains=np.zeros(len(data.bins)),
        raw=np.tile(start, (n_rows, 1)),
        residuals=np.empty((n_rows, n_outputs)),
        gradients=np.zeros((n_train, line_width(n_outputs))),
        node=np.empty(n_rows, np.uint32),
        histogram=np.empty((n_leaves // 2 * AT_ONCE * MOST_BINS, line_width(n_outputs))),
        totals=np.empty((n_leaves, line_width(n_outputs))),
        curvatures=np.empty((n_leaves, n_outputs)),
        splits=np.empty(n_leaves, SPLIT),
    )


class BoostedSearch:
    """Boosted trees on subsets of a pool, whose inputs are binned once."""

    def __init__(self, pool: Pool, seed: int, work: Work) -> None:
        self.pool, self.rng, self.work = pool, np.random.default_rng(seed), work
        few = len(pool.weights) < FEW_ROWS
        bins, n_bins = bin_table(encode(pool.inputs.T), MOST_BINS // 2 if few else MOST_BINS, work)
        self.all_rows = Binned(bins, n_bins, pool.outputs, pool.weights, pool.logistic)
        self.least_leaf = float(min(5, max(1, len(pool.weights) // 8)) if few else 15)
        if pool.logistic:  # a leaf must be able to hold a rare class alone
            self.least_leaf = min(self.least_leaf, np.sort([0, *np.bincount(pool.target.codes)])[-2] / 2)
        self.known_residuals: dict[frozenset[int], np.ndarray] = {}
        self.tested, self.folds = [], []
        for tested in (pool.parts % N_FOLDS == fold for fold in range(N_FOLDS)):
            if tested.any() and not tested.all():
                rows = np.argsort(tested, kind="stable")
                self.tested.append(np.flatnonzero(tested))
                self.folds.append(
                    Binned(bins.take(rows, axis=1), n_bins, pool.outputs[rows], pool.weights[~tested], pool.logistic)
                )

    def _boost(self, sets: list[Binned], allowed: np.ndarray, schedule: Schedule, raws: Any = None) -> list[Boosting]:
        """Fit each set of rows, with the inputs [tree, k] that each tree may use."""

        def fit_one(k: int) -> Boosting:
            fit = new_fit(sets[k]) if raws is None else new_fit(sets[k])._replace(raw=raws[k].copy())
            boost(sets[k], Stages(allowed, schedule.depth, self.least_leaf, schedule.rate), fit)
            return fit

        return self.work.each(fit_one, len(sets), schedule.depth * sets[0].outputs.size * allowed.size, "boosting")

    def _gains(self, rows: Binned, inputs: np.ndarray, schedule: Schedule) -> np.ndarray:
        drawn = self.rng.permuted(np.tile(inputs, (schedule.n_trees, 1)), axis=1)
        return self._boost([rows], np.sort(drawn[:, : max(3, int(SHARE_ALLOWED * len(inputs)))]), schedule)[0].gains

    def _by_gain(self, members: np.ndarray, rows: Binned) -> np.ndarray:
        """Order some members by the gain of their splits, beside those that must be kept.

        On few rows, trees that all classes share have too few splits to credit the members that mark one class. So
        while there are many members, each class gets its own trees.
        """
        inputs = np.flatnonzero(self.pool.inputs_of([*range(self.pool.n_forced), *members]))
        if len(self.pool.weights) < FEW_ROWS and rows.outputs.shape[1] > 1 and len(members) > HALVE_DOWN_TO:
            classes = (rows._replace(outputs=own[:, None].copy()) for own in rows.outputs.T)
            gains = np.sum([self._gains(own, inputs, ELIMINATING_BY_CLASS) for own in classes], axis=0)
        else:
            gains = self._gains(rows, inputs, ELIMINATING)
        shares = np.bincount(self.pool.owners.ravel(), np.repeat(gains, 2)) / (gains.sum() or 1.0)
        return members[np.argsort(-shares[members].round(9), kind="stable")]

    def eliminate(self, rows: Binned) -> np.ndarray:
        """Return the members, best first, by refitting as those with the least gain are dropped."""
        order = np.arange(len(self.pool.members))
        left = order[self.pool.n_forced :]
        while len(left) > 1:
            left[:] = self._by_gain(left, rows)
            left = left[: min(max(len(left) // 2, HALVE_DOWN_TO), int(SHARE_KEPT * len(left)))]
        return order

    def held_out(self, members: list[int], after: HeldOut | None = None) -> HeldOut:
        """Fit a subset on each fold: afresh, or with a few more trees `after` a fit to a part of it."""
        schedule, residuals = FITTING if after is None else EXTENDING, np.zeros_like(self.pool.outputs)
        if not self.folds:
            return HeldOut(residuals, [])
        allowed = np.tile(np.flatnonzero(self.pool.inputs_of(members)), (schedule.n_trees, 1))
        fits = self._boost(self.folds, allowed, schedule, after and after.raws)
        for tested, fit in zip(self.tested, fits, strict=True):
            residuals[tested] = fit.residuals[-len(tested) :]
        if after is None:
            self.known_residuals[frozenset(members)] = residuals
        return HeldOut(residuals, [fit.raw for fit in fits])

    def residuals(self, members: list[int]) -> np.ndarray:
        known = self.known_residuals.get(frozenset(members))
        return self.held_out(members).residuals if known is None else known

    def by_best_split(self, residuals: np.ndarray) -> np.ndarray:
        """Return the members, best first, by the gain of one split of some residuals."""
        data, best = self.all_rows._replace(outputs=residuals, logistic=False), np.zeros(len(self.pool.members))
        split_gains(data, np.arange(len(data.bins)), self.least_leaf, fit := new_fit(data))
        np.maximum.at(best, self.pool.owners.ravel(), np.repeat(fit.gains, 2))
        return np.argsort(-best.round(9), kind="stable")
