"""Equal-frequency bins of dense columns, without a sort.

Each value gets one of 255 buckets of equal width, and only a bucket that holds a quantile is searched. The bins are
those that `points.quantile_cuts` finds from ranks.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from featsift.kernels.basics import MISSING_BYTE, TIE, fill
from featsift.kernels.cuts.points import Binning, cut_below_run, weigh_bins
from featsift.kernels.jit import inline, intrinsic, kernel, routine
from featsift.kernels.ranks import Points, apart

N_SAMPLED = 16  # values whose range the buckets span. The first and the last bucket also take what lies beyond
OFFSET = 0.381966  # in buckets, so that no round number, which may have near ties, is on an edge
LEAST_WIDTH = 1e6 * TIE  # of a bucket, relative to its values, since near ties are sought only within one
TILE_BYTES, CACHE_LINE_BYTES = 1 << 23, 64
ROWS_AHEAD = 16  # of the row that is being read, for prefetching
EDGE = np.dtype([("bucket", "i8"), ("threshold", "f8")])  # values above the threshold are above the edge


class DenseColumns(NamedTuple):
    matrix: np.ndarray  # [row, column] if `across`, and otherwise [column, row]
    across: bool
    places: np.ndarray  # by column: its place in the result, or -1 to pass over it


class BucketSpace(NamedTuple):
    scales: np.ndarray  # [(origin, scale), column of a tile]
    words: np.ndarray  # uint64, by column of a tile: the buckets of eight rows
    buckets: np.ndarray  # uint64 [column of a tile, row // 8]: likewise
    bounds: np.ndarray  # uint32: where each bucket's values would start if they were sorted, and where the last ends
    filled: np.ndarray  # uint32, by bucket: where its next value goes
    wanted: np.ndarray  # uint8, by bucket: whether it holds a quantile
    rows: np.ndarray  # uint32: those of the wanted buckets
    values: np.ndarray  # of the wanted buckets, within their bounds
    edges: np.ndarray  # EDGE


class Bins(NamedTuple):
    levels: np.ndarray  # uint8 [column, row]
    n_levels: np.ndarray  # 0 for a column that is left to be sorted
    statistics: np.ndarray  # as `weigh_bins` gives them; empty if the labels are not to be read


def tile_width(n_rows: int, cell_bytes: int) -> int:
    """Return how many columns to take at a time. Reading across is quicker the more there are."""
    return int(np.clip(TILE_BYTES // (n_rows * cell_bytes), 8, 64))


def new_space(n_rows: int, n_bins: int) -> BucketSpace:
    width = tile_width(n_rows, 1)
    return BucketSpace(
        np.empty((2, width)),
        np.empty(width, np.uint64),
        np.empty((width, -(-n_rows // 8)), np.uint64),
        np.zeros(MISSING_BYTE + 2, np.uint32),
        np.empty(MISSING_BYTE, np.uint32),
        np.zeros(MISSING_BYTE + 1, np.uint8),
        np.empty(n_rows + 1, np.uint32),
        np.empty(n_rows),
        np.empty(n_bins - 1, EDGE),
    )


@intrinsic(lambda array, offset: None)
def _prefetch(context: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line so many bytes into an array. An offset past its end does no harm."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        start = builder.bitcast(context.make_array(array)(context, builder, args[0]).data, pointer)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        builder.call(function, [builder.gep(start, [args[1]]), word(0), word(3), word(1)])  # to read, keep, as data
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@inline
def _value(columns: DenseColumns, row: int, j: int) -> float:
    i, k = np.uint64(row), np.uint64(j)
    return np.float64(columns.matrix[i, k] if columns.across else columns.matrix[k, i])


@inline
def _bucket(value: float, origin: float, scale: float) -> np.int32:
    place = (float(np.float64(value)) - origin) * scale + OFFSET
    place = place if place > 0 else 0.0
    place = place if place < MISSING_BYTE - 1 else MISSING_BYTE - 1.0
    return np.int32(place if value == value else float(MISSING_BYTE))


@routine
def _find_buckets(columns: DenseColumns, first: int, width: int, n_rows: int, space: BucketSpace) -> None:
    """Fill in the buckets of a tile of columns. Reading across, eight rows of a column are written as one word."""
    origins, scales, words = space.scales[0], space.scales[1], space.words[:width]
    for j in range(width):
        low, high = np.inf, -np.inf
        for row in range(0, n_rows, max(n_rows // N_SAMPLED, 1)):
            value = _value(columns, row, first + j)
            low, high = value if value < low else low, value if value > high else high
        narrowest = max(LEAST_WIDTH * max(abs(low), abs(high)), 1e-300)
        origins[j], scales[j] = low, min((MISSING_BYTE - 1) / (high - low), 1 / narrowest)
    for j in range(0 if columns.across else width):
        line, buckets, origin, scale = columns.matrix[first + j], space.buckets[j].view(np.uint8), origins[j], scales[j]
        for row in range(n_rows):
            buckets[row] = _bucket(line[row], origin, scale)
    for row in range(0, n_rows if columns.across else 0, 8):
        fill(words, 0)
        for k in range(min(8, n_rows - row)):
            line = columns.matrix[row + k, first:]
            for offset in range(0, width * line.itemsize + CACHE_LINE_BYTES, CACHE_LINE_BYTES):
                _prefetch(line, ROWS_AHEAD * columns.matrix.strides[0] + offset)
            for j in range(width):
                words[j] |= np.uint64(np.uint32(_bucket(line[j], origins[j], scales[j]))) << np.uint64(8 * k)
        for j in range(width):
            space.buckets[j, np.uint64(row >> 3)] = words[j]


@inline
def _count_buckets(buckets: np.ndarray, bounds: np.ndarray) -> int:
    """Fill in `bounds`, and return how many buckets have a known value."""
    ends, n_used, total = bounds[1:], np.int32(0), np.uint32(0)
    fill(ends, 0)
    for row in range(len(buckets)):
        ends[buckets[row]] += 1
    for bucket in range(MISSING_BYTE):
        n_used = np.int32(n_used + (ends[bucket] > 0))
    for bucket in range(MISSING_BYTE):
        ends[bucket] = total = np.uint32(total + ends[bucket])
    return int(n_used)


@inline
def _gather(columns: DenseColumns, j: int, buckets: np.ndarray, space: BucketSpace) -> int:
    """Find each quantile's bucket, fetch the values of those buckets, and return the number of their rows."""
    bounds, wanted, rows, n_bins = space.bounds, space.wanted, space.rows, len(space.edges) + 1
    for k in range(n_bins - 1):
        place, bucket = np.uint32(_place_of(k + 1, bounds[MISSING_BYTE], n_bins)), np.int32(-1)
        for i in range(MISSING_BYTE + 1):  # in vectors, this is quicker than bisection
            bucket = np.int32(bucket + (bounds[i] <= place))
        space.edges[k].bucket, wanted[bucket], space.filled[bucket] = bucket, 1, bounds[bucket]
    n_found = np.uint64(0)
    for row in range(len(buckets)):
        rows[n_found] = row
        n_found += wanted[buckets[row]]
    for row in rows[:n_found]:
        space.values[space.filled[buckets[row]]] = _value(columns, row, j)
        space.filled[buckets[row]] += 1
    for k in range(n_bins - 1):
        wanted[space.edges[k].bucket] = 0
    return int(np.int64(n_found))


