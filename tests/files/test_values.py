"""Different values stay different, and dates and durations are no categories."""

import csv
from datetime import date, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

from featsift import read_table
from featsift.datasets import read_dataset


def column(cells):
    return "x,y\n" + "".join(f'"{cell}",a\n' for cell in cells)


@pytest.mark.parametrize("repeats", [1, 600], ids=["short", "long"])
@pytest.mark.parametrize(
    "cells",
    [
        ["1234567890123456789", "1234567890123456788"],
        ["01882", "1882", "7"],
        ["1E2", "10E1", "3E1"],
        ["12E345", "13E345"],
    ],
    ids=lambda cells: cells[0],
)
def test_codes_that_would_merge_as_numbers_are_categories(read, caplog, cells, repeats):
    values = read(column([*cells, "NA"] * repeats))["x"]
    assert values[: len(cells)].tolist() == cells and values.isna().sum() == repeats
    assert "read as categories" in caplog.text


@pytest.mark.parametrize("cells", [["01", "02", "12"], ["1e+05", "100000"], ["1.0", "1"], ["0", "-0"], ["1e20", "2"]])
def test_numbers_that_lose_nothing_stay_numbers(read, cells):
    assert read(column(cells))["x"].tolist() == list(map(float, cells))


def test_limits_of_detection_among_numbers_are_an_error(read):
    cells = [*np.linspace(1, 49, 170).round(2), *["<0.5", "<1", ">50", "< 0.1", "≥100"] * 6]
    with pytest.raises(ValueError, match=r"row 172: '<0\.5' stands among numbers"):
        read(column(cells))


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *((cell, "2024-01-31") for cell in ["1/31/24", "Jan 31, 2024", "January 31, 2024", "31JAN2024", "31-Jan-24"]),
        *((cell, "2015-12-01") for cell in ["Dec-2015", "December 2015", "2015-12"]),
        ("1/31/2024 1:05 PM", "2024-01-31 13:05"),
        ("31JAN2024:13:05:00", "2024-01-31 13:05"),
    ],
)
def test_date_spellings(read, cell, moment):
    dates = read(column([cell, ""]))["x"]
    assert dates[0] == pd.Timestamp(moment) and pd.isna(dates[1])


@pytest.mark.parametrize("cells", [["1.2.10", "2.1.13"], ["MARCH1", "SEPT2"], ["59:30", "1:02:03"]])
def test_what_only_resembles_a_date_or_a_time_stays_text(read, cells):
    assert read(column(cells))["x"].tolist() == cells


@pytest.mark.parametrize("cells", [["0:01:30", "26:00:00"], ["0 days 00:01:30", "1 days 02:00:00"]])
def test_durations_in_text_are_seconds(read, cells):
    assert read(column(cells))["x"].tolist() == [90, 93600]


def test_durations_and_times_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["took", "at"], [timedelta(seconds=90), time(0, 30)], [timedelta(hours=26), time(13)]]:
        book.active.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert read_table(path).to_dict("list") == {"took": [90, 93600], "at": [1800, 46800]}


def test_durations_periods_times_and_far_dates_in_parquet(tmp_path):
    frame = pd.DataFrame(
        {
            "took": pd.to_timedelta(["90s", "26h"]),
            "month": pd.PeriodIndex(["1970-01", "1970-02"], freq="M"),
            "at": [time(0, 30), time(13)],
            "until": [date(1970, 1, 2), date(9999, 12, 31)],
            "y": ["a", "b"],
        }
    )
    frame.to_parquet(path := tmp_path / "table.parquet")
    for source in (path, frame):
        data = read_dataset(source, "y")
        assert data.X.to_numpy().tolist() == [[90, 0, 1800, 1], [93600, 31, 46800, 2932896]]
        assert data.dates == ("month", "until")


def test_year_9999_in_text(tmp_path):
    (path := tmp_path / "table.csv").write_text("until,y\n1970-01-02,a\n9999-12-31,b\n")
    assert read_dataset(path, "y").X["until"].tolist() == [1, 2932896]


@pytest.mark.parametrize("words", ["word " * 40_000, "a few words\n" * 20_000], ids=["line", "lines"])
@pytest.mark.parametrize("first", [True, False])
def test_very_long_cell(read, first, words):
    limit, cells = csv.field_size_limit(), [words + "end", "short"]
    cells = cells if first else cells[::-1]
    assert read(column(cells))["x"].tolist() == cells and csv.field_size_limit() == limit
