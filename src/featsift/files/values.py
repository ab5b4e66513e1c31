"""Columns of text become numbers, dates or categories. Each distinct text is looked at once."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from featsift.files.dates import clock_seconds, date_readings, looks_like_date
from featsift.files.words import MISSING, MISSING_NUMBER, is_bound, is_number, listing, to_number
from featsift.table.frames import EXACT_INTEGERS

_CODE = re.compile(r"\d+(?:[eE]\d+)?")


@dataclass
class TextParser:
    """Types the text columns of one table. What it decides on doubtful ones goes into `notes`."""

    notes: list[str]
    places: Any  # for each row, where the user finds it
    axis: str  # what `places` counts
    missing: Collection[str]  # the user's words for a missing value
    decimal: str | None  # the table's decimal mark, if it is known
    decimal_given: bool  # whether the user gave that mark

    def __post_init__(self) -> None:
        self.missing = MISSING | set(self.missing)

    def is_missing_number(self, text: str) -> bool:
        """Whether a text stands for a missing value in a column of numbers."""
        return text in self.missing or text.lower() in MISSING_NUMBER

    def column(self, name: str, texts: list[str], codes: np.ndarray, kind: str | None = None) -> Any:
        """The values of the column `texts[codes]`. `kind` is "number", "category", "date", or None to go by them."""
        known = [i for i, text in enumerate(texts) if not self.is_missing_number(text)]
        words = [i for i in known if not is_number(texts[i])]
        if kind == "category":
            return self._categories(name, texts, codes, among_numbers=bool(known) and not words)
        if kind != "number" and known and looks_like_date(texts[known[0]]):
            dates = self._dates(name, texts, known)
            if dates is not None:
                return dates.take(codes)
        if kind == "date" and not known:
            return np.full(len(codes), "NaT", "datetime64[us]")
        if kind == "date":
            raise ValueError(f"column {name!r} must hold dates, as in the training file. Write them as 2024-01-31.")
        if not words:
            if kind is None and self._are_codes(name, [texts[i] for i in known]):
                return self._categories(name, texts, codes, among_numbers=True)
            return self._numbers(name, texts, known, codes)
        if (seconds := clock_seconds([texts[i] for i in known])) is not None:
            self.notes.append(f"Column {name!r} holds times such as {texts[known[0]]!r}, and is read as seconds.")
            return pd.Series(seconds, known).reindex(range(len(texts))).to_numpy()[codes]
        if kind == "number" or len(words) < len(known):
            self._check_mixture(name, texts, known, words, codes, kind)
        return self._categories(name, texts, codes, among_numbers=False)

    def _are_codes(self, name: str, cells: list[str]) -> bool:
        """Whether digits would lose something as numbers: long ids, 01882 beside 1882, or 1E2 beside 10E1."""
        digits = [cell.removeprefix("-") for cell in cells]
        if not all(map(_CODE.fullmatch, digits)):
            return False
        first_spelling: dict[float, str] = {}
        for cell, unsigned in zip(cells, digits, strict=True):
            number = float(cell)
            other = first_spelling.setdefault(number, cell)
            if np.isinf(number) or (abs(number) >= EXACT_INTEGERS and unsigned.isdigit() and int(cell) != number):
                why = f"{cell[:60]!r} is too long for a number"
            elif other != cell and {other, cell} != {"0", "-0"}:
                why = f"{other[:60]!r} and {cell[:60]!r} would be one number"
            else:
                continue
            self.notes.append(f"Column {name!r} is read as categories, since {why}.")
            return True
        return False

    def _numbers(self, name: str, texts: list[str], known: list[int], codes: np.ndarray) -> np.ndarray:
        readings = {mark: [to_number(texts[i], mark) for i in known] for mark in ".,"}
        possible = [
            mark for mark in ((self.decimal or "") if self.decimal_given else ".,") if None not in readings[mark]
        ]
        if not possible:
            mark = self.decimal or "."
            at = known[readings[mark].index(None)]
            raise ValueError(
                f"{self._place(name, codes, at)}: {texts[at]!r} is not a number with the decimal mark {mark!r}. "
                "Write the column's numbers in one way, or name it with `categorical`."
            )
        if len(possible) == 2 and self.decimal is None and readings["."] != readings[","]:
            at = next(i for i, point, comma in zip(known, *readings.values(), strict=True) if point != comma)
            raise ValueError(
                f"{self._place(name, codes, at)}: {texts[at]!r} may have a decimal mark or a thousands mark, "
                "and nothing else in the file tells which. Set `decimal` to '.' or ','."
            )
        mark = self.decimal if self.decimal in possible else possible[0]
        if mark != (self.decimal or mark):
            self.notes.append(f"Column {name!r} was read with the decimal mark {mark!r}, unlike the others.")
        numbers = np.full(len(texts), np.nan)
        numbers[known] = readings[mark]
        return numbers[codes]

    def _dates(self, name: str, texts: list[str], known: list[int]) -> Any:
        """Dates, if just one order of day and month fits them all."""
        cells = [texts[i] for i in known]
        readings = date_readings(cells)
        if len(readings) == 1:
            return readings[0].set_axis(known).reindex(range(len(texts))).array
        why = "may have the day or the month first" if readings else "are not all dates of one form"
        self.notes.append(
            f"The values of column {name!r} ({listing(cells, 1)}) {why}, so they are categories. "
            "Write them as 2024-01-31 to have them read as dates."
        )
        return None

    def _check_mixture(
        self, name: str, texts: list[str], known: list[int], words: list[int], codes: np.ndarray, kind: str | None
    ) -> None:
        """Numbers and words in one column: codes such as ticket numbers or 1, 2, 3+, or else a mistake."""
        counts = np.bincount(codes)
        share = counts[words].sum() / counts[known].sum()
        is_scale = len(known) <= 10 and all(counts[i] > 1 and re.search(r"\d", texts[i]) for i in words)
        n_kinds = len({"<" if is_bound(texts[i]) else texts[i] for i in words})
        is_stray = share <= 0.1 or (n_kinds <= 3 and (share <= 0.5 or len(known) - len(words) > 10))
        if kind == "number" or (is_stray and not is_scale):
            word, row = texts[words[0]], int(np.argmax(codes == words[0]))
            raise ValueError(
                f"{self._place(name, codes, words[0])}: {word[:60]!r} stands among numbers. If it means that there "
                "is no value, name it with `missing`; if the column holds codes, name the column with `categorical`."
                + (" If this row holds units or a second header, delete it." if row == 0 else "")
            )
        shown = listing([texts[i] for i in words])
        self.notes.append(f"Column {name!r} holds both numbers and words ({shown}), and is read as categories.")

    def _categories(self, name: str, texts: list[str], codes: np.ndarray, among_numbers: bool) -> pd.Categorical:
        if among_numbers:
            texts = ["" if text.lower() in MISSING_NUMBER else re.sub(r"^(-?\d+)\.0$", r"\1", text) for text in texts]
        values = sorted(set(texts).difference(self.missing))
        if among_numbers:
            values.sort(key=lambda text: to_number(text, self.decimal or ".") or 0)
        elif len(values) <= 1000:
            self._note_doubts(name, values)
        position = {value: code for code, value in enumerate(values)}
        recoded = np.array([position.get(text, -1) for text in texts], np.int32)[codes]
        return pd.Categorical.from_codes(recoded, dtype=_dtype(tuple(values)), validate=False)

    def _note_doubts(self, name: str, values: list[str]) -> None:
        spellings: dict[str, list[str]] = {}
        for value in values:
            plain = unicodedata.normalize("NFKC", value).casefold().rstrip(".").replace("’", "'").replace("–", "-")
            spellings.setdefault(plain, []).append(value)
        if alike := next((each for each in spellings.values() if len(each) > 1), None):
            self.notes.append(f"In column {name!r}, {listing(alike)} look alike, and are different categories.")
        if missing_like := [value for value in values if value.lower() in ("na", "nan", "n/a", "null")]:
            self.notes.append(
                f"In column {name!r}, {listing(missing_like)} is a category. If it means that there is no value, "
                "name it with `missing`."
            )

    def _place(self, name: str, codes: np.ndarray, code: int) -> str:
        return f"column {name!r}, {self.axis} {self.places[np.argmax(codes == code)]}"


@lru_cache(maxsize=64)
def _small_dtype(values: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(values, dtype="str"))


def _dtype(values: tuple[str, ...]) -> pd.CategoricalDtype:
    """Thousands of columns of genotypes share a few types, which are slow to make."""
    return (_small_dtype if len(values) < 100 else _small_dtype.__wrapped__)(values)
