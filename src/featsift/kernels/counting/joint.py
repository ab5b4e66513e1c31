"""The counting core: joint counts of discrete columns, alone or by class."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import ONE, fill, find_slot, popcount, power_of_two
from featsift.kernels.counting.coded import BYTES, LISTED, PLANES, Coded, expand
from featsift.kernels.jit import inline, routine


class Counter(NamedTuple):
    """One thread's space for counting."""

    cells: np.ndarray  # int32: the result
    slots: np.ndarray  # int64: where a table is too large to lay out, 1 + the number of the cell in each slot
    keys: np.ndarray  # uint32: the cell of each row
    levels: np.ndarray  # uint32
    padded: np.ndarray  # uint64
    marks: np.ndarray  # uint32: the levels of one listed column, whose number is in `marked`
    marked: np.ndarray
    members: np.ndarray  # int64: the columns to count


def new_counter(coded: Coded) -> Counter:
    n_rows = len(coded.group)
    n_slots = power_of_two(2 * n_rows)
    return Counter(
        np.empty(max(n_slots, 2048, coded.features["levels"].max()), np.int32),  # so one column is never hashed
        np.empty(n_slots, np.int64),
        np.zeros(n_rows, np.uint32),
        np.empty(n_rows, np.uint32),
        np.empty(8 * coded.planes.shape[1], np.uint64),
        np.zeros(n_rows, np.uint32),
        np.full(1, -1),
        np.empty(len(coded.features) + 1, np.int64),
    )


@inline
def _margin(coded: Coded, level: int, group: int, n_groups: int) -> int:
    return coded.counts[np.uint64(level), np.uint64(group)] if n_groups > 1 else coded.totals[np.uint64(level)]


@inline
def _mark(coded: Coded, j: int, counter: Counter) -> None:
    if counter.marked[0] >= 0:
        old = coded.features[counter.marked[0]]
        for entry in range(old.start, old.start + old["size"]):
            counter.marks[coded.listed[entry, 0]] = 0
    new, counter.marked[0] = coded.features[j], j
    for entry in range(new.start, new.start + new["size"]):
        counter.marks[coded.listed[entry, 0]] = coded.listed[entry, 1]


@inline
def _count_planes(coded: Coded, i: int, j: int, n_groups: int, cells: np.ndarray) -> None:
    first, second = coded.features[i], coded.features[j]
    for group in range(n_groups):
        start = np.uint64(coded.bounds[1, group])
        stop = np.uint64(coded.bounds[1, group + 1] if n_groups > 1 else coded.planes.shape[1])
        for a in range(1, first.levels):
            left = coded.planes[np.uint64(first.start + a - 1)]
            for b in range(1, second.levels):
                right, count = coded.planes[np.uint64(second.start + b - 1)], 0
                for word in range(start, stop):
                    count += popcount(left[word] & right[word])
                cells[np.uint64((a * second.levels + b) * n_groups + group)] = count


@inline
def _count_lists(coded: Coded, i: int, j: int, n_groups: int, counter: Counter) -> None:
    """Walk one list past the marks of the other. Callers hold `i` fixed, so it is marked once."""
    second = coded.features[j]
    if counter.marked[0] != i:
        _mark(coded, i, counter)
    fill(counter.cells[: coded.features[i].levels * second.levels * n_groups], 0)
    for entry in range(np.uint64(second.start), np.uint64(second.start + second["size"])):
        row = coded.listed[entry, 0]
        if counter.marks[row]:
            cell = counter.marks[row] * second.levels + coded.listed[entry, 1]
            counter.cells[cell * n_groups + (coded.group[row] if n_groups > 1 else 0)] += 1


@inline
def _count_bytes(coded: Coded, i: int, j: int, n_groups: int, cells: np.ndarray) -> None:
    first, second = coded.codes[coded.features[i].start], coded.codes[coded.features[j].start]
    width, depth = np.uint64(coded.features[j].levels), np.uint64(n_groups)
    for group in range(depth):
        stop = coded.bounds[0, group + ONE] if n_groups > 1 else len(first)
        for row in range(np.uint64(coded.bounds[0, group]), np.uint64(stop)):
            cells[(first[row] * width + second[row]) * depth + group] += 1


@inline
def _complete(coded: Coded, i: int, j: int, n_groups: int, cells: np.ndarray) -> None:
    """The cells where either column is at level 0 follow from the margins."""
    first, second = coded.features[i], coded.features[j]
    line = second.levels * n_groups
    for group in range(n_groups):
        for b in range(second.levels):
            cells[np.uint64(b * n_groups + group)] = _margin(coded, second.level_start + b, group, n_groups)
        for a in range(1, first.levels):
            rest = _margin(coded, first.level_start + a, group, n_groups)
            for b in range(1, second.levels):
                count = cells[np.uint64(a * line + b * n_groups + group)]
                cells[np.uint64(b * n_groups + group)] -= count
                rest -= count
            cells[np.uint64(a * line + group)] = rest
            cells[np.uint64(group)] -= rest


