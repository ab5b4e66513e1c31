"""Discretizing a table into the store that the counting core reads."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from featsift.kernels.basics import MISSING_BYTE, starts
from featsift.kernels.counting import coded as kernels
from featsift.kernels.counting.coded import BYTES, FEATURE, LISTED, MOST_PLANES, PLANES, Coded
from featsift.kernels.cuts.points import TREND
from featsift.kernels.entropy import n_log_n
from featsift.kernels.ranks import AS_IS, BY_INTERVAL, Points, Ranks, spell_out
from featsift.kernels.work import Work
from featsift.measures.discretize import Cuts, Rule, cuts_by
from featsift.measures.unsorted import write_unsorted
from featsift.table.points import against, join_points, listed_entries, replace_points, spans
from featsift.table.ranking import as_bytes, map_ranks_of, read_only, refuse_huge_counts
from featsift.table.store import Table
from featsift.table.target import Target


class _Lists(NamedTuple):
    """The columns of a chunk that are stored as lists."""

    listed: np.ndarray  # a mask of the chunk's columns
    features: np.ndarray  # FEATURE, for those
    rows: np.ndarray
    levels: np.ndarray


class Levels(NamedTuple):
    """A discretized table."""

    coded: Coded
    numbers: Callable[[], Points] | None  # what the levels of complete columns stand for; None if for themselves
    trends: np.ndarray  # as in `Cuts`
    by_mdl: bool
    first_rows: np.ndarray  # by group of stored rows: the first row of the table that is in it


def code_table(
    table: Table, classes: Target, discretizer: Any, work: Work, unlabelled: Table | None, as_published: bool
) -> Levels:
    """Cut the labelled rows, and store those and any unlabelled rows by level."""
    whole = table if unlabelled is None else table.above(unlabelled)
    groups = (
        classes.codes
        if whole is table
        else np.append(classes.codes, np.full(whole.n_rows - table.n_rows, classes.n_classes))
    )
    by_rule = not isinstance(discretizer, Cuts) and not hasattr(discretizer, "fit")
    cutter = (
        Rule(discretizer, classes, table.shape[1], as_published)
        if by_rule
        else cuts_by(discretizer, table, classes, work, as_published)
    )
    as_is = table.categorical if isinstance(cutter, Rule) else cutter.as_is
    most_values = cutter.most_values_as_is if isinstance(cutter, Rule) else -1
    order = np.argsort(groups.astype(np.min_scalar_type(classes.n_classes + 1)), kind="stable").astype(np.uint32)

    def levels(coded: Coded, numbers: Callable[[], Points] | None, trends: np.ndarray) -> Levels:
        return Levels(coded, numbers, trends, cutter.by_mdl, order[coded.bounds[0, :-1]])

    # Small whole numbers that need no cuts are their own levels, and go straight into the store.
    if (as_is.all() or most_values > 0) and (matrix := as_bytes(whole, work)) is not None:
        features = _survey(matrix, work)
        if (as_is | (features["levels"] - (features["missing_level"] == 0) <= most_values)).all():
            coded = _store(features, matrix, None, groups, order, classes.n_classes, work)
            return levels(coded, None, np.empty(0, TREND))

    if isinstance(cutter, Rule) and whole is not table:
        cutter = cuts_by(discretizer, table, classes, work, as_published)
    lines = np.empty((whole.shape[1], 0 if whole.is_sparse else whole.n_rows), np.uint8)

    n_levels, trends = write_unsorted(whole, cutter, lines, work)

    def convert(ranks: Ranks, columns: np.ndarray) -> tuple[_Lists, Points]:
        cuts = cutter.cut(ranks) if isinstance(cutter, Rule) else cutter.select(columns)
        converted = _convert(ranks, cuts, own := np.empty((len(columns), lines.shape[1]), np.uint8))
        lines[columns] = own
        if len(trends):
            trends[columns] = cuts.trends
        return converted

    left, lists = np.flatnonzero(n_levels == 0), None
    parts = map_ranks_of(whole, left, convert, work)
    features = np.zeros(len(lines), FEATURE) if whole.is_sparse else _survey(lines.T, work)
    if parts:
        lists = _Lists(*map(np.concatenate, zip(*(own for own, _ in parts), strict=True)))
        features[left[lists.listed]] = lists.features
    of_sorted = [own for _, own in parts]

    def numbers() -> Points:
        plain = _level_numbers(n_levels)
        return replace_points(plain, left, join_points(of_sorted)) if of_sorted else plain

    return levels(_store(features, lines.T, lists, groups, order, classes.n_classes, work), numbers, trends)


def _level_numbers(n_levels: np.ndarray) -> Points:
    return Points(spans(np.zeros_like(n_levels), n_levels).astype(np.float64), starts(n_levels))


def _convert(ranks: Ranks, cuts: Cuts, lines: np.ndarray) -> tuple[_Lists, Points]:
    """Write a chunk's levels to `lines`, and list the columns that are sparse or have too many levels for a byte."""
    binned = against(ranks, cuts.points, np.where(cuts.as_is, AS_IS, BY_INTERVAL))
    n_values, has_missing = binned.columns["n_values"], binned.columns["has_missing"]
    numbers, start = _level_numbers(n_values)
    kept = n_values * cuts.as_is
    numbers[spans(start[:-1], kept)] = ranks.values[spans(ranks.columns["value_start"], kept)]
    listed = (n_values >= MISSING_BYTE) | (lines.size == 0)
    features = np.zeros(np.count_nonzero(listed), FEATURE)
    if lines.size:
        spell_out(binned, lines)
        if has_missing.any():
            lines[(lines == n_values[:, None]) & has_missing[:, None]] = MISSING_BYTE
    if not listed.any():
        return _Lists(listed, features, np.empty(0, np.int64), np.empty(0, np.int64)), Points(numbers, start)

    background = np.maximum(binned.columns["default"], 0)
    rows, columns, codes = listed_entries(binned, background)
    if not listed.all():
        rows, columns, codes = (part[listed[columns]] for part in (rows, columns, codes))
    # The unlisted code changes places with 0.
    swapped = start[:-1][listed & (background < n_values)], (start[:-1] + background)[listed & (background < n_values)]
    numbers[swapped[0]], numbers[swapped[1]] = numbers[swapped[1]], numbers[swapped[0]]
    features["form"], features["size"] = LISTED, np.bincount(columns, minlength=len(listed))[listed]
    features["levels"] = (n_values + has_missing)[listed]
    features["missing_level"] = np.where(has_missing, n_values * (background != n_values), -1)[listed]
    return _Lists(listed, features, rows, np.where(codes == 0, background[columns], codes)), Points(numbers, start)


