"""Is there any signal? The held-out predictions of the whole procedure, against shufflings of the labels.

Refitting for each shuffling would take a thousand times as long, so the predictions stay fixed. That misses one thing:
two rows in different folds each train the model that predicts the other, which can double the variance of the
statistic, as it does for a linear model. So the shufflings' scores are spread out by √2.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from featsift.measures.inference.adjustment import Projection, covariate_design
from featsift.table.store import Table
from featsift.table.target import Target

SHUFFLES = 999
LEVEL = 0.05
MOST_UNITS = 10_000  # more are merged at random, and stay independent


class Signal(NamedTuple):
    """The rank correlation of the predictions with the true labels, and with each shuffling."""

    score: float
    shuffled: np.ndarray
    least_q: float  # the smallest q-value of a single column: Simes's p-value for there being none that matters

    @property
    def p_model(self) -> float:
        return float((1 + (self.shuffled >= self.score - 1e-12).sum()) / (1 + len(self.shuffled)))

    @property
    def p_value(self) -> float:
        """Bonferroni's rule over the two tests: one column can be clear where the model is not, and the reverse."""
        return min(1.0, 2 * self.p_model, 2 * self.least_q)

    def as_facts(self) -> dict[str, Any]:
        tests: dict[str, Any] = {"found": self.p_value <= LEVEL, "p_value": self.p_value, "p_model": self.p_model}
        tests["statistic"] = "rank correlation of the held-out predictions"
        return self._asdict() | tests | {"shuffled": self.shuffled.round(4).tolist()}


def shuffle_test(
    predictions: Sequence[np.ndarray],
    target: Target,
    groups: np.ndarray | None,
    covariates: Table | None,
    seed: int,
) -> tuple[float, np.ndarray]:
    """The score of the true labels and of each shuffling. The rows are those of each fold's `predictions` in turn.

    Groups swap their mean labels, and each group's deviations from its mean change sign or not. For single rows that
    is a plain shuffling. Covariates are taken out of both sides; as the rest may then vary more in some groups than in
    others, the means change sign too, and stay where they are.
    """
    random, fold = np.random.default_rng(seed), np.repeat(np.arange(len(predictions)), list(map(len, predictions)))
    predicted = np.concatenate([rankdata(own, axis=0) / (len(own) + 1) for own in predictions])
    truth = rankdata(target.codes)[:, None] if target.is_numeric else np.eye(target.n_classes)[target.codes]
    predicted, truth = (lines - _means(lines, fold)[fold] for lines in (predicted, truth))
    scale = np.sqrt(np.square(predicted).sum() * np.square(truth).sum()) or 1.0
    unit = np.arange(len(fold)) if groups is None else pd.factorize(groups)[0]
    if covariates is not None:
        adjustment = Projection(covariate_design(covariates, len(unit), unit.max() + 1))
        predicted, truth = (adjustment.residuals(lines.T).T for lines in (predicted, truth))
    unit = random.permutation(unit.max() + 1)[unit] % MOST_UNITS
    means, totals = _means(truth, unit), _means(predicted, unit) * np.bincount(unit)[:, None]
    whole = np.bincount(unit, (predicted * truth).sum(axis=1))
    flipped = whole if covariates is not None else whole - (totals * means).sum(axis=1)
    shuffled = np.array([flipped @ random.choice([-1.0, 1.0], len(flipped)) for _ in range(SHUFFLES)])
    if covariates is None:
        shuffled += [np.vdot(totals, random.permutation(means)) for _ in range(SHUFFLES)]
    return float(whole.sum() / scale), np.sqrt(2) * shuffled / scale


def _means(lines: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return pd.DataFrame(lines).groupby(codes).mean().to_numpy()
