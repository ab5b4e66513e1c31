"""All pairs of columns, each cut into a low, a middle and a high part, counted on bit planes."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import popcount
from featsift.kernels.jit import kernel


class Planes(NamedTuple):
    """Columns as bits. The rows of each class fill whole words."""

    low: np.ndarray  # uint64 [column, word]
    high: np.ndarray
    bounds: np.ndarray  # the first word of each class, then the end
    counts: np.ndarray  # int64 [column, class, low or middle or high]
    n_log_n: np.ndarray  # for each count
    spread: np.ndarray  # by column: −N·H(class | column), in nats


class Partners(NamedTuple):
    """For each column, its best partners among the columns before it."""

    helper: np.ndarray  # the one with which it tells most beyond what the two tell apart
    synergy: np.ndarray  # N·(I(both; class) − I(one; class) − I(other; class) − H(class))
    nearest: np.ndarray  # the one that is most like it, or most like its opposite
    agreement: np.ndarray  # rows in which the two are at the same end less those at opposite ends, without the sign


@kernel
def find_partners(planes: Planes, start: int, stop: int, pooled: np.ndarray, out: Partners) -> None:
    """Pair each of the columns `start:stop` with all before it. `pooled` is scratch space for nine counts."""
    n_log_n = planes.n_log_n
    for i in range(start, stop):
        low_i, high_i = planes.low[i], planes.high[i]
        for j in range(i):
            low_j, high_j, spread = planes.low[j], planes.high[j], 0.0
            for cell in range(9):
                pooled[cell] = 0
            for label in range(len(planes.bounds) - 1):
                ll = lh = hl = hh = 0  # column i's part, then column j's
                for word in range(np.uint64(planes.bounds[label]), np.uint64(planes.bounds[label + 1])):
                    ll += popcount(low_i[word] & low_j[word])
                    lh += popcount(low_i[word] & high_j[word])
                    hl += popcount(high_i[word] & low_j[word])
                    hh += popcount(high_i[word] & high_j[word])
                lm, hm = planes.counts[i, label, 0] - ll - lh, planes.counts[i, label, 2] - hl - hh
                ml, mh = planes.counts[j, label, 0] - ll - hl, planes.counts[j, label, 2] - lh - hh
                cells = (ll, hh, lh, hl, lm, hm, ml, mh, planes.counts[i, label, 1] - ml - mh)
                for cell in range(9):
                    spread += n_log_n[np.uint64(cells[cell])]
                    pooled[cell] += cells[cell]
            for cell in range(9):
                spread -= n_log_n[np.uint64(pooled[cell])]
            synergy = spread - planes.spread[i] - planes.spread[j]
            if synergy > out.synergy[i] + 1e-9:
                out.helper[i], out.synergy[i] = j, synergy
            agreement = abs(pooled[0] + pooled[1] - pooled[2] - pooled[3])
            if agreement > out.agreement[i]:
                out.nearest[i], out.agreement[i] = j, agreement
