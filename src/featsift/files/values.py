"""Columns of text become numbers, dates or categories."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from featsift.files.grid import Grid, pa, pc
from featsift.files.words import GAPS, NUMBER_GAPS, decimal_marks, is_number, listing, tidy, to_number

_DATE = re.compile(r"\d{4}([-/])\d\d?\1\d\d?|\d\d?([-/. ])(\d\d?|[A-Za-z]{3})\2\d{4}")
_DAYS = ["%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%d %b %Y", "%d-%b-%Y"]
_TIMES = ["", " %H:%M", " %H:%M:%S"]
_SAMPLE = 4000  # cells from which the file's decimal mark is told


class Typist:
    """Types the columns of one grid. What it decides on doubtful ones goes into the grid's notes."""

    def __init__(self, grid: Grid, missing: Collection[str], decimal: str | None) -> None:
        self.grid, self.told = grid, decimal is not None
        self.gaps = GAPS | set(missing)
        self.decimal = decimal or self._usual_decimal()
        spelt = {case(gap) for gap in NUMBER_GAPS for case in (str.lower, str.upper, str.title)}
        self._blank_out = pc.SetLookupOptions(pa.array([*self.gaps, *spelt]))
        self._no_text = pa.scalar(None, pa.string())

    def _usual_decimal(self) -> str | None:
        """The mark that a sample of the cells allows alone. With no evidence, a point, unless semicolons separate."""
        columns = self.grid.columns[:: 1 + len(self.grid.columns) // 200]
        cells = {cell.strip() for column in columns for cell in column[: _SAMPLE // len(columns)].to_pylist()}
        evidence = [decimal_marks(cell) for cell in cells]
        if evidence.count(",") > evidence.count("."):
            return ","
        return "." if "." in evidence else None

    def column(self, name: str, cells: Any, kind: str | None = None) -> Any:
        """The values of a column. `kind` is "number", "category" or "date", or None to go by the cells."""
        if kind in (None, "number") and (numbers := self._plain_numbers(cells)) is not None:
            return numbers
        encoded = cells.dictionary_encode()
        codes, texts = encoded.indices.to_numpy(), [tidy(text) for text in encoded.dictionary.to_pylist()]
        known = [i for i, text in enumerate(texts) if text not in self.gaps and text.lower() not in NUMBER_GAPS]
        words = [i for i in known if not is_number(texts[i])]
        if kind == "category":
            return self._categories(name, texts, codes, among_numbers=bool(known) and not words)
        if kind != "number" and known and _DATE.match(texts[known[0]]):
            dates = self._dates(name, texts, known)
            if dates is not None:
                return dates.take(codes)
        if kind == "date" and known:
            raise ValueError(f"column {name!r} must hold dates, as in the training file. Write them as 2024-01-31.")
        if not words:
            return self._numbers(name, texts, known, codes)
        if kind == "number" or len(words) < len(known):
            self._check_mixture(name, texts, known, words, codes, kind)
        return self._categories(name, texts, codes, among_numbers=False)

    def _plain_numbers(self, cells: Any) -> np.ndarray | None:
        """The quick way, for numbers as programs write them. A failing cast is slow, so a few cells are tried first."""
        first = cells[0].as_py().strip()
        if first[:1].isalpha() and first not in self.gaps and first.lower() not in NUMBER_GAPS:
            return None
        if self.decimal == "," or (self.decimal is None and self.grid.delimiter == ";"):
            if b"." in _bytes_of(cells):
                return None
            cells = pc.replace_substring(cells, ",", ".") if self.decimal else cells
        numbers = _cast(cells) if len(cells) < 1000 else None
        if numbers is None:
            cells = pc.ascii_trim_whitespace(cells)
            cells = pc.if_else(pc.is_in(cells, options=self._blank_out), self._no_text, cells)
            numbers = None if _cast(cells[:100]) is None else _cast(cells)
        return numbers

    def _numbers(self, name: str, texts: list[str], known: list[int], codes: np.ndarray) -> np.ndarray:
        readings = {mark: [to_number(texts[i], mark) for i in known] for mark in ".,"}
        possible = [mark for mark in ((self.decimal or "") if self.told else ".,") if None not in readings[mark]]
        if not possible:
            mark = self.decimal or "."
            at = known[readings[mark].index(None)]
            raise ValueError(
                f"{self._place(name, codes, at)}: {texts[at]!r} is not a number with the decimal mark {mark!r}. "
                "Write the column's numbers in one way, or list it under `categorical`."
            )
        if len(possible) == 2 and self.decimal is None and readings["."] != readings[","]:
            at = next(i for i, point, comma in zip(known, *readings.values(), strict=True) if point != comma)
            raise ValueError(
                f"{self._place(name, codes, at)}: {texts[at]!r} may have a decimal mark or a thousands mark, "
                "and nothing else in the file tells which. Set `decimal` to '.' or ','."
            )
        mark = self.decimal if self.decimal in possible else possible[0]
        if mark != (self.decimal or mark):
            self.grid.notes.append(f"Column {name!r} was read with the decimal mark {mark!r}, unlike the others.")
        numbers = np.full(len(texts), np.nan)
        numbers[known] = readings[mark]
        return numbers[codes]

    def _dates(self, name: str, texts: list[str], known: list[int]) -> Any:
        """Dates, if just one order of day and month fits them all."""
        cells = pd.Series([texts[i] for i in known], known)
        readings: list[pd.Series] = []
        for form in ["ISO8601", *(day + time for day in _DAYS for time in _TIMES)]:
            if pd.to_datetime(cells[:1], format=form, errors="coerce", utc=True).notna().all():
                dates = pd.to_datetime(cells, format=form, errors="coerce", utc=True).dt.tz_localize(None)
                if dates.notna().all() and not any(dates.equals(other) for other in readings):
                    readings.append(dates)
        if len(readings) == 1:
            return readings[0].reindex(range(len(texts))).array
        why = "may have the day or the month first" if readings else "are not all dates of one form"
        self.grid.notes.append(
            f"The values of column {name!r} ({listing(cells.tolist(), 1)}) {why}, so they are categories. "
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
        is_stray = share <= 0.1 or (len(words) <= 3 and (share <= 0.5 or len(known) - len(words) > 10))
        if kind == "number" or (is_stray and not is_scale):
            word, row = texts[words[0]], int(np.argmax(codes == words[0]))
            raise ValueError(
                f"{self._place(name, codes, words[0])}: {word[:60]!r} stands among numbers. If it means that there "
                "is no value, list it under `missing`; if the column holds codes, list the column under `categorical`."
                + (" If this row holds units or a second header, delete it." if row == 0 else "")
            )
        shown = listing([texts[i] for i in words])
        self.grid.notes.append(f"Column {name!r} holds both numbers and words ({shown}), and is read as categories.")

    def _categories(self, name: str, texts: list[str], codes: np.ndarray, among_numbers: bool) -> pd.Categorical:
        if among_numbers:
            texts = ["" if text.lower() in NUMBER_GAPS else re.sub(r"^(-?\d+)\.0$", r"\1", text) for text in texts]
        values = sorted(set(texts) - self.gaps)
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
            self.grid.notes.append(f"In column {name!r}, {listing(alike)} look alike, and are different categories.")
        if gap_like := [value for value in values if value.lower() in ("na", "nan", "n/a", "null")]:
            self.grid.notes.append(
                f"In column {name!r}, {listing(gap_like)} is a category. If it is a gap, list it under `missing`."
            )

    def _place(self, name: str, codes: np.ndarray, code: int) -> str:
        return f"column {name!r}, {self.grid.axis} {self.grid.places[np.argmax(codes == code)]}"


@lru_cache(maxsize=64)
def _small_dtype(values: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index(values, dtype="str"))


def _dtype(values: tuple[str, ...]) -> pd.CategoricalDtype:
    """Thousands of columns of genotypes share a few types, which are slow to make."""
    return (_small_dtype if len(values) < 100 else _small_dtype.__wrapped__)(values)


def _bytes_of(cells: Any) -> bytes:
    """The characters of all the cells, end to end."""
    _, offsets, characters = cells.buffers()
    start, end = np.frombuffer(offsets, np.int32)[[cells.offset, cells.offset + len(cells)]]
    return characters[start:end].to_pybytes()


def _cast(cells: Any) -> np.ndarray | None:
    try:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
