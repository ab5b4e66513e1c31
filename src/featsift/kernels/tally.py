"""One column against the class, over a set of weighted rows, in the order of the column's values.

MDL cuts, naive Bayes and C4.5 all start from this tally. It takes time in proportion to the rows, or to a sparse
column's entries, however many distinct values there are. A case, as in C4.5, is a row with its class and a weight.
"""

from typing import NamedTuple

import numpy as np

from featsift.kernels.basics import ONE, copy, count_below, fill, lowest_bit, set_bit
from featsift.kernels.jit import inline, kernel, pasted
from featsift.kernels.ranks import Ranks, codes_of, rows_of

CASE = np.dtype([("row", "u4"), ("label", "u4"), ("weight", "f8")], align=True)
ENTRY = np.dtype([("code", "u4"), ("label", "u4"), ("weight", "f8")], align=True)
RESIDUE = 1e-9  # what rounding leaves when fractional weights are taken from their total


class Sample(NamedTuple):
    """Weighted rows. `summarize` fills in the last two fields."""

    cases: np.ndarray  # CASE
    totals: np.ndarray  # weight by class
    position: np.ndarray  # by row: its place among the cases. It is never cleared, so check that case's `row`


class Tally(NamedTuple):
    """The result of `tally`, and its scratch space."""

    entries: np.ndarray  # ENTRY: the result, by ascending code; a code and label may repeat
    unsorted: np.ndarray  # ENTRY
    cells: np.ndarray  # weight by code and class. Zero between calls, as are the next three
    heads: np.ndarray  # by code: 1 + the place in `unsorted` of its latest entry
    bits: np.ndarray  # a bit for each code that has entries
    busy_words: np.ndarray  # a bit for each word of `bits` that is not 0
    links: np.ndarray  # by place in `unsorted`: 1 + the place of the previous entry with that code, or 0
    known: np.ndarray  # the weight of the entries, by class


