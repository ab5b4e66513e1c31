"""Typing a grid's columns. Arrow converts those of plain numbers, and the `TextParser` looks at the others."""

import math
from collections.abc import Collection
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from featsift.files.grid import Grid, pa, pc
from featsift.files.values import TextParser
from featsift.files.words import MISSING_NUMBER, decimal_marks, tidy
from featsift.table.frames import EXACT_INTEGERS

_SAMPLE = 4000  # cells from which the file's decimal mark is told
_SHORT = 1000  # with fewer rows, a call for each column costs more than its cells do


class GridParser:
    """Types the columns of one grid."""

    def __init__(self, grid: Grid, missing: Collection[str], decimal: str | None) -> None:
        self.grid = grid
        mark = decimal or _usual_decimal(grid)
        self.parser = TextParser(grid.notes, grid.places, grid.axis, missing, mark, decimal_given=decimal is not None)
        spelt = {case(word) for word in MISSING_NUMBER for case in (str.lower, str.upper, str.title)}
        self._blank_out = pc.SetLookupOptions(pa.array([*self.parser.missing, *spelt]))
        self._no_text = pa.scalar(None, pa.string())

    def column(self, name: str, cells: Any, kind: str | None = None) -> Any:
        """The values of a column. `kind` is "number", "category" or "date", or None to go by the cells."""
        numbers = self._plain_numbers(cells) if kind in (None, "number") else None
        if numbers is not None and (kind or not self._may_be_codes(name, cells, numbers)):
            return numbers
        return self.parser.column(name, *distinct_texts(cells), kind)

    def _may_be_codes(self, name: str, cells: Any, numbers: np.ndarray) -> bool:
        has_fractions = math.isfinite(numbers[0]) and not numbers[0].is_integer()
        if has_fractions or (len(cells) < _SHORT and name in self._plain_counts):
            return False
        return _would_merge(cells, numbers)

    @cached_property
    def _plain_counts(self) -> set[str]:
        """The columns, of many short ones, that have only a few digits in each cell, and no leading zero."""
        plain: set[str] = set()
        for first in range(0, len(self.grid.names), _SHORT):
            names = self.grid.names[first : first + _SHORT]
            cells = pa.concat_arrays(self.grid.columns[first : first + _SHORT])
            lengths = pc.binary_length(cells).to_numpy()
            digits, zero = (np.asarray(each) for each in (pc.ascii_is_decimal(cells), pc.starts_with(cells, "0")))
            is_plain = np.where(zero, lengths == 1, (lengths < 3) | (digits & (lengths < 16)))
            plain.update(compress(names, is_plain.reshape(len(names), -1).all(axis=1)))
        return plain

    def _plain_numbers(self, cells: Any) -> np.ndarray | None:
        """The quick way, for numbers as programs write them. A failing cast is slow, so a few cells are tried first."""
        first, decimal = cells[0].as_py().strip(), self.parser.decimal
        if first[:1].isalpha() and not self.parser.is_missing_number(first):
            return None
        if decimal == "," or (decimal is None and self.grid.delimiter == ";"):
            if b"." in _characters(cells)[0]:
                return None
            cells = pc.replace_substring(cells, ",", ".") if decimal else cells
        numbers = _cast(cells) if len(cells) < _SHORT else None
        if numbers is None:
            cells = pc.ascii_trim_whitespace(cells)
            cells = pc.if_else(pc.is_in(cells, options=self._blank_out), self._no_text, cells)
            numbers = None if _cast(cells[:100]) is None else _cast(cells)
        return numbers


def distinct_texts(cells: Any) -> tuple[list[str], np.ndarray]:
    """A column's different texts, and each cell's position among them."""
    encoded = cells.dictionary_encode()
    return [tidy(text) for text in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()


def _usual_decimal(grid: Grid) -> str | None:
    """The mark that a sample of the cells allows alone. With no evidence, a point, unless semicolons separate."""
    columns = grid.columns[:: 1 + len(grid.columns) // 200]
    cells = {cell.strip() for column in columns for cell in column[: _SAMPLE // len(columns)].to_pylist()}
    evidence = [decimal_marks(cell) for cell in cells]
    if evidence.count(",") > evidence.count("."):
        return ","
    return "." if "." in evidence else None


def _would_merge(cells: Any, numbers: np.ndarray) -> bool:
    """Whether whole numbers are very long, or one of them is spelt in two ways."""
    characters, starts = _characters(cells)
    if b"." in characters:
        return False
    if np.fmax.reduce(np.abs(numbers)) >= EXACT_INTEGERS:
        return True
    starts_with_zero = np.frombuffer(characters + b" ", np.uint8)[starts[:-1]] == ord("0")
    is_padded = b" 0" in characters or (starts_with_zero & (np.diff(starts) > 1)).any()
    if not (is_padded or b"e" in characters or b"E" in characters):
        return False
    known = ~np.isnan(numbers)
    return pc.count_distinct(cells.filter(pa.array(known))).as_py() > len(pd.unique(numbers[known]))


def _characters(cells: Any) -> tuple[bytes, np.ndarray]:
    """The characters of all the cells end to end, and where each cell starts, with the end as a last entry."""
    _, offsets, characters = cells.buffers()
    starts = np.frombuffer(offsets, np.int32)[cells.offset : cells.offset + len(cells) + 1]
    return characters[starts[0] : starts[-1]].to_pybytes(), starts - starts[0]


def _cast(cells: Any) -> np.ndarray | None:
    try:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
