"""Cut points: Fayyad and Irani's (1993) MDL rule, and equal-frequency bins."""

import numpy as np

from featsift.kernels.basics import TIE, fill
from featsift.kernels.entropy import NLogN
from featsift.kernels.jit import inline, kernel, routine
from featsift.kernels.ranks import Ranks, apart, values_of
from featsift.kernels.tally import Sample, Tally, tally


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
def _accepted_cut(entries: np.ndarray, better_encoding: bool, table: NLogN, counts: np.ndarray) -> int:
    """Return the number of entries below the best cut, or 0 if the MDL rule refuses it."""
    left, right, f = counts[0], counts[1], table.of
    n_rows, present, whole = _side(entries, right, table)
    if present < 2:
        return 0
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
        return 0
    for part in (entries[:best], entries[best:]):
        n_side, present, impurity = _side(part, left, table)
        cost += present * impurity * table.unit / n_side
    return best if gain > cost else 0


@kernel
def mdl_cuts(
    ranks: Ranks, sample: Sample, better_encoding: bool, table: NLogN, space: Tally, work: tuple, out: tuple
) -> None:
    """Write the cuts of the numeric columns one after another, and how many each has, to `out`."""
    (counts, pending), (cuts, n_cuts), done = work, out, 0
    for j in range(len(ranks.columns)):
        if ranks.columns[j].categorical:
            continue
        values = values_of(ranks, j)
        entries = space.entries[: tally(ranks, j, sample, space)]
        # Ranges are settled from the left, so the cuts ascend. `pending` stacks the right ends of those to come.
        start, depth, pending[0] = 0, 0, len(entries)
        while depth >= 0:
            below = _accepted_cut(entries[start : pending[depth]], better_encoding, table, counts)
            if below:
                depth += 1
                pending[depth] = start + below
                continue
            start = pending[depth]
            if depth > 0:
                cuts[done] = _midpoint(values, entries, start)
                done += 1
                n_cuts[j] += 1
            depth -= 1


@kernel
def quantile_cuts(ranks: Ranks, sample: Sample, which: np.ndarray, n_bins: int, space: Tally, out: tuple) -> None:
    """Cut the columns marked `which` between the distinct values nearest to each quantile, the lower on a tie."""
    (cuts, n_cuts), done = out, 0
    for j in range(len(ranks.columns)):
        if not which[j]:
            continue
        values = values_of(ranks, j)
        entries = space.entries[: tally(ranks, j, sample, space)]
        n_known, below, last, last_below, taken, quantile = space.known[0], 0.0, 0, 0.0, 0, 1
        for i in range(1, len(entries) + 1):
            below += entries[i - 1].weight
            at_end = i == len(entries)
            if not at_end and not apart(values[entries[i - 1].code], values[entries[i].code]):
                continue
            while quantile < n_bins and below * n_bins >= quantile * n_known:
                earlier = at_end or (last > 0 and (below + last_below) * n_bins >= 2 * quantile * n_known)
                chosen = last if earlier else i
                if chosen > taken:
                    cuts[done], taken = _midpoint(values, entries, chosen), chosen
                    done += 1
                    n_cuts[j] += 1
                quantile += 1
            last, last_below = i, below
