"""Cut points: Fayyad and Irani's (1993) MDL rule, and equal-frequency bins."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import TIE, fill, scramble
from featsift.kernels.entropy import NLogN
from featsift.kernels.jit import inline, kernel, routine
from featsift.kernels.ranks import Ranks, apart, codes_of, rows_of, values_of
from featsift.kernels.tally import Sample, Tally, tally

# What a numeric column says about the class before it is cut.
TREND = np.dtype(
    [
        ("statistic", "f8"),  # Kruskal and Wallis's H: of its values, or of its bins if `weigh_bins` finds those weak
        ("margin", "f8"),  # the distance between the values on each side of its best cut, as a share of its range
        ("fingerprint", "u8"),  # a hash of its ranks; 1 if its bins are weak; 0 if it is constant, or is not to be cut
    ]
)
STRONG_BITS = 0.05  # what strong bins tell at the least; for a rare class, as a share of its entropy


class Binning(NamedTuple):
    """What decides equal-frequency bins, beside the values."""

    most_values_as_is: int
    least_statistic: float  # of bins that are strong
    least_trend: float  # of a column whose best cut may replace the nearest edge
    least_saving: float  # in bits, of such a cut
    table: NLogN
    counts: np.ndarray  # int64 scratch [bin, class], with a last line for missing values


class CutSpace(NamedTuple):
    tally: Tally
    counts: np.ndarray  # int64 [side of a cut, class]
    rank_sums: np.ndarray  # by class
    pending: np.ndarray  # int64: a stack of the right ends of the ranges that are still to be cut


class Found(NamedTuple):
    cuts: np.ndarray  # one column's after another's
    n_cuts: np.ndarray  # by column
    trends: np.ndarray  # TREND, by column. If it is empty, trends are neither measured nor used


@inline
def _midpoint(values: np.ndarray, entries: np.ndarray, position: int) -> float:
    return values[entries[position - 1].code] / 2 + values[entries[position].code] / 2


@routine
def _side(entries: np.ndarray, counts: np.ndarray, table: NLogN) -> tuple[int, int, int]:
    """Fill `counts` by class. Return the rows, the classes present, and rows × class entropy in fixed point."""
    fill(counts, 0)
    for i in range(len(entries)):
        counts[entries[i].label] += np.int64(entries[i].weight)
    n_rows = present = spread = 0
    for count in counts:
        n_rows += count
        present += count > 0
        spread += table.of[count]
    return n_rows, present, table.of[n_rows] - spread


@routine
def _best_cut(entries: np.ndarray, better_encoding: bool, table: NLogN, counts: np.ndarray) -> tuple[int, float]:
    """Return the number of entries below the best cut, or 0, and the bits that it saves. MDL accepts it if it does."""
    left, right, f = counts[0], counts[1], table.of
    n_rows, present, whole = _side(entries, right, table)
    if present < 2:
        return 0, 0.0
    fill(left, 0)
    spread = f[n_rows] - whole
    least, best, candidates, n_left, margin = whole, 0, 0, np.int64(0), np.int64(whole * TIE)
    for i in range(len(entries) - 1):
        label, moved = entries[i].label, np.int64(entries[i].weight)
        had, has = left[label], right[label]
        spread += f[np.uint64(had + moved)] - f[np.uint64(had)] + f[np.uint64(has - moved)] - f[np.uint64(has)]
        left[label], right[label] = had + moved, has - moved
        n_left += moved
        if entries[i].code != entries[i + 1].code:
            candidates += 1
            split = f[np.uint64(n_left)] + f[np.uint64(n_rows - n_left)] - spread
            if split < least - margin:
                least, best = split, i + 1
    gain = (whole - least) * table.unit
    cost = np.log2(candidates if better_encoding else n_rows - 1)
    cost += present * np.log2(3.0) + np.log2(1 - 2 * 3.0 ** np.float64(-present))  # log₂(3^c − 2), for any c
    cost -= present * whole * table.unit / n_rows
    if best == 0 or gain <= cost:  # the sides only add to the cost
        return best, 0.0
    for part in (entries[:best], entries[best:]):
        n_side, present, impurity = _side(part, left, table)
        cost += present * impurity * table.unit / n_side
    return best, gain - cost


@routine
def _kruskal_wallis(entries: np.ndarray, sizes: np.ndarray, rank_sums: np.ndarray) -> float:
    """Kruskal and Wallis's (1952) statistic, with mid-ranks for ties. `sizes` has the rows of each class."""
    n_rows = 0.0
    for size in sizes:
        n_rows += size
    fill(rank_sums, 0.0)
    below, squares, first, tied = -n_rows / 2, 0.0, 0, 0.0  # ranks are counted from their mean
    for i in range(len(entries)):
        tied += entries[i].weight
        if i + 1 == len(entries) or entries[i].code != entries[i + 1].code:
            rank = below + tied / 2
            rank_sums[entries[i].label] += entries[i].weight * rank
            for k in range(first, i):
                rank_sums[entries[k].label] += entries[k].weight * rank
            below, squares, first, tied = below + tied, squares + tied * rank * rank, i + 1, 0.0
    between = 0.0
    for label in range(len(sizes)):
        between += rank_sums[label] ** 2 / sizes[label] if sizes[label] > 0 else 0.0
    return (n_rows - 1) * between / squares if squares > 0 else 0.0


