"""G-tests of columns against the class, and the information that columns share by chance."""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import GOLDEN, ONE, Record, copy, fill
from featsift.kernels.counting.chance import (
    COLUMNS,
    LEAST_EXPECTED,
    MEAN,
    ROWS,
    Shuffles,
    add_table,
    add_total,
    as_chi_squared,
    cell_moments,
    normal_deviate,
    start_test,
)
from featsift.kernels.counting.coded import Coded, expand
from featsift.kernels.counting.joint import Counter, about_class, count, number_cells
from featsift.kernels.entropy import bits
from featsift.kernels.jit import inline, kernel, routine

TEST = np.dtype(
    [
        ("bits", "f8"),  # the information in the sample
        ("chance", "f8"),  # its mean over shuffles
        ("chi_squared", "f8"),
        ("freedom", "f8"),
        ("deviate", "f8"),  # the p-value as a standard normal value, which never underflows
    ]
)
G_PER_BIT = 2 * np.log(2)  # for each row
FEW_DEGREES = 4  # between two columns with no more freedom than this, chance is too small to be worth an exact sum


class Strata(NamedTuple):
    """One thread's space for going through the rows stratum by stratum. All but `links` is zero between tests."""

    heads: np.ndarray  # by stratum: 1 + its first row
    links: np.ndarray  # by row: 1 + the next row of its stratum
    by_level: np.ndarray
    by_class: np.ndarray


def new_strata(coded: Coded, counter: Counter) -> Strata:
    sizes = len(counter.cells), len(coded.group), coded.features["levels"].max(), coded.counts.shape[1]
    return Strata(*(np.zeros(size, np.int32) for size in sizes))


@inline
def _conclude(information: float, n_rows: int, sums: np.ndarray, out: Record) -> None:
    out.bits, out.chance = information, sums[MEAN] / (G_PER_BIT * n_rows)
    out.chi_squared, out.freedom = as_chi_squared(G_PER_BIT * n_rows * information, sums)
    out.deviate = normal_deviate(out.chi_squared, out.freedom)


@inline
def about_nothing(coded: Coded, n_classes: int) -> int:
    total = -coded.table.of[coded.bounds[0, n_classes]]
    for label in range(n_classes):
        total += coded.table.of[coded.bounds[0, label + 1] - coded.bounds[0, label]]
    return total


@inline
def _labelled(coded: Coded, level: int, n_classes: int) -> int:
    return coded.totals[level] - (coded.counts[level, n_classes] if n_classes < coded.counts.shape[1] else 0)


@kernel
def marginal_tests(
    coded: Coded, n_classes: int, start: int, stop: int, space: Shuffles, known: np.ndarray, out: np.ndarray
) -> None:
    """Test the columns `start:stop` against the class, on the labelled rows.

    Many columns of a wide table have the same totals. `known`, zero at first, remembers their moments: a line is
    `Shuffles.sums` and then a 52-bit hash of the totals, and the number of lines is a power of two.
    """
    n_rows, nothing = coded.bounds[0, n_classes], about_nothing(coded, n_classes)
    for j in range(start, stop):
        feature, word = coded.features[j], ONE
        first, last = feature.level_start, feature.level_start + feature.levels
        for level in range(first, last):
            word = (word + np.uint64(_labelled(coded, level, n_classes))) * GOLDEN
            word ^= word >> np.uint64(29)
        key = int(word >> np.uint64(12)) + 1
        line = known[(key >> 8) & (len(known) - 1)]
        if line[len(space.sums)] != key:
            start_test(space)
            for level in range(first, last):
                add_total(space, ROWS, _labelled(coded, level, n_classes))
            for label in range(n_classes):
                add_total(space, COLUMNS, coded.bounds[0, label + 1] - coded.bounds[0, label])
            add_table(space)
            copy(space.sums, line)
            line[len(space.sums)] = key
        _conclude(bits(coded.table, feature.about_class - nothing, n_rows), n_rows, line, out[j])


@inline
def _add_laid_out_strata(coded: Coded, cells: np.ndarray, n_levels: int, space: Shuffles) -> int:
    """Go through cells that are laid out [stratum, level, class]. Return N·I(level; class | stratum) in fixed point."""
    n_classes, f, gain = coded.counts.shape[1], coded.table.of, 0
    for first in range(0, len(cells), n_levels * n_classes):
        n_rows = 0
        for level in range(n_levels):
            total = 0
            for label in range(n_classes):
                cell = cells[np.uint64(first + level * n_classes + label)]
                total += cell
                gain += f[np.uint64(cell)]
            add_total(space, ROWS, total)
            gain -= f[np.uint64(total)]
            n_rows += total
        for label in range(n_classes):
            total = 0
            for level in range(n_levels):
                total += cells[np.uint64(first + level * n_classes + label)]
            add_total(space, COLUMNS, total)
            gain -= f[np.uint64(total)]
        gain += f[np.uint64(n_rows)]
        add_table(space)
    return gain


