"""Which rows AutoSelect learns from, and what each weighs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsift.learners.folds import Folds
from featsift.selectors.automatic.pool import Observations
from featsift.selectors.base import Task
from featsift.table.target import Target

MOST_ROWS = 30_000  # that a ranking or a model learns from, or that a fold tests on
ENOUGH_TESTED = 5_000  # once folds of our own making have tested this many rows, the others are left out


@dataclass
class WeightedTask(Task):
    sample_weight: Any = None


def checked_weights(sample_weight: Any, target: Target) -> np.ndarray:
    if sample_weight is None:
        return np.ones(len(target))
    weights = np.asarray(sample_weight, np.float64)
    if weights.shape != (len(target),):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but there are {len(target)} rows.")
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise ValueError("sample_weight has a negative, infinite or missing weight.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row. At least one weight must be above zero.")
    if np.ptp(target.codes[weights > 0]) == 0:
        raise ValueError(
            "The rows with a weight above zero have only one class or value, so there is nothing to learn."
        )
    return weights


def spell_out_counts(sample: Observations, folds: Folds) -> tuple[Observations, Folds]:
    """Leave out the rows of weight 0. If the weights are small counts, repeat the rows instead, within their folds."""
    weights = sample.weights
    counts = (weights == np.rint(weights)).all() and weights.sum() <= min(MOST_ROWS, 10 * len(weights))
    repeats = weights.astype(np.int64) if counts else (weights > 0).astype(np.int64)
    if (repeats == 1).all():
        return sample, folds
    origin = np.repeat(np.arange(len(weights)), repeats)
    sample = sample.take(origin)._replace(weights=np.ones(len(origin)) if counts else weights[origin])
    folds = [(np.flatnonzero(np.isin(origin, train)), np.flatnonzero(np.isin(origin, test))) for train, test in folds]
    return sample, [(train, test) for train, test in folds if len(train) and len(test)]


def at_most(rows: np.ndarray, target: Target, seed: int, balance: bool) -> np.ndarray:
    """Return up to `MOST_ROWS` of some rows, at random. With `balance`, the larger classes give way first."""
    if len(rows) <= MOST_ROWS:
        return rows
    rows = np.random.default_rng(seed).permutation(rows)
    if balance and not target.is_numeric:
        rows = rows[np.argsort(target.codes[rows], kind="stable")]
        codes = target.codes[rows]
        rows = rows[np.argsort(np.arange(len(rows)) - np.searchsorted(codes, codes), kind="stable")]
    return np.sort(rows[:MOST_ROWS])


def enough_folds(folds: Folds, target: Target) -> Folds:
    """Return the first folds, up to the one with which enough predictions have been tested.

    A row counts once for each class past the first, since each costs a model. It counts less if a class is rare.
    """
    worth = 1.0
    if not target.is_numeric:
        worth = min(1.0, 10 * np.bincount(target.codes).min() / len(target)) * (target.n_classes - 1)
    tested = worth * np.cumsum([len(test) for _, test in folds])
    return folds[: np.searchsorted(tested, ENOUGH_TESTED) + 1]


def bounded_folds(sample: Observations, folds: Folds, seed: int, balance: bool) -> tuple[Observations, Folds]:
    """Return folds of at most `MOST_ROWS` a side, over only the rows that they use."""
    if all(len(rows) <= MOST_ROWS for fold in folds for rows in fold):
        return sample, folds
    sides = [[at_most(rows, sample.target, seed, balance) for rows in fold] for fold in folds]
    used = np.unique(np.concatenate([rows for fold in sides for rows in fold]))
    return sample.take(used), [(np.searchsorted(used, train), np.searchsorted(used, test)) for train, test in sides]
