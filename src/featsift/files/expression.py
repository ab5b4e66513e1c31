"""Tables of gene expression: what GEO, GCT and featureCounts write round the table and beside the samples."""

import re
from collections.abc import Callable
from typing import NamedTuple

from featsift.files.words import is_number, is_word

# The columns of featureCounts that list a gene's exons: one number for some genes, and several for others.
EXON_COLUMNS = ["Chr", "Start", "End", "Strand"]

_GEO_START = re.compile(r'(?:"?![A-Za-z].*\n(?:\t*\n)*+){2,}+')
_GCT_START = re.compile(r"#1\.[23][\t ]*\n\d+[\t ]+\d+(?:[\t ]+(\d{1,6})[\t ]+\d+)?[\t ]*\n")
_COMMENTS = re.compile(r"(?:(?:##|# ).*\n(?=#))*+")  # all but the last, which may be the header
_ANNOTATION = re.compile(
    r"desc(ription)?|chr(om(osome)?)?|start|end|strand|(gene[ _.]?)?(length|symbol|name|id|type|biotype)"
    r"|entrez([ _.]?gene)?([ _.]?id)?",
    re.IGNORECASE,
)


class TableText(NamedTuple):
    """The part of a text that holds the table."""

    text: str
    n_skipped: int  # lines before it
    n_annotation: int  # columns after the first that the format declares to be no samples


def table_within(text: str) -> TableText:
    """A text without the lines that describe a GEO series or a GCT table, and without a block of comments."""
    end, n_annotation = len(text), 0
    if start := _GEO_START.match(text):
        last = text.rfind("\n", 0, -1) + 1
        if text.startswith(("!", '"!'), last):
            end = last
        elif "!series_matrix_table_begin" in start[0]:
            raise ValueError("it is cut off: its last line is not !series_matrix_table_end.")
        if text.count("\n", start.end(), end) < 2:
            raise ValueError("the series matrix has no values. GEO keeps those of sequencing in supplementary files.")
    elif start := _GCT_START.match(text):
        n_annotation = int(start[1] or 1)
    else:
        start = _COMMENTS.match(text)
    at = start.end() if start else 0
    return TableText(text[at:end], text.count("\n", 0, at), n_annotation)


def annotation_columns(names: list[str], first_cells: Callable[[int], list[str]], n_declared: int) -> list[str]:
    """Where the other columns are samples, those that describe the features.

    They have the usual names and stand before the first sample, or they hold words where the samples hold numbers.
    """
    n_named = next((j for j, name in enumerate(names) if not _ANNOTATION.fullmatch(name)), 0)
    if {name.lower() for name in names[:n_named]} <= {"start", "end"}:  # a time course's samples
        n_named = 0
    n_leading = max(n_named, n_declared)
    words, n_numeric = [], 0
    for j in range(n_leading, len(names)):
        cells = first_cells(j)
        if any(map(is_number, cells)):
            n_numeric += 1
        elif any(map(is_word, cells)):
            words.append(names[j])
    return names[:n_leading] + (words if n_numeric >= len(words) else [])
