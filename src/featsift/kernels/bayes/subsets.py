"""Naive Bayes on one fold, for subsets that grow by a column at a time.

A job (k, j) stands for the subset of `base[:k]` and column j. From one job to the next, k never falls.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import fill
from featsift.kernels.bayes.likelihoods import CLASS_TIE, Queries, Trainer, add_likelihoods, fit_column
from featsift.kernels.jit import inline, kernel, pasted, reduction, routine
from featsift.kernels.ranks import Ranks

LEAST_EXPONENT = -256.0  # a class this far behind is out of reach of one column, whose log-likelihoods exceed −173
MOST_EXPONENT = 64.0  # a class this far behind has no probability to speak of
LEAST_LOG_PRODUCT = -700.0  # a smaller product would underflow


class Columns(NamedTuple):
    """A cache of what single columns say about the test cases. Column j uses slot j % len(held)."""

    values: np.ndarray  # [slot, class, test case]
    held: np.ndarray  # by slot: its column, or -1


class Posteriors(NamedTuple):
    """One fold's state while a subset grows."""

    trainer: Trainer
    test: Queries  # sorted by class
    class_bounds: np.ndarray  # where each class's test cases start, and where the last class's end
    model: np.ndarray  # room for one column's model
    logs: Columns  # log-likelihoods
    n_added: np.ndarray  # one number: how many columns of the base `sums` includes
    sums: np.ndarray  # [class, test case]: log-posteriors, up to a constant for each case
    by_case: np.ndarray  # scratch


@routine
def _slot_of(ranks: Ranks, j: int, fold: Posteriors) -> int:
    """Return the slot of column j's log-likelihoods, working them out if they are not there."""
    slot = j % len(fold.logs.held)
    likelihoods = fold.logs.values[slot]
    if fold.logs.held[slot] != j:
        fold.logs.held[slot] = j
        for label in range(len(likelihoods)):
            fill(likelihoods[label], 0.0)
        fit_column(ranks, j, fold.trainer, fold.model)
        add_likelihoods(ranks, j, fold.model, fold.test, likelihoods)
    return slot


@inline
def _add_columns(ranks: Ranks, fold: Posteriors, base: np.ndarray) -> None:
    while fold.n_added[0] < len(base):
        likelihoods = fold.logs.values[_slot_of(ranks, base[fold.n_added[0]], fold)]
        for label in range(len(likelihoods)):
            sums, own = fold.sums[label], likelihoods[label]
            for i in range(len(own)):
                sums[i] += own[i]
        fold.n_added[0] += 1


@inline
def _challenge(label: int, sums: np.ndarray, extra: np.ndarray, best: np.ndarray, winner: np.ndarray) -> None:
    for i in range(len(best)):
        value = sums[i] + extra[i]
        wins = value > best[i] + CLASS_TIE
        best[i], winner[i] = (value if wins else best[i]), (label if wins else winner[i])


@kernel
def count_hits(
    ranks: Ranks, fold: Posteriors, base: np.ndarray, jobs: np.ndarray, winner: np.ndarray, out: np.ndarray
) -> None:
    """Fill `out` [job, class] with the number of test cases that are right. `winner` is scratch, by test case."""
    for job in range(len(jobs)):
        _add_columns(ranks, fold, base[: jobs[job, 0]])
        likelihoods = fold.logs.values[_slot_of(ranks, jobs[job, 1], fold)]
        fill(fold.by_case, -np.inf)
        for label in range(len(likelihoods)):
            _challenge(label, fold.sums[label], likelihoods[label], fold.by_case, winner)
        for label in range(len(likelihoods)):
            own, right = winner[fold.class_bounds[label] : fold.class_bounds[label + 1]], 0
            for i in range(len(own)):
                right += own[i] == label
            out[job, label] = right


class LogSpace(NamedTuple):
    floors: np.ndarray  # by class
    own: np.ndarray  # scratch: each test case's log-posterior of its own class


@pasted
def _exp(exponent: float) -> float:
    """exp up to `MOST_EXPONENT`, good to 1e-12, or 0 below `LEAST_EXPONENT`. Unlike the library's, it vectorises.

    It is Taylor's series at a 1024th of the exponent, raised to that power.
    """
    x = exponent * (1 / 1024)
    x2 = x * x
    x4 = x2 * x2
    low = (1 + x) + x2 * (1 / 2 + x * (1 / 6))
    middle = (1 / 24 + x * (1 / 120)) + x2 * (1 / 720 + x * (1 / 5040))
    high = (1 / 40320 + x * (1 / 362880)) + x2 * (1 / 3628800 + x * (1 / 39916800))
    return (low + x4 * (middle + x4 * high)) ** 1024 if exponent > LEAST_EXPONENT else 0.0


