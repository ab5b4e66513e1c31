"""Intervals and tests for scores that were measured on the same folds."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtr, stdtrit

ROUNDING = 1e-12  # a difference this small comes from the order of a sum


class Estimate(NamedTuple):
    """A mean, its confidence interval, and the two-sided p-value of its being 0."""

    mean: float
    low: float
    high: float
    p_value: float


def t_test(values: ArrayLike, test_ratio: float = 0.0, level: float = 0.95) -> Estimate:
    """Student's t on one score, or one paired difference, per fold. Undefined scores are left out.

    Folds share training rows, so their mean varies more than s²/n. Nadeau and Bengio's corrected resampled
    test takes s²·(1/n + test_ratio), with ``test_ratio = n_test / n_train``; 0 gives the ordinary test.
    """
    known = np.asarray(values, dtype=float)
    known = known[~np.isnan(known)]
    n = len(known)
    mean = float(known.mean()) if n else np.nan
    if n < 2:
        return Estimate(mean, np.nan, np.nan, np.nan)
    error = float(known.std(ddof=1) * np.sqrt(1 / n + test_ratio))
    if error < ROUNDING:
        # With no spread t is undefined. Two equal values are common by chance, so the sign test stands in.
        return Estimate(mean, mean, mean, 1.0 if abs(mean) < ROUNDING else 2.0 ** (1 - n))
    margin = error * float(stdtrit(n - 1, (1 + level) / 2))
    return Estimate(mean, mean - margin, mean + margin, 2 * float(stdtr(n - 1, -abs(mean) / error)))


def score_interval(
    scores: ArrayLike, test_ratio: float, metric: str, class_sizes: np.ndarray
) -> tuple[float, float, float]:
    """The mean of a score over the folds, and a 95% interval that stays within the metric's range.

    Folds that are all right have no spread, however few their rows. So for accuracy, balanced accuracy and AUC the
    interval is at least as wide as Wilson's for the independent rows that each class has.
    """
    mean, low, high, _ = t_test(scores, test_ratio)
    if metric not in ("accuracy", "balanced_accuracy", "roc_auc") or np.isnan(mean):
        return mean, low, min(high, 1.0) if metric in ("r2", "correlation") else high
    # The number of trials at which a proportion has the metric's variance; for AUC, Mann and Whitney's at chance.
    scarcity = np.sum(1 / class_sizes)
    trials = {
        "accuracy": class_sizes.sum(),
        "balanced_accuracy": len(class_sizes) ** 2 / scarcity,
        "roc_auc": 3 / scarcity,
    }
    n, z = trials[metric], ndtri(0.975)
    centre, margin = (n * mean + z * z / 2) / (n + z * z), z * np.sqrt(n * mean * (1 - mean) + z * z / 4) / (n + z * z)
    return mean, max(float(np.fmin(low, centre - margin)), 0.0), min(float(np.fmax(high, centre + margin)), 1.0)


def intervals(scores: pd.DataFrame, by: Sequence[str], corrected: bool = True) -> pd.DataFrame:
    """The `Estimate` of each group of `scores`, which has a row per fold. Correcting needs `n_train` and `n_test`."""
    groups = scores.groupby(list(by), sort=False, dropna=False, observed=True)
    estimates = [t_test(group["score"], _test_ratio(group) if corrected else 0.0) for _, group in groups]
    return pd.DataFrame(estimates, index=groups.size().index, columns=Estimate._fields, dtype=float)


def paired(scores: pd.DataFrame, baseline: str, by: Sequence[str], on: str = "selector") -> pd.DataFrame:
    """The rows of the other schemes, with the `baseline`'s score on the same fold taken from each `score`."""
    keys = [*by, "repeat", "fold"]
    is_baseline = scores[on] == baseline
    theirs = scores.loc[is_baseline, [*keys, "score"]].rename(columns={"score": "baseline"})
    both = scores[~is_baseline].merge(theirs, on=keys, validate="many_to_one")
    return both.assign(score=both["score"] - both["baseline"])


def differences(scores: pd.DataFrame, baseline: str, by: Sequence[str], on: str = "selector") -> pd.DataFrame:
    """The corrected `Estimate` of each scheme minus the baseline, indexed by `by` and `on`."""
    return intervals(paired(scores, baseline, by, on), [*by, on])


def contests(scores: pd.DataFrame, value: str = "score", corrected: bool = False) -> pd.DataFrame:
    """Every pair of selectors on every data set: `dataset, higher, lower, p_value`.

    `scores` holds one learner and one metric. The ordinary test pairs the means of the repetitions, as Hall and
    Holmes did; the corrected test pairs the folds.
    """
    rows = []
    for dataset, own in scores.groupby("dataset", sort=False):
        units = ["repeat", "fold"] if corrected else ["repeat"]
        means = own.groupby([*units, "selector"], sort=False)[value].mean().unstack()
        ratio = _test_ratio(own) if corrected else 0.0
        for (first, ours), (second, theirs) in combinations(zip(means.columns, means.to_numpy().T, strict=True), 2):
            lead = t_test(ours - theirs, ratio)
            rows.append((dataset, *((first, second) if lead.mean > 0 else (second, first)), lead.p_value))
    return pd.DataFrame(rows, columns=["dataset", "higher", "lower", "p_value"])


def wins_and_losses(scores: pd.DataFrame, corrected: bool = False, alpha: float = 0.01) -> pd.DataFrame:
    """Each selector's significant `wins`, `losses` and `net` wins in all the `contests`, best first."""
    decided = contests(scores, corrected=corrected).loc[lambda frame: frame["p_value"] < alpha]
    sides = {"wins": "higher", "losses": "lower"}
    selectors = pd.Index(scores["selector"].unique(), name="selector")
    counts = pd.DataFrame(
        {name: decided[side].value_counts().reindex(selectors, fill_value=0) for name, side in sides.items()}
    )
    return counts.assign(net=counts["wins"] - counts["losses"]).sort_values("net", ascending=False, kind="stable")


def _test_ratio(scores: pd.DataFrame) -> float:
    return float(scores["n_test"].mean() / scores["n_train"].mean())
