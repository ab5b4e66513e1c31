"""The default ReliefF and RReliefF, written from their descriptions with a table of differences for every column."""

from collections import Counter
from statistics import median, median_low

import numpy as np
from scipy.stats import kurtosis, skew, zscore


def _no_outliers(values, skip_ties):
    centre = median(values)
    deviations = [abs(value - centre) for value in values if value != centre or not skip_ties]
    fence = 5 * 1.4826 * median_low(deviations or [0])
    return [value for value in values if abs(value - centre) <= fence]


def _looks_normal(values):
    return abs(skew(values)) < 1 and kurtosis(values, fisher=False) < 5 and abs(zscore(values)).max() < 6


def robust_range(column, groups):
    """The ends of the values that are no outliers in the whole column, or in a group that has at least three."""
    if None not in column and len(set(column)) > 1 and _looks_normal(column):
        return min(column), max(column)
    kept = _no_outliers([value for value in column if value is not None], skip_ties=True)
    for group in set(groups):
        own = [value for value, label in zip(column, groups, strict=True) if label == group and value is not None]
        kept += _no_outliers(own, skip_ties=False) if len(own) >= 3 else []
    return min(kept), max(kept)


def _differences(column, categorical, groups):
    """[row, row] for the values, and for whether a number is missing."""
    nothing = np.zeros((len(column), len(column)))
    if categorical:
        return np.array([[a != b for b in column] for a in column], float), nothing
    known = [value for value in column if value is not None]
    if not known:
        return nothing, nothing
    low, high = robust_range(column, groups)
    z = np.clip([median(known) if value is None else value for value in column], low, high) / ((high - low) or 1)
    missing = np.array([value is None for value in column])
    return abs(z[:, None] - z), (missing[:, None] != missing) * 1.0


def _nearest(distances, rows, k):
    """Each row's share in the mean over the k nearest. Rows that tie for the last places divide them."""
    k, shares = min(k, len(rows)), np.zeros(len(distances))
    last = sorted(distances[rows])[k - 1]
    nearer = [i for i in rows if distances[i] < last - 1e-11]
    tied = [i for i in rows if abs(distances[i] - last) <= 1e-11]
    shares[nearer], shares[tied] = 1 / k, (k - len(nearer)) / len(tied) / k
    return shares


def _class_coefficients(y, shares_among):
    """[probe, row]. Each ordered pair of classes counts in proportion to P(a)·P(b); a class of one row is left out."""
    members = {label: [i for i, own in enumerate(y) if own == label] for label, n in Counter(y).items() if n > 1}
    pairs = {(a, b): len(members[a]) * len(members[b]) for a in members for b in members if a != b}
    result = np.zeros((len(y), len(y)))
    for (a, b), size in pairs.items():
        for probe in members[a]:
            misses, hits = shares_among(probe, members[b]), shares_among(probe, [i for i in members[a] if i != probe])
            result[probe] += (misses - hits) * size / sum(pairs.values()) / len(members[a])
    return result


def _weights(columns, categorical, groups, coefficients_for, chance):
    pairs = [_differences(column, kind, groups) for column, kind in zip(columns, categorical, strict=True)]
    near = coefficients_for(sum(values + missing / 4 for values, missing in pairs))
    far = _class_coefficients(groups, lambda _, rows: np.isin(range(len(groups)), rows) / len(rows))

    def weight(differences, unit):
        return ((near * differences).sum() / unit + (far * differences**2).sum() / unit**2) / 2

    units = [np.sqrt(2 * np.mean(values**2)) for values, _ in pairs]
    return [
        (weight(values, unit or 1) + max(weight(missing, 1) - chance / 2, 0)) * min(max(units), 1)
        for (values, missing), unit in zip(pairs, units, strict=True)
    ]


def relieff(columns, categorical, y, k):
    def coefficients_for(distances):
        return _class_coefficients(y, lambda probe, rows: _nearest(distances[probe], rows, k))

    sizes = Counter(y)
    n_counted = sum(size for size in sizes.values() if size > 1)
    probe_shares = np.array([(n_counted - sizes[label]) * (sizes[label] > 1) for label in y])
    chance = np.sqrt((probe_shares**2).sum() / k) / probe_shares.sum()
    return _weights(columns, categorical, y, coefficients_for, chance)


def _regression_coefficients(distances, target, k):
    """The paper's W = N(dC & dA) / N(dC) − (N(dA) − N(dC & dA)) / (m − N(dC)), as a factor on each difference."""
    m, scaled = len(target), np.array(target) / np.ptp(target)
    influence = np.array([_nearest(distances[p], [i for i in range(m) if i != p], k) for p in range(m)])
    changed = influence * abs(scaled[:, None] - scaled)
    return changed / changed.sum() - (influence - changed) / (m - changed.sum())


def rrelieff(columns, categorical, y, k):
    """On the ranks of the target, whose quarters are the groups."""
    ranks = np.array([sum(b < a for b in y) + sum(b == a for b in y) / 2 for a in y])
    groups = np.minimum((ranks - ranks.min()) / np.ptp(ranks) * 4, 3).astype(int).tolist()
    return _weights(columns, categorical, groups, lambda d: _regression_coefficients(d, ranks, k), (len(y) * k) ** -0.5)


def published_rrelieff(X, y, k):
    """For a complete array of numbers."""
    differences = abs(X[:, None] - X) / np.ptp(X, axis=0)
    return np.einsum("ab,abj->j", _regression_coefficients(differences.sum(axis=2), y, k), differences)
