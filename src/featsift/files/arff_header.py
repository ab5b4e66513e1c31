"""The lines and tokens of an ARFF file, and the attributes that its header declares."""

import re
from collections.abc import Iterator
from typing import NamedTuple

VALUE = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}%'"][^\s,{}%]*+""", re.ASCII)
TOKEN = re.compile(rf"""{VALUE.pattern}|%.*|[{{}}'"]""", re.ASCII)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
COMMA = "\x1f"  # stands for a comma inside quotes, until the rows are split; no text file has it
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric", "string": "string", "date": "date"}
_DATE_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d", "d": "%d"},
    **{"HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "m": "%M", "ss": "%S", "s": "%S"},
    **{"SSS": "%f", "a": "%p", "EEEE": "%A", "EEE": "%a", "Z": "%z", "X": "%z", "XXX": "%z", "z": "%Z", "%": "%%"},
}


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


def numbered_lines(content: bytes) -> Iterator[tuple[int, str]]:
    """The numbered lines that are neither blank nor comments. Comments may be in any encoding."""
    for number, raw in enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), start=1):
        if (line := raw.strip()) and not line.startswith(b"%"):
            try:
                text = line.decode()
            except UnicodeDecodeError:
                text = "\0"
            if "\0" in text or COMMA in text:
                raise ArffError(number, "this is not UTF-8 text. Save the file as UTF-8.")
            yield number, text


def tokens_of(line: str, number: int) -> list[str]:
    tokens = TOKEN.findall(line)
    if "'" in tokens or '"' in tokens:
        raise ArffError(number, "a quote is opened and never closed.")
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def unquote(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1]).replace(COMMA, ",")


def read_header(lines: Iterator[tuple[int, str]]) -> list[Attribute]:
    attributes: dict[str, Attribute] = {}
    number = 1
    for number, line in lines:
        if line.lower().startswith("@relation"):
            continue
        keyword, *rest = tokens_of(line, number) or [line]
        if keyword.lower() == "@data" and attributes and not rest:
            return list(attributes.values())
        if keyword.lower() != "@attribute":
            raise ArffError(number, f"expected @attribute, or after those @data alone, and found {line[:40]!r}.")
        attribute = _declaration(rest, line, number)
        if attributes.setdefault(attribute.name, attribute) is not attribute:
            raise ArffError(number, f"two attributes are named {attribute.name!r}.")
    raise ArffError(number, "the file ends before @data.")


def _declaration(tokens: list[str], line: str, number: int) -> Attribute:
    if len(tokens) < 2:
        raise ArffError(number, "an attribute needs a name and a type.")
    name, kind, rest = unquote(tokens[0]), tokens[1].lower(), tokens[2:]
    if kind == "{":
        values = tuple(map(unquote, rest[:-1]))
        if rest[-1:] != ["}"] or {"{", "}"} & set(rest[:-1]):
            raise ArffError(number, f"the values of {name!r} must stand between one {{ and one }}.")
        between_commas = [value.strip() for value in line[line.find("{") + 1 : line.find("}")].split(",")]
        if len(between_commas) > 1 and " ".join(between_commas).split(" ") == rest[:-1]:
            values = tuple(map(unquote, between_commas))  # the same as Weka's, unless one has a space and no quotes
        if len(set(values)) < len(values):
            raise ArffError(number, f"{name!r} declares a value twice.")
        return Attribute(name, "nominal", values)
    if kind not in _KINDS:
        raise ArffError(number, f"{name!r} has the type {kind!r}; we read numeric, string, date and {{values}}.")
    if kind == "date" and rest:
        return Attribute(name, kind, date_format=_date_format(unquote(rest[0]), number))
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
