"""Information measures between columns, from the counting core."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import fill, tolerance
from featsift.kernels.counting.chance import Shuffles
from featsift.kernels.counting.coded import Coded
from featsift.kernels.counting.independence import about_nothing, pair_chance
from featsift.kernels.counting.joint import Counter, about_class, count_pair, pair_of, spread
from featsift.kernels.entropy import NOISE_BITS, bits, x_log_x
from featsift.kernels.jit import inline, kernel, routine


@inline
def mutual(coded: Coded, i: int, j: int, counter: Counter, shuffles: Shuffles) -> float:
    """I(i; j) over all rows, missing being one more value. Chance is taken off, unless `shuffles` has no memo."""
    first, second, n_rows = coded.features[i], coded.features[j], len(coded.group)
    if first.used < 2 or second.used < 2:
        return 0.0
    joint = spread(coded.table.of, counter.cells[: count_pair(coded, i, j, counter)[0]])
    information = bits(coded.table, joint - first.spread - second.spread + coded.table.of[n_rows], n_rows)
    if len(shuffles.memo):
        information -= pair_chance(coded, i, j, shuffles)
    return information if information > NOISE_BITS else 0.0


@inline
def pair_about_class(coded: Coded, i: int, j: int, counter: Counter) -> int:
    counter.members[0], counter.members[1] = i, j
    return about_class(coded, np.int64(2), counter)


@kernel
def mutual_with(
    coded: Coded, i: int, others: np.ndarray, counter: Counter, out: np.ndarray, shuffles: Shuffles
) -> None:
    for j in others:
        out[j] = mutual(coded, i, j, counter, shuffles)


@kernel
def add_joint_relevance(
    coded: Coded, i: int, others: np.ndarray, counter: Counter, sums: np.ndarray, nothing: int
) -> None:
    """Add I(i, j; class) to the sum of each other column j. `nothing` is −N·H(class) in fixed point."""
    for j in others:
        sums[j] += bits(coded.table, pair_about_class(coded, i, j, counter) - nothing, len(coded.group))


@kernel
def conditional_relevance(
    coded: Coded, which: np.ndarray, given: np.ndarray, counter: Counter, out: np.ndarray
) -> None:
    """`out[k]` = I(`which[k]`; class | the columns `given[k]`), where -1 is an empty place."""
    nothing = about_nothing(coded, coded.counts.shape[1])
    for k in range(len(which)):
        n_given = np.int64(0)
        for j in given[k]:
            counter.members[n_given] = j
            n_given += j >= 0
        counter.members[n_given] = which[k]
        before = about_class(coded, n_given, counter) if n_given else nothing
        out[k] = bits(coded.table, about_class(coded, n_given + 1, counter) - before, len(coded.group))


# A lazy search. Information is never negative, so a score that has not yet met the latest picks bounds the true one
# from above, and most candidates fall behind the leader without being brought up to date.
DIFFERENCE, QUOTIENT, MINIMUM = 0, 1, 2


class Bounds(NamedTuple):
    """The state of a lazy search. The arrays are by column."""

    rule: int
    least_redundancy: float  # keeps the quotient finite, and in order of relevance, where nothing is redundant
    relevance: np.ndarray
    memory: np.ndarray  # Σ I(column; pick), or for MINIMUM the least I(column; class | pick)
    seen: np.ndarray  # the number of picks that `memory` covers
    scores: np.ndarray


@inline
def _bound(state: Bounds, j: int, n_picks: int) -> float:
    if state.rule == MINIMUM:
        return state.memory[j]
    relevance, redundancy = state.relevance[j], state.memory[j] * (1.0 / n_picks)
    return relevance - redundancy if state.rule == DIFFERENCE else relevance / max(redundancy, state.least_redundancy)


@inline
def _catch_up(
    coded: Coded, picks: np.ndarray, state: Bounds, j: int, floor: float, counter: Counter, shuffles: Shuffles
) -> None:
    memory, seen, scores = state.memory, state.seen, state.scores
    while seen[j] < len(picks) and scores[j] >= floor:
        pick = picks[seen[j]]
        if state.rule != MINIMUM:
            memory[j] += mutual(coded, j, pick, counter, shuffles)
        elif memory[j] > 0:
            gain = pair_about_class(coded, j, pick, counter) - coded.features[pick].about_class
            memory[j] = min(memory[j], bits(coded.table, gain, len(coded.group)))
        seen[j] += 1
        scores[j] = _bound(state, j, len(picks))


@kernel
def lazy_scores(
    coded: Coded, picks: np.ndarray, state: Bounds, others: np.ndarray, counter: Counter, shuffles: Shuffles
) -> None:
    """Score `others` exactly where they might be the best of them, and by a bound that is not the best elsewhere."""
    scores, leader, best = state.scores, np.int64(-1), -np.inf
    for j in others:
        scores[j] = _bound(state, j, len(picks))
        if scores[j] > best:
            leader, best = j, scores[j]
    floor = -np.inf
    for k in range(-1 if leader >= 0 else 0, len(others)):  # the leader goes first, to set a high floor
        j = leader if k < 0 else others[k]
        if scores[j] >= floor:
            _catch_up(coded, picks, state, j, floor, counter, shuffles)
            floor = max(floor, scores[j] - 2 * tolerance(scores[j]))


@kernel
def shared_gain(coded: Coded, which: np.ndarray, out: np.ndarray, entropy: np.ndarray) -> None:
    """Gain and entropy with each class's missing values shared among the values by their overall frequencies."""
    n_rows, table = len(coded.group), coded.table
    for j in which:
        feature = coded.features[j]
        counts, totals = coded.counts[feature.level_start :], coded.totals[feature.level_start :]
        known = n_rows - totals[feature.missing_level]
        gain = own = x_log_x(table, np.float64(n_rows))
        for group in range(counts.shape[1]):
            gain -= x_log_x(table, np.float64(coded.bounds[0, group + 1] - coded.bounds[0, group]))
        for level in range(feature.levels):
            if level != feature.missing_level and totals[level] > 0:
                share = totals[level] / known
                gain -= x_log_x(table, share * n_rows)
                own -= x_log_x(table, share * n_rows)
                for group in range(counts.shape[1]):
                    gain += x_log_x(table, counts[level, group] + share * counts[feature.missing_level, group])
        out[j] = gain / n_rows if known > 0 and gain / n_rows > NOISE_BITS else 0.0
        entropy[j] = own / n_rows


