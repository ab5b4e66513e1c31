"""C4.5's candidate splits at a node, and the choice among them (Quinlan, 1993; release 8, 1996)."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import ONE, TIE, Record, copy, count_below, fill
from featsift.kernels.entropy import NLogN, x_log_x
from featsift.kernels.jit import inline, routine
from featsift.kernels.ranks import Ranks, apart, values_of
from featsift.kernels.tally import Sample, Tally, count_cells, fits_in_cells, new_tally, tally

EPSILON = 1e-6  # C4.5's slack when it compares weights, gains and ratios

SPLIT = np.dtype(
    [
        ("gain", "f8"),
        ("ratio", "f8"),
        ("column", "i4"),  # -1 if the column has no candidate split
        ("low", "i4"),  # a numeric split falls between these two codes
        ("high", "i4"),
        ("next_kept", "i4"),  # in a memo: the next split that the same state keeps, or -1
        ("first_state", "i4"),  # in a memo: the state of its first child, or -1 if it has never been chosen
    ],
    align=True,
)


class Training(NamedTuple):
    """A table, and what C4.5 takes from the whole of the training rows."""

    ranks: Ranks
    table: NLogN
    present: np.ndarray  # by value: in the vocabulary
    many_valued: np.ndarray  # by column: categorical, with values for 30% of the rows
    n_classes: int  # declared ones included
    least_branch: float  # the weight that two branches of a split must each have
    confidence: float
    z: float  # the normal deviate of `confidence`


class SplitSpace(NamedTuple):
    """One thread's scratch space for `find_split`."""

    tally: Tally
    sides: np.ndarray  # [(left, right, x·log x of left, of right), class]; the first line is zero between calls


def new_split_space(ranks: Ranks, n_classes: int) -> SplitSpace:
    return SplitSpace(new_tally(ranks, n_classes), np.zeros((4, n_classes)))


class Unsplit(NamedTuple):
    """A node before its split on one column."""

    weight: float
    n_known: float  # the weight of the cases that have a value in the column
    impurity: float  # their weight × their class entropy


@inline
def _sum_x_log_x(table: NLogN, weights: np.ndarray) -> float:
    total = 0.0
    for i in range(len(weights)):
        total += x_log_x(table, weights[i])
    return total


