"""Which of a sheet's first rows name the columns, and where the data starts."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import median_high
from typing import NamedTuple

import numpy as np

from featsift.files.dates import looks_like_date
from featsift.files.words import is_bound, is_number, is_word, listing, tidy, to_number

HEAD = 60  # the header is looked for among this many rows
_COMPARED = 100  # so many columns at each end of a row are compared with the rows below
_MOST_SUBHEADERS = 3
_PLACEHOLDER = re.compile(r"((x|v|c|f|var|col|column|field|unnamed:)[ _.]?)?\d+", re.IGNORECASE)


class Layout(NamedTuple):
    """What the user has said about a sheet."""

    header: bool | None = None
    samples_in_columns: bool = False
    missing: Collection[str] = ()


class Header(NamedTuple):
    """The columns' names, and what stands before the data."""

    names: list[str]
    n_rows: int  # how many rows stand before the data
    notes: list[str]


@dataclass
class _Evidence:
    """A row's cells, by how each compares with the column below it."""

    numbers: dict[int, str] = field(default_factory=dict)  # numbers over numbers, and dates over dates, by column
    recurring: int = 0  # words that come again below
    over_numbers: list[str] = field(default_factory=list)  # words over numbers or dates
    unseen: int = 0  # numbers over words, and words that never come again where the other words do
    questions: int = 0  # those of the unseen that are questions


def find_header(head: list[list[str]], layout: Layout, first_row: int = 1) -> Header:
    """The header among the first rows of a sheet. In the file, `head[0]` is row number `first_row`."""
    rows = {number: cells for number, row in enumerate(head) if any(cells := [cell.strip() for cell in row])}
    if not rows:
        raise ValueError("it is empty.")
    width = median_high(map(len, rows.values()))
    at = _first_data_row(rows, width) if layout.header is False else _header_row(rows, width)
    notes = []
    if above := [tidy(" ".join(cells)) for number, cells in rows.items() if number < at]:
        what = "The data starts at" if layout.header is False else "The header is"
        notes.append(f"{what} row {first_row + at}. Skipped above it: {listing(above)}.")
    if layout.header is False:
        used = max(extent(cells[:width]) for number, cells in rows.items() if number >= at)
        return Header([f"column {j + 1}" if j < used else "" for j in range(width)], at, notes)

    names, later = rows[at], [number for number in rows if number > at]
    below = [rows[number] for number in later]
    if not below or extent(below[0]) > len(names):  # R's header, which has no cell over the row names
        return Header(names, at + 1, notes)
    if not layout.samples_in_columns and (depth := _count_subheaders(names, below, layout.missing)):
        names, last = _real_names(names, below[0]), later[depth - 1]
        notes.append(
            f"Rows {first_row + at} to {first_row + last} are all headers, and no data. "
            f"The columns are named {listing(names)}."
        )
        return Header(names, last + 1, notes)
    if layout.header is None:
        notes += _check_is_no_data(names, below, first_row + at)
    return Header(names, at + 1, notes)


def extent(row: list[str]) -> int:
    """How many cells a row has, up to its last that is not blank."""
    return next((j for j in range(len(row), 0, -1) if row[j - 1].strip()), 0)


def _first_data_row(rows: dict[int, list[str]], width: int) -> int:
    """The first row that is no title, which is one cell of words, and no comment that is narrower than the table."""
    for number, cells in rows.items():
        filled = [cell for cell in cells if cell]
        is_title = width > 2 and len(filled) == 1 and is_word(cells[0])
        if not is_title and (len(cells) >= width or not is_word(cells[0])):
            return number
    return next(iter(rows))


def _header_row(rows: dict[int, list[str]], width: int) -> int:
    """The first row that has a cell over every column in use (the first may be blank, over row names).

    If that row looks like data, the header is a less complete row above it, as R writes, or one with a column left
    unnamed.
    """
    filled = {number: [j for j, cell in enumerate(cells[:width]) if cell] for number, cells in rows.items()}
    in_use = set(np.flatnonzero(np.bincount([j for each in filled.values() for j in each]) > 1).tolist())
    wide = [number for number in rows if sum(map(bool, rows[number])) >= max(2, len(in_use) / 2)] or list(rows)
    beside_names = in_use - {min(in_use)} if len(in_use) > 2 else in_use
    at = next((at for at, number in enumerate(wide) if beside_names <= set(filled[number])), 0)
    while at:
        found = _compare(rows[wide[at]], [rows[number] for number in wide[at + 1 :]])
        is_last_of_data = at + 1 == len(wide) and any(map(is_number, rows[wide[at]]))
        if not is_last_of_data and (found.over_numbers or not (found.numbers or found.recurring)):
            break
        at -= 1
    return wide[at]


