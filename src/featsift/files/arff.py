"""Weka's ARFF format, dense and sparse.

We read the header, and rewrite each unusual row as plain comma-separated tokens; pandas splits and converts the rows.
A file with sparse rows becomes a sparse matrix.
Tokens keep their quotes until they are typed, since an unquoted ? is a missing value and a quoted one is a value.
"""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from featsift.files.arff_header import (
    COMMA,
    TOKEN,
    VALUE,
    ArffError,
    Attribute,
    numbered_lines,
    read_header,
    tokens_of,
    unquote,
)
from featsift.files.declared import Declared
from featsift.files.limits import check_shape
from featsift.table.names import nearest

_WORDS = re.compile(r"[^\s,{}%'\"][^\t,{}%]*+")  # a value with spaces and no quotes, which Weka would split
# Before 3.1, pandas' default conversion drops all digits after the 17th, leading zeros included.
_EXACT: dict[str, Any] = (
    {} if tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1) else {"float_precision": "round_trip"}
)


def parse_arff(content: bytes) -> Declared:
    """The table of an ARFF file in UTF-8. Nominal attributes keep their declared values, in that order."""
    lines = numbered_lines(content)
    attributes = read_header(lines)
    numbered = list(lines)
    if any(line.startswith("{") for _, line in numbered):
        return _sparse_table(numbered, attributes)
    check_shape(len(numbered), len(attributes))
    line_numbers = [number for number, _ in numbered]
    rows = "\n".join(_plain_row(line, number, len(attributes)) for number, line in numbered).encode()
    del numbered
    try:
        tokens = _split(rows, attributes, numbers="float64")
    except ValueError:  # a number is quoted, or is none: look at each
        tokens = _split(rows, attributes, numbers="object")
    columns = {}
    for j, (each, (_, column)) in enumerate(zip(attributes, tokens.items(), strict=True)):
        columns[each.name] = _typed(column.to_numpy(), attributes, np.broadcast_to(j, len(column)), line_numbers, each)
    return Declared.from_frame(pd.DataFrame(columns, copy=False))


def _plain_row(line: str, number: int, width: int) -> str:
    """A row as one token for each attribute, with commas between them and nowhere else."""
    is_plain = line.count(",") == width - 1 and "{" not in line and "%" not in line and not line.endswith(",")
    if is_plain and not (("'" in line or '"' in line) and any("," in token for token in TOKEN.findall(line))):
        return line
    return ",".join(_cells(line, number, width)[1])


def _cells(line: str, number: int, width: int) -> tuple[Sequence[int], list[str]]:
    """The numbers of the attributes that a row gives, and its tokens for them."""
    tokens = [token.replace(",", COMMA) for token in tokens_of(line, number)]
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        raise ArffError(
            number, "the row has a weight, which we do not read. Give the weights an attribute of their own."
        )
    if tokens[:1] == ["{"]:
        return _sparse_places(tokens, number, width), tokens[2:-1:2]
    if len(tokens) != width:
        hint = " A value with a space needs quotes." if len(tokens) > width and " " in line else ""
        raise ArffError(number, f"the row has {len(tokens)} values, and the header declares {width}.{hint}")
    return range(width), tokens


def _sparse_places(tokens: list[str], number: int, width: int) -> list[int]:
    if tokens[-1] != "}" or len(tokens) % 2:
        raise ArffError(number, "a sparse row is {index value, index value, ...}.")
    places = [-1]
    for index in tokens[1:-1:2]:
        if not (index.isdecimal() and len(index) < 10 and places[-1] < int(index) < width):
            raise ArffError(number, f"the index {index[:20]} must rise along the row, from 0 to {width - 1}.")
        places.append(int(index))
    return places[1:]