@inline
def _margin(values: np.ndarray, entries: np.ndarray, position: int) -> float:
    if position == 0:
        return 0.0
    apart_by = values[entries[position].code] / 2 - values[entries[position - 1].code] / 2
    return apart_by / (values[len(values) - 1] / 2 - values[0] / 2)


@kernel
def fingerprint_ranks(ranks: Ranks, which: np.ndarray, weights: np.ndarray, trends: np.ndarray) -> None:
    """Hash the ranks of the columns marked `which`, as Σ weight × rank. `weights` is by row, and then their sum."""
    for j in range(len(ranks.columns)):
        if not which[j] or ranks.columns[j].n_values < 2 or trends[j].fingerprint:
            continue
        codes, default, total = codes_of(ranks, j), ranks.columns[j].default, np.uint64(0)
        if default < 0:
            for i in range(len(codes)):
                total += weights[i] * np.uint64(codes[i])
        else:
            rows, total = rows_of(ranks, j), weights[ranks.n_rows] * np.uint64(default)
            for i in range(len(codes)):
                total += weights[rows[i]] * (np.uint64(codes[i]) - np.uint64(default))
        trends[j].fingerprint = scramble(total) | np.uint64(1)


@kernel
def mdl_cuts(
    ranks: Ranks,
    sample: Sample,
    which: np.ndarray,
    better_encoding: bool,
    least_trend: float,
    table: NLogN,
    space: CutSpace,
    out: Found,
) -> None:
    """Cut the columns marked `which` by MDL. One whose trend passes `least_trend` gets at least its best cut."""
    pending, cuts, n_cuts, done = space.pending, out.cuts, out.n_cuts, 0
    for j in range(len(ranks.columns)):
        if not which[j]:
            continue
        values = values_of(ranks, j)
        entries = space.tally.entries[: tally(ranks, j, sample, space.tally)]
        # Ranges are settled from the left, so the cuts ascend.
        start, depth, pending[0] = 0, 0, len(entries)
        while depth >= 0:
            below, saving = _best_cut(entries[start : pending[depth]], better_encoding, table, space.counts)
            accepted = saving > 0
            if len(out.trends) and start == 0 and depth == 0:
                trend = out.trends[j]
                trend.statistic = _kruskal_wallis(entries, space.tally.known, space.rank_sums)
                trend.margin = _margin(values, entries, below)
                accepted |= below > 0 and trend.statistic > least_trend
            if accepted:
                depth += 1
                pending[depth] = start + below
                continue
            start = pending[depth]
            if depth > 0:
                cuts[done] = _midpoint(values, entries, start)
                done += 1
                n_cuts[j] += 1
            depth -= 1


@inline
def cut_below_run(first: float, stop: float, n_known: float, quantile: int, n_bins: int) -> bool:
    """Whether a quantile among the equal values `first:stop` is cut below them: the nearer end, the lower on a tie."""
    return stop == n_known or (first > 0 and (first + stop) * n_bins >= 2 * quantile * n_known)