@inline
def _place_of(quantile: int, n_known: int, n_bins: int) -> int:
    return int((quantile * np.int64(n_known) - 1) // n_bins)


@inline
def _partition(values: np.ndarray, start: int, stop: int, limit: float) -> int:
    """Move the values below a limit to the front, without a branch, and return where they end."""
    front = np.uint64(start)
    for i in range(np.uint64(start), np.uint64(stop)):
        value = values[i]
        values[i], values[front] = values[front], value
        front += np.uint64(value < limit)
    return int(np.int64(front))


@inline
def _select(values: np.ndarray, start: int, stop: int, place: int) -> float:
    """Return the value that would be at `place` if the range were sorted, by Hoare's method."""
    state = np.uint64(place)
    while True:
        state = state * np.uint64(6364136223846793005) + np.uint64(1)  # random pivots, so that no order is slow
        pivot = values[start + np.int64((state >> np.uint64(32)) * np.uint64(stop - start) >> np.uint64(32))]
        n_below, n_up_to = start, start
        for i in range(np.uint64(start), np.uint64(stop)):
            n_below, n_up_to = n_below + (values[i] < pivot), n_up_to + (values[i] <= pivot)
        if place < n_below:
            stop = _partition(values, start, stop, pivot)
        elif place >= n_up_to:
            start = _partition(values, start, stop, np.nextafter(pivot, np.inf))
        else:
            return pivot


@inline
def _find_edges(space: BucketSpace) -> int:
    """Put the distinct edges first in `space.edges`, and return their number; or 0 if a quantile has a near tie."""
    n_known, n_bins, n_edges, taken = np.int64(space.bounds[MISSING_BYTE]), len(space.edges) + 1, 0, 0
    for quantile in range(1, n_bins):
        bucket = space.edges[quantile - 1].bucket
        start, end = int(np.int64(space.bounds[bucket])), int(np.int64(space.bounds[bucket + 1]))
        value = _select(space.values, start, end, _place_of(quantile, n_known, n_bins))
        first, stop, n_near, own = start, start, 0, space.values[start:end]
        for i in range(len(own)):
            first, stop = first + (own[i] < value), stop + (own[i] <= value)
            n_near += not apart(min(own[i], value), max(own[i], value))
        if n_near > stop - first:
            return 0
        below = cut_below_run(first, stop, n_known, quantile, n_bins)
        if (first if below else stop) > taken:
            edge, taken, n_edges = space.edges[n_edges], first if below else stop, n_edges + 1
            edge.bucket, edge.threshold = bucket, np.nextafter(value, -np.inf) if below else value
    return n_edges


@inline
def _write_bins(
    columns: DenseColumns, j: int, buckets: np.ndarray, rows: np.ndarray, edges: np.ndarray, out: np.ndarray
) -> None:
    """Most rows' bins follow from their buckets. Those of `rows` are in a bucket with an edge."""
    for row in range(len(out)):
        out[row] = MISSING_BYTE if buckets[row] == MISSING_BYTE else 0
    for k in range(len(edges)):
        bucket = np.uint8(edges[k].bucket)
        for row in range(len(out)):
            out[row] += (buckets[row] > bucket) & (buckets[row] != MISSING_BYTE)
    for row in rows:
        value, level = _value(columns, row, j), 0
        for k in range(len(edges)):
            level += value > edges[k].threshold
        out[row] = level


@inline
def _count_classes(levels: np.ndarray, labels: np.ndarray, cells: np.ndarray, counts: np.ndarray) -> None:
    """Write the counts [bin, class], with the missing values in the last line. The first loop runs in vectors."""
    last, n_classes, flat = np.uint8(len(counts) - 1), np.uint32(counts.shape[1]), counts.reshape(-1)
    for row in range(len(levels)):
        cells[row] = np.uint32(min(levels[row], last) * n_classes) + labels[row]
    fill(flat, 0)
    for row in range(len(levels)):
        flat[cells[row]] += 1


@kernel
def bin_columns(
    columns: DenseColumns, start: int, stop: int, labels: np.ndarray, binning: Binning, space: BucketSpace, out: Bins
) -> None:
    """Write the bins of the columns `start:stop`.

    A column is left to be sorted if it may have few values, has a near tie at a quantile, or has strong bins.
    """
    n_rows = len(labels)
    for first in range(start, stop, len(space.words)):
        width = min(len(space.words), stop - first)
        _find_buckets(columns, first, width, n_rows, space)
        for j in range(first, first + width):
            place, buckets = columns.places[j], space.buckets[j - first].view(np.uint8)[:n_rows]
            if place < 0 or _count_buckets(buckets, space.bounds) <= binning.most_values_as_is:
                continue
            rows, levels = space.rows[: _gather(columns, j, buckets, space)], out.levels[place]
            n_levels = _find_edges(space) + 1
            if n_levels == 1:
                continue
            _write_bins(columns, j, buckets, rows, space.edges[: n_levels - 1], levels)
            if len(out.statistics):
                _count_classes(levels, labels, space.rows, binning.counts)
                out.statistics[place], is_strong = weigh_bins(n_levels, binning)
                n_levels *= not is_strong
            out.n_levels[place] = n_levels


@kernel
def write_intervals(lines: np.ndarray, points: Points, which: np.ndarray, levels: np.ndarray) -> None:
    """Write, for the `lines` [column, row] marked `which`, how many cuts each value exceeds by more than rounding."""
    for j in range(len(lines)):
        line, out = lines[j], levels[j]
        for row in range(len(line) if which[j] else 0):
            out[row] = 0 if line[row] == line[row] else MISSING_BYTE
        for k in range(points.start[j], points.start[j + 1] if which[j] else 0):
            threshold = points.values[k] + TIE * abs(points.values[k])
            for row in range(len(line)):
                out[row] += line[row] > threshold