@reduction
def _sum_logs(probabilities: np.ndarray, floors: np.ndarray, label: int) -> float:
    """Σ log((1 − Σ floors)·probability + the class's floor), with one logarithm for as many as can be multiplied."""
    weight, floor, total = 1.0, floors[label], 0.0
    for each in floors:
        weight -= each
    n_at_once = int(LEAST_LOG_PRODUCT / np.log(floor))
    for first in range(0, len(probabilities), n_at_once):
        part, product = probabilities[first : first + n_at_once], 1.0
        for i in range(len(part)):
            product *= weight * part[i] + floor
        total += np.log(product)
    return total


@reduction
def _add_odds(sums: np.ndarray, extra: np.ndarray, own: np.ndarray, totals: np.ndarray) -> None:
    for i in range(len(totals)):
        exponent = sums[i] + extra[i] - own[i]
        totals[i] += _exp(exponent if exponent < MOST_EXPONENT else MOST_EXPONENT)


@kernel
def sum_log_probabilities(
    ranks: Ranks, fold: Posteriors, base: np.ndarray, jobs: np.ndarray, space: LogSpace, out: np.ndarray
) -> None:
    """Fill `out` [job, class] with Σ log((1 − Σ floors)·P(class | case) + floors[class]) over its test cases."""
    floors, own, bounds = space.floors, space.own, fold.class_bounds
    for job in range(len(jobs)):
        _add_columns(ranks, fold, base[: jobs[job, 0]])
        likelihoods, totals = fold.logs.values[_slot_of(ranks, jobs[job, 1], fold)], fold.by_case
        for label in range(len(floors)):
            start, stop = bounds[label], bounds[label + 1]
            sums, extra, part = fold.sums[label, start:], likelihoods[label, start:], own[start:stop]
            for i in range(len(part)):
                part[i] = sums[i] + extra[i]
        fill(totals, 1.0)  # 1 / P(own class) is 1 + the odds of each other class against it
        for label in range(len(floors)):
            sums, extra, start, stop = fold.sums[label], likelihoods[label], bounds[label], bounds[label + 1]
            _add_odds(sums, extra, own, totals[:start])
            _add_odds(sums[stop:], extra[stop:], own[stop:], totals[stop:])
        for i in range(len(totals)):
            totals[i] = 1 / totals[i]
        for label in range(len(floors)):
            out[job, label] = _sum_logs(totals[bounds[label] : bounds[label + 1]], floors, label)


class Odds(NamedTuple):
    """Probabilities up to a factor for each case, with which a column that is met again needs no exponential."""

    floors: np.ndarray  # by class
    posteriors: np.ndarray  # [class, test case]: of `Posteriors.sums`
    likelihoods: Columns  # with a slot for every column


@reduction
def _exponentiate(logs: np.ndarray, largest: np.ndarray, out: np.ndarray) -> None:
    """Write exp(logs − the largest of each case), [class, case]."""
    fill(largest, -np.inf)
    for label in range(len(logs)):
        line = logs[label]
        for i in range(len(line)):
            value, most = line[i], largest[i]
            largest[i] = value if value > most else most
    for label in range(len(logs)):
        line, own = logs[label], out[label]
        for i in range(len(line)):
            own[i] = _exp(line[i] - largest[i])


@kernel
def sum_log_probabilities_cached(
    ranks: Ranks, fold: Posteriors, base: np.ndarray, jobs: np.ndarray, odds: Odds, out: np.ndarray
) -> None:
    """As `sum_log_probabilities`, for a search that asks about each column many times."""
    totals, cache = fold.by_case, odds.likelihoods
    for job in range(len(jobs)):
        j = jobs[job, 1]
        if job == 0 or fold.n_added[0] < jobs[job, 0]:
            _add_columns(ranks, fold, base[: jobs[job, 0]])
            _exponentiate(fold.sums, fold.by_case, odds.posteriors)
        if cache.held[j] != j:
            cache.held[j] = j
            _exponentiate(fold.logs.values[_slot_of(ranks, j, fold)], fold.by_case, cache.values[j])
        fill(totals, 0.0)
        for label in range(len(odds.floors)):
            posteriors, likelihoods = odds.posteriors[label], cache.values[j, label]
            for i in range(len(totals)):
                totals[i] += posteriors[i] * likelihoods[i]
        for label in range(len(odds.floors)):
            start, stop = fold.class_bounds[label], fold.class_bounds[label + 1]
            posteriors, likelihoods, own = (
                odds.posteriors[label, start:],
                cache.values[j, label, start:],
                totals[start:stop],
            )
            for i in range(len(own)):
                own[i] = posteriors[i] * likelihoods[i] / own[i]
            out[job, label] = _sum_logs(own, odds.floors, label)
