"""Weka's ARFF format, dense and sparse.

We read the header, and rewrite each unusual row as plain comma-separated tokens; pandas splits and converts the rows.
Tokens keep their quotes until they are typed, since a bare ? is a gap and a quoted one is a value.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csc_array

from featsift.files.limits import WAY_OUT, check_shape
from featsift.table.names import nearest

_VALUE = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}%'"][^\s,{}%]*+""", re.ASCII)
_TOKEN = re.compile(rf"""{_VALUE.pattern}|%.*|[{{}}'"]""", re.ASCII)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_COMMA = "\x1f"  # stands for a comma inside quotes, until the rows are split; no text file has it
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "string", "date": "date"}
_DATE_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"},
    **{"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S", "SSS": "%f", "a": "%p"},
    **{"EEEE": "%A", "EEE": "%a", "Z": "%z", "X": "%z", "XXX": "%z", "z": "%Z", "%": "%%"},
}
_KEEP_SPARSE = (
    "In Python, read_table(path, sparse=True) keeps the attributes that are declared numeric sparse, and every "
    "selector takes them. For a study, select there first, and save the columns that you keep."
)


class Attribute(NamedTuple):
    """One declaration of the header."""

    name: str
    kind: str  # numeric, nominal, string or date
    values: tuple[str, ...] = ()
    date_format: str = "ISO8601"


class ArffError(ValueError):
    """A fault in an ARFF file, with its line."""

    def __init__(self, line: int, problem: str) -> None:
        super().__init__(line, problem)

    def __str__(self) -> str:
        return "line {}: {}".format(*self.args)


def parse_arff(content: bytes, sparse: bool = False) -> pd.DataFrame:
    """The table of an ARFF file in UTF-8. Nominal attributes are Categorical, in their declared order.

    With `sparse`, numeric attributes become sparse columns, and their omitted zeros are never written out.
    """
    lines = _lines(content)
    attributes = _read_header(lines)
    numbered = list(lines)
    n_sparse = sum(each.kind == "numeric" for each in attributes) if sparse else 0
    has_sparse_rows = any(line.startswith("{") for _, line in numbered)
    check_shape(len(numbered), len(attributes), n_sparse, _KEEP_SPARSE if has_sparse_rows else WAY_OUT)
    if sparse:
        return pd.DataFrame(dict(_sparse_columns(numbered, attributes)), copy=False)
    line_numbers = [number for number, _ in numbered]
    omitted = [_omitted(attribute) for attribute in attributes]
    rows = "\n".join(_plain_row(line, number, omitted) for number, line in numbered).encode()
    del numbered
    try:
        tokens = _split(rows, attributes, numbers="float64")
    except ValueError:  # a number is quoted, or is none: look at each
        tokens = _split(rows, attributes, numbers="object")
    columns = zip(attributes, tokens.items(), strict=True)
    return pd.DataFrame({each.name: _typed(column, each, line_numbers) for each, (_, column) in columns})


def _lines(content: bytes) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments. Comments may be in any encoding."""
    for number, raw in enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), start=1):
        if (line := raw.strip()) and not line.startswith(b"%"):
            try:
                text = line.decode()
            except UnicodeDecodeError:
                text = "\0"
            if "\0" in text or _COMMA in text:
                raise ArffError(number, "this is not UTF-8 text. Save the file as UTF-8.")
            yield number, text


def _tokens(line: str, number: int) -> list[str]:
    tokens = _TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise ArffError(number, "a quote is opened and never closed.")
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1]).replace(_COMMA, ",")


def _read_header(lines: Iterator[tuple[int, str]]) -> list[Attribute]:
    attributes: dict[str, Attribute] = {}
    number = 1
    for number, line in lines:
        if line.lower().startswith("@relation"):
            continue
        keyword, *rest = _tokens(line, number) or [line]
        if keyword.lower() == "@data" and attributes and not rest:
            return list(attributes.values())
        if keyword.lower() != "@attribute":
            raise ArffError(number, f"expected @attribute, or after those @data alone, and found {line[:40]!r}.")
        attribute = _declaration(rest, number)
        if attributes.setdefault(attribute.name, attribute) is not attribute:
            raise ArffError(number, f"two attributes are named {attribute.name!r}.")
    raise ArffError(number, "the file ends before @data.")


def _declaration(tokens: list[str], number: int) -> Attribute:
    if len(tokens) < 2:
        raise ArffError(number, "an attribute needs a name and a type.")
    name, kind, rest = _unquote(tokens[0]), tokens[1].lower(), tokens[2:]
    if kind == "{":
        values = tuple(map(_unquote, rest[:-1]))
        if rest[-1:] != ["}"] or {"{", "}"} & set(rest[:-1]):
            raise ArffError(number, f"the values of {name!r} must stand between one {{ and one }}.")
        if len(set(values)) < len(values):
            raise ArffError(number, f"{name!r} declares a value twice.")
        return Attribute(name, "nominal", values)
    if kind not in _KINDS:
        raise ArffError(number, f"{name!r} has the type {kind!r}; we read numeric, string, date and {{values}}.")
    if kind == "date" and rest:
        return Attribute(name, kind, date_format=_date_format(_unquote(rest[0]), number))
    return Attribute(name, _KINDS[kind])


def _date_format(pattern: str, number: int) -> str:
    """Java's pattern for a date, as one for strptime."""

    def translate(field: re.Match[str]) -> str:
        if field[0].startswith("'"):
            return field[0][1:-1].replace("%", "%%")
        if field[0] not in _DATE_FIELDS:
            raise ArffError(number, f"we do not read {field[0]!r} in the date format {pattern!r}.")
        return _DATE_FIELDS[field[0]]

    translated = re.sub(r"'[^']*'|([A-Za-z])\1*|%", translate, pattern)
    fields = re.findall(r"%[^%]", translated.replace("%%", ""))
    if not fields or len(set(fields)) < len(fields):
        raise ArffError(number, f"the date format {pattern!r} has no field, or has one twice.")
    return translated


