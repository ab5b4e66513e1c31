"""Dates, times of day and durations, as people write them."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = re.compile(
    rf"""\d{{4}}([-/.])\d\d?\1\d\d?                 # 2024-01-31
    | (?:19|20)\d\d-(?:0[1-9]|1[0-2])$              # 2024-01
    | \d\d?([-/. ])\d\d?\2\d{{4}}                   # 31.01.2024
    | (?:\d\d?/\d\d?/|\d\d([-.])\d\d\3)\d\d\b       # 1/31/24, but no version such as 1.2.10
    | \d\d?([-/ ]?){_MONTH}\4\d\d                   # 31JAN2024
    | {_MONTH}(?:\ \d\d?,?\ |[-/ ])\d{{4}}          # Jan 31, 2024 and Dec-2015""",
    re.VERBOSE | re.IGNORECASE,
)
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_WITH_DAY = [
    *("%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%d/%b/%Y", "%d%b%Y", "%d %B %Y", "%d-%B-%Y"),
]
_DAYS = [
    *_WITH_DAY,
    *(form.replace("%Y", "%y") for form in _WITH_DAY),
    *("%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d"),
    *(month + rest for month in ("%b", "%B") for rest in (" %d, %Y", " %d %Y", "-%Y", " %Y", "/%Y")),
]
_TIMES = [" %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", ":%H:%M:%S"]
_CLOCK = re.compile(r"(?:(-?\d{1,6}) days?,? \+?)?(\d{1,6}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?(?: ?([AaPp])[Mm])?")


def looks_like_date(cell: str) -> bool:
    """Whether a cell starts as a date does."""
    return bool(_DATE.match(cell))


def date_readings(cells: list[str]) -> list[pd.Series]:
    """The different ways to read all the cells as dates of one form. There are two if day and month could swap."""
    if all(map(_ISO_DAY.fullmatch, cells)):
        with suppress(ValueError):  # NumPy reaches the year 9999, which pandas 2 does not
            return [pd.Series(np.array(cells, "datetime64[us]"))]
    forms = [day + time for day in _DAYS for time in (_TIMES if ":" in cells[0] else [""])]
    readings: list[pd.Series] = []
    for form in ["ISO8601"] * cells[0][:4].isdigit() + [form for form in forms if _fits(cells[0], form)]:
        dates = pd.to_datetime(pd.Series(cells), format=form, errors="coerce", utc=True).dt.tz_localize(None)
        if dates.notna().all() and not any((dates == other).all() for other in readings):
            readings.append(dates)
    return readings


def _fits(cell: str, form: str) -> bool:
    with suppress(ValueError):
        return bool(datetime.strptime(cell, form))
    return False


def clock_seconds(cells: list[str]) -> np.ndarray | None:
    """The seconds of times or durations such as 9:30, 1:05:59 PM or 2 days 03:00:00, or None if a cell is neither."""
    if not _CLOCK.fullmatch(cells[0]):
        return None
    found = [parts.groups() for cell in cells if (parts := _CLOCK.fullmatch(cell))]
    if len(found) < len(cells) or len({seconds is None for *_, seconds, _ in found}) > 1:
        return None  # beside 1:02:03, the cell 59:30 may be minutes or hours
    total = []
    for days, hours, minutes, seconds, half in found:
        if seconds is None and int(hours) > 24:
            return None
        hour = int(hours) % 12 + 12 * (half.lower() == "p") if half else int(hours)
        total.append(86400 * int(days or 0) + 3600 * hour + 60 * int(minutes) + float(seconds or 0))
    return np.array(total)
