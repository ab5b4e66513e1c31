"""Columns as ranks: each value is its place among the column's distinct values, so a column is sorted only once.

A row's rank is called its code. A dense column stores a code for every row. A sparse column has a default code, and
lists only the rows that have another; a column of a dense table is stored so too if it is nearly constant.
"""

from typing import Any, NamedTuple

import numpy as np

from featsift.kernels.basics import TIE, count_below, fill, starts
from featsift.kernels.jit import inline, kernel, pasted, routine

COLUMN = np.dtype(
    [
        ("start", "i8"),  # into codes
        ("size", "i8"),  # how many codes are stored
        ("row_start", "i8"),  # into rows, for a sparse column
        ("default", "i8"),  # the code of the rows that a sparse column does not list; -1 for a dense column
        ("value_start", "i8"),  # into values
        ("n_values", "i8"),  # also the code of a missing value
        ("categorical", "?"),
        ("declared", "?"),  # the values are declared categories, which count even where no row has them
        ("has_missing", "?"),
        ("near_ties", "?"),  # some neighbouring values are equal within the tolerance
        ("values_omitted", "?"),  # to save memory: see `ranking.compact_ranks`
    ],
    align=True,
)
BY_INTERVAL, BY_VALUE, AS_IS = 0, 1, 2  # the modes of `locate`
SPARSE_ONE_IN = 8  # a dense column is stored as sparse when at most one row in this many differs from the rest


class Ranks(NamedTuple):
    """The columns of a table, one after another in flat arrays."""

    n_rows: int
    any_sparse: bool
    columns: np.ndarray  # COLUMN
    codes: np.ndarray  # uint32
    rows: np.ndarray  # uint32: the rows that sparse columns list, ascending within a column
    values: np.ndarray  # float64, ascending within a column


class Points(NamedTuple):
    """Ascending numbers for each column: its cut points, or its categories."""

    values: np.ndarray  # float64
    start: np.ndarray  # int64, one more than there are columns

    def of(self, column: int) -> np.ndarray:
        return self.values[self.start[column] : self.start[column + 1]]

    def between(self, first: int, stop: int) -> "Points":
        return Points(self.values, self.start[first : stop + 1])


def assemble(n_rows: int, columns: np.ndarray, codes: np.ndarray, rows: np.ndarray, values: np.ndarray) -> Ranks:
    """Make `Ranks` of columns that lie one after another in the flat arrays."""
    sparse = columns["default"] >= 0
    columns["start"] = starts(columns["size"])[:-1]
    columns["row_start"] = starts(columns["size"] * sparse)[:-1]
    columns["value_start"] = starts(columns["n_values"] * ~columns["values_omitted"])[:-1]
    return Ranks(n_rows, bool(sparse.any()), columns, codes, rows, values)


@pasted
def codes_of(ranks: Ranks, j: int) -> np.ndarray:
    column = ranks.columns[j]
    return ranks.codes[column.start : column.start + column["size"]]


@pasted
def rows_of(ranks: Ranks, j: int) -> np.ndarray:
    column = ranks.columns[j]
    return ranks.rows[column.row_start : column.row_start + column["size"]]


@pasted
def values_of(ranks: Ranks, j: int) -> np.ndarray:
    column = ranks.columns[j]
    return ranks.values[column.value_start : column.value_start + column.n_values]


@inline
def apart(low: float, high: float) -> bool:
    """Whether `high` exceeds `low` by more than rounding."""
    return high - low > TIE * max(abs(low), abs(high))


@routine
def _whole_range(data: np.ndarray) -> tuple[int, int]:
    """Return the least and the greatest of 0 and the known values, or an empty range unless all are modest integers."""
    low: Any = 0
    high: Any = 0
    for first in range(0, len(data), 256):
        part, fractional = data[first : first + 256], False
        for i in range(len(part)):
            value = part[i] if part[i] == part[i] else 0.0
            whole = np.int32(value if abs(value) < 1e9 else 0.0)
            fractional |= whole != value
            low, high = min(low, whole), max(high, whole)
        if fractional:
            return 0, -1
    return low, high


@kernel
def rank_by_counting(raw: Ranks, data: np.ndarray, counts: np.ndarray) -> None:
    """Rank the columns of small whole numbers without sorting, and mark the others with `n_values = -1`.

    `raw` is laid out like `data`, with room for every value. Its `n_values` holds the number of declared categories.
    """
    for j in range(len(raw.columns)):
        column, codes = raw.columns[j], codes_of(raw, j)
        stored = data[column.start : column.start + len(codes)]
        low, high = (0, column.n_values - 1) if column.declared else _whole_range(stored)
        width = high - low + 1
        if not column.declared and not 0 < width < min(len(counts), 4 * len(codes) + 16):
            column.n_values = -1
            continue
        for i in range(len(codes)):
            codes[i] = np.int32(stored[i] - low if stored[i] == stored[i] else width)
        fill(counts[: width + 1], 0)
        for i in range(len(codes)):
            counts[codes[i]] += 1
        column.has_missing = counts[width] > 0
        if len(codes) < raw.n_rows:  # a sparse matrix leaves out its zeros
            counts[-low] += 1
        n_values = 0
        for offset in range(width):
            used = column.declared or counts[offset] > 0
            counts[offset] = n_values
            if used:
                raw.values[column.value_start + n_values] = low + offset
                n_values += 1
        counts[width] = column.n_values = n_values
        if n_values < width:
            for i in range(len(codes)):
                codes[i] = counts[codes[i]]


