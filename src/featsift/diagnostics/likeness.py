"""How much more alike some pairs of rows are than others: those of one subject, or neighbours in time.

A likeness is 1 less the ratio of two mean squared differences of ranks. It is 0 for independent rows and 1 for copies,
like an intraclass correlation or an autocorrelation.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from featsift.table.target import Target

MOST_CLASSES = 30  # the largest, which get an indicator each
TARGET_BINS = 10
CLEAR = 3.0  # standard errors
N_PROBES = 200


class Pairs(NamedTuple):
    first: np.ndarray
    second: np.ndarray


class Likeness(NamedTuple):
    features: np.ndarray  # by column, against pairs that are a little further apart, so that a smooth trend gives 0
    target: float  # against random pairs; 0 unless it is clear
    local_target: float  # as for the features; 0 unless it is clear


def standard_ranks(column: pd.Series) -> np.ndarray:
    """Ranks with mean 0 and variance 1. Categories rank in their order, and a missing value is lowest."""
    ranks = pd.Series(pd.factorize(column, sort=True)[0]).rank().to_numpy()
    return (ranks - ranks.mean()) / (ranks.std() or 1)


class RankedRows:
    """Some rows' features and target as ranks. What the target and the covariates explain is taken out of the features.

    Otherwise rows would look alike just for sharing a class or a batch.
    """

    def __init__(self, X: pd.DataFrame, target: Target, covariates: pd.DataFrame, seed: int) -> None:
        self.names, self.random = X.columns, np.random.default_rng(seed)
        self.ranks = np.column_stack([standard_ranks(column) for _, column in X.items()])
        y = pd.Series(target.codes, dtype=float if target.is_numeric else "category")
        if target.is_numeric:
            self.target = standard_ranks(y)[:, None]
        else:
            self.target = np.column_stack([y == label for label in y.value_counts().index[:MOST_CLASSES]]) * 1.0
        residuals = pd.DataFrame(self.ranks)
        for column in (y, *(column for _, column in covariates.items())):
            levels = column if column.dtype == "category" else np.ceil(column.rank(pct=True) * TARGET_BINS)
            residuals -= residuals.groupby(pd.factorize(levels)[0]).transform("mean")
        self.residuals = residuals.to_numpy()

    def within(self, values: np.ndarray, ordered: bool, name: str) -> Likeness:
        """Of rows with the same value, which is a code from 0, or -1 if missing. The column `name` is left out.

        Where the values have an order, the rows further apart are those with neighbouring values.
        """
        known = self.random.permutation(np.flatnonzero(values >= 0))
        rows = known[np.argsort(values[known], kind="stable")]
        same = values[rows[1:]] == values[rows[:-1]]
        far = Pairs(known[:-1], known[1:])
        if ordered:
            counts = np.bincount(values[rows])
            before = rows[values[rows] < len(counts) - 1]
            offsets = self.random.integers(counts[values[before] + 1])
            far = Pairs(before, rows[counts.cumsum()[values[before]] + offsets])
        return self._likeness(Pairs(rows[:-1][same], rows[1:][same]), far, self.names != name)

    def along(self, times: np.ndarray) -> Likeness:
        """Of rows that follow each other in time. Columns that only restate the order are left out."""
        rows = np.lexsort((self.random.random(len(times)), times))
        lag, order = max(len(rows) // 20, 5), standard_ranks(pd.Series(times))
        restating = np.abs(order @ self.ranks) / len(rows) > 0.98
        return self._likeness(Pairs(rows[:-1], rows[1:]), Pairs(rows[:-lag], rows[lag:]), ~restating)

    def has_near_copies(self, columns: np.ndarray, most: int) -> bool:
        """Whether a row's nearest row has its label, while rows only a little further off tell nothing about it.

        A real signal fades with distance. This one ends after a few rows, which are at most `most`.
        """
        probes = self.random.permutation(len(self.ranks))[:N_PROBES]
        distances = cdist(self.ranks[probes][:, columns], self.ranks[:, columns])
        distances[np.arange(len(probes)), probes] = np.inf
        nearest, reference = distances.argsort(axis=1), 2 * self.target.var(axis=0).sum()

        def likeness(first: int, stop: int) -> float:
            pairs = Pairs(probes.repeat(stop - first), nearest[:, first:stop].ravel())
            return 1 - _squared_differences(self.target, pairs).sum() / reference

        return likeness(0, 1) >= 0.7 and any(likeness(m, 2 * m) <= 0.1 for m in (10, 30, 100) if m <= most)

    def _likeness(self, near: Pairs, far: Pairs, columns: np.ndarray) -> Likeness:
        close, apart = (_squared_differences(self.residuals, pairs) for pairs in (near, far))
        varied = columns & (apart > 1e-9)
        references = 2 * self.target.var(axis=0).sum(), _squared_differences(self.target, far).sum()
        return Likeness(1 - close[varied] / apart[varied], *(self._target_likeness(near, one) for one in references))

    def _target_likeness(self, pairs: Pairs, reference: float) -> float:
        likeness = 1 - _squared_differences(self.target, pairs).sum() / reference if reference else 0.0
        return likeness if likeness * np.sqrt(len(pairs.first)) >= CLEAR else 0.0


def _squared_differences(matrix: np.ndarray, pairs: Pairs) -> np.ndarray:
    step = 1 + len(pairs.first) // 10_000
    return np.square(matrix[pairs.first[::step]] - matrix[pairs.second[::step]]).mean(axis=0)