@inline
def _add_hashed_strata(coded: Coded, n_given: int, counter: Counter, strata: Strata, space: Shuffles) -> None:
    """Go through the rows by their cells of the first `n_given` members, for a table too large to lay out."""
    heads, links, by_level, by_class = strata
    size = number_cells(coded, counter.members[:n_given], counter)
    for row in range(len(links)):
        links[row], heads[counter.keys[row]] = heads[counter.keys[row]], row + 1
    fill(counter.keys, 0)
    expand(coded, counter.members[n_given], counter.padded, counter.levels)
    for stratum in range(size):
        link = heads[stratum]
        if not link:
            continue
        while link:
            by_level[counter.levels[link - 1]] += 1
            by_class[coded.group[link - 1]] += 1
            link = links[link - 1]
        link, heads[stratum] = heads[stratum], 0
        while link:
            level, label = counter.levels[link - 1], coded.group[link - 1]
            add_total(space, ROWS, by_level[level])
            add_total(space, COLUMNS, by_class[label])
            by_level[level] = by_class[label] = 0
            link = links[link - 1]
        add_table(space)


@kernel
def conditional_tests(
    coded: Coded,
    which: np.ndarray,
    given: np.ndarray,
    most_cells: float,
    spaces: tuple[Counter, Strata, Shuffles],
    out: np.ndarray,
) -> None:
    """Test each `which[k]` against the class within the strata of the columns `given[k]`, where -1 is an empty place.

    A column of `given` that would take the table past `most_cells` is left out, and replaced by -1. All rows must have
    labels.
    """
    counter, strata, space = spaces
    n_rows, n_classes = len(coded.group), coded.counts.shape[1]
    for k in range(len(which)):
        feature, n_given = coded.features[which[k]], np.int64(0)
        n_cells = np.float64(feature.used * n_classes)
        for place in range(given.shape[1]):
            j = given[k, place]
            if j >= 0 and n_cells * coded.features[j].used > most_cells:
                given[k, place] = -1
            elif j >= 0:
                counter.members[n_given] = j
                n_given, n_cells = n_given + 1, n_cells * coded.features[j].used
        counter.members[n_given] = which[k]
        start_test(space)
        gain = 0
        if feature.used > 1:
            size, laid_out = count(coded, n_given + 1, n_classes, counter)
            if laid_out:
                gain = _add_laid_out_strata(coded, counter.cells[:size], feature.levels, space)
            else:
                before = about_class(coded, n_given, counter) if n_given else about_nothing(coded, n_classes)
                gain = about_class(coded, n_given + 1, counter) - before
                _add_hashed_strata(coded, n_given, counter, strata, space)
        _conclude(bits(coded.table, gain, n_rows), n_rows, space.sums, out[k])


@routine
def _sparse_pair_chance(totals: np.ndarray, first: Record, second: Record, space: Shuffles) -> float:
    start_test(space)
    for level in range(first.level_start, first.level_start + first.levels):
        add_total(space, ROWS, totals[level])
    for level in range(second.level_start, second.level_start + second.levels):
        add_total(space, COLUMNS, totals[level])
    add_table(space)
    return space.sums[MEAN]


@inline
def pair_chance(coded: Coded, i: int, j: int, space: Shuffles) -> float:
    """The mean of I(i; j) over shuffles, in bits."""
    first, second, n_rows = coded.features[i], coded.features[j], len(coded.group)
    mean = (first.used - 1.0) * (second.used - 1.0)
    if mean > FEW_DEGREES and first.rarest * second.rarest < LEAST_EXPECTED * n_rows:
        mean = _sparse_pair_chance(coded.totals, first, second, space)
    return mean / (G_PER_BIT * n_rows)


@kernel
def subtract_chance(coded: Coded, sizes: np.ndarray, repeats: np.ndarray, memo: np.ndarray) -> None:
    """Add to `coded.per_cell[n]` what a cell of n rows tells about the class by chance, and take that from the columns.

    `repeats[k]` classes have `sizes[k]` rows. Past 32 rows, chance is interpolated between sizes 3% apart.
    """
    n_rows, n, last, last_chance = len(coded.group), 0, 0, 0.0
    while n < n_rows:
        n, chance = min(n + 1 + n // 32, n_rows), 0.0
        for k in range(len(sizes)):
            chance += repeats[k] * cell_moments(n, sizes[k], n_rows, memo)[0] / (np.log(2) * coded.table.unit)
        slope = (chance - last_chance) / (n - last)
        for between in range(last + 1, n + 1):
            coded.per_cell[between] += np.int64(last_chance + slope * (between - last))
        last, last_chance = n, chance
    for j in range(len(coded.features)):
        feature = coded.features[j]
        for level in range(feature.level_start, feature.level_start + feature.levels):
            feature.about_class -= coded.per_cell[coded.totals[level]] - coded.table.of[coded.totals[level]]
