"""Each probe's nearest rows in every class: a shortlist by rough distances, and then the seats by exact ones."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import TIE, fill
from featsift.kernels.jit import inline, kernel, routine

SURE = -1.0  # in place of the distance of a row that has a seat however far that is off


class Classes(NamedTuple):
    """Rows are numbered class by class."""

    order: np.ndarray  # the table's row for each number
    label: np.ndarray
    bounds: np.ndarray
    n_neighbors: int


class Shortlists(NamedTuple):
    """A list for each probe and class, one after another."""

    rows: np.ndarray  # by number
    values: np.ndarray  # distances, or NaN where an exact one is wanted; after `seat`, coefficients in the weights
    ends: np.ndarray  # 0, and where each list ends
    nearest: np.ndarray  # scratch for `n_neighbors` distances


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
    """Fill `nearest`, and list the rows that are within `margin` of its last."""
    fill(nearest, np.inf)
    size, reach = 0, np.inf
    for first in range(0, len(distances), 32):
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
def _n_seats(classes: Classes, probe: int, label: int) -> int:
    return min(classes.n_neighbors, classes.bounds[label + 1] - classes.bounds[label] - (label == classes.label[probe]))


@kernel
def shortlist(classes: Classes, probes: np.ndarray, table: np.ndarray, margins: tuple, out: Shortlists) -> None:
    """List the rows that may be among the nearest, given `table` [probe, row].

    `margins` is how far its distances may be off, and how far apart two may be and still tie.
    """
    (slack, tie), bounds, size = margins, classes.bounds, 0
    for p in range(len(probes)):
        table[p, probes[p]] = np.inf
        for label in range(len(bounds) - 1):
            distances, k = table[p, bounds[label] : bounds[label + 1]], _n_seats(classes, probes[p], label)
            n_found = _shortlist(distances, out.nearest[:k], 2 * slack + tie, out.rows[size:]) if k else 0
            for i in range(size, size + n_found):
                distance = distances[out.rows[i]]
                sure = n_found == k or distance < out.nearest[k - 1] - 2 * slack - tie
                out.rows[i] += bounds[label]
                out.values[i] = SURE if sure else np.nan if slack > 0 else distance
            size += n_found
            out.ends[p * (len(bounds) - 1) + label + 1] = size


@kernel
def seat(classes: Classes, probes: np.ndarray, lists: Shortlists, ends: np.ndarray) -> None:
    """Keep the nearest rows of each list, with their coefficients, and write where each probe's rows end.

    Rows that tie for the last places share them equally.
    """
    bounds, n_classes, size = classes.bounds, len(classes.bounds) - 1, 0
    for p in range(len(probes)):
        own = classes.label[probes[p]]
        for label in range(n_classes):
            start, stop = lists.ends[p * n_classes + label], lists.ends[p * n_classes + label + 1]
            distances, k = lists.values[start:stop], _n_seats(classes, probes[p], label)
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
            n_others = bounds[n_classes] - (bounds[own + 1] - bounds[own])
            share = (-1.0 if label == own else (bounds[label + 1] - bounds[label]) / n_others) / k
            for i in range(start, stop):
                distance = lists.values[i]
                if distance <= last + tie:
                    lists.rows[size] = lists.rows[i]
                    lists.values[size] = share if distance < last - tie else share * (k - n_nearer) / n_tied
                    size += 1
        ends[p + 1] = size
