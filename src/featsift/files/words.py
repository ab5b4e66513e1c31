"""What the text of one cell means: a missing value, a number as people write it, or a word."""

import re
import unicodedata
from collections.abc import Collection, Sequence

# Missing in any column: nothing, the question mark of the UCI sets, and a spreadsheet's errors.
MISSING = frozenset(["", "?", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"])
# Missing among numbers, in any letter case. Among words they are words: NA is also North America.
MISSING_NUMBER = frozenset(["na", "nan", "n/a", "n.a.", "<na>", "#na", "null", "none", "\\n", ".", "-", "--", "–", "—"])

_AROUND = re.compile(r"(\()?([-+])? ?(?:[$€£¥] ?)?([-+])?([\d.,].*?) ?(?:[$€£¥]|(%))?(-)?(?(1)\))")
_DIGITS = {
    mark: re.compile(
        rf"(?:\d+|[1-9]\d{{0,2}}([{other} '’])(?:\d{{2,3}}\1)*\d{{3}}|(?=[{mark}]\d))(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_PLAIN = {mark: str.maketrans(mark, ".", f"{other} '’") for mark, other in (".,", ",.")}
_INFINITY = re.compile(r"[-+]?inf(inity)?", re.IGNORECASE)


def tidy(cell: str) -> str:
    """Text without the differences that nobody sees: padding, no-break spaces, and how accents are stored."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ").replace("\u200b", "").replace("\ufeff", "")
    return cell.strip()


def to_number(cell: str, decimal: str) -> float | None:
    """The number in a cell, or None. It may have thousands marks, a currency, a % sign or an accountant's minus."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell) if re.search("[\uff0b-\uff19\u2009\u202f]", cell) else cell
        cell = cell.replace("−", "-").replace("–", "-")
    if not (parts := _AROUND.fullmatch(cell)):
        return float(cell) if _INFINITY.fullmatch(cell) else None
    bracket, sign, later_sign, digits, percent, last_sign = parts.groups()
    signs = [each for each in (bracket, sign, later_sign, last_sign) if each]
    if len(signs) > 1 or not _DIGITS[decimal].fullmatch(digits):
        return None
    number = float(digits.translate(_PLAIN[decimal])) / (100 if percent else 1)
    return number if signs in ([], ["+"]) else -number


def decimal_marks(cell: str) -> str:
    """The decimal marks with which a cell is a number: both for 12 and for 1,234, and none for a word."""
    return "".join(mark for mark in ".," if to_number(cell, mark) is not None) if _may_be_number(cell) else ""


def _may_be_number(cell: str) -> bool:
    return not cell[:1].isalpha() or cell[:3].lower() == "inf"


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return bool(decimal_marks(cell))


def is_word(cell: str) -> bool:
    """Whether a cell could not stand in a column of numbers."""
    return cell not in MISSING and cell.lower() not in MISSING_NUMBER and not is_number(cell)


def listing(items: Sequence[object], most: int = 3) -> str:
    """The first few items, quoted, for a message."""
    shown = ", ".join(repr(str(item)[:60]) for item in items[:most])
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def is_bound(cell: str) -> bool:
    """Whether a cell gives a limit in place of a number, as laboratories do: <0.5, >50."""
    return cell[:1] in ("<", ">", "≤", "≥") and is_number(cell[1:].lstrip("= "))


def as_list(words: Collection[object]) -> list[str]:
    """An option's words, as the reader spells those of a file. One word may stand without a list."""
    return [tidy(str(word)) for word in ([words] if isinstance(words, str | int | float) else words)]