@routine
def _shared_uncertainty(coded: Coded, i: int, j: int, counter: Counter, space: np.ndarray) -> float:
    """SU from the table n(x,y) + p(x)·n(?,y) + p(y)·n(x,?) + n(?,?)·n(x,y)/Σn(x,y), without laying that table out."""
    first, second, n_rows, table = coded.features[i], coded.features[j], len(coded.group), coded.table
    size, laid_out = count_pair(coded, i, j, counter)
    share, lone, margin = space[0], space[1], space[2]  # [side, level]: p(x), n(x,?) and the margin of the new table
    for side, feature in enumerate((first, second)):
        totals = coded.totals[feature.level_start :]
        known = n_rows - (totals[feature.missing_level] if feature.missing_level >= 0 else 0)
        for level in range(feature.levels):
            share[side, level] = totals[level] / known if level != feature.missing_level else 0.0
        fill(lone[side, : feature.levels], 0.0)
        fill(margin[side, : feature.levels], 0.0)
    neither = both = 0.0
    for slot in range(size):
        if counter.cells[slot]:
            a, b = pair_of(counter, slot, laid_out, second.levels)
            if a == first.missing_level and b == second.missing_level:
                neither = counter.cells[slot]
            elif b == second.missing_level:
                lone[0, a] = counter.cells[slot]
            elif a == first.missing_level:
                lone[1, b] = counter.cells[slot]
            else:
                both += counter.cells[slot]
    apart = 0.0 if both else x_log_x(table, neither)  # with no complete row, n(?,?) is a cell of its own
    joint = apart
    for a in range(first.levels):
        for b in range(second.levels):
            shared = share[0, a] * lone[1, b] + share[1, b] * lone[0, a]
            joint += x_log_x(table, shared)
            margin[0, a] += shared
            margin[1, b] += shared
    for slot in range(size):
        if counter.cells[slot]:
            a, b = pair_of(counter, slot, laid_out, second.levels)
            if a != first.missing_level and b != second.missing_level:
                shared, own = (
                    share[0, a] * lone[1, b] + share[1, b] * lone[0, a],
                    counter.cells[slot] * (1 + neither / both),
                )
                joint += x_log_x(table, shared + own) - x_log_x(table, shared)
                margin[0, a] += own
                margin[1, b] += own
    whole = x_log_x(table, np.float64(n_rows))
    entropies = 2 * (whole - apart)
    for side, feature in enumerate((first, second)):
        for level in range(feature.levels):
            entropies -= x_log_x(table, margin[side, level])
    gain = entropies - (whole - joint)
    return 2 * gain / entropies if gain > NOISE_BITS * n_rows else 0.0


@kernel
def shared_uncertainty(
    coded: Coded, i: int, others: np.ndarray, counter: Counter, out: np.ndarray, space: np.ndarray
) -> None:
    """Symmetrical uncertainty of `i` with others that vary, missing values being shared out."""
    for j in others:
        out[j] = _shared_uncertainty(coded, i, j, counter, space)
