"""Discrete columns, stored for counting.

A column with few levels is a bit plane for each level but 0, one with many is a code for each row, and a sparse one
lists its rows that are not at level 0. Planes and codes hold the rows grouped by class, each group starting a new
word, so counting two columns by class costs no more than counting them alone. Unlabelled rows are one more group.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import MISSING_BYTE, fill, popcount
from featsift.kernels.entropy import NLogN
from featsift.kernels.jit import inline, kernel, routine

PLANES, BYTES, LISTED = 0, 1, 2
MOST_PLANES = 10  # beyond this, the pairs of planes cost more than a pass over the rows
TILE = 512
EACH_BYTE = np.uint64(0x0101010101010101)

FEATURE = np.dtype(
    [
        ("form", "i8"),
        ("start", "i8"),  # into planes, codes or listed
        ("size", "i8"),  # of the list
        ("levels", "i8"),
        ("level_start", "i8"),  # into counts and totals
        ("missing_level", "i8"),  # the level that stands for a missing value, or -1
        ("used", "i8"),  # levels that some row has
        ("rarest", "i8"),  # the fewest rows that a used level has
        ("spread", "i8"),  # Σ n·log n over the levels
        ("about_class", "i8"),  # Σ n·log n over level and class, less that over the levels, on the labelled rows
    ]
)
# Byte b spread over eight bytes, one bit to each.
SPREAD = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little").view(np.uint64).ravel()


class Coded(NamedTuple):
    features: np.ndarray  # FEATURE
    planes: np.ndarray  # uint64 [plane, word]
    codes: np.ndarray  # uint8 [column, row]
    listed: np.ndarray  # uint32 [entry, (row, level)]
    counts: np.ndarray  # int32 [level, group]
    totals: np.ndarray  # int32 [level]
    group: np.ndarray  # uint32, by stored row
    bounds: np.ndarray  # int64 [(first row, first word), group]
    table: NLogN
    per_cell: np.ndarray  # what `about_class` takes off for a cell of n rows: n·log n, and perhaps chance


@kernel
def to_bytes(data: np.ndarray, marker: float, out: np.ndarray) -> bool:
    """Copy flat data to bytes, if it is all whole numbers below `MISSING_BYTE` or missing (NaN or `marker`)."""
    odd = False
    for i in range(len(data)):
        value = np.float64(data[i])
        missing = (value != value) | (value == marker)
        whole = np.int32(value if (value >= 0) & (value < MISSING_BYTE) else 0.0)
        odd |= (whole != value) & (not missing)
        out[i] = MISSING_BYTE if missing else whole
    return not odd


@kernel
def byte_ranges(matrix: np.ndarray, across: bool, low: np.ndarray, high: np.ndarray) -> None:
    """Widen `low` and `high` to each column's bytes plus one, so missing is 0. Columns are lines unless `across`."""
    for i in range(len(matrix)):
        line = matrix[i]
        if across:
            for j in range(len(line)):
                value = np.uint8((line[j] + 1) & 255)
                low[j], high[j] = min(low[j], value), max(high[j], value)
        else:
            least, most = low[i], high[i]
            for j in range(len(line)):
                value = np.uint8((line[j] + 1) & 255)
                least, most = min(least, value), max(most, value)
            low[i], high[i] = least, most


@inline
def _match_eight(matrix: np.ndarray, rows: np.ndarray, first: int, wanted: np.ndarray, out: np.ndarray) -> None:
    """For each column, set bit k where row k has the wanted byte. Missing rows repeat the last."""
    last = len(rows) - 1
    a, b = matrix[rows[0], first:], matrix[rows[min(1, last)], first:]
    c, d = matrix[rows[min(2, last)], first:], matrix[rows[min(3, last)], first:]
    e, f = matrix[rows[min(4, last)], first:], matrix[rows[min(5, last)], first:]
    g, h = matrix[rows[min(6, last)], first:], matrix[rows[min(7, last)], first:]
    for j in range(len(wanted)):
        v = wanted[j]
        low = (a[j] == v) | (b[j] == v) << 1 | (c[j] == v) << 2 | (d[j] == v) << 3
        out[j] = low | (e[j] == v) << 4 | (f[j] == v) << 5 | (g[j] == v) << 6 | (h[j] == v) << 7


class Tile(NamedTuple):
    """Space for packing `TILE` columns at a time."""

    wanted: np.ndarray  # uint8 [level, column]: the byte that stands for the level
    eights: np.ndarray  # uint8, by column: a bit for each of eight rows
    words: np.ndarray  # uint64, by column
    planes: np.ndarray  # int64 [(the plane before the column's first, its levels), column]


def new_tile() -> Tile:
    wanted = np.zeros((MOST_PLANES + 1, TILE), np.uint8)
    return Tile(wanted, np.empty(TILE, np.uint8), np.empty(TILE, np.uint64), np.empty((2, TILE), np.int64))


