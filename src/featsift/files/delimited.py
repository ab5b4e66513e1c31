"""CSV and its kin, in whatever encoding and with whatever separator they were saved."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from featsift.files.grid import HEAD, Grid, columns_of, find_header, make_grid, pa
from featsift.files.limits import check_shape
from featsift.table.names import require

chardet, clevercsv = require("chardet", "files"), require("clevercsv", "files")
arrow_csv = require("pyarrow.csv", "files")

# A table has too few letters to tell one old code page from another: offered more, the detector misreads Köln.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_DELIMITERS = [",", ";", "\t", "|", " "]
_SAMPLE = 30_000  # characters from which the separator is told


def parse_delimited(content: bytes) -> Grid:
    """The cells of a text file."""
    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise ValueError("it is not text. If it is a workbook or is compressed, give its name the right ending.")
    text = content.decode(encoding).replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\n\x1a") + "\n"
    delimiter = _delimiter(text)
    n_lines = text.count("\n")
    check_shape(n_lines, text.count(delimiter) // n_lines)
    lines = _Lines(text)
    head, ends = [], []
    for row in islice(_rows(lines, delimiter, 1), HEAD):
        head.append(row)
        ends.append(lines.position)
    header_at = find_header(head)
    header, body = head[header_at], text[ends[header_at] :]
    del text, lines
    width = len(head[header_at + 1]) if len(head) > header_at + 1 else 0
    columns = _regular_columns(body, delimiter, width) if width - len(header) in (0, 1) else None
    if columns is None:
        columns = columns_of(_rows(_Lines(body), delimiter, header_at + 2), header, header_at + 2)
    grid = make_grid(head, header_at, columns, delimiter)
    if not encoding.lower().startswith(("utf", "ascii")):
        grid.notes.append(f"The text was read as {encoding}. If letters look wrong, save the file as UTF-8.")
    return grid


def _delimiter(text: str) -> str:
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's convention
        return declared[1]
    sample = "".join(islice(io.StringIO(text[:_SAMPLE]), HEAD))
    dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS) if sample.strip() else None
    return dialect.delimiter if dialect and dialect.delimiter else ","


class _Lines:
    """The lines of a text, without a copy of it, and how far they have been read."""

    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0

    def __iter__(self) -> Iterator[str]:
        while end := self.text.find("\n", self.position) + 1:
            line, self.position = self.text[self.position : end], end
            yield line


def _rows(lines: _Lines, delimiter: str, number: int) -> Iterator[list[str]]:
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            yield row
            number += 1
    except csv.Error as error:
        raise ValueError(f"row {number} has a quote that is not closed at the end of its cell ({error}).") from None


def _regular_columns(body: str, delimiter: str, width: int) -> list[Any] | None:
    """The columns, split by Arrow, if every line is one whole row. That is the usual case, and ten times as fast."""
    if delimiter == " " or f'{delimiter} "' in body:
        return None
    names = [str(j) for j in range(width)]
    try:
        table = arrow_csv.read_csv(
            pa.py_buffer(body.encode()),
            arrow_csv.ReadOptions(column_names=names, block_size=max(1 << 22, 4096 * min(width, 100_000))),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != body.count("\n") or "\n" in table[-1][-1].as_py():
        return None
    return [column.combine_chunks() for column in table.columns]
