"""Chance levels and rank tests, written plainly from their definitions."""

from collections import Counter

import numpy as np
import plain_measures as plain
from scipy.stats import hypergeom


def expected_mutual(a, b):
    """The mean of I(a; b) in bits over all shuffles of b, from the hypergeometric distribution of each cell."""
    n, total = len(a), 0.0
    for row, n_rows in Counter(Counter(a).values()).items():
        for column, n_columns in Counter(Counter(b).values()).items():
            counts = np.arange(1, min(row, column) + 1)
            terms = hypergeom.pmf(counts, n, row, column) * counts / n * np.log2(counts * n / (row * column))
            total += n_rows * n_columns * terms.sum()
    return total


def expected_conditional(a, b, *given):
    """The mean of I(a; b | given) over shuffles within each stratum."""
    strata = {}
    for row, stratum in enumerate(zip(*given, strict=True)):
        strata.setdefault(stratum, []).append(row)
    return sum(
        len(rows) / len(a) * expected_mutual([a[i] for i in rows], [b[i] for i in rows]) for rows in strata.values()
    )


def beyond_chance(a, b):
    return max(plain.mutual(a, b) - expected_mutual(a, b), 0.0)
