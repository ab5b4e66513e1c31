"""Reading ranked columns through what a model has learnt: cut points, thresholds and categories."""

import numpy as np

from featsift.kernels.basics import starts
from featsift.kernels.ranks import AS_IS, BY_INTERVAL, BY_VALUE, Points, Ranks, locate, recode


def spans(first: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the ranges `first[k] : first[k] + sizes[k]`, one after another."""
    bounds = starts(sizes)
    return np.arange(bounds[-1]) + np.repeat(first - bounds[:-1], sizes)


def vocabulary(ranks: Ranks) -> Points:
    """Return the values of the categorical columns."""
    sizes = ranks.columns["n_values"] * ranks.columns["categorical"]
    return Points(ranks.values[spans(ranks.columns["value_start"], sizes)], starts(sizes))


def join_points(parts: list[Points]) -> Points:
    """Put the points of consecutive chunks of columns together."""
    sizes = np.concatenate([np.diff(part.start) for part in parts])
    return Points(np.concatenate([part.values for part in parts]), starts(sizes))


def select_points(points: Points, columns: np.ndarray) -> Points:
    sizes = np.diff(points.start)[columns]
    return Points(points.values[spans(points.start[columns], sizes)], starts(sizes))


def replace_points(points: Points, columns: np.ndarray, others: Points) -> Points:
    """Return the points with `others` in the place of some columns'."""
    n_columns = len(points.start) - 1
    places = np.arange(n_columns)
    places[columns] = n_columns + np.arange(len(columns))
    return others if len(columns) == n_columns else select_points(join_points([points, others]), places)


def merge_points(first: Points, second: Points) -> Points:
    """Combine the points of the same columns, where each column has points in at most one of the two."""
    start = starts(np.diff(first.start) + np.diff(second.start))
    values = np.empty(start[-1])
    for part in (first, second):
        values[spans(start[:-1], np.diff(part.start))] = part.values[part.start[0] : part.start[-1]]
    return Points(values, start)


def against(ranks: Ranks, points: Points, modes: np.ndarray) -> Ranks:
    """Recode columns by a fitted model's points, in the modes of `locate`.

    A recoded column's `n_values` counts its categories or intervals, and its `values` no longer apply.
    """
    if (modes == AS_IS).all():
        return ranks
    places, columns = np.empty(len(ranks.values), np.int32), ranks.columns.copy()
    locate(ranks, points, modes.astype(np.int64), places)
    n_values = np.where(modes == AS_IS, columns["n_values"], np.diff(points.start) + (modes == BY_INTERVAL))
    codes, defaults = np.empty_like(ranks.codes), np.empty(len(columns), np.int64)
    recode(ranks, places, n_values, codes, defaults)
    columns["n_values"], columns["default"] = n_values, defaults
    columns["has_missing"] |= modes == BY_VALUE  # a value outside the vocabulary is one
    return ranks._replace(columns=columns, codes=codes)


def listed_entries(ranks: Ranks, background: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the row, column and code of every cell whose code is not its column's `background`, column by column."""
    info = ranks.columns
    columns = np.repeat(np.arange(len(info)), info["size"])
    rows, codes = spans(np.zeros(len(info), np.int64), info["size"]), ranks.codes.astype(np.int64)
    rows[(info["default"] >= 0)[columns]] = ranks.rows
    parts = [(rows, columns, codes)]
    for j in np.flatnonzero((info["default"] >= 0) & (info["default"] != background)):
        unlisted = np.delete(np.arange(ranks.n_rows), rows[info["start"][j] :][: info["size"][j]])
        parts.append((unlisted, np.full(len(unlisted), j), np.full(len(unlisted), info["default"][j])))
    if len(parts) > 1:
        rows, columns, codes = (np.concatenate(part) for part in zip(*parts, strict=True))
    kept = np.flatnonzero(codes != background[columns])
    if len(parts) > 1:
        kept = kept[np.argsort(columns[kept], kind="stable")]
    return rows[kept], columns[kept], codes[kept]