def _omitted(attribute: Attribute) -> str:
    """The token for a value that a sparse row leaves out: zero, or the first declared value."""
    if attribute.values:
        escaped = re.sub(r"['\\]", r"\\\g<0>", attribute.values[0]).replace("\n", r"\n").replace("\r", r"\r")
        return f"'{escaped.replace(',', _COMMA)}'"
    return "0" if attribute.kind == "numeric" else "?"


def _plain_row(line: str, number: int, omitted: list[str]) -> str:
    """A row as one token for each attribute, with commas between them and nowhere else."""
    width = len(omitted)
    if line.count(",") == width - 1 and "{" not in line and "%" not in line and not line.endswith(","):
        return line
    places, tokens = _cells(line, number, width)
    if len(tokens) == width:
        return ",".join(tokens)
    row = omitted.copy()
    for place, token in zip(places, tokens, strict=True):
        row[place] = token
    return ",".join(row)


def _cells(line: str, number: int, width: int) -> tuple[Sequence[int], list[str]]:
    """The numbers of the attributes that a row gives, and its tokens for them."""
    tokens = [token.replace(",", _COMMA) for token in _tokens(line, number)]
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        raise ArffError(number, "the row has a weight, and the estimators take no row weights. Remove the weights.")
    if tokens[:1] == ["{"]:
        return _sparse_places(tokens, number, width), tokens[2:-1:2]
    if len(tokens) != width:
        raise ArffError(number, f"the row has {len(tokens)} values, and the header declares {width}.")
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


def _sparse_columns(numbered: list[tuple[int, str]], attributes: list[Attribute]) -> Iterator[tuple[str, ArrayLike]]:
    """Each attribute's name and column, from the cells that the rows give."""
    cells = [_cells(line, number, len(attributes)) for number, line in numbered]
    line_numbers = [number for number, _ in numbered]
    rows = np.repeat(np.arange(len(cells)), [len(given) for _, given in cells])
    places = np.array([place for given, _ in cells for place in given], np.intp)
    tokens = np.array([token for _, given in cells for token in given], object)
    numbers = pd.to_numeric(tokens, errors="coerce").astype("float64")
    by_attribute = np.split(np.argsort(places, kind="stable"), np.bincount(places, minlength=len(attributes)).cumsum())
    for attribute, own in zip(attributes, by_attribute[:-1], strict=True):
        if attribute.kind != "numeric":
            column = np.full(len(cells), _omitted(attribute), object)
            column[rows[own]] = tokens[own]
            yield attribute.name, _typed(pd.Series(column, dtype=object), attribute, line_numbers)
            continue
        values = numbers[own]
        if np.isnan(values).any():  # a gap, a quoted number or a fault
            values = _typed(pd.Series(tokens[own], dtype=object), attribute, [line_numbers[row] for row in rows[own]])
        matrix = csc_array((np.asarray(values), rows[own], [0, len(own)]), shape=(len(cells), 1))
        yield attribute.name, pd.arrays.SparseArray.from_spmatrix(matrix)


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
    )


def _typed(tokens: pd.Series, attribute: Attribute, line_numbers: list[int]) -> ArrayLike:
    """A column of the declared type. Each distinct token is looked at once."""
    if tokens.dtype == "float64":
        return tokens.to_numpy()
    codes, distinct = pd.factorize(tokens.to_numpy())
    distinct = [token.strip(" \t\v\f") for token in distinct]
    words = [_unquote(token) if token != "?" and _VALUE.fullmatch(token) else None for token in distinct]
    if attribute.kind == "numeric":
        values = pd.to_numeric(pd.Index(words, dtype=object), errors="coerce").astype("float64").array
    elif attribute.kind == "date":
        values = pd.to_datetime(words, format=attribute.date_format, errors="coerce", utc=True).tz_localize(None).array
    else:
        declared = attribute.values if attribute.kind == "nominal" else sorted({w for w in words if w is not None})
        categories = pd.Index(declared, dtype="str")
        values = pd.Categorical.from_codes(categories.get_indexer(words), categories)
    gaps = ("?", "NaN") if attribute.kind == "numeric" else ("?",)
    if faulty := [code for code in np.flatnonzero(values.isna()) if distinct[code] not in gaps]:
        row = np.isin(codes, faulty).argmax()
        word = words[codes[row]] or distinct[codes[row]]
        problem = f"{word[:40]!r} is no value of the {attribute.kind} attribute {attribute.name!r}."
        raise ArffError(line_numbers[row], problem + nearest(word[:40], attribute.values))
    return values.take(codes, allow_fill=True)