@kernel
def rank_by_order(raw: Ranks, data: np.ndarray, which: np.ndarray, orders: np.ndarray) -> None:
    """Rank the columns `which`, given the orders that sort them (missing values last), one after another."""
    first = 0
    for j in which:
        column, codes = raw.columns[j], codes_of(raw, j)
        stored, order = data[column.start :], orders[first : first + len(codes)]
        values = raw.values[column.value_start :]
        first += len(codes)
        # The zeros that a sparse matrix leaves out are a value too, due before the first that is not negative.
        zero_due, n_values, last = len(codes) < raw.n_rows, 0, np.nan
        for i in range(len(order)):
            value = stored[np.uint64(order[i])]
            if zero_due and not value < 0:
                values[n_values] = last = 0.0
                n_values += 1
                zero_due = False
            if value != value:
                column.has_missing = True
                codes[np.uint64(order[i])] = n_values
                continue
            if value != last:
                values[n_values] = last = value
                n_values += 1
            codes[np.uint64(order[i])] = n_values - 1
        if zero_due:
            values[n_values] = 0.0
            n_values += 1
        column.n_values = n_values
        near_ties = False
        for i in range(n_values - 1):
            near_ties |= not apart(values[i], values[i + 1])
        column.near_ties = near_ties


@routine
def _dominant(codes: np.ndarray) -> np.int64 | int:
    """Return the code that nearly all rows share, or -1. The first, middle and last rows vote for the one to check."""
    a, b, c = codes[0], codes[len(codes) // 2], codes[len(codes) - 1]
    guess, others = b if b == c else a, 0
    for i in range(len(codes)):
        others += codes[i] != guess
    return np.int64(guess) if others * SPARSE_ONE_IN <= len(codes) else -1


@kernel
def pack(raw: Ranks, sparse: bool) -> tuple[int, int, int]:
    """Store nearly constant columns as sparse and close up the flat arrays, in place. Return their new lengths."""
    n_codes = n_rows = n_values = 0
    for j in range(len(raw.columns)):
        column, codes, values = raw.columns[j], codes_of(raw, j), values_of(raw, j)
        full = len(codes) == raw.n_rows
        column.default = _dominant(codes) if full else count_below(values, 0.0)
        default, kept = column.default, raw.codes[n_codes:]
        size = len(codes)
        if default >= 0:
            size = 0
            for i in range(len(codes)):
                if codes[i] != default:
                    raw.rows[n_rows + size] = raw.rows[column.start + i] if sparse else i
                    kept[size] = codes[i]
                    size += 1
            n_rows += size
        elif n_codes != column.start:
            for i in range(size):
                kept[i] = codes[i]
        for i in range(len(values)):
            raw.values[n_values + i] = values[i]
        column["size"] = size
        n_codes += size
        n_values += len(values)
    return n_codes, n_rows, n_values


@kernel
def locate(ranks: Ranks, points: Points, modes: np.ndarray, places: np.ndarray) -> None:
    """Give each distinct value its place among the column's points.

    By the column's mode, that is the number of points below it (a value equal to a cut belongs to the lower interval),
    the point that it equals (-1 if none), or its own rank.
    """
    for j in range(len(ranks.columns)):
        values, marks = values_of(ranks, j), points.values[points.start[j] : points.start[j + 1]]
        out, place = places[ranks.columns[j].value_start :], 0
        for i in range(len(values)):
            value = values[i]
            if modes[j] == AS_IS:
                out[i] = i
            elif modes[j] == BY_VALUE:
                while place < len(marks) and marks[place] < value:
                    place += 1
                out[i] = place if place < len(marks) and marks[place] == value else -1
            else:
                while place < len(marks) and apart(marks[place], value):
                    place += 1
                out[i] = place


@inline
def _place(places: np.ndarray, code: int, missing: int) -> int:
    return places[code] if code < len(places) and places[code] >= 0 else missing


@kernel
def recode(ranks: Ranks, places: np.ndarray, missing: np.ndarray, codes: np.ndarray, defaults: np.ndarray) -> None:
    """Write the place of each stored code, and of each sparse column's default.

    A missing value, and a value whose place is -1, get the code `missing[j]`.
    """
    for j in range(len(ranks.columns)):
        column, old, missing_code = ranks.columns[j], codes_of(ranks, j), missing[j]
        own, new = places[column.value_start : column.value_start + column.n_values], codes[column.start :]
        for i in range(len(old)):
            new[i] = _place(own, old[i], missing_code)
        defaults[j] = _place(own, column.default, missing_code) if column.default >= 0 else -1


@kernel
def spell_out(ranks: Ranks, out: np.ndarray) -> None:
    """Write the code of every row, one column to a line of `out`."""
    for j in range(len(ranks.columns)):
        codes, line = codes_of(ranks, j), out[j]
        if ranks.columns[j].default < 0:
            for i in range(len(codes)):
                line[i] = codes[i]
        else:
            rows = rows_of(ranks, j)
            fill(line, ranks.columns[j].default)
            for i in range(len(codes)):
                line[rows[i]] = codes[i]
