"""A sheet's cells as columns of text, without the blanks, totals and remarks that stand round the table."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import median_high
from typing import Any

import numpy as np

from featsift.files.header import Header, extent
from featsift.files.limits import check_shape
from featsift.files.words import is_number, is_word, tidy
from featsift.table.names import require

pa, pc = require("pyarrow", "files"), require("pyarrow.compute", "files")

_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt|average|mean", re.IGNORECASE)


@dataclass
class Grid:
    """A table whose cells are still text."""

    names: list[str]
    columns: list[Any]  # Arrow arrays of strings
    places: np.ndarray  # for each row, where it is in the file
    axis: str = "row"  # what `places` counts
    row_names: list[str] | None = None
    delimiter: str = ""
    notes: list[str] = field(default_factory=list)
    n_annotation: int = 0  # how many columns after the first describe the rows, where the format declares that

    def keep_rows(self, kept: np.ndarray) -> None:
        """Drop the rows outside a mask."""
        if not kept.all():
            mask = pa.array(kept)
            self.columns, self.places = [column.filter(mask) for column in self.columns], self.places[kept]

    def keep_columns(self, kept: Sequence[bool]) -> None:
        """Drop the columns outside a mask."""
        self.names = [name for name, keep in zip(self.names, kept, strict=True) if keep]
        self.columns = [column for column, keep in zip(self.columns, kept, strict=True) if keep]

    def first_cells(self, j: int) -> list[str]:
        """Enough cells of a column to tell text from numbers."""
        return [cell.strip() for cell in self.columns[j][:20].to_pylist()]

    def take_row_names(self) -> None:
        """Take the first column out, as the rows' names."""
        del self.names[0]
        self.row_names = [tidy(name) for name in self.columns.pop(0).to_pylist()]

    def transposed(self) -> "Grid":
        """The table of a file that has a column for each sample, and the features' names as its row names."""
        features = self.row_names or []
        n_samples = len(self.columns)
        check_shape(n_samples, len(features))
        by_feature = np.arange(n_samples * len(features)).reshape(n_samples, -1).T.ravel()
        cells = pa.concat_arrays(self.columns).take(by_feature)
        columns = [cells.slice(start, n_samples) for start in range(0, len(cells), n_samples)]
        names = [name or f"row {place}" for name, place in zip(features, self.places, strict=True)]
        return Grid(names, columns, np.array(self.names), "sample", self.names, self.delimiter, self.notes)


def columns_of(rows: Iterable[list[str]], header: list[str], first_row: int) -> list[Any]:
    """The columns of rows whose lengths may differ. Only blank cells and notes in one cell may be lacking or extra."""
    rows = list(rows)
    width = len(header) + (median_high([len(row) for row in rows if len(row) > 1] or [0]) == len(header) + 1)
    has_row_names = width > len(header) and any(extent(row) == width for row in rows)
    needed = width if has_row_names else extent(header)
    check_shape(len(rows), width)
    last = max((number for number, row in enumerate(rows) if len(row) > 1), default=0)
    for number, row in enumerate(rows):
        if len(row) != width:
            is_footer = number > last and width > 2
            if extent(row) > width or (len(row) < needed and extent(row) and not is_footer):
                raise ValueError(
                    f"row {first_row + number} does not have the {len(header)} cells of the header, but {len(row)}. "
                    "Is the row cut off, or is there a separator in a value that has no quotes round it?"
                )
            rows[number] = (row + [""] * width)[:width]
    return [pa.array(column, pa.string()) for column in zip(*rows, strict=True)]


def make_grid(header: Header, columns: list[Any], first_row: int, delimiter: str = "") -> Grid:
    """Name the columns, whose cells start at `first_row`. Leave out blank rows, blank unnamed columns and totals."""
    n_rows = len(columns[0]) if columns else 0
    names = [tidy(cell) for cell in header.names]
    grid = Grid(names, columns, first_row + np.arange(n_rows), delimiter=delimiter, notes=list(header.notes))
    grid.keep_rows(~_blank_rows(columns, n_rows))
    if not len(grid.places):
        raise ValueError("it has a header and no rows.")
    if len(columns) > len(names):  # R leaves out the name over its row names; others end each row with a separator
        names.insert(len(names) if _is_blank(columns[-1]).all() else 0, "")
    grid.keep_columns([bool(name) or not _is_blank(each).all() for name, each in zip(names, grid.columns, strict=True)])
    _drop_footer(grid)
    if len(grid.names) > 1 and not grid.names[0]:
        grid.take_row_names()
    for j in [j for j, name in enumerate(grid.names) if not name]:
        grid.names[j] = f"column {j + 1 + (grid.row_names is not None)}"
        grid.notes.append(f"A column has values and no name; it is called {grid.names[j]!r}.")
    return grid


def _is_blank(column: Any) -> np.ndarray:
    """Which cells hold nothing but spaces and dashes."""
    return pc.equal(pc.utf8_trim(column, " \t\n\xa0\u3000-"), "").to_numpy(zero_copy_only=False)


def _blank_rows(columns: list[Any], n_rows: int) -> np.ndarray:
    blank = np.ones(n_rows, bool)
    for column in columns:
        blank &= _is_blank(column)
        if not blank.any():
            break
    return blank


def _drop_footer(grid: Grid) -> None:
    """Rows at the end that hold one remark, or that are labelled as totals."""
    end = len(grid.places)
    while end > 1:
        cells = {j: cell for j, column in enumerate(grid.columns) if (cell := tidy(column[end - 1].as_py()))}
        j, label = next(iter(cells.items()), (1, ""))
        is_remark = j == 0 and len(cells) == 1 and len(grid.columns) > 2 and not is_number(label)
        is_total = _TOTAL.fullmatch(label.rstrip(":")) and sum(map(is_word, cells.values())) == 1
        if not (is_remark or is_total) or pc.index(grid.columns[j], label).as_py() in range(end - 1):
            break
        end -= 1
        grid.notes.append(f"Row {grid.places[end]} ({label[:60]!r}) is a total or a remark, and is left out.")
    grid.keep_rows(np.arange(len(grid.places)) < end)
