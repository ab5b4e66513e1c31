"""Groups of rows that agree on some columns, and how many rows their majority classes cover."""

import math
from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import ONE, lowest_bit, scramble, set_bit
from featsift.kernels.counting.coded import LISTED, Coded, expand
from featsift.kernels.counting.joint import Counter
from featsift.kernels.jit import inline, kernel


class Partition(NamedTuple):
    """The rows of the groups that still mix classes, by group and then by class. A run is one class of one group."""

    rows: np.ndarray  # uint32
    place: np.ndarray  # by row: its place in `rows`, or -1
    group: np.ndarray  # by place
    run_bounds: np.ndarray  # places
    group_bounds: np.ndarray  # runs
    majority: np.ndarray  # by group: its longest run


class Division(NamedTuple):
    """One thread's space for dividing the groups by a column. The last four are zero between columns."""

    places: np.ndarray  # uint32: those whose row is not at level 0
    levels: np.ndarray  # uint32: their levels
    bits: np.ndarray  # uint64: a bit for each place
    counts: np.ndarray  # by level: the rows of this run
    longest: np.ndarray  # by level: the most rows of any run of this group
    sizes: np.ndarray  # by level: the rows of this group


def new_division(n_rows: int, most_levels: int) -> Division:
    places, levels = np.empty((2, n_rows + 1), np.uint32)
    return Division(places, levels, np.zeros(n_rows // 64 + 1, np.uint64), *np.zeros((3, most_levels), np.int64))


class Gains(NamedTuple):
    """By column, what dividing the groups by it does."""

    rows: np.ndarray  # int64: how many more rows the majorities cover
    by_chance: np.ndarray  # how many more they would cover if the classes were random
    divides: np.ndarray  # whether it divides any group


@kernel
def read_levels(coded: Coded, j: int, counter: Counter) -> None:
    expand(coded, j, counter.padded, counter.levels)


@kernel
def fingerprint_rows(coded: Coded, counter: Counter, out: np.ndarray) -> None:
    """Add a scrambled 64-bit word for each column and level, so that only equal rows get equal sums."""
    for j in range(len(coded.features)):
        feature = coded.features[j]
        if feature.form == LISTED:
            for entry in range(feature.start, feature.start + feature["size"]):
                out[coded.listed[entry, 0]] += scramble(np.uint64(feature.level_start + coded.listed[entry, 1]))
        else:
            expand(coded, j, counter.padded, counter.levels)
            for row in range(len(out)):
                out[row] += scramble(np.uint64(feature.level_start + counter.levels[row]))


@inline
def _list_nonzero(coded: Coded, partition: Partition, j: int, counter: Counter, space: Division) -> int:
    """List the places whose row is not at level 0 of column `j`, ascending, with their levels."""
    places, levels, bits = space.places, space.levels, space.bits
    feature, size = coded.features[j], 0
    if feature.form != LISTED:
        expand(coded, j, counter.padded, counter.levels)
        for place in range(len(partition.rows)):
            level = counter.levels[partition.rows[place]]
            places[np.uint64(size)], levels[np.uint64(size)] = place, level
            size += level > 0
        return size
    for entry in range(feature.start, feature.start + feature["size"]):
        place = partition.place[coded.listed[entry, 0]]
        if place >= 0:
            set_bit(bits, place)
            counter.levels[place] = coded.listed[entry, 1]
    for word in range((len(partition.rows) + 63) // 64):
        while bits[word]:
            places[size] = 64 * word + lowest_bit(bits[word])
            levels[size] = counter.levels[places[size]]
            bits[word] &= bits[word] - ONE
            size += 1
    return size


@inline
def _chance_gain(partition: Partition, n_listed: int, space: Division, expected: np.ndarray) -> tuple[float, bool]:
    """Return what the sizes of the new groups alone add to the majorities, and whether there are any new groups."""
    places, levels, sizes = space.places, space.levels, space.sizes
    gain, divides, done = 0.0, False, np.uint64(0)
    while done < n_listed:
        group, first = partition.group[places[done]], done
        end = partition.run_bounds[partition.group_bounds[group + 1]]
        size = end - partition.run_bounds[partition.group_bounds[group]]
        while done < n_listed and places[done] < end:
            sizes[levels[done]] += 1
            done += ONE
        divides |= sizes[levels[first]] < size
        gain += expected[size - np.int64(done - first)] - expected[size]
        for k in range(first, done):
            gain += expected[np.uint64(sizes[levels[k]])]
            sizes[levels[k]] = 0
    return gain, divides


@kernel
def majority_gains(
    coded: Coded,
    partition: Partition,
    others: np.ndarray,
    counter: Counter,
    space: Division,
    expected: np.ndarray,
    out: Gains,
) -> None:
    """Divide the groups by each of `others`. Chance is measured only if there are `expected` majorities."""
    places, levels, counts, longest = space.places, space.levels, space.counts, space.longest
    for j in others:
        size = _list_nonzero(coded, partition, j, counter, space) if coded.features[j].used > 1 else 0
        gain, done = 0, np.uint64(0)
        while done < size:
            group, group_first, most_at_zero = partition.group[places[done]], done, 0
            for run in range(partition.group_bounds[group], partition.group_bounds[group + 1]):
                run_first, end = done, partition.run_bounds[run + 1]
                while done < size and places[done] < end:
                    counts[levels[done]] += 1
                    done += ONE
                most_at_zero = max(most_at_zero, end - partition.run_bounds[run] - np.int64(done - run_first))
                for k in range(run_first, done):
                    level = levels[k]
                    lead = max(counts[level] - longest[level], 0)
                    gain += lead
                    longest[level] += lead
                    counts[level] = 0
            for k in range(group_first, done):
                longest[levels[k]] = 0
            gain += most_at_zero - partition.majority[group]
        out.rows[j] = gain
        if len(expected):
            out.by_chance[j], out.divides[j] = _chance_gain(partition, size, space, expected)


@inline
def _overtaking(shares: np.ndarray, n_rows: int) -> float:
    """The mean lead of the second class over the first, where it has one, by the normal approximation."""
    lead = shares[0] - shares[1]
    deviation = np.sqrt(n_rows * (shares[0] + shares[1] - lead * lead))
    x = n_rows * lead / deviation
    return deviation * (np.exp(-x * x / 2) / np.sqrt(2 * np.pi) - x * math.erfc(x / np.sqrt(2)) / 2) if x < 6 else 0.0


@kernel
def expected_majorities(shares: np.ndarray, space: np.ndarray, out: np.ndarray) -> None:
    """`out[n]` = the mean size of the largest class among n random rows, less n × the largest of the falling `shares`.

    It is exact for n below the width of `space` [2, n], and from there follows the contest of the two largest classes.
    """
    exact, ways, terms = min(space.shape[1], len(out)), space[0], space[1]
    for n in range(exact):
        out[n] = -n * shares[0]
    for most in range(exact - 1):  # P(no class has more than `most`) = n!·[xⁿ] Π over classes Σ_{k ≤ most} (p·x)ᵏ / k!
        for n in range(exact):
            ways[n] = n == 0
        for share in shares:
            terms[0] = 1.0
            for k in range(1, most + 1):
                terms[k] = terms[k - 1] * share / k
            for n in range(exact - 1, 0, -1):
                for k in range(1, min(most, n) + 1):
                    ways[n] += ways[n - k] * terms[k]
        factorial = 1.0
        for n in range(1, exact):
            factorial *= n
            out[n] += 1 - factorial * ways[n] if n > most else 0.0
    last = _overtaking(shares, exact - 1)
    for n in range(exact, len(out)):
        out[n] = out[exact - 1] * _overtaking(shares, n) / last if last > 1e-6 else 0.0
