"""CSV and its kin, in whatever encoding and with whatever separator they were saved."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from featsift.files.expression import table_within
from featsift.files.grid import Grid, columns_of, make_grid, pa
from featsift.files.header import HEAD, Layout, find_header
from featsift.files.limits import MAX_BYTES, check_shape
from featsift.table.names import require

chardet, clevercsv = require("chardet", "files"), require("clevercsv", "files")
arrow_csv = require("pyarrow.csv", "files")

# A table has too few letters to tell one old code page from another: offered more, the detector misreads Köln.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_DELIMITERS = [",", ";", "\t", "|", " "]
_SAMPLE = 30_000  # characters from which the separator is told


def parse_delimited(content: bytes, layout: Layout) -> Grid:
    """The cells of a text file."""
    encoding = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise ValueError("it is not text. If it is a workbook or is compressed, give its name the right ending.")
    text = content.decode(encoding).replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not re.fullmatch("[^\n\x1a]\n", text[-2:]):  # the usual ending needs no copy
        text = text.rstrip("\n\x1a") + "\n"
    text, n_skipped, n_annotation = table_within(text)
    text = _without_padding(text)
    delimiter = _delimiter(text)
    n_lines = text.count("\n")
    check_shape(n_lines, text.count(delimiter) // max(n_lines, 1))
    with _cells_of_any_length():
        lines = _Lines(text)
        head, ends = [], [0]
        for row in islice(_rows(lines, delimiter, n_skipped + 1), HEAD):
            head.append(row)
            ends.append(lines.position)
        header = find_header(head, layout, n_skipped + 1)
        body, first_row = text[ends[header.n_rows] :], n_skipped + header.n_rows + 1
        del text, lines
        width = len(head[header.n_rows]) if len(head) > header.n_rows else 0
        columns = _regular_columns(body, delimiter, width) if width - len(header.names) in (0, 1) else None
        if columns is None:
            columns = columns_of(_rows(_Lines(body), delimiter, first_row), header.names, first_row)
    grid = make_grid(header, columns, first_row, delimiter)
    grid.n_annotation = n_annotation
    if n_skipped:
        grid.notes.append(f"The first {n_skipped} lines describe the file, and were skipped.")
    if not encoding.lower().startswith(("utf", "ascii")):
        grid.notes.append(f"The text was read as {encoding}. If letters look wrong, save the file as UTF-8.")
    return grid


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    before = csv.field_size_limit(MAX_BYTES)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _without_padding(text: str) -> str:
    """A spreadsheet that opens semicolons as commas splits at the decimal commas, and saves short lines padded."""
    lines = _first_lines(text)
    is_padded = any(line.endswith(",") and ";" in line and "," not in line.rstrip(",") for line in lines)
    if is_padded and _delimiter("".join(line.rstrip(",") + "\n" for line in lines)) == ";":
        return "\n".join(line.rstrip(",") for line in text.split("\n"))
    return text


def _first_lines(text: str) -> list[str]:
    """The first lines. One that the sample cuts off is left out, unless it is the only one."""
    lines = text[:_SAMPLE].split("\n", HEAD)
    return lines[:-1] or lines


def _delimiter(text: str) -> str:
    if declared := re.match(r'"?sep=(.)"?\n', text):  # Excel's convention
        return declared[1]
    tabs = [line.count("\t") for line in _first_lines(text) if line and not line.startswith("# ")]
    if len(tabs) > 1 and min(tabs) == max(tabs) > 0 and not re.search("[,;]\t|\t[,;]", text[: text.find("\n")]):
        return "\t"  # even if the cells hold many more commas or semicolons, as featureCounts' lists of exons do
    sample = "".join(islice(io.StringIO(text[:_SAMPLE]), HEAD))
    last = sample.rfind('"') if sample.count('"') % 2 else len(sample)
    if (end := sample.rfind("\n", 0, last) + 1) and text.find("\n") < _SAMPLE / 4:
        sample = sample[:end]  # whole rows only, unless they are so long that there would be few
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
