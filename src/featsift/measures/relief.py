"""Relief's weights: ReliefF for classes, and RReliefF for a numeric target."""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.utils import check_random_state

from featsift.kernels.basics import TIE, starts
from featsift.kernels.relief.lanes import PROBES
from featsift.kernels.relief.neighbours import Classes, ClassWeights, NearestRows, Shortlists, keep_nearest, shortlist
from featsift.kernels.work import Work
from featsift.measures.distances import DenseSpace, Space, SparseSpace, compact_form
from featsift.measures.ranges import INDICATOR_RANGE, Ranges, robust_ranges
from featsift.measures.rows import RowMatrix
from featsift.measures.separation import Separation, separation
from featsift.table.store import Table
from featsift.table.target import Target

MOST_PROBES_AT_ONCE = 128
MOST_DISTANCES_AT_ONCE = 1 << 18
FIXED_POINT = 2.0**60  # batches add their weights as integers, so the order in which threads finish does not matter
ROUNDING = 1e-15
N_TARGET_GROUPS = 4  # the quarters of a numeric target stand in for classes, in `robust_ranges` and `separation`


class Probes(NamedTuple):
    """The rows whose neighbours are sought."""

    rows: np.ndarray  # numbered as in `Classes`
    weights: ClassWeights


class ReliefOptions(NamedTuple):
    n_neighbors: int
    n_probes: int  # as many as there are rows, or more, takes each once
    random_state: Any
    as_published: bool


def relief_weights(table: Table, target: Target, options: ReliefOptions, work: Work) -> tuple[np.ndarray, int]:
    """Return the weight of each column, and the number of probes."""
    is_numeric = target.is_numeric
    labels = np.zeros(table.n_rows, np.int64) if is_numeric else target.codes
    order = np.argsort(labels, kind="stable")
    classes = Classes(order, labels[order], starts(np.bincount(labels)), min(options.n_neighbors, table.n_rows))
    probes = _published_probes(classes, options) if options.as_published else _balanced_probes(classes, options)
    if not len(probes.rows):
        return np.zeros(table.shape[1]), 0
    if is_numeric:  # its differences are scaled to at most 1: by default those of its ranks, which no outlier can sway
        values = target.codes if options.as_published else rankdata(target.codes)
        values = (values - values.min()) / (np.ptp(values) or 1)  # a part of a table may have only one value
        labels = np.minimum(values * N_TARGET_GROUPS, N_TARGET_GROUPS - 1).astype(np.int64)

    table, small = compact_form(table, work)
    ranges = None if options.as_published else robust_ranges(table, small, labels, work)
    if table.is_sparse:
        space: Space = SparseSpace(table, ranges, classes, work)
    else:
        space = DenseSpace(RowMatrix(table, small, ranges, work), classes, work)
    if is_numeric:
        weights = _regression_weights(space, classes, probes, values, work)
    else:
        weights = _mean_over_probes(space, classes, probes, space.weights, work)

    weights[space.empty] = 0.0
    weights[np.abs(weights) <= ROUNDING] = 0.0
    if ranges is not None:
        factors = probes.weights.as_probe[classes.label[probes.rows]]
        chance = np.sqrt(np.mean(factors**2) / (len(factors) * classes.n_neighbors))
        weights = _standardized(weights, separation(space, labels, work), ranges, table.shape[1], chance)
    return weights, len(probes.rows)


def _standardized(near: np.ndarray, far: Separation, ranges: Ranges, n_columns: int, chance: float) -> np.ndarray:
    """Average the weights from the nearest rows and from all rows, in units that suit every kind of column alike.

    The nearest rows alone miss a column of few values, since all of them match the probe in it, hits and misses alike.
    The unit is twice the standard deviation, or its like for categories, which is 1 for two equally common values.
    An indicator keeps that unit however rare it is, and adds only what exceeds `chance`, about two standard errors of
    `near`, so that values which are missing at random add no noise. Last, all weights are multiplied by the greatest
    unit, up to 1, which brings them back to the paper's scale.
    """
    unit = np.sqrt(2 * far.overall)
    greatest = min(unit[:n_columns].max(), 1) or 1
    unit[n_columns:] = 1 / INDICATOR_RANGE
    unit[unit == 0] = np.inf
    weights = (near / unit + np.where(np.abs(far.weights) > ROUNDING, far.weights, 0.0) / unit**2) / 2
    weights[n_columns:] = np.maximum(weights[n_columns:] - chance / 2, 0)
    return np.bincount(ranges.source, weights) * greatest


def _published_probes(classes: Classes, options: ReliefOptions) -> Probes:
    """Every row once, or fewer that are drawn with replacement. All count the same."""
    sizes, n_rows = np.diff(classes.bounds), len(classes.order)
    rows = np.arange(n_rows)
    if options.n_probes < n_rows:
        rows = np.argsort(classes.order)[
            check_random_state(options.random_state).randint(n_rows, size=options.n_probes)
        ]
    return Probes(rows, ClassWeights(np.ones(len(sizes)), sizes))


