"""The magnitude of correlation between discrete columns, and each column's most correlated neighbours."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import fill, tolerance
from featsift.kernels.counting.coded import Coded
from featsift.kernels.counting.joint import Counter, count_pair, pair_of
from featsift.kernels.jit import inline, kernel, reduction, routine

NOISE = 1e-14  # a squared correlation below this is rounding


class Scales(NamedTuple):
    """What Pearson's correlation needs, and for a sparse table its entries by row."""

    ordered: np.ndarray  # by column: it has Pearson's correlation with other ordered columns
    numbers: np.ndarray  # by level: the number it stands for, with 0 for level 0
    inverse_totals: np.ndarray  # by level
    sums: np.ndarray  # by column
    inverse_spreads: np.ndarray  # by column: 1 / √(N·Σx² − (Σx)²), or 0 if constant
    preference: np.ndarray  # by column: of equally correlated columns the higher goes first, and then the earlier
    chance: float  # what each degree of freedom adds to φ² by chance, to be taken off; or 0
    row_start: np.ndarray  # empty unless the table is sparse
    row_columns: np.ndarray
    row_numbers: np.ndarray


class Neighbours(NamedTuple):
    """For each column, those most correlated with it, strongest first. Empty places hold -1 in both arrays."""

    columns: np.ndarray  # [column, place]
    strengths: np.ndarray


@inline
def _pearson(scales: Scales, i: int, j: int, products: float, n_rows: int) -> float:
    return (
        abs(n_rows * products - scales.sums[i] * scales.sums[j]) * scales.inverse_spreads[i] * scales.inverse_spreads[j]
    )


@reduction
def _weighted_sum(cells: np.ndarray, left: np.ndarray, right: np.ndarray, ordered: bool) -> float:
    """Σ left[a]·right[b]·n(a, b), with n squared unless `ordered`."""
    total = 0.0
    for a in range(len(left)):
        line, part = cells[a * len(right) :], 0.0
        for b in range(len(right)):
            count = np.float64(line[b])
            part += (count if ordered else count * count) * right[b]
        total += left[a] * part
    return total


@inline
def _from_table(coded: Coded, scales: Scales, i: int, j: int, counter: Counter) -> float:
    """Pearson's correlation if both columns are ordered, and otherwise Cramér's V."""
    first, second = coded.features[i], coded.features[j]
    if first.used < 2 or second.used < 2:
        return 0.0
    size, laid_out = count_pair(coded, i, j, counter)
    ordered, total = scales.ordered[i] and scales.ordered[j], 0.0
    factors = scales.numbers if ordered else scales.inverse_totals
    left, right = factors[first.level_start :], factors[second.level_start :]
    if laid_out:
        total = _weighted_sum(counter.cells, left[: first.levels], right[: second.levels], ordered)
    for slot in range(0 if laid_out else size):
        if counter.cells[slot]:
            a, b = pair_of(counter, slot, laid_out, second.levels)
            total += _weighted_sum(counter.cells[slot:], left[a : a + 1], right[b : b + 1], ordered)
    if ordered:
        return _pearson(scales, i, j, total, len(coded.group))
    total -= scales.chance * (first.used - 1) * (second.used - 1)
    return np.sqrt((total - 1) / (min(first.used, second.used) - 1)) if total - 1 > NOISE else 0.0


@routine
def _correlate(coded: Coded, scales: Scales, i: int, wanted: np.ndarray, counter: Counter, out: np.ndarray) -> None:
    by_rows = len(scales.row_start) > 0 and scales.ordered[i]
    if by_rows:  # the sums of products with all columns at once, from the few rows where this one is not 0
        feature, n_rows = coded.features[i], len(coded.group)
        fill(out, 0.0)
        for entry in range(feature.start, feature.start + feature["size"]):
            row, number = coded.listed[entry, 0], scales.numbers[feature.level_start + coded.listed[entry, 1]]
            for other in range(np.uint64(scales.row_start[row]), np.uint64(scales.row_start[row + 1])):
                out[scales.row_columns[other]] += number * scales.row_numbers[other]
        for j in range(len(out)):
            out[j] = _pearson(scales, i, j, out[j], n_rows)
        unordered = 0
        for j in range(len(out)):
            unordered += not scales.ordered[j]
        if not unordered:
            return
    for j in range(len(out)):
        if wanted[j] and not (by_rows and scales.ordered[j]):
            out[j] = _from_table(coded, scales, i, j, counter)


@inline
def _admit(neighbours: np.ndarray, strengths: np.ndarray, j: int, strength: float, preference: np.ndarray) -> bool:
    """Put column `j` into one list of `Neighbours`, if it beats the last."""
    place, margin = len(neighbours), tolerance(strength)
    while place > 0:
        lead = strength - strengths[place - 1]
        if lead < -margin:
            break
        if lead <= margin:
            other = neighbours[place - 1]
            if preference[j] < preference[other] or (preference[j] == preference[other] and j > other):
                break
        if place < len(neighbours):
            neighbours[place], strengths[place] = neighbours[place - 1], strengths[place - 1]
        place -= 1
    if place < len(neighbours):
        neighbours[place], strengths[place] = j, strength
    return place < len(neighbours)


@kernel
def list_neighbours(
    coded: Coded,
    scales: Scales,
    which: np.ndarray,
    alive: np.ndarray,
    counter: Counter,
    space: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out[i]`, for each `i` of `which`, with the living columns most correlated with it.

    `space` has room for a correlation with each column, and then for one list.
    """
    correlations, strengths = space[: len(alive)], space[len(alive) :]
    for i in which:
        neighbours = out[i]
        fill(neighbours, -1)
        fill(strengths, -1.0)
        if coded.features[i].used < 2:
            continue
        _correlate(coded, scales, i, alive, counter, correlations)
        weakest = -1.0
        for j in range(len(alive)):
            if correlations[j] > weakest and alive[j] and j != i:
                _admit(neighbours, strengths, j, correlations[j], scales.preference)
                weakest = strengths[len(strengths) - 1]
                weakest -= tolerance(weakest) if scales.chance else 0.0  # a later column may be preferred in a tie


@kernel
def add_neighbour(
    coded: Coded, scales: Scales, i: int, waiting: np.ndarray, counter: Counter, space: np.ndarray, lists: Neighbours
) -> None:
    """Put column `i` into the list of each waiting column where it belongs, and leave only those marked `waiting`."""
    _correlate(coded, scales, i, waiting, counter, space)
    for j in range(len(waiting)):
        waiting[j] = (
            waiting[j]
            and coded.features[j].used > 1
            and _admit(lists.columns[j], lists.strengths[j], i, space[j], scales.preference)
        )


@kernel
def list_both_ways(coded: Coded, scales: Scales, which: np.ndarray, counter: Counter, out: Neighbours) -> None:
    """Correlate each column of `which` with the later ones, and try each of a pair on the other's list."""
    neighbours, strengths = out
    for i in which:
        for j in range(i + 1, len(neighbours)):
            strength = _from_table(coded, scales, i, j, counter)
            _admit(neighbours[i], strengths[i], j, strength, scales.preference)
            _admit(neighbours[j], strengths[j], i, strength, scales.preference)


@kernel
def merge_lists(more: Neighbours, preference: np.ndarray, out: Neighbours) -> None:
    """Try the members of each list of `more` on the same column's list in `out`."""
    for i in range(len(out.columns)):
        for k in range(more.columns.shape[1]):
            if more.columns[i, k] >= 0:
                _admit(out.columns[i], out.strengths[i], more.columns[i, k], more.strengths[i, k], preference)
