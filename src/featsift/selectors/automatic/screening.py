"""One look at every column, alone and in pairs, to find those that are worth a search."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, xlogy

from featsift.kernels.boosting.bins import score_columns, write_bins
from featsift.kernels.boosting.pairs import Partners, Planes, find_partners
from featsift.kernels.ranks import Ranks
from featsift.kernels.work import Work
from featsift.table.ranking import map_ranks
from featsift.table.store import Table

SCREEN_BINS = 8
LEVEL = 0.01  # the chance of reporting any pair among noise
MOST_PAIRED_ROWS, MOST_PAIRED_COLUMNS, MOST_PAIRED_CLASSES = 4096, 3000, 4
LEAST_UNUSUAL_ROWS = 10  # a column with fewer outside its fullest bin cannot show an interaction
ALIKE = 0.75  # the agreement of near copies, as a share of the rows at either end; a correlation of about 0.9
MOST_PAIRS = 10  # of each kind


class Screen(NamedTuple):
    """By column."""

    evidence: np.ndarray  # about χ² less its mean under independence; −∞ for a constant
    n_unusual: np.ndarray  # the rows outside its fullest bin


class Pair(NamedTuple):
    """Two columns that tell more together than apart."""

    first: int
    second: int
    only_together: bool  # what they tell apart is the lesser part
    near_copies: bool  # it is their difference that tells


def bin_table(table: Table, most: int, work: Work) -> tuple[np.ndarray, np.ndarray]:
    """Return uint8 [column, row], and how many bins each column's known values have. Missing values get the next."""
    bins, n_bins = np.empty(table.shape[::-1], np.uint8), np.empty(table.shape[1], np.int64)

    def write(ranks: Ranks, first: int) -> None:
        write_bins(ranks, most, _room_for_codes(ranks), bins[first:], n_bins[first:])

    map_ranks(table, write, work, "binning")
    return bins, n_bins


def _room_for_codes(ranks: Ranks) -> np.ndarray:
    return np.empty(ranks.columns["n_values"].max() + 1, np.int64)


def screen(table: Table, residuals: np.ndarray, work: Work) -> Screen:
    """Score each column against centred residuals [row, output], by a trend in its ranks or by its bins' means.

    Each category is a bin. Both statistics are centred and scaled by their degrees of freedom, so that noise with many
    levels scores as other noise does.
    """
    freedom = max(residuals.shape[1] - 1, 1)
    residuals = residuals * np.sqrt(freedom / (residuals.var(axis=0).sum() or 1.0))

    def score(ranks: Ranks, _: int) -> np.ndarray:
        most = np.where(ranks.columns["categorical"], np.maximum(ranks.columns["n_values"], 1), SCREEN_BINS)
        sums, out = np.empty((most.max() + 1, residuals.shape[1] + 1)), np.empty((len(most), 4))
        score_columns(ranks, most, residuals, _room_for_codes(ranks), sums, out)
        return out

    trend, between, n_bins, n_unusual = np.concatenate(map_ranks(table, score, work, "screening")).T
    by_bins = (between - freedom * (n_bins - 1)) / np.sqrt(np.maximum(n_bins - 1, 1))
    evidence = np.where(table.categorical, by_bins, np.maximum(trend - freedom, by_bins))
    return Screen(np.where(n_bins > 1, evidence, -np.inf), n_unusual)


def thirds(table: Table, work: Work) -> np.ndarray:
    """Return [column, row]: 0 for a low value, 2 for a high one, and 1 for a middling or missing one."""
    bins, n_bins = bin_table(table, 3, work)
    top = np.maximum(n_bins - 1, 1).astype(np.uint8)[:, None]
    return np.uint8(1) + (bins == top) - (bins == 0)