@kernel
def pack_rows(coded: Coded, matrix: np.ndarray, order: np.ndarray, start: int, stop: int, space: Tile) -> None:
    """Fill the words `start:stop` of all planes from a matrix [row, column], many columns at a time."""
    wanted, eights, words, planes = space
    for first in range(0, matrix.shape[1], TILE):
        features = coded.features[first : first + TILE]
        width, most, group = len(features), 0, 0
        for j in range(width):
            planes[0, j] = features[j].start - 1
            planes[1, j] = features[j].levels if features[j].form == PLANES else 0
            most = max(most, planes[1, j])
            for level in range(1, planes[1, j]):
                wanted[level, j] = level - (features[j].missing_level == 0)
        for word in range(start, stop):
            while word >= coded.bounds[1, group + 1]:
                group += 1
            rows = order[coded.bounds[0, group] + 64 * (word - coded.bounds[1, group]) : coded.bounds[0, group + 1]][
                :64
            ]
            mask = ~np.uint64(0) >> np.uint64(64 - len(rows))
            for level in range(1, most):
                fill(words[:width], 0)
                for offset in range(0, len(rows), 8):
                    _match_eight(matrix, rows[offset:], first, wanted[level, :width], eights)
                    for j in range(width):
                        words[j] |= np.uint64(eights[j]) << np.uint64(offset)
                for j in range(width):
                    if level < planes[1, j]:
                        coded.planes[np.uint64(planes[0, j] + level), np.uint64(word)] = words[j] & mask


@kernel
def pack_columns(coded: Coded, lines: np.ndarray, which: np.ndarray, order: np.ndarray, space: np.ndarray) -> None:
    """Fill the planes or codes of the columns `which`, given as `lines` [column, row].

    `space` has 64 bytes for each word of a plane.
    """
    for k in range(len(which)):
        feature, line = coded.features[which[k]], lines[k]
        if feature.form == LISTED:
            continue
        shift = feature.missing_level == 0
        if feature.form == BYTES:
            codes = coded.codes[feature.start]
            for i in range(len(order)):
                codes[i] = line[order[i]] + shift
            continue
        for group in range(coded.bounds.shape[1] - 1):
            own = order[coded.bounds[0, group] : coded.bounds[0, group + 1]]
            padded = space[64 * coded.bounds[1, group] : 64 * coded.bounds[1, group + 1]]
            for i in range(len(own)):
                padded[i] = line[own[i]] + shift
            fill(padded[len(own) :], 0)
        eights = space.view(np.uint64)
        for level in range(1, feature.levels):
            plane, wanted = coded.planes[feature.start + level - 1].view(np.uint8), np.uint64(level) * EACH_BYTE
            for i in range(len(plane)):  # a byte that is not 0 carries into its top bit, and a product gathers those
                unequal = ((eights[i] ^ wanted) + np.uint64(0x7F) * EACH_BYTE) >> np.uint64(7)
                plane[i] = (~unequal & EACH_BYTE) * np.uint64(0x0102040810204080) >> np.uint64(56)


@kernel
def count_levels(coded: Coded, n_classes: int, start: int, stop: int) -> None:
    """Count each level by group, and fill in the sums that the measures need."""
    bounds, f = coded.bounds, coded.table.of
    for j in range(start, stop):
        feature = coded.features[j]
        counts = coded.counts[feature.level_start : feature.level_start + feature.levels]
        if feature.form == LISTED:
            for i in range(feature.start, feature.start + feature["size"]):
                counts[coded.listed[i, 1], coded.group[coded.listed[i, 0]]] += 1
        for group in range(counts.shape[1]):
            if feature.form == BYTES:
                for code in coded.codes[feature.start, bounds[0, group] : bounds[0, group + 1]]:
                    counts[code, group] += 1
            rest = bounds[0, group + 1] - bounds[0, group]
            for level in range(1, feature.levels):
                if feature.form == PLANES:
                    plane, count = coded.planes[feature.start + level - 1, bounds[1, group] : bounds[1, group + 1]], 0
                    for word in range(len(plane)):
                        count += popcount(plane[word])
                    counts[level, group] = count
                rest -= counts[level, group]
            counts[0, group] = rest
        feature.rarest = len(coded.group)
        for level in range(feature.levels):
            labelled = 0
            for group in range(n_classes):
                labelled += counts[level, group]
                feature.about_class += f[counts[level, group]]
            total = labelled + (counts[level, n_classes] if n_classes < counts.shape[1] else 0)
            coded.totals[feature.level_start + level] = total
            feature.about_class -= f[labelled]
            feature.spread += f[total]
            feature.used += total > 0
            feature.rarest = min(feature.rarest, total) if total else feature.rarest


@routine
def expand(coded: Coded, j: int, space: np.ndarray, out: np.ndarray) -> None:
    """Write the level of every stored row. `space` has eight uint64 for each word of a plane."""
    feature = coded.features[j]
    if feature.form == BYTES:
        codes = coded.codes[feature.start]
        for i in range(len(codes)):
            out[i] = codes[i]
    elif feature.form == LISTED:
        fill(out, 0)
        for i in range(feature.start, feature.start + feature["size"]):
            out[coded.listed[i, 0]] = coded.listed[i, 1]
    else:
        fill(space, 0)
        for level in range(1, feature.levels):
            eights = coded.planes[feature.start + level - 1].view(np.uint8)
            for i in range(len(eights)):
                space[i] += SPREAD[eights[i]] * np.uint64(level)
        for group in range(coded.bounds.shape[1] - 1):
            padded = space.view(np.uint8)[64 * coded.bounds[1, group] :]
            own = out[coded.bounds[0, group] : coded.bounds[0, group + 1]]
            for i in range(len(own)):
                own[i] = padded[i]