@inline
def _by_value(training: Training, entries: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """Return the impurity Σ K_b·H(class in b), and Σ K_b·log K_b, where K_b is the weight of branch b.

    The impurity is negative if no two branches are large enough.
    """
    impurity = parts = 0.0
    large = first = 0
    while first < len(entries):
        last, weight = first, 0.0
        while last < len(entries) and entries[last].code == entries[first].code:
            counts[entries[last].label] += entries[last].weight
            weight += entries[last].weight
            last += 1
        for i in range(first, last):
            impurity -= x_log_x(training.table, counts[entries[i].label])
            counts[entries[i].label] = 0.0
        parts += x_log_x(training.table, weight)
        large += weight >= training.least_branch - EPSILON
        first = last
    return (max(impurity + parts, 0.0) if large >= 2 else -1.0), parts


@inline
def _by_value_from_cells(
    training: Training, n_values: int, cells: np.ndarray, known: np.ndarray
) -> tuple[float, float]:
    """As `_by_value`, from the table of `count_cells`, which it clears. Takes the missing values out of `known`."""
    impurity = parts = 0.0
    large, cell = 0, np.uint64(0)
    for _ in range(n_values):
        weight = 0.0
        for _ in range(len(known)):
            weight += cells[cell]
            impurity -= x_log_x(training.table, cells[cell])
            cells[cell] = 0.0
            cell += ONE
        parts += x_log_x(training.table, weight)
        large += weight >= training.least_branch - EPSILON
    missing = cells[cell:]
    for label in range(len(known)):
        known[label] -= missing[label]
        missing[label] = 0.0
    return (max(impurity + parts, 0.0) if large >= 2 else -1.0), parts


@inline
def _by_threshold(
    training: Training, j: int, entries: np.ndarray, node: Unsplit, space: SplitSpace
) -> tuple[float, float, int, int]:
    """Return the best position's impurity, its Σ K_b·log K_b, the position, and the number that are admissible."""
    (weight, n_known, impurity), known, sides = node, space.tally.known, space.sides
    table, left, right, left_terms, right_terms = training.table, sides[0], sides[1], sides[2], sides[3]
    values, near_ties = values_of(training.ranks, j), training.ranks.columns[j].near_ties
    least = max(min(0.1 * n_known / training.n_classes, 25.0), training.least_branch) - EPSILON
    margin = EPSILON * weight  # the gain is the fall in impurity divided by the node's weight
    copy(known, right)
    fill(left_terms, 0.0)
    terms = below = parts = 0.0
    for label in range(len(known)):
        right_terms[label] = x_log_x(table, known[label])
        terms += right_terms[label]
    best = admissible = 0
    for i in range(len(entries) - 1):
        label = entries[i].label
        left[label] += entries[i].weight
        right[label] -= entries[i].weight
        below += entries[i].weight
        left_term, right_term = x_log_x(table, left[label]), x_log_x(table, right[label])
        terms += (left_term - left_terms[label]) + (right_term - right_terms[label])
        left_terms[label], right_terms[label] = left_term, right_term
        if entries[i].code == entries[i + 1].code or below < least:
            continue
        if n_known - below < least:
            break
        if near_ties and not apart(values[entries[i].code], values[entries[i + 1].code]):
            continue
        admissible += 1
        here = x_log_x(table, below) + x_log_x(table, n_known - below)
        if here - terms < impurity - margin:
            impurity, parts, best = here - terms, here, i + 1
    fill(left, 0.0)
    return impurity, parts, best, admissible


@routine
def find_split(training: Training, j: int, sample: Sample, space: SplitSpace, split: Record) -> None:
    """Write column j's candidate split of a node's cases to `split`."""
    column, table, counted, known = training.ranks.columns[j], training.table, space.tally, space.tally.known
    split.column = split.next_kept = split.first_state = -1
    if column.categorical and fits_in_cells(training.ranks, j, sample):
        count_cells(training.ranks, j, sample, counted.cells)
        copy(sample.totals, known)
        entries, (after, parts) = counted.entries, _by_value_from_cells(training, column.n_values, counted.cells, known)
    else:
        entries = counted.entries[: tally(training.ranks, j, sample, counted)]
        if len(entries) < 2 or entries[0].code == entries[len(entries) - 1].code:
            return
        after, parts = _by_value(training, entries, space.sides[0]) if column.categorical else (0.0, 0.0)
    if after < 0:
        return
    weight = n_known = 0.0
    for label in range(len(known)):
        weight += sample.totals[label]
        n_known += known[label]
    before = x_log_x(table, n_known) - _sum_x_log_x(table, known)
    if column.categorical:
        gain = (before - after) / weight
    else:
        after, parts, best, admissible = _by_threshold(training, j, entries, Unsplit(weight, n_known, before), space)
        if best == 0:
            return
        gain = (before - after - np.log2(admissible)) / weight  # release 8's penalty for choosing a threshold
        if gain < EPSILON:
            return
        split.low, split.high = entries[best - 1].code, entries[best].code
    split_entropy = (x_log_x(table, weight) - parts - x_log_x(table, weight - n_known)) / weight
    split.column, split.gain, split.ratio = j, gain, gain / split_entropy


@inline
def choose_split(splits: np.ndarray, mean_gain: float) -> int:
    """Of splits in column order, return the place of the best gain ratio among those of average gain, or -1."""
    chosen, best = -1, 0.0
    for i in range(len(splits)):
        if splits[i].column >= 0 and splits[i].gain >= mean_gain - 1e-3 and splits[i].ratio > best + EPSILON:
            chosen, best = i, splits[i].ratio
    return chosen


@routine
def last_left_code(values: np.ndarray, present: np.ndarray, low: int, high: int) -> np.int64:
    """Lower the midpoint of two codes' values to the largest training value at most that, and return its code."""
    below, above = values[low], values[high]
    code = count_below(values[:high], below / 2 + above / 2 + TIE * max(abs(below), abs(above))) - 1
    while code > low and not present[code]:
        code -= 1
    last = code = max(code, low)
    while last + 1 < high and not apart(values[code], values[last + 1]):
        last += 1
    return np.int64(last)
