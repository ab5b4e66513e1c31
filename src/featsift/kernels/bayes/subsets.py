"""Naive Bayes on one fold, for subsets that grow by a column at a time.

A job (k, j) stands for the subset of `base[:k]` and column j. From one job to the next, k never falls.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import copy, fill
from featsift.kernels.bayes.likelihoods import CLASS_TIE, Queries, Trainer, add_likelihoods, fit_column
from featsift.kernels.jit import inline, kernel, reduction, routine
from featsift.kernels.ranks import Ranks

LEAST_EXPONENT = -256.0  # a class this far behind is out of reach of one column, whose log-likelihoods exceed −173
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


class Odds(NamedTuple):
    """Probabilities up to a factor for each case, with which a job needs no exponential."""

    posteriors: np.ndarray  # [class, test case]: of `Posteriors.sums`
    likelihoods: Columns
    floors: np.ndarray  # by class: see `sum_log_probabilities`


@reduction
def _exponentiate(logs: np.ndarray, largest: np.ndarray, out: np.ndarray) -> None:
    """Write exp(logs − the largest of each case), [class, case].

    It is Taylor's series at a 1024th of the exponent, squared ten times: good to 1e-12, and unlike `exp` it vectorises.
    """
    copy(logs[0], largest)
    for label in range(1, len(logs)):
        line = logs[label]
        for i in range(len(line)):
            largest[i] = line[i] if line[i] > largest[i] else largest[i]
    for label in range(len(logs)):
        line, own = logs[label], out[label]
        for i in range(len(line)):
            exponent = line[i] - largest[i]
            x, power = (exponent if exponent > LEAST_EXPONENT else LEAST_EXPONENT) * (1 / 1024), 1.0
            for term in range(11, 0, -1):
                power = 1 + power * (x * (1 / term))
            for _ in range(10):
                power *= power
            own[i] = power if exponent > LEAST_EXPONENT else 0.0


@reduction
def _product(posteriors: np.ndarray, likelihoods: np.ndarray, totals: np.ndarray, weight: float, floor: float) -> float:
    product = 1.0
    for i in range(len(totals)):
        product *= weight * posteriors[i] * likelihoods[i] / totals[i] + floor
    return product


@kernel
def sum_log_probabilities(
    ranks: Ranks, fold: Posteriors, base: np.ndarray, jobs: np.ndarray, odds: Odds, out: np.ndarray
) -> None:
    """Fill `out` [job, class] with Σ log((1 − Σ floors)·P(class | case) + floors[class]) over its test cases."""
    weight, totals, cache = 1.0, fold.by_case, odds.likelihoods
    for floor in odds.floors:
        weight -= floor
    for job in range(len(jobs)):
        j, slot = jobs[job, 1], jobs[job, 1] % len(cache.held)
        if job == 0 or fold.n_added[0] < jobs[job, 0]:
            _add_columns(ranks, fold, base[: jobs[job, 0]])
            _exponentiate(fold.sums, fold.by_case, odds.posteriors)
        if cache.held[slot] != j:
            cache.held[slot] = j
            _exponentiate(fold.logs.values[_slot_of(ranks, j, fold)], fold.by_case, cache.values[slot])
        fill(totals, 0.0)
        for label in range(len(odds.floors)):
            posteriors, likelihoods = odds.posteriors[label], cache.values[slot, label]
            for i in range(len(totals)):
                totals[i] += posteriors[i] * likelihoods[i]
        for label in range(len(odds.floors)):
            posteriors, likelihoods, floor = odds.posteriors[label], cache.values[slot, label], odds.floors[label]
            # One logarithm serves as many cases as can be multiplied safely.
            total, end, n_at_once = 0.0, fold.class_bounds[label + 1], int(LEAST_LOG_PRODUCT / np.log(floor))
            for first in range(fold.class_bounds[label], end, n_at_once):
                own = totals[first : min(first + n_at_once, end)]
                total += np.log(_product(posteriors[first:], likelihoods[first:], own, weight, floor))
            out[job, label] = total
