"""Fleuret's CMIM on a pool. Unlike the selector `CMIM`, it counts rows by their weights, and picks members."""

import numpy as np
from scipy.special import xlogy

from featsift.kernels.work import Work
from featsift.measures.orders import put_first
from featsift.selectors.automatic.pool import Pool
from featsift.selectors.automatic.screening import bin_table
from featsift.table.encode import encode

N_BINS = 5


def by_cmim(pool: Pool, n_picks: int, work: Work) -> np.ndarray:
    """Return the members, best first. Each pick tells most about the target beside the worst of the earlier picks."""
    bins = bin_table(encode(pool.inputs.T), N_BINS, work)[0]
    if pool.logistic:
        labels = pool.outputs @ np.arange(1, pool.outputs.shape[1] + 1)
    else:
        labels = bin_table(encode(pool.outputs), N_BINS, work)[0][0]
    labels, owners = np.unique(labels, return_inverse=True)[1], pool.owners[:, 0]
    least, picks = _beyond_chance(bins, labels, np.zeros_like(labels), pool.weights), list[int]()
    least[owners != pool.owners[:, 1]] = -np.inf
    while len(picks) < pool.n_forced + n_picks and least.max() > -np.inf:
        allowed = owners == len(picks) if len(picks) < pool.n_forced else least > -np.inf
        j = np.flatnonzero(allowed)[least[allowed].argmax()]
        picks.append(owners[j])
        least[owners == owners[j]] = -np.inf
        least = np.minimum(least, _beyond_chance(bins, labels, bins[j], pool.weights))
    return put_first(np.array(picks, np.int64), np.arange(len(pool.members)))


def _beyond_chance(bins: np.ndarray, labels: np.ndarray, given: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each line of `bins`, the G statistic of I(line; labels | given), less its degrees of freedom."""
    shape = int(given.max()) + 1, int(labels.max()) + 1, N_BINS
    cells, size = (given.astype(np.int64) * shape[1] + labels) * N_BINS, int(np.prod(shape))
    counts = np.array([np.bincount(cells + line, weights, size) for line in bins]).reshape(-1, *shape)
    by_bin, by_label = counts.sum(axis=2), counts[0].sum(axis=2)
    statistic = xlogy(counts, counts).sum(axis=(1, 2, 3)) - xlogy(by_bin, by_bin).sum(axis=(1, 2))
    statistic += xlogy(by_label.sum(axis=1), by_label.sum(axis=1)).sum() - xlogy(by_label, by_label).sum()
    freedom = np.maximum(np.count_nonzero(by_bin, axis=2) - 1, 0) @ np.maximum(
        np.count_nonzero(by_label, axis=1) - 1, 0
    )
    return np.round(2 * statistic - freedom, 6)