def new_tally(ranks: Ranks, n_classes: int) -> Tally:
    n_codes = int(ranks.columns["n_values"].max(initial=0)) + 1
    room = ranks.n_rows + n_classes + 1
    return Tally(
        np.empty(room, ENTRY),
        np.empty(room, ENTRY),
        np.zeros(min(4 * n_codes * n_classes, 2 * room + 64 + n_classes)),
        np.zeros(n_codes, np.uint32),
        np.zeros(n_codes // 64 + 1, np.uint64),
        np.zeros(n_codes // 4096 + 1, np.uint64),
        np.empty(room, np.uint32),
        np.empty(n_classes),
    )


def new_cases(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    cases = np.empty(len(rows), CASE)
    cases["row"], cases["label"], cases["weight"] = rows, labels, 1.0
    return cases


def new_sample(n_rows: int, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> Sample:
    sample = Sample(new_cases(rows, labels), np.empty(n_classes), np.zeros(n_rows, np.uint32))
    summarize(sample, True)
    return sample


@inline
def index_cases(cases: np.ndarray, position: np.ndarray) -> None:
    for i in range(len(cases)):
        position[cases[i].row] = i


@inline
def add_by_class(cases: np.ndarray, totals: np.ndarray) -> None:
    if len(totals) == 2:  # sums in registers do not wait for memory
        first = second = 0.0
        for i in range(len(cases)):
            weight = cases[i].weight * cases[i].label
            first, second = first + (cases[i].weight - weight), second + weight
        totals[0] += first
        totals[1] += second
        return
    for i in range(len(cases)):
        totals[cases[i].label] += cases[i].weight


@kernel
def summarize(sample: Sample, any_sparse: bool) -> None:
    """Total the cases by class, and index them by row if a sparse column will need that."""
    fill(sample.totals, 0.0)
    add_by_class(sample.cases, sample.totals)
    if any_sparse:
        index_cases(sample.cases, sample.position)


@inline
def _few_cases(ranks: Ranks, j: int, cases: np.ndarray) -> bool:
    """Whether looking each case up in a sparse column is quicker than walking the column."""
    return 16 * len(cases) < ranks.columns[j]["size"]


@inline
def _look_up(ranks: Ranks, j: int, row: int) -> int:
    rows = rows_of(ranks, j)
    place = count_below(rows, row)
    return codes_of(ranks, j)[place] if place < len(rows) and rows[place] == row else ranks.columns[j].default


@inline
def read_codes(ranks: Ranks, j: int, cases: np.ndarray, position: np.ndarray, out: np.ndarray) -> None:
    """Write the code of each case. A sparse column needs the cases' `position`."""
    codes = codes_of(ranks, j)
    if ranks.columns[j].default < 0:
        for i in range(len(cases)):
            out[i] = codes[cases[i].row]
        return
    if _few_cases(ranks, j, cases):
        for i in range(len(cases)):
            out[i] = _look_up(ranks, j, cases[i].row)
        return
    fill(out[: len(cases)], ranks.columns[j].default)
    rows = rows_of(ranks, j)
    for i in range(len(rows)):
        place = position[rows[i]]
        if place < len(cases) and cases[place].row == rows[i]:
            out[place] = codes[i]


@inline
def _put(entries: np.ndarray, i: int, code: int, label: int, weight: float) -> None:
    entry = entries[np.uint64(i)]
    entry.code, entry.label, entry.weight = code, label, weight


@pasted
def _gather_sparse(ranks: Ranks, j: int, sample: Sample, space: Tally) -> int:
    """Fill `space.unsorted` from a sparse column, and return the number of entries."""
    codes, rows, cases, size = codes_of(ranks, j), rows_of(ranks, j), sample.cases, 0
    if _few_cases(ranks, j, cases):
        for i in range(len(cases)):
            _put(space.unsorted, i, _look_up(ranks, j, cases[i].row), cases[i].label, cases[i].weight)
        return len(cases)
    copy(sample.totals, space.known)
    for i in range(len(rows)):
        place = sample.position[rows[i]]
        if place < len(cases) and cases[place].row == rows[i]:
            _put(space.unsorted, size, codes[i], cases[place].label, cases[place].weight)
            space.known[cases[place].label] -= cases[place].weight
            size += 1
    for label in range(len(space.known)):
        if space.known[label] > RESIDUE:
            _put(space.unsorted, size, ranks.columns[j].default, label, space.known[label])
            size += 1
    return size


@inline
def _sort_by_counting(codes: np.ndarray, cases: np.ndarray, n_codes: int, space: Tally) -> None:
    """Fill `space.entries` from a dense column that has about as many cases as codes."""
    ends, total = space.heads[:n_codes], np.uint32(0)
    for i in range(len(cases)):
        ends[codes[cases[i].row]] += 1
    for code in range(n_codes):
        ends[code] = total = np.uint32(total + ends[code])
    for i in range(len(cases)):
        code = codes[cases[i].row]
        ends[code] = place = np.uint32(ends[code] - ONE)
        _put(space.entries, place, code, cases[i].label, cases[i].weight)
    fill(ends, 0)


@inline
def _sort_by_chaining(space: Tally, size: int, n_codes: int) -> None:
    """Chain the entries by code, and find the codes in use through a two-level bitmap."""
    for i in range(size):
        code = space.unsorted[i].code
        space.links[i], space.heads[code] = space.heads[code], i + 1
        set_bit(space.bits, code)
        set_bit(space.busy_words, code >> 6)
    done = 0
    for block in range((n_codes >> 12) + 1):
        busy, space.busy_words[block] = space.busy_words[block], 0
        while busy:
            word = np.uint64(64 * block + lowest_bit(busy))
            busy &= busy - ONE
            bits, space.bits[word] = space.bits[word], 0
            while bits:
                found = np.uint64(64) * word + np.uint64(lowest_bit(bits))
                bits &= bits - ONE
                link, space.heads[found] = space.heads[found], 0
                while link:
                    space.entries[np.uint64(done)] = space.unsorted[link - ONE]
                    link = space.links[link - ONE]
                    done += 1


@inline
def fits_in_cells(ranks: Ranks, j: int, sample: Sample) -> bool:
    """Whether column j has so few values that a table by code and class is no larger than the cases."""
    column = ranks.columns[j]
    return (
        column.default < 0 and (column.n_values + column.has_missing) * len(sample.totals) <= 2 * len(sample.cases) + 64
    )


@inline
def count_cells(ranks: Ranks, j: int, sample: Sample, cells: np.ndarray) -> None:
    """Add the weights to `cells`, by code and then class. The caller sets them back to zero."""
    column, codes, cases, width = ranks.columns[j], codes_of(ranks, j), sample.cases, np.uint64(len(sample.totals))
    size, done = np.uint64(column.n_values + column.has_missing) * width, 0
    if len(cases) >= 16 * size:  # with four tables, an addition seldom waits for the one before
        done = len(cases) // 4 * 4
        for i in range(np.uint64(0), np.uint64(done), np.uint64(4)):
            for k in range(np.uint64(4)):
                case = cases[i + k]
                cells[k * size + codes[case.row] * width + case.label] += case.weight
        for cell in range(size):
            for k in range(ONE, np.uint64(4)):
                cells[cell] += cells[k * size + cell]
                cells[k * size + cell] = 0.0
    for i in range(np.uint64(done), np.uint64(len(cases))):
        cells[codes[cases[i].row] * width + cases[i].label] += cases[i].weight


@pasted
def _tally_with_missing(ranks: Ranks, j: int, sample: Sample, space: Tally) -> int:
    column, codes, cases = ranks.columns[j], codes_of(ranks, j), sample.cases
    n_codes, n_classes = column.n_values + column.has_missing, len(sample.totals)
    if column.default >= 0:
        size = _gather_sparse(ranks, j, sample, space)
    elif fits_in_cells(ranks, j, sample):
        cells, size = space.cells, 0
        count_cells(ranks, j, sample, cells)
        for code in range(n_codes):
            line = cells[code * n_classes :]
            for label in range(n_classes):
                _put(space.entries, size, code, label, line[label])
                size += line[label] > 0
                line[label] = 0.0
        return size
    elif 2 * len(cases) >= n_codes:
        _sort_by_counting(codes, cases, n_codes, space)
        return len(cases)
    else:
        size = len(cases)
        for i in range(size):
            _put(space.unsorted, i, codes[cases[i].row], cases[i].label, cases[i].weight)
    _sort_by_chaining(space, size, n_codes)
    return size


@inline
def tally(ranks: Ranks, j: int, sample: Sample, space: Tally) -> int:
    """Fill `space.entries` and `space.known` from the cases where column j is known. Return the number of entries."""
    size, entries = _tally_with_missing(ranks, j, sample, space), space.entries
    copy(sample.totals, space.known)
    while size > 0 and entries[size - 1].code == ranks.columns[j].n_values:
        size -= 1
        space.known[entries[size].label] -= entries[size].weight
    return size


@kernel
def mark_present(ranks: Ranks, sample: Sample, codes: np.ndarray, present: np.ndarray, n_present: np.ndarray) -> None:
    """Mark the values that are declared or that some case has, and count them by column."""
    for j in range(len(ranks.columns)):
        column = ranks.columns[j]
        own = present[column.value_start : column.value_start + column.n_values]
        fill(own, column.declared)
        if not column.declared:
            read_codes(ranks, j, sample.cases, sample.position, codes)
            for i in range(len(sample.cases)):
                if codes[i] < len(own):
                    own[codes[i]] = True
        n_present[j] = 0
        for i in range(len(own)):
            n_present[j] += own[i]