def find_pairs(table: Table, outputs: np.ndarray, logistic: bool, work: Work) -> list[Pair]:
    """Try all pairs of columns, and return those that pass a Bonferroni test, the strongest of each kind first."""
    if outputs.shape[1] > 1:
        labels = np.minimum(outputs.argmax(axis=1), MOST_PAIRED_CLASSES - 1)
    else:
        labels = outputs[:, 0] > (0.5 if logistic else np.median(outputs))
    labels, n_columns = np.unique(labels, return_inverse=True)[1], table.shape[1]
    if n_columns < 2 or labels.max() == 0:
        return []
    planes = make_planes(thirds(table, work), labels)
    partners = all_partners(planes, work)
    sizes = np.bincount(labels)
    entropy = xlogy(len(labels), len(labels)) - xlogy(sizes, sizes).sum()
    alone, synergy = 2 * (planes.spread + entropy), 2 * (partners.synergy - entropy)  # G statistics
    levels = np.count_nonzero(planes.counts.sum(axis=1), axis=1) - 1
    freedom = np.maximum(levels * levels[partners.helper], 1) * (len(sizes) - 1)
    passed = np.flatnonzero(synergy > chdtri(freedom, 2 * LEVEL / n_columns**2))
    helpers = [
        Pair(int(partners.helper[j]), j, bool(synergy[j] > alone[j] + alone[partners.helper[j]]), False)
        for j in passed[np.argsort(-synergy[passed], kind="stable")][:MOST_PAIRS].tolist()
    ]
    at_ends = planes.counts[:, :, ::2].sum(axis=(1, 2))
    alike = (partners.agreement > ALIKE * at_ends) & ~table.categorical & ~table.categorical[partners.nearest]
    return _telling_differences(table, outputs, partners.nearest[alike], np.flatnonzero(alike)) + helpers


def make_planes(parts: np.ndarray, labels: np.ndarray) -> Planes:
    """Pack the result of `thirds`, class by class."""
    words: list[list[np.ndarray]] = [[], []]
    counts = np.empty((len(parts), labels.max() + 1, 3), np.int64)
    for label in range(counts.shape[1]):
        own = parts[:, labels == label]
        for end, planes in zip((0, 2), words, strict=True):
            packed = np.packbits(own == end, axis=1)
            planes.append(np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(np.uint64))
            counts[:, label, end] = np.count_nonzero(own == end, axis=1)
        counts[:, label, 1] = own.shape[1] - counts[:, label, 0] - counts[:, label, 2]
    n_log_n = xlogy(np.arange(len(labels) + 1), np.arange(len(labels) + 1))
    spread = n_log_n[counts].sum(axis=(1, 2)) - n_log_n[counts.sum(axis=1)].sum(axis=1)
    bounds = np.cumsum([0, *(plane.shape[1] for plane in words[0])])
    return Planes(np.hstack(words[0]), np.hstack(words[1]), bounds, counts, n_log_n, spread)


def all_partners(planes: Planes, work: Work) -> Partners:
    n_columns = len(planes.low)
    helper, nearest, agreement = np.zeros((3, n_columns), np.int64)
    partners = Partners(helper, np.full(n_columns, -np.inf), nearest, agreement)

    def pair(start: int, stop: int) -> None:
        find_partners(planes, start, stop, np.empty(9, np.int64), partners)

    work.run(pair, n_columns, n_columns * (15 + planes.low.shape[1]), "trying pairs")
    return partners


def difference(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return what is left of one standardised line, or of each of several, once the other is regressed out."""
    return _standardised(second - (first * second).mean(axis=-1, keepdims=True) * first)


def _standardised(lines: np.ndarray) -> np.ndarray:
    """Missing values become 0, and so does a line that varies only by rounding."""
    centred = np.nan_to_num(lines - np.nanmean(lines, axis=-1, keepdims=True))
    deviation = centred.std(axis=-1, keepdims=True)
    return centred / np.where(deviation > 1e-5, deviation, np.inf)


def _telling_differences(table: Table, outputs: np.ndarray, firsts: np.ndarray, seconds: np.ndarray) -> list[Pair]:
    """Return the near copies whose difference tells more than both of them do."""
    if not len(firsts):
        return []
    freedom, centred = max(outputs.shape[1] - 1, 1), outputs - outputs.mean(axis=0)
    centred *= np.sqrt(freedom / (len(outputs) * centred.var(axis=0).sum()))
    first, second = (table.select(columns).lines() for columns in (firsts, seconds))
    first, second = (_standardised(lines / np.nanstd(lines, axis=1, keepdims=True)) for lines in (first, second))
    one, other, apart = (np.square(lines @ centred).sum(axis=1) for lines in (first, second, difference(first, second)))
    passed = np.flatnonzero((apart > chdtri(freedom, LEVEL / len(firsts))) & (apart > one + other))
    best = passed[np.argsort(-apart[passed], kind="stable")][:MOST_PAIRS]
    return [Pair(int(firsts[k]), int(seconds[k]), True, True) for k in best]
