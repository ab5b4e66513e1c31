"""Each probe's nearest rows in every class: a shortlist by approximate distances, then a choice by exact ones."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import TIE, fill
from featsift.kernels.jit import inline, kernel, routine

CERTAIN = -1.0  # stands for the distance of a row that is a neighbour whatever its exact distance turns out to be


class Classes(NamedTuple):
    """The rows, numbered class by class. A numeric target has one class."""

    order: np.ndarray  # the table's row for each number
    label: np.ndarray  # the class of each number
    bounds: np.ndarray  # each class's first number, and then the number of rows
    n_neighbors: int


class ClassWeights(NamedTuple):
    """How much each class counts in the weights."""

    as_probe: np.ndarray  # a factor on all that a probe of the class adds
    as_miss: np.ndarray  # the classes other than the probe's share the misses' part in proportion to these counts


class Shortlists(NamedTuple):
    """A list of possible neighbours for each probe and class, one after another."""

    rows: np.ndarray  # by number
    distances: np.ndarray  # or CERTAIN, or NaN until the caller has put the exact distance there
    ends: np.ndarray  # 0, and where each list ends
    nearest: np.ndarray  # scratch for `n_neighbors` distances


class NearestRows(NamedTuple):
    """A list of neighbours for each probe, one after another."""

    rows: np.ndarray
    coefficients: np.ndarray  # of the differences from the probe, in the weights: negative for hits
    ends: np.ndarray  # 0, and where each list ends


@inline
def _insert(nearest: np.ndarray, distance: float) -> None:
    """Put a distance among the ascending smallest ones, pushing the last out."""
    place = len(nearest) - 1
    while place > 0 and nearest[place - 1] > distance:
        nearest[place] = nearest[place - 1]
        place -= 1
    nearest[place] = distance


@routine
def _shortlist(distances: np.ndarray, nearest: np.ndarray, margin: float, rows: np.ndarray) -> int:
    """Fill `nearest`, list the rows that are within `margin` of its last, and return how many they are."""
    fill(nearest, np.inf)
    size, reach = 0, np.inf
    for first in range(0, len(distances), 32):  # most stretches have no near row, which one vectorised pass shows
        part, any_near = distances[first : first + 32], False
        for i in range(len(part)):
            any_near |= part[i] <= reach
        for i in range(len(part) if any_near else 0):
            if part[i] <= reach:
                rows[size] = first + i
                size += 1
                if part[i] < nearest[len(nearest) - 1]:
                    _insert(nearest, part[i])
                    reach = nearest[len(nearest) - 1] + margin
    kept = 0
    for i in range(size):
        rows[kept] = rows[i]
        kept += distances[rows[i]] <= reach
    return kept


@inline
def _n_wanted(classes: Classes, probe: int, label: int) -> int:
    """How many neighbours a class gives a probe: `n_neighbors`, or all its other rows if those are fewer."""
    return min(classes.n_neighbors, classes.bounds[label + 1] - classes.bounds[label] - (label == classes.label[probe]))


@kernel
def shortlist(
    classes: Classes, probes: np.ndarray, table: np.ndarray, error: float, tie: float, out: Shortlists
) -> None:
    """List the rows that may be among the nearest, given the distances `table` [probe, row].

    Each of those may be off by `error`, and two that are within `tie` of each other may be equal.
    """
    bounds, size = classes.bounds, 0
    for p in range(len(probes)):
        table[p, probes[p]] = np.inf
        for label in range(len(bounds) - 1):
            distances, k = table[p, bounds[label] : bounds[label + 1]], _n_wanted(classes, probes[p], label)
            n_found = _shortlist(distances, out.nearest[:k], 2 * error + tie, out.rows[size:]) if k else 0
            for i in range(size, size + n_found):
                distance = distances[out.rows[i]]
                certain = n_found == k or distance < out.nearest[k - 1] - 2 * error - tie
                out.rows[i] += bounds[label]
                out.distances[i] = CERTAIN if certain else np.nan if error > 0 else distance
            size += n_found
            out.ends[p * (len(bounds) - 1) + label + 1] = size


@kernel
def keep_nearest(
    classes: Classes, weights: ClassWeights, probes: np.ndarray, lists: Shortlists, out: NearestRows
) -> None:
    """Keep the nearest rows of each shortlist. Rows that tie for the last places share them equally.

    `out` may use the arrays of `lists`, since it is written no faster than they are read.
    """
    n_classes, size, n_counted = len(classes.bounds) - 1, 0, 0
    for label in range(n_classes):
        n_counted += weights.as_miss[label]
    for p in range(len(probes)):
        own = classes.label[probes[p]]
        for label in range(n_classes):
            start, stop = lists.ends[p * n_classes + label], lists.ends[p * n_classes + label + 1]
            distances, k = lists.distances[start:stop], _n_wanted(classes, probes[p], label)
            if k == 0:
                continue
            nearest, n_nearer, n_tied = lists.nearest[:k], 0, 0
            fill(nearest, np.inf)
            for distance in distances:
                if distance < nearest[k - 1]:
                    _insert(nearest, distance)
            last = nearest[k - 1]
            tie = TIE * max(last, 1.0)
            for distance in distances:
                n_nearer += distance < last - tie
                n_tied += abs(distance - last) <= tie
            share = -1.0 if label == own else weights.as_miss[label] / (n_counted - weights.as_miss[own])
            share = share / k * weights.as_probe[own]
            for i in range(start, stop):
                distance = lists.distances[i]
                if distance <= last + tie:
                    out.rows[size] = lists.rows[i]
                    out.coefficients[size] = share if distance < last - tie else share * (k - n_nearer) / n_tied
                    size += 1
        out.ends[p + 1] = size
