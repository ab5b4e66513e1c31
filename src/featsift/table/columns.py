"""Encoding a DataFrame's columns of text, categories, dates and nullable numbers."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from featsift.table.frames import plain_column, seconds_since_1970
from featsift.table.store import Schema

MOST_NUMBERS_AMONG_WORDS = 10  # as in "1, 2, 3, more"
CELLS_AT_ONCE = 1 << 18


def encode_columns(frame: pd.DataFrame, numbers: list[int], schema: Schema, learn: bool) -> dict[int, np.ndarray]:
    """Return the codes or the values of each column, under its number. With `learn`, fill in the schema on the way."""
    lines, width, encode_one = {}, CELLS_AT_ONCE // len(frame), _learn_column if learn else _match_column
    text: dict[Any, list] = defaultdict(list)
    for j, (_, column) in zip(numbers, frame.items(), strict=True):
        kind = column.dtype
        is_usual = isinstance(kind, pd.CategoricalDtype | pd.StringDtype)
        if not (is_usual or (kind.type is np.object_ and isinstance(column.array[0], str))):
            column = plain_column(column)
            kind = column.dtype
        if (
            width > 1
            and (kind.type is np.object_ or isinstance(kind, pd.StringDtype))
            and (learn or j in schema.categories)
        ):
            text[kind].append((j, _cells(column)))
        else:
            lines[j] = encode_one(column, j, schema)
    for kind, own in text.items():
        for first in range(0, len(own), width):
            arrays = dict(own[first : first + width])
            lines |= _encode_together(arrays, schema, learn) or {
                j: encode_one(pd.Series(cells, dtype=kind, copy=False), j, schema) for j, cells in arrays.items()
            }
    return lines


def _cells(column: pd.Series) -> Any:
    return column.to_numpy() if column.dtype == object else column.array


def _factorize(values: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return codes and values, past pandas' wrapping of them in an Index, which costs more than a short column."""
    codes, seen = pd.factorize(values) if isinstance(values, np.ndarray) else values.factorize()
    return codes, np.asarray(seen, dtype=object)


def _with_missing(places: np.ndarray, n_places: int) -> np.ndarray:
    """Return each code's place, and -1 for the code -1, in the smallest type that holds them."""
    return np.append(places, -1).astype(np.min_scalar_type(-n_places - 1))


def _learn_column(column: pd.Series, j: int, schema: Schema) -> np.ndarray:
    values = column.array
    if isinstance(values, pd.Categorical):
        schema.declared[j], schema.ordered[j] = len(values.categories), values.ordered
        schema.categorical[j], schema.categories[j] = True, values.categories
        return values.codes
    kind = infer_dtype(_cells(column), skipna=True)
    schema.categorical[j] = kind == "boolean"
    word = next((value for value in column if isinstance(value, str)), None) if kind.startswith("mixed") else None
    if word is None and kind not in ("string", "bytes", "empty"):
        return _numbers(column, j, schema)
    codes, seen = _factorize(_cells(column))
    if word is not None and sum(not isinstance(value, str) for value in seen) > MOST_NUMBERS_AMONG_WORDS:
        raise ValueError(
            f"Column {schema.names[j]!r} has the word {word!r} among numbers. "
            "Replace it by NaN for a missing value, or make the column a Categorical if the numbers are codes."
        )
    order = np.argsort(seen if kind == "string" else seen.astype(str), kind="stable")
    schema.categorical[j], schema.ordered[j], schema.categories[j] = True, False, pd.Index(seen[order], dtype=object)
    return _with_missing(np.argsort(order), len(order))[codes]


def _match_column(column: pd.Series, j: int, schema: Schema) -> np.ndarray:
    if j not in schema.categories:
        return _numbers(column, j, schema)
    known, values = schema.categories[j], column.array
    codes, seen = (
        (values.codes, values.categories) if isinstance(values, pd.Categorical) else _factorize(_cells(column))
    )
    if seen is known:
        return codes
    places = known.get_indexer(seen if isinstance(seen, pd.Index) else pd.Index(seen, dtype=object))
    return _with_missing(places, len(known))[codes]


def _numbers(column: pd.Series, j: int, schema: Schema) -> np.ndarray:
    """Return a column as float64. Dates count seconds."""
    kind = infer_dtype(column, skipna=True)
    if column.dtype.kind == "M":
        return seconds_since_1970(column)
    if kind == "complex":
        raise ValueError(f"Complex data not supported: column {schema.names[j]!r}.")
    try:
        return (column.astype(object) if kind == "categorical" else column).to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise type(error)(f"Column {schema.names[j]!r} should hold numbers: {error}") from error


def _encode_together(arrays: dict[int, Any], schema: Schema, learn: bool) -> dict[int, np.ndarray]:
    """Return the codes of text columns of one dtype if they share a few words, as genotypes do, or else nothing.

    The result is that of `_learn_column` or `_match_column`, without pandas' cost for each of many short columns.
    """
    columns, parts = list(arrays), list(arrays.values())
    # Despite its name, the second is part of pandas' documented ExtensionArray interface.
    joined = np.concatenate(parts) if isinstance(parts[0], np.ndarray) else parts[0]._concat_same_type(parts)
    try:
        codes, seen = _factorize(joined)
    except TypeError:  # a cell holds a list or the like, and its column will say so
        return {}
    if len(seen) > len(parts[0]) or infer_dtype(seen) != "string":
        return {}
    codes = codes.reshape(len(parts), -1)
    places = _learn_words(codes, seen, columns, schema) if learn else _match_words(seen, columns, schema)
    return {j: own[line] for j, line, own in zip(columns, codes, places, strict=True)}


def _learn_words(codes: np.ndarray, seen: np.ndarray, columns: list[int], schema: Schema) -> Iterator[np.ndarray]:
    """Give each column its categories, and yield the place among them of each word that was seen."""
    order, present = np.argsort(seen), np.zeros((len(columns), len(seen) + 1), bool)
    np.put_along_axis(present, codes, True, axis=1)
    schema.categorical[columns], schema.ordered[columns] = True, False

    @functools.cache
    def vocabulary(mask: bytes) -> tuple[pd.Index, np.ndarray]:
        used, places = order[np.frombuffer(mask, bool)[order]], np.zeros(len(seen), np.int64)
        places[used] = np.arange(len(used))
        return pd.Index(seen[used], dtype=object), _with_missing(places, len(used))

    for j, mask in zip(columns, present, strict=True):
        schema.categories[j], places = vocabulary(mask.tobytes())
        yield places


def _match_words(seen: np.ndarray, columns: list[int], schema: Schema) -> Iterator[np.ndarray]:
    words, found = pd.Index(seen, dtype=object), {}
    for known in map(schema.categories.__getitem__, columns):
        if id(known) not in found:
            found[id(known)] = _with_missing(known.get_indexer(words), len(known))
        yield found[id(known)]
