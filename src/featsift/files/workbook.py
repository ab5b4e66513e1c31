"""Workbooks of Excel and LibreOffice."""

import re
import zipfile
from datetime import date, time, timedelta
from functools import reduce
from pathlib import Path
from typing import Any

from featsift.files.formats import damage_as_error
from featsift.files.grid import Grid, columns_of, make_grid
from featsift.files.header import HEAD, Layout, find_header
from featsift.files.limits import check_shape, check_size
from featsift.files.words import listing
from featsift.table.frames import seconds_of_day
from featsift.table.names import nearest, require

calamine = require("python_calamine", "files")


def read_workbook(path: Path, sheet: str | None, layout: Layout) -> Grid:
    """The cells of the named sheet, or else of the largest that is visible."""
    ending = path.suffix.lower()
    what = f"an {ending[1:]} workbook"
    merges = ending != ".ods"  # calamine does not know the merged cells there
    _check_limits(path, what)
    with damage_as_error(what):
        book = calamine.CalamineWorkbook.from_path(path)
    with book:
        if sheet is not None and sheet not in book.sheet_names:
            raise ValueError(f"it has no sheet named {sheet!r}.{nearest(sheet, book.sheet_names)}")
        visible = [each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible]
        with damage_as_error(what):
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=merges) for name in ([sheet] if sheet else visible)
            ]
            chosen = max(sheets, key=lambda each: each.height * each.width)
            rows = _rows(chosen, merges)
    header = find_header(rows[:HEAD], layout)
    first_row = header.n_rows + 1
    grid = make_grid(header, columns_of(rows[header.n_rows :], header.names, first_row), first_row)
    if others := [each.name for each in sheets if each.height and each is not chosen]:
        grid.notes.append(f"The largest sheet, {chosen.name!r}, was read. Set `sheet` for another: {listing(others)}.")
    return grid


def _check_limits(path: Path, what: str) -> None:
    """A sheet is held as a full rectangle, so its declared range is checked before it is opened."""
    if not zipfile.is_zipfile(path):  # an xls file, which has at most 65,536 rows of 256 cells
        return
    with damage_as_error(what), zipfile.ZipFile(path) as archive:
        n_bytes, corners = sum(member.file_size for member in archive.infolist()), []
        for name in archive.namelist():
            with archive.open(name) as member:
                corners += re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
    check_size(n_bytes, path.stat().st_size)
    for letters, n_rows in corners:
        check_shape(int(n_rows), reduce(lambda number, letter: 26 * number + letter - 64, letters, 0))


def _rows(sheet: Any, merges: bool) -> list[list[str]]:
    """A cell that is merged down a column counts for each of its rows."""
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges if merges else ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _text(cell: object) -> str:
    """A cell as a text file would have it. Durations and times of day count seconds."""
    if isinstance(cell, timedelta | time):
        cell = cell.total_seconds() if isinstance(cell, timedelta) else seconds_of_day(cell)
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 could be read as 1234
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat() if isinstance(cell, date) else str(cell)
