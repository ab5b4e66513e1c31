"""Excel workbooks."""

import re
import zipfile
from datetime import date
from functools import reduce
from pathlib import Path
from typing import Any

from featsift.files.grid import HEAD, Grid, columns_of, find_header, make_grid
from featsift.files.limits import check_shape, check_size
from featsift.files.words import listing
from featsift.table.names import nearest, require

calamine = require("python_calamine", "files")


def read_workbook(path: Path, sheet: str | None) -> Grid:
    """The cells of the named sheet, or else of the largest that is visible."""
    try:
        _check_limits(path)
        with calamine.CalamineWorkbook.from_path(path) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise ValueError(f"it has no sheet named {sheet!r}.{nearest(sheet, book.sheet_names)}")
            visible = [each.name for each in book.sheets_metadata if each.visible == calamine.SheetVisibleEnum.Visible]
            names = visible if sheet is None else [sheet]
            sheets = [book.get_sheet_by_name(name, load_merged_cells=True) for name in names]
            chosen = max(sheets, key=lambda each: each.height * each.width)
            rows = _rows(chosen)
    except (zipfile.BadZipFile, calamine.CalamineError) as error:
        raise ValueError(f"it is damaged, has a password, or is not an xlsx workbook ({error}).") from None
    at = find_header(rows[:HEAD])
    grid = make_grid(rows[:HEAD], at, columns_of(rows[at + 1 :], rows[at], at + 2))
    if others := [each.name for each in sheets if each.height and each is not chosen]:
        grid.notes.append(f"The largest sheet, {chosen.name!r}, was read. Set `sheet` for another: {listing(others)}.")
    return grid


def _check_limits(path: Path) -> None:
    """A sheet is held as a full rectangle, so its declared range is checked before it is opened."""
    with zipfile.ZipFile(path) as archive:
        check_size(sum(member.file_size for member in archive.infolist()), path.stat().st_size)
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner:
                check_shape(int(corner[2]), reduce(lambda number, letter: 26 * number + letter - 64, corner[1], 0))


def _rows(sheet: Any) -> list[list[str]]:
    """A cell that is merged down a column counts for each of its rows."""
    rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and "e" not in text else text  # 1.234 could be read as 1234
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat() if isinstance(cell, date) else str(cell)
