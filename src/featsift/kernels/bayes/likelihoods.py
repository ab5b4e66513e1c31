"""Naive Bayes: one column's model, and its log-likelihoods.

A model is [line, class]. A categorical column has a line of log-likelihoods for each value, and a numeric one has the
lines STEP, MEAN and DEVIATION, the last two in steps.
"""

import math
from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import fill
from featsift.kernels.jit import inline, kernel, routine
from featsift.kernels.ranks import Ranks, values_of
from featsift.kernels.tally import Sample, Tally, read_codes, tally

LOG_LEAST = math.log(1e-75)  # the floor of a likelihood
NARROW = 0.04  # under this, the series in `_log_mass` is good to 3e-13
CLASS_TIE = 1e-10  # log-posteriors this close are equal, whatever order their terms were added in
STEP, MEAN, DEVIATION, NUMERIC_LINES = 0, 1, 2, 3
N_RECENT = 256


class Trainer(NamedTuple):
    """Training rows, with space to fit a column to them."""

    sample: Sample
    alpha: float  # added to the count of each category in each class
    space: Tally


class Queries(NamedTuple):
    """Rows to classify, with space to do so."""

    sample: Sample
    codes: np.ndarray  # by case, for the column in hand
    recent: np.ndarray  # [code % N_RECENT, class]: log-likelihoods already worked out, for the codes in `recent_codes`
    recent_codes: np.ndarray
    log_peaks: np.ndarray  # by class: the log-density at the mean


def new_queries(sample: Sample, n_classes: int) -> Queries:
    codes = np.empty(len(sample.cases), np.uint32)
    return Queries(sample, codes, np.empty((N_RECENT, n_classes)), np.empty(N_RECENT, np.int64), np.empty(n_classes))


@routine
def _fit_categorical(entries: np.ndarray, known: np.ndarray, declared: bool, alpha: float, model: np.ndarray) -> None:
    """Additive smoothing. An undeclared value that no row has is outside the vocabulary, and says nothing."""
    n_values = len(model)
    for code in range(len(model)):
        fill(model[code], 0.0)
    for i in range(len(entries)):
        model[entries[i].code, entries[i].label] += entries[i].weight
    if not declared:
        n_values = 0
        for i in range(len(entries)):
            n_values += i == 0 or entries[i].code != entries[i - 1].code
    for code in range(len(model)):
        in_use = declared
        for label in range(len(known)):
            in_use |= model[code, label] > 0
        if in_use:
            for label in range(len(known)):
                likelihood = (model[code, label] + alpha) / (known[label] + alpha * n_values)
                model[code, label] = max(np.log(likelihood), LOG_LEAST)


@routine
def _fit_numeric(entries: np.ndarray, known: np.ndarray, values: np.ndarray, model: np.ndarray) -> None:
    """A normal curve for each class, over values rounded to the mean step between them. Step 0 says nothing."""
    means, deviations, span, n_steps = model[MEAN], model[DEVIATION], 0.0, 0
    for i in range(1, len(entries)):
        span += values[entries[i].code] - values[entries[i - 1].code]
        n_steps += entries[i].code != entries[i - 1].code
    step = model[STEP, 0] = span / n_steps if n_steps else 0.0
    if not n_steps:
        return
    fill(means, 0.0)
    fill(deviations, 0.0)
    for i in range(len(entries)):  # in whole steps, so that the sums are exact
        means[entries[i].label] += entries[i].weight * np.rint(values[entries[i].code] / step)
    n_known = pooled_mean = pooled_squares = 0.0
    for label in range(len(known)):
        n_known += known[label]
        pooled_mean += means[label]
        means[label] /= known[label]
    pooled_mean /= n_known
    for i in range(len(entries)):
        steps = np.rint(values[entries[i].code] / step)
        deviations[entries[i].label] += entries[i].weight * (steps - means[entries[i].label]) ** 2
        pooled_squares += entries[i].weight * (steps - pooled_mean) ** 2
    for label in range(len(known)):
        seen = known[label] > 0  # a class that never shows the column gets the curve of all classes
        means[label] = means[label] if seen else pooled_mean
        deviations[label] = max(np.sqrt(deviations[label] / known[label] if seen else pooled_squares / n_known), 1 / 6)


@routine
def fit_column(ranks: Ranks, j: int, trainer: Trainer, model: np.ndarray) -> None:
    column, space = ranks.columns[j], trainer.space
    entries = space.entries[: tally(ranks, j, trainer.sample, space)]
    if column.categorical:
        _fit_categorical(entries, space.known, column.declared, trainer.alpha, model[: column.n_values])
    else:
        _fit_numeric(entries, space.known, values_of(ranks, j), model)


@inline
def _log_mass(model: np.ndarray, label: int, log_peak: float, steps: float) -> float:
    """The logarithm of a class's normal mass within half a step of a value."""
    width = 1 / model[DEVIATION, label]
    z = abs(steps - model[MEAN, label]) * width
    if width * max(z, 1.0) < NARROW:  # Taylor's series in the width
        z2, w2 = z * z, width * width
        series = w2 * (1 / 24) * (z2 - 1) - w2 * w2 * (1 / 2880) * (z2 * z2 + 4 * z2 - 2)
        return max(log_peak - z2 / 2 + series, LOG_LEAST)
    near, far = (z - width / 2) * math.sqrt(0.5), (z + width / 2) * math.sqrt(0.5)  # the tail keeps its precision
    return max(np.log((math.erfc(near) - math.erfc(far)) / 2), LOG_LEAST) if near < 13.2 else LOG_LEAST


@routine
def add_likelihoods(ranks: Ranks, j: int, model: np.ndarray, queries: Queries, out: np.ndarray) -> None:
    """Add column j's log-likelihoods to `out` [class, case]. A missing value adds nothing."""
    column, codes = ranks.columns[j], queries.codes
    if not column.categorical and model[STEP, 0] == 0:
        return
    read_codes(ranks, j, queries.sample.cases, queries.sample.position, codes)
    fill(queries.recent_codes[: column.n_values], -1)
    for label in range(0 if column.categorical else len(out)):
        queries.log_peaks[label] = -np.log(model[DEVIATION, label] * math.sqrt(2 * math.pi))
    for i in range(len(codes)):
        code = codes[i]
        if code == column.n_values:
            continue
        if column.categorical:
            likelihoods = model[code]
        else:
            likelihoods = queries.recent[code % N_RECENT]
            if queries.recent_codes[code % N_RECENT] != code:
                queries.recent_codes[code % N_RECENT] = code
                steps = np.rint(ranks.values[column.value_start + code] / model[STEP, 0])
                for label in range(len(out)):
                    likelihoods[label] = _log_mass(model, label, queries.log_peaks[label], steps)
        for label in range(len(out)):
            out[label, i] += likelihoods[label]


@kernel
def fit_columns(ranks: Ranks, trainer: Trainer, start: np.ndarray, model: np.ndarray) -> None:
    for j in range(len(ranks.columns)):
        fit_column(ranks, j, trainer, model[start[j] :])


@kernel
def add_columns(ranks: Ranks, start: np.ndarray, model: np.ndarray, queries: Queries, out: np.ndarray) -> None:
    for j in range(len(ranks.columns)):
        add_likelihoods(ranks, j, model[start[j] :], queries, out)
