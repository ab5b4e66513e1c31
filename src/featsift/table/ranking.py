"""The two compact views of a `Table` that kernels read: ranks, and small whole numbers as bytes."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..kernels import ranks as kernels
from ..kernels.basics import starts
from ..kernels.coded import GAP_BYTE, to_bytes
from ..kernels.ranks import COLUMN, Ranks, assemble
from ..kernels.work import Work
from .store import Table

T = TypeVar("T")

CHUNK_CELLS = 1 << 17  # columns are ranked a few at a time, in cache and without a copy of the whole table
CELL_NS = 20
MOST_COUNTS = 1 << 30


def refuse_huge_counts(n_categories: int, n_classes: int) -> None:
    """Stop before a count for every category and class exhausts the memory."""
    if n_categories * n_classes > MOST_COUNTS:
        raise ValueError(
            f"{n_categories:,} categories and {n_classes:,} classes pass the limit of {MOST_COUNTS:,} counts. "
            "Leave out columns that are identifiers, or check that the target is not an amount."
        )


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a read-only view, so that a kernel is compiled once for writable and read-only input."""
    view = array.view()
    view.flags.writeable = False
    return view


def _rank(table: Table, start: int, stop: int) -> Ranks:
    n_rows, listed = table.n_rows, table.is_sparse
    columns = np.zeros(stop - start, COLUMN)
    if listed:
        matrix = table.blocks[0].data
        data, rows = matrix.data.astype(np.float64), matrix.indices.astype(np.uint32)
        columns["size"] = np.diff(matrix.indptr)
    else:
        data = table.lines(start, stop).ravel()
        rows = np.empty(len(data) // kernels.THIN_SHARE + 1, np.uint32)
        columns["size"] = n_rows
    declared = table.schema.declared[start:stop]
    columns["categorical"], columns["declared"], columns["n_values"] = table.categorical[start:stop], declared, declared
    room = starts(np.maximum(columns["size"] + 1, declared))
    columns["start"], columns["value_start"] = starts(columns["size"])[:-1], room[:-1]
    raw = Ranks(n_rows, listed, columns, np.empty(len(data), np.uint32), rows, np.empty(room[-1]))
    kernels.rank_by_counting(raw, data, np.empty(max(4096, declared.max() + 1), np.uint32))
    unsorted = columns["n_values"] < 0
    if unsorted.any():
        if listed:
            sizes = columns["size"][unsorted]
            owner = np.repeat(starts(sizes)[:-1], sizes)
            orders = np.lexsort((data[np.repeat(unsorted, columns["size"])], owner)) - owner
        else:
            lines = data.reshape(-1, n_rows)
            orders = _argsort(lines if unsorted.all() else lines[unsorted]).ravel()
        kernels.rank_by_order(raw, data, np.flatnonzero(unsorted), orders)
    lengths = kernels.tighten(raw, listed)
    flat = [part if size == len(part) else part[:size].copy() for part, size in zip(raw[3:], lengths, strict=True)]
    return assemble(n_rows, columns, *flat)


def _argsort(lines: np.ndarray) -> np.ndarray:
    """Sort each line, gaps last. NumPy leaves its vectorised sort when it meets a NaN, and infinity cannot occur."""
    gaps = np.isnan(lines)
    return (np.where(gaps, np.inf, lines) if gaps.any() else lines).argsort(axis=1)


def map_ranks(table: Table, task: Callable[[Ranks, int], T], work: Work, label: str = "sorting") -> list[T]:
    """Call `task(ranks, first column)` on consecutive chunks of columns, and return the results in order."""
    n_rows, n_columns = table.shape
    width = max(1, CHUNK_CELLS // n_rows)
    if table.is_sparse or width >= n_columns:
        table.ranks = table.ranks or _rank(table, 0, n_columns)
        return [task(table.ranks, 0)]

    def chunk(k: int) -> T:
        return task(_rank(table, k * width, min((k + 1) * width, n_columns)), k * width)

    return work.each(chunk, -(-n_columns // width), CELL_NS * width * n_rows, label)


def rank_table(table: Table, work: Work) -> Ranks:
    """Return the ranks of all columns. The table keeps them."""
    if table.ranks is None:
        chunks = map_ranks(table, lambda ranks, _: list(ranks[2:]), work)
        joined = [np.empty(sum(len(chunk[k]) for chunk in chunks), chunks[0][k].dtype) for k in range(4)]
        for k, whole in enumerate(joined):
            done = 0
            for chunk in chunks:  # each piece is let go once copied, so the ranks are never held twice
                whole[done : done + len(chunk[k])] = chunk[k]
                done, chunk[k] = done + len(chunk[k]), whole[:0]
        table.ranks = assemble(table.n_rows, *joined)
    return table.ranks


def as_bytes(table: Table, work: Work) -> np.ndarray | None:
    """Return a dense table of small whole numbers as uint8 [row, column] with `GAP_BYTE` for a gap, or else None."""
    if table.is_sparse:
        return None
    parts = []
    for block in table.blocks:
        part = _block_bytes(block.data, block.coded, work)
        if part is None:
            return None
        parts.append(part)
    if len(parts) == 1:
        return parts[0]
    matrix = np.empty(table.shape, np.uint8, order="F")
    for block, part in zip(table.blocks, parts, strict=True):
        matrix[:, block.columns] = part
    return matrix


def _block_bytes(data: np.ndarray, coded: bool, work: Work) -> np.ndarray | None:
    if not (data.flags.c_contiguous or data.flags.f_contiguous):
        data = data.copy(order="K")
    if data.dtype.itemsize == 1:
        fits = coded or data.view(np.uint8).max() < (128 if data.dtype.kind == "i" else GAP_BYTE)
        return data.view(np.uint8) if fits else None
    if not data.dtype.isnative or data.dtype.char in "eg":
        return None
    out = np.empty_like(data, np.uint8)
    source, target, gap = read_only(data.ravel("K")), out.ravel("K"), -1.0 if coded else np.nan
    fits = [to_bytes(source[:4096], gap, target)]

    def convert(start: int, stop: int) -> None:
        fits.append(all(fits) and to_bytes(source[start:stop], gap, target[start:stop]))

    work.run(convert, len(source) if fits[0] else 0, 0.7, "encoding")
    return out if all(fits) else None