@routine
def weigh_bins(n_bins: int, binning: Binning) -> tuple[float, bool]:
    """Return Kruskal and Wallis's H of the first bins in `binning.counts`, and whether they are strong.

    Only a column with strong bins is worth sorting, for the exact H and for its best cut.
    """
    counts, f = binning.counts, binning.table.of
    n_known, sizes, about_class = 0, counts[n_bins], 0  # the line after the bins is free
    fill(sizes, 0)
    for level in range(n_bins):
        for label in range(len(sizes)):
            sizes[label] += counts[level, label]
            n_known += counts[level, label]
            about_class += f[counts[level, label]]
    below, squares, between, entropy = -n_known / 2, 0.0, 0.0, f[n_known]
    for level in range(n_bins):
        size = 0
        for label in range(len(sizes)):
            size += counts[level, label]
        squares, below, about_class = squares + size * (below + size / 2) ** 2, below + size, about_class - f[size]
        for label in range(len(sizes)):
            counts[level, label] *= np.int64(2 * below - size)  # twice the sum of its ranks, counted from their mean
    for label in range(len(sizes)):
        rank_sum = 0.0
        for level in range(n_bins):
            rank_sum += counts[level, label] / 2
        between, entropy = between + rank_sum**2 / max(sizes[label], 1), entropy - f[sizes[label]]
    statistic, unit = (n_known - 1) * between / squares if squares > 0 else 0.0, binning.table.unit
    tells_much = (about_class + entropy) * unit >= STRONG_BITS * min(entropy * unit, n_known)
    return statistic, tells_much and statistic > binning.least_statistic


@routine
def _find_edges(values: np.ndarray, entries: np.ndarray, n_known: float, edges: np.ndarray) -> None:
    """Write, for each quantile, the number of entries below the nearest place between two distinct values."""
    below, last, last_below, quantile, n_bins = 0.0, 0, 0.0, 1, len(edges) + 1
    for i in range(1, len(entries) + 1):
        below += entries[i - 1].weight
        if i < len(entries) and not apart(values[entries[i - 1].code], values[entries[i].code]):
            continue
        while quantile < n_bins and below * n_bins >= quantile * n_known:
            edges[quantile - 1] = last if cut_below_run(last_below, below, n_known, quantile, n_bins) else i
            quantile += 1
        last, last_below = i, below


@routine
def _count_bins(entries: np.ndarray, edges: np.ndarray, binning: Binning) -> int:
    """Fill in `binning.counts`, and return the number of bins."""
    start = n_bins = 0
    for k in range(len(edges) + 1):
        stop = edges[k] if k < len(edges) else len(entries)
        if stop > start:
            _side(entries[start:stop], binning.counts[n_bins], binning.table)
            start, n_bins = stop, n_bins + 1
    return n_bins


@kernel
def quantile_cuts(
    ranks: Ranks, sample: Sample, which: np.ndarray, binning: Binning, space: CutSpace, out: Found
) -> None:
    """Cut the columns marked `which` between the distinct values nearest to each quantile, the lower on a tie.

    If a column's bins are strong, and its trend and its best MDL cut are clear, that cut replaces the nearest one.
    """
    n_bins, done = len(binning.counts) - 1, 0
    for j in range(len(ranks.columns)):
        if not which[j]:
            continue
        values, edges, n_known = values_of(ranks, j), space.pending[: n_bins - 1], 0.0
        entries = space.tally.entries[: tally(ranks, j, sample, space.tally)]
        for size in space.tally.known:
            n_known += size
        _find_edges(values, entries, n_known, edges)
        if len(out.trends):
            trend = out.trends[j]
            trend.statistic, is_strong = weigh_bins(_count_bins(entries, edges, binning), binning)
            trend.fingerprint = not is_strong
            if is_strong:
                trend.statistic = _kruskal_wallis(entries, space.tally.known, space.rank_sums)
            if is_strong and trend.statistic > binning.least_trend:
                best, saving = _best_cut(entries, True, binning.table, space.counts)
                trend.margin = _margin(values, entries, best)
                if saving > binning.least_saving:
                    n_below = _side(entries[:best], space.counts[0], binning.table)[0]
                    edges[min(max(int(n_below * n_bins / n_known + 0.5), 1), n_bins - 1) - 1] = best
        taken = 0
        for edge in edges:
            if edge > taken:
                out.cuts[done], taken, done = _midpoint(values, entries, edge), edge, done + 1
                out.n_cuts[j] += 1