def _compare(row: list[str], below: list[list[str]], missing: Collection[str] = ()) -> _Evidence:
    below = [other for other in below if other != row] or below  # files that were joined repeat their header
    found = _Evidence()
    for j, cell in enumerate(row):
        if not cell or _COMPARED <= j < len(row) - _COMPARED:
            continue
        column = [other[j] for other in below if j < len(other) and other[j] and other[j] not in missing]
        if _is_quantity(cell):
            if any(map(_is_quantity, column)) or not any(map(is_word, column)):
                found.numbers[j] = cell
            else:
                found.unseen += 1
        elif cell in column or cell in missing:
            found.recurring += 1
        elif not is_word(cell):
            continue
        elif any(map(_is_quantity, column)) and all(_is_quantity(each) or not is_word(each) for each in set(column)):
            found.over_numbers.append(cell)
            if len(set(found.over_numbers)) > 5 and not (found.recurring or found.numbers):
                break  # it is plainly a header
        elif len(set(column)) <= len(column) / 2 and column:
            found.unseen += 1
            found.questions += "?" in cell
    return found


def _is_quantity(cell: str) -> bool:
    return is_number(cell) or looks_like_date(cell) or is_bound(cell)


def _check_is_no_data(row: list[str], below: list[list[str]], place: int) -> list[str]:
    """Ask about a first row that looks like the others. One of numbers that are plainly names only gets a note."""
    found = _compare(row, below)
    if found.over_numbers:
        is_data = found.recurring > len(found.over_numbers) + found.unseen
    elif found.recurring:
        is_data = found.recurring + len(found.numbers) > found.unseen or len(set(row)) < len(row)
    elif found.numbers and (found.unseen > len(found.numbers) + 1 or _are_names(found.numbers, below)):
        shown = listing(list(found.numbers.values()))
        return [f"Some columns' names are numbers ({shown}). If row {place} is data, set `header=False`."]
    else:
        is_data = bool(found.numbers)
    if is_data:
        raise ValueError(
            f"row {place} ({listing(row, 4)}) looks like data, and not like the columns' names. If the file has no "
            "header, set `header=False`: the columns are then 'column 1', 'column 2' and so on. If that row does "
            "name them, set `header=True`."
        )
    return []


def _are_names(numbers: dict[int, str], below: list[list[str]]) -> bool:
    """Whether a row's numbers are a series, such as 0, 1, 2 or wavelengths, or are whole over columns of fractions."""
    table = np.array([[_value(row[j]) if j < len(row) else np.nan for j in numbers] for row in below])
    first = np.array([_value(cell) for cell in numbers.values()])
    if len(set(numbers.values())) < max(2, len(numbers)) or np.isnan(first).any():
        return False
    if _is_series(first) and not any(map(_is_series, table)):
        return True
    known = table[~np.isnan(table)]
    return len(first) > 2 and not (first % 1).any() and len(known) > 0 and (known % 1 != 0).mean() > 0.8


def _is_series(values: np.ndarray) -> bool:
    steps = np.diff(values)
    is_even = (len(values) > 2 or values[0] == 0) and steps[0] > 0 and (steps == steps[0]).all()
    return bool(is_even or (len(values) >= 8 and ((steps > 0).all() or (steps < 0).all())))


def _value(cell: str) -> float:
    numbers = (to_number(cell, mark) for mark in ".,")
    return next((number for number in numbers if number is not None and abs(number) < 1e300), np.nan)


def _count_subheaders(names: list[str], below: list[list[str]], missing: Collection[str]) -> int:
    """How many rows under the header are no data either: the real names, question texts, ids or units."""
    for depth in range(min(_MOST_SUBHEADERS, len(below) - 1), 0, -1):
        if below[depth - 1][0].startswith(('{"ImportId"', "{'ImportId'")):  # Qualtrics' last header
            return depth
        rows = (_compare(row, below[depth:], missing) for row in below[:depth])
        if all(_is_subheader(found, _are_placeholders(names)) for found in rows):
            return depth
    return 0


def _is_subheader(found: _Evidence, under_placeholders: bool) -> bool:
    """One word over numbers, even in several columns, may be a way of saying that the values are missing."""
    n_unlike = len(set(found.over_numbers))
    if found.numbers or found.recurring:
        return False
    if under_placeholders:
        return n_unlike + found.unseen >= 2
    return n_unlike + found.questions >= 2 or (n_unlike == 1 and found.unseen >= 2)


def _are_placeholders(names: list[str]) -> bool:
    """Whether names such as X1, X2 say nothing. The first and the last may differ, as in an id and Y."""
    return sum(bool(_PLACEHOLDER.fullmatch(name)) for name in names) >= max(2, extent(names) - 2)


def _real_names(first: list[str], second: list[str]) -> list[str]:
    """The first of two rows of names, unless it holds placeholders or the names of groups of columns."""
    named = [name for name in first if name]
    has_groups = len(set(named)) < len(named)
    if len(second) == len(first) and (has_groups or _are_placeholders(first)):
        own = second[1 : extent(first)]
        if all(own) and len(set(own)) == len(own):
            return [second[0] or first[0], *second[1:]]
        if has_groups:
            return [f"{group} {name}".strip() for group, name in zip(first, second, strict=True)]
    return first
