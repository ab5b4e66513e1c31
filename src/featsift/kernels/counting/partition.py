"""Groups of rows that agree on some columns, and how many rows their majority classes cover."""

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
def _movers(coded: Coded, partition: Partition, j: int, counter: Counter, space: tuple) -> int:
    """List the places whose row is not at level 0 of column `j`, ascending, with their levels."""
    places, levels, bits, _ = space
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


@kernel
def majority_gains(
    coded: Coded, partition: Partition, others: np.ndarray, counter: Counter, space: tuple, out: np.ndarray
) -> None:
    """For each of `others`, how many more rows the majorities would cover if the groups were divided by it."""
    places, levels, _, (counts, longest) = space
    for j in others:
        size = _movers(coded, partition, j, counter, space) if coded.features[j].used > 1 else 0
        gain, done = 0, np.uint64(0)
        while done < size:
            group, group_first, stayers = partition.group[places[done]], done, 0
            for run in range(partition.group_bounds[group], partition.group_bounds[group + 1]):
                run_first, end = done, partition.run_bounds[run + 1]
                while done < size and places[done] < end:
                    counts[levels[done]] += 1
                    done += ONE
                stayers = max(stayers, end - partition.run_bounds[run] - np.int64(done - run_first))
                for k in range(run_first, done):
                    level = levels[k]
                    lead = max(counts[level] - longest[level], 0)
                    gain += lead
                    longest[level] += lead
                    counts[level] = 0
            for k in range(group_first, done):
                longest[levels[k]] = 0
            gain += stayers - partition.majority[group]
        out[j] = gain