def _survey(matrix: np.ndarray, work: Work) -> np.ndarray:
    """Describe the columns of a byte matrix. If a column has missing values, they are level 0 and the rest move up."""
    n_columns, across = matrix.shape[1], not matrix.flags.f_contiguous
    lines, parts = read_only(matrix if across else matrix.T), []

    def scan(start: int, stop: int) -> None:
        low, high, own = (
            np.full(n_columns, 255, np.uint8),
            np.zeros(n_columns, np.uint8),
            slice(0 if across else start, None),
        )
        kernels.byte_ranges(lines[start:stop], across, low[own], high[own])
        parts.append((low, high))

    work.run(scan, len(lines), lines.shape[1] / 15, "encoding")
    low, high = np.min([low for low, _ in parts], axis=0), np.max([high for _, high in parts], axis=0)
    features, has_missing = np.zeros(n_columns, FEATURE), (low == 0).astype(np.int64)
    features["levels"], features["missing_level"] = high + has_missing, has_missing - 1
    return features


def _store(
    features: np.ndarray,
    matrix: np.ndarray,
    lists: _Lists | None,
    groups: np.ndarray,
    order: np.ndarray,
    n_classes: int,
    work: Work,
) -> Coded:
    """Store the columns with their rows in `order`, which is that of their `groups`."""
    n_rows, sizes = len(groups), np.bincount(groups)
    bounds = np.array([starts(sizes), starts((sizes + 63) // 64)])
    n_words, levels = int(bounds[1, -1]), features["levels"].copy()
    most_planes = min(MOST_PLANES, max(n_rows // 4, 64) // n_words)  # padding many small classes can cost too much
    listed = features["form"] == LISTED
    in_bytes = np.flatnonzero(~listed & (levels > most_planes + 1))
    n_planes = (levels - 1) * (~listed & (levels <= most_planes + 1))
    plane_start, level_start = starts(n_planes), starts(levels)
    refuse_huge_counts(level_start[-1], len(sizes))
    features["start"], features["level_start"] = plane_start[:-1], level_start[:-1]
    features["form"][in_bytes], features["start"][in_bytes] = BYTES, np.arange(len(in_bytes))
    entries = np.empty((0 if lists is None else len(lists.rows), 2), np.uint32)
    if lists is not None and len(entries):
        stored_at = np.empty(n_rows, np.uint32)
        stored_at[order] = np.arange(n_rows)
        entries[:, 0], entries[:, 1] = stored_at[lists.rows], lists.levels
        features["start"][listed] = starts(features["size"])[:-1][listed]
    coded = Coded(
        features,
        np.empty((plane_start[-1], n_words), np.uint64),
        np.empty((len(in_bytes), n_rows), np.uint8),
        entries,
        np.zeros((level_start[-1], len(sizes)), np.int32),
        np.empty(level_start[-1], np.int32),
        np.repeat(np.arange(len(sizes), dtype=np.uint32), sizes),
        bounds,
        n_log_n(n_rows),
        n_log_n(n_rows).of,
    )
    if matrix.size:
        _pack(coded, read_only(matrix), order, work)
    column_ns = 25 + (coded.planes.size // 2 + coded.codes.size + len(entries)) / len(features)
    work.run(lambda start, stop: kernels.count_levels(coded, n_classes, start, stop), len(features), column_ns)
    return coded


def _pack(coded: Coded, matrix: np.ndarray, order: np.ndarray, work: Work) -> None:
    form, n_rows = coded.features["form"], len(order)
    across = not matrix.flags.f_contiguous
    which = np.flatnonzero(form == BYTES if across else (form == BYTES) | (form == PLANES))

    def by_rows(start: int, stop: int) -> None:
        kernels.pack_rows(coded, matrix, order, start, stop, kernels.new_tile())

    def by_columns(start: int, stop: int) -> None:
        space, width = np.empty(64 * coded.planes.shape[1], np.uint8), 64 if across else stop - start
        for first in range(start, stop, width):
            own = which[first : min(first + width, stop)]
            lines = matrix.T[own[0] : own[-1] + 1] if own[-1] - own[0] < len(own) else matrix.T[own]
            kernels.pack_columns(coded, read_only(np.ascontiguousarray(lines)), own, order, space)

    if across and coded.planes.size:
        work.run(by_rows, coded.planes.shape[1], 4 * len(coded.planes), "encoding")
    if len(which):
        work.run(by_columns, len(which), 2 * n_rows, "encoding")
