"""The two compact views of a `Table` that kernels read: ranks, and small whole numbers as bytes."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from featsift.kernels import ranks as kernels
from featsift.kernels.basics import MISSING_BYTE, starts
from featsift.kernels.counting.coded import to_bytes
from featsift.kernels.ranks import BY_INTERVAL, COLUMN, Points, Ranks, assemble
from featsift.kernels.sorting.keys import MOST_ROWS_IN_32_BITS, read_orders, write_keys
from featsift.kernels.work import Work
from featsift.table.store import Table

T = TypeVar("T")

CHUNK_CELLS = 1 << 17  # columns are ranked a few at a time, in cache and without a copy of the whole table
CELL_NS = 15
MOST_COUNTS = 1 << 30
MOST_KEPT_VALUES = 1 << 17  # for a column of `compact_ranks`

# Once it has freed a large block, glibc keeps one chunk's memory for the next, which saves a third of the time.
np.empty(1 << 24, np.uint8)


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
        rows = np.empty(len(data) // kernels.SPARSE_ONE_IN + 1, np.uint32)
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
            orders = (np.lexsort((data[np.repeat(unsorted, columns["size"])], owner)) - owner).astype(np.uint32)
        else:
            lines = data.reshape(-1, n_rows)
            orders = _argsort(lines if unsorted.all() else lines[unsorted]).ravel()
        kernels.rank_by_order(raw, data, np.flatnonzero(unsorted), orders)
    lengths = kernels.pack(raw, listed)
    flat = [part if size == len(part) else part[:size].copy() for part, size in zip(raw[3:], lengths, strict=True)]
    return assemble(n_rows, columns, *flat)


def _argsort(lines: np.ndarray) -> np.ndarray:
    """Return uint32 [column, place]: the rows that sort each line, missing values last."""
    n_rows = lines.shape[1]
    keys = np.empty(lines.shape, np.int32 if n_rows <= MOST_ROWS_IN_32_BITS else np.int64)
    row_bits, orders = (n_rows - 1).bit_length(), np.empty(lines.shape, np.uint32)
    write_keys(lines, row_bits, keys)
    keys.sort(axis=1)
    read_orders(keys, row_bits, lines, orders, crowded := np.empty(len(lines), bool))
    if crowded.any():  # NaN slows NumPy's sort, and infinity cannot occur
        orders[crowded] = np.fmin(lines[crowded], np.inf).argsort(axis=1)
    return orders


def column_chunks(table: Table) -> list[tuple[int, int]]:
    """Return the start and stop of a few columns at a time, which fit in the processor's cache."""
    n_rows, n_columns = table.shape
    width = n_columns if table.is_sparse else max(1, CHUNK_CELLS // n_rows)
    return [(start, min(start + width, n_columns)) for start in range(0, n_columns, width)]


def _map_chunks(table: Table, chunks: list, task: Callable[[Ranks, int], T], work: Work, label: str) -> list[T]:
    chunk_ns = CELL_NS * (chunks[0][1] - chunks[0][0]) * table.n_rows
    return work.each(lambda k: task(_rank(table, *chunks[k]), chunks[k][0]), len(chunks), chunk_ns, label)


def map_ranks(table: Table, task: Callable[[Ranks, int], T], work: Work, label: str = "sorting") -> list[T]:
    """Call `task(ranks, first column)` on consecutive chunks of columns, and return the results in order."""
    chunks = column_chunks(table)
    return [task(rank_table(table, work), 0)] if len(chunks) == 1 else _map_chunks(table, chunks, task, work, label)


def map_ranks_of(table: Table, columns: np.ndarray, task: Callable[[Ranks, np.ndarray], T], work: Work) -> list[T]:
    """Call `task(ranks, column numbers)` on chunks of some ascending columns, and return the results in order."""
    if len(columns) == table.shape[1]:
        return map_ranks(table, lambda ranks, first: task(ranks, columns[first:][: len(ranks.columns)]), work)
    width = max(1, CHUNK_CELLS // table.n_rows)
    parts = [columns[first : first + width] for first in range(0, len(columns), width)]
    chunk_ns = CELL_NS * min(width, len(columns)) * table.n_rows
    return work.each(
        lambda k: task(_rank(table.select(parts[k]), 0, len(parts[k])), parts[k]), len(parts), chunk_ns, "sorting"
    )


def rank_table(table: Table, work: Work) -> Ranks:
    """Return the ranks of all columns. The table keeps them."""
    if table.ranks is None:
        chunks = column_chunks(table)
        table.ranks = _rank(table, *chunks[0]) if len(chunks) == 1 else _rank_in_waves(table, work, lambda ranks: ranks)
    return table.ranks


def compact_ranks(table: Table, work: Work) -> Ranks:
    """Return the ranks without the values of any long numeric column, which are two thirds of their size.

    `distinct_values` gives those again, a column at a time.
    """
    if table.ranks is not None or table.is_sparse or table.n_rows <= MOST_KEPT_VALUES:
        return rank_table(table, work)
    return _rank_in_waves(table, work, _omit_values)


def _omit_values(ranks: Ranks) -> Ranks:
    column, n_values = ranks.columns[0], len(ranks.values)
    if len(ranks.columns) > 1 or n_values <= MOST_KEPT_VALUES or column["categorical"] or column["default"] >= 0:
        return ranks
    if column["near_ties"]:  # values that are equal within the tolerance all take the first one's code
        first = np.full(n_values + 1, n_values, np.int32)
        kernels.locate(ranks, Points(ranks.values, np.array([0, n_values])), np.array([BY_INTERVAL]), first)
        if (first[first] != first).any():  # a chain of such values, whose ends are apart
            return ranks
        ranks.codes[:] = first[ranks.codes]
    column["values_omitted"], column["near_ties"] = True, False
    return ranks._replace(values=np.empty(0))


def distinct_values(table: Table, j: int) -> np.ndarray:
    values = np.unique(table.lines(j, j + 1))
    return values[~np.isnan(values)]


def _rank_in_waves(table: Table, work: Work, reduce: Callable[[Ranks], Ranks]) -> Ranks:
    """Append a few chunks at a time to arrays that grow in place, so that the ranks are never held twice."""
    chunks, joined = column_chunks(table), [np.empty(0, kind) for kind in (COLUMN, np.uint32, np.uint32, np.float64)]
    wave = work.threads * max(1, 16 * CHUNK_CELLS // max(table.n_rows, CHUNK_CELLS))
    for step in work.steps(-(-len(chunks) // wave), "sorting"):
        parts = _map_chunks(table, chunks[step * wave :][:wave], lambda ranks, _: reduce(ranks)[2:], work, "sorting")
        for whole, pieces in zip(joined, zip(*parts, strict=True), strict=True):
            done = len(whole)
            whole.resize(done + sum(map(len, pieces)), refcheck=False)
            np.concatenate(pieces, out=whole[done:])
    return assemble(table.n_rows, *joined)


def as_bytes(table: Table, work: Work) -> np.ndarray | None:
    """Return a dense table of small whole numbers as uint8 [row, column], missing as `MISSING_BYTE`; or None."""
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
        fits = coded or data.view(np.uint8).max() < (128 if data.dtype.kind == "i" else MISSING_BYTE)
        return data.view(np.uint8) if fits else None
    if not data.dtype.isnative or data.dtype.char in "eg":
        return None
    out = np.empty_like(data, np.uint8)
    source, target, missing = read_only(data.ravel("K")), out.ravel("K"), -1.0 if coded else np.nan
    fits = [to_bytes(source[:4096], missing, target)]

    def convert(start: int, stop: int) -> None:
        fits.append(all(fits) and to_bytes(source[start:stop], missing, target[start:stop]))

    work.run(convert, len(source) if fits[0] else 0, 0.7, "encoding")
    return out if all(fits) else None