def _sparse_table(numbered: list[tuple[int, str]], attributes: list[Attribute]) -> Declared:
    """A row omits zeros and first declared values, so that numbers and nominal codes fit one sparse matrix."""
    n_rows, n_sparse = len(numbered), sum(each.kind in ("numeric", "nominal") for each in attributes)
    check_shape(n_rows, len(attributes), n_sparse)
    cells = [_cells(line, number, len(attributes)) for number, line in numbered]
    rows = np.repeat(np.arange(n_rows), [len(given) for _, given in cells])
    places = np.array([place for given, _ in cells for place in given], np.intp)
    tokens = np.array([token for _, given in cells for token in given], object)
    line_numbers = np.array([number for number, _ in numbered])[rows]
    del cells

    alike = defaultdict(list)  # thousands of words share one declaration, and are typed together
    for j, each in enumerate(attributes):
        alike[each._replace(name="") if each.kind in ("numeric", "nominal") else each].append(j)
    cells_of = np.split(np.argsort(places, kind="stable"), np.bincount(places, minlength=len(attributes)).cumsum())
    numbers, dense = np.zeros(len(tokens)), {}
    for declaration, columns in alike.items():
        own = np.concatenate([cells_of[j] for j in columns])
        values = _typed(tokens[own], attributes, places[own], line_numbers[own], declaration)
        if declaration.kind == "numeric":
            numbers[own] = values
        elif declaration.kind == "nominal":
            numbers[own] = np.where(values.codes < 0, np.nan, values.codes)
        else:
            dense[declaration.name] = pd.Series(values, rows[own]).reindex(range(n_rows))
    matrix = csr_array((numbers, (rows, places)), shape=(n_rows, len(attributes)))
    matrix.eliminate_zeros()
    return Declared(
        [each.name for each in attributes],
        pd.RangeIndex(n_rows),
        dense,
        matrix,
        positions={each.name: j for j, each in enumerate(attributes) if each.name not in dense},
        categories={each.name: each.values for each in attributes if each.kind == "nominal"},
    )


def _split(rows: bytes, attributes: list[Attribute], numbers: str) -> pd.DataFrame:
    dtypes = {j: numbers if each.kind == "numeric" else "object" for j, each in enumerate(attributes)}
    if not rows:
        return pd.DataFrame(columns=list(dtypes)).astype(dtypes)
    return pd.read_csv(
        io.BytesIO(b"\n" + rows),  # after the line break, no byte-order mark is looked for
        names=list(dtypes),
        dtype=dtypes,
        quoting=csv.QUOTE_NONE,
        skipinitialspace=True,
        na_values=["?"],
        keep_default_na=False,
        low_memory=False,
        **_EXACT,
    )


def _typed(
    tokens: np.ndarray, attributes: list[Attribute], places: np.ndarray, line_numbers: Any, declaration: Attribute
) -> Any:
    """Tokens as values of the declared type. Each token's place among the attributes, and line, are for errors."""
    if tokens.dtype == "float64":
        return tokens
    codes, distinct = pd.factorize(tokens)
    distinct = [token.strip(" \t\v\f") for token in distinct]
    kind = declaration.kind
    words = [_word(token, spaces=kind != "string") for token in distinct]
    if kind == "numeric":
        values = pd.Series([_number(word) for word in words], dtype="float64").array
    elif kind == "date":
        values = (
            pd.to_datetime(words, format=declaration.date_format, errors="coerce", utc=True).tz_localize(None).array
        )
    else:
        declared = declaration.values if kind == "nominal" else sorted({w for w in words if w is not None})
        categories = pd.Index(declared, dtype="str")
        values = pd.Categorical.from_codes(categories.get_indexer(words), categories)
    missing = ("?", "NaN") if kind == "numeric" else ("?",)
    if faulty := [code for code in np.flatnonzero(values.isna()) if distinct[code] not in missing]:
        at = np.isin(codes, faulty).argmax()
        word = words[codes[at]] or distinct[codes[at]]
        problem = f"{word[:40]!r} is no value of the {kind} attribute {attributes[places[at]].name!r}."
        raise ArffError(int(line_numbers[at]), problem + nearest(word[:40], declaration.values))
    return values.take(codes, allow_fill=True)


def _word(token: str, spaces: bool) -> str | None:
    is_value = VALUE.fullmatch(token) or (spaces and _WORDS.fullmatch(token))
    return unquote(token) if is_value and token != "?" else None


def _number(word: str | None) -> float:
    try:
        return float(word) if word and "_" not in word else np.nan
    except ValueError:
        return np.nan