def _balanced_probes(classes: Classes, options: ReliefOptions) -> Probes:
    """Let the probes of a class with a share p of the rows count for p·(1 − p) together, and draw them to match.

    The nearest rows of a rare class are farther off in every column, so misses there add weight to noise. With these
    shares, class a meets class b as much as b meets a, and what the misses add, the hits of the rare class take away.
    A class of one row has no hit, and so takes no part.
    """
    sizes, n_rows = np.diff(classes.bounds), len(classes.order)
    counted = np.where(sizes > 1, sizes, 0)
    shares = counted * (counted.sum() - counted) if len(sizes) > 1 else counted
    shares = shares / max(shares.sum(), 1)
    quotas, rows = np.where(shares > 0, sizes, 0), np.flatnonzero(shares[classes.label])
    if options.n_probes < n_rows:
        quotas = np.minimum(quotas, np.ceil(options.n_probes * shares).astype(np.int64))
        shuffled = check_random_state(options.random_state).permutation(n_rows)
        shuffled = shuffled[np.argsort(classes.label[shuffled], kind="stable")]  # by class again, but at random within
        rows = np.sort(shuffled[np.arange(n_rows) - classes.bounds[classes.label] < quotas[classes.label]])
    return Probes(rows, ClassWeights(shares * quotas.sum() / np.maximum(quotas, 1), counted))


def _regression_weights(space: Space, classes: Classes, probes: Probes, values: np.ndarray, work: Work) -> np.ndarray:
    """RReliefF (Robnik-Šikonja and Kononenko, 1997), with the same influence for each of the nearest rows.

    A neighbour whose target differs by d counts as d of a miss and 1 − d of a hit. A weight is the mean difference over
    the misses less the mean difference over the hits.
    """

    def sums(batch: np.ndarray, neighbours: NearestRows) -> np.ndarray:
        rows, influence = neighbours.rows[: neighbours.ends[-1]], -neighbours.coefficients[: neighbours.ends[-1]]
        as_miss = influence * np.abs(np.repeat(values[batch], np.diff(neighbours.ends)) - values[rows])
        return np.array(
            [
                np.append(space.weights(batch, NearestRows(rows, part, neighbours.ends)), part.sum())
                for part in (as_miss, influence - as_miss)
            ]
        )

    misses, hits = (
        means[:-1] / means[-1] if means[-1] > ROUNDING else np.zeros(space.n_columns)
        for means in _mean_over_probes(space, classes, probes, sums, work)
    )
    return misses - hits


def _mean_over_probes(
    space: Space, classes: Classes, probes: Probes, sums: Callable[[np.ndarray, NearestRows], np.ndarray], work: Work
) -> np.ndarray:
    """Find the neighbours of the probes in batches, add up `sums(batch, neighbours)`, and divide by the probes."""
    n_rows, n_probes, n_classes = len(classes.order), len(probes.rows), len(classes.bounds) - 1
    needs_all_pairs = n_rows**2 <= MOST_DISTANCES_AT_ONCE and 2 * n_probes > n_rows
    if isinstance(space, DenseSpace) and space.n_tiles > 1 and needs_all_pairs:
        space.measure_all(work)
    at_once = int(np.clip(MOST_DISTANCES_AT_ONCE // n_rows, 8, MOST_PROBES_AT_ONCE))
    n_batches = 2 * -(-n_probes // (2 * at_once))  # fixed by the data, so that threads cannot change the sums
    size = -(-n_probes // (n_batches * PROBES)) * PROBES
    batches = [probes.rows[first : first + size] for first in range(0, n_probes, size)]
    total, lock = np.int64(0), threading.Lock()

    def weigh(start: int, stop: int) -> None:
        nonlocal total
        room = len(batches[0]) * n_rows + 1  # every row could tie
        rows, values, nearest = np.empty(room, np.int64), np.empty(room), np.empty(classes.n_neighbors)
        for batch in batches[start:stop]:
            lists = Shortlists(rows, values, np.zeros(len(batch) * n_classes + 1, np.int64), nearest)
            shortlist(classes, batch, space.distances(batch), space.error, TIE * space.n_columns, lists)
            if space.error and len(close := np.flatnonzero(np.isnan(values[: lists.ends[-1]]))):
                owners = (np.searchsorted(lists.ends, close, "right") - 1) // n_classes
                values[close] = space.exact_distances(batch[owners], rows[close])
            neighbours = NearestRows(rows, values, np.zeros(len(batch) + 1, np.int64))
            keep_nearest(classes, probes.weights, batch, lists, neighbours)
            part = np.rint(sums(batch, neighbours) * (FIXED_POINT / n_probes)).astype(np.int64)
            with lock:
                total = total + part

    work.run(weigh, len(batches), len(batches[0]) * n_rows * space.pair_ns, "weighing")
    return np.asarray(total / FIXED_POINT)