@routine
def _count_touched(coded: Coded, members: np.ndarray, n_groups: int, size: int, counter: Counter) -> None:
    """Count listed columns by visiting only their entries. Leaves `keys` zero, as it expects to find them."""
    cells, keys, stride = counter.cells, counter.keys, size
    fill(cells[:size], 0)
    for group in range(n_groups):
        cells[group] = coded.bounds[0, group + 1] - coded.bounds[0, group] if n_groups > 1 else len(keys)
    for j in members:
        feature = coded.features[j]
        stride //= feature.levels
        for entry in range(feature.start, feature.start + feature["size"]):
            row = coded.listed[entry, 0]
            label = np.int64(coded.group[row]) if n_groups > 1 else 0
            cells[keys[row] + label] -= 1
            keys[row] += coded.listed[entry, 1] * stride
            cells[keys[row] + label] += 1
    for j in members:
        for entry in range(coded.features[j].start, coded.features[j].start + coded.features[j]["size"]):
            keys[coded.listed[entry, 0]] = 0


@routine
def _refine(counter: Counter, size: int, levels: np.ndarray, n_levels: int) -> int:
    """Divide the rows' cells by `levels`, hashing the cells when they are too many. Return the new number of cells."""
    keys = counter.keys
    if size * n_levels <= len(counter.cells):
        for row in range(len(keys)):
            keys[row] = keys[row] * np.uint32(n_levels) + levels[row]
        return size * n_levels
    fill(counter.slots, 0)
    for row in range(len(keys)):
        cell = keys[row] * n_levels + levels[row] + 1
        slot = find_slot(counter.slots, cell)
        counter.slots[slot], keys[row] = cell, slot
    return len(counter.slots)


@routine
def number_cells(coded: Coded, members: np.ndarray, counter: Counter) -> int:
    """Write each row's cell among the members to `keys`, which the caller sets back to zero. Return the cells."""
    size = 1
    for j in members:
        expand(coded, j, counter.padded, counter.levels)
        size = _refine(counter, size, counter.levels, coded.features[j].levels)
    return size


@routine
def _count_rows(coded: Coded, members: np.ndarray, n_groups: int, counter: Counter) -> int:
    size = number_cells(coded, members, counter)
    if n_groups > 1:
        size = _refine(counter, size, coded.group, n_groups)
    fill(counter.cells[:size], 0)
    for row in range(len(counter.keys)):
        counter.cells[counter.keys[row]] += 1
    fill(counter.keys, 0)
    return size


@routine
def count(coded: Coded, n_members: int, n_groups: int, counter: Counter) -> tuple[int, bool]:
    """Count the first `n_members` of `counter.members` jointly, by class too if `n_groups` is not 1.

    Return the number of cells and whether they are laid out in order, the class varying fastest. Otherwise they are
    hashed, and only those that occur have a slot.
    """
    members, size, listed, planes, in_bytes = counter.members[:n_members], n_groups, True, True, True
    for j in members:
        size = min(size * coded.features[j].levels, len(counter.cells) + 1)
        listed &= coded.features[j].form == LISTED
        planes &= coded.features[j].form == PLANES
        in_bytes &= coded.features[j].form == BYTES
    laid_out = size <= len(counter.cells)
    if laid_out and n_members == 2 and (planes or listed):
        if planes:
            _count_planes(coded, members[0], members[1], n_groups, counter.cells)
        else:
            _count_lists(coded, members[0], members[1], n_groups, counter)
        _complete(coded, members[0], members[1], n_groups, counter.cells)
    elif laid_out and n_members == 2 and in_bytes:
        fill(counter.cells[:size], 0)
        _count_bytes(coded, members[0], members[1], n_groups, counter.cells)
    elif laid_out and listed:
        _count_touched(coded, members, n_groups, size, counter)
    else:
        size = _count_rows(coded, members, n_groups, counter)
    return size, laid_out


@inline
def count_pair(coded: Coded, i: int, j: int, counter: Counter) -> tuple[int, bool]:
    counter.members[0], counter.members[1] = i, j
    return count(coded, np.int64(2), np.int64(1), counter)


@inline
def pair_of(counter: Counter, slot: int, laid_out: bool, second_levels: int) -> tuple[int, int]:
    """Return the two levels that a cell of `count_pair` stands for."""
    cell = slot if laid_out else counter.slots[slot] - 1
    return cell // second_levels, cell % second_levels


@inline
def spread(n_log_n: np.ndarray, cells: np.ndarray) -> int:
    """Σ n·log n, in fixed point."""
    total = 0
    for i in range(len(cells)):
        total += n_log_n[np.uint32(cells[i])]
    return total


@routine
def about_class(coded: Coded, n_members: int, counter: Counter) -> int:
    """Return −N·H(class | members), in fixed point, less any chance in `per_cell`. All rows must have labels."""
    if n_members == 1:
        return coded.features[counter.members[0]].about_class
    n_groups = coded.counts.shape[1]
    size, laid_out = count(coded, n_members, n_groups, counter)
    total = spread(coded.table.of, counter.cells[:size])
    if not laid_out:
        return total - spread(coded.per_cell, counter.cells[: count(coded, n_members, np.int64(1), counter)[0]])
    cell = np.uint64(0)
    while cell < size:
        n_rows = 0
        for _ in range(n_groups):
            n_rows += counter.cells[cell]
            cell += np.uint64(1)
        total -= coded.per_cell[np.uint64(n_rows)]
    return total
