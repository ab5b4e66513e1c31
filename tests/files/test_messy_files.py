"""A file as people save it gives the table of the clean file, or a message that names the cause."""

import gzip
import zipfile
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from featsift import read_table
from featsift.files import limits

CLEAN = """\
city,income,ratio,visits,risk
Köln,52000,0.25,3,low
São Paulo,1250.5,1.125,0,high
Zürich,,-0.5,12,low
Köln,1234567.25,2.75,7,high
"""
TABLE = pd.DataFrame(
    {
        "city": pd.Categorical(["Köln", "São Paulo", "Zürich", "Köln"]),
        "income": [52000, 1250.5, np.nan, 1234567.25],
        "ratio": [0.25, 1.125, -0.5, 2.75],
        "visits": [3, 0, 12, 7],
        "risk": pd.Categorical(["low", "high", "low", "high"]),
    }
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ROWS = [list(TABLE), *TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()]


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "thousands points": GERMAN.replace("52000", "52.000").replace("1234567", "1.234.567"),
    "thousands spaces": GERMAN.replace("52000", "52\xa0000").replace("1234567", "1\u202f234\u202f567"),
    "thousands commas and currency": CLEAN.replace("52000", '"$52,000"').replace("1250.5", '"$1,250.50"'),
    "accountant's minus": CLEAN.replace("-0.5", "(0.5)"),
    "typographic minus": CLEAN.replace("-0.5", "−0.5"),
    "percent": CLEAN.replace("0.25", "25%"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "padding": CLEAN.replace(",", " , "),
    "space before a quote": CLEAN.replace(",low", ', "low"').replace(",high", ', "high"'),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "decomposed accent": CLEAN.replace("ö", "o\u0308", 1),
    "title": "Loans, 2024\n\n" + GERMAN,
    "title with separators": "Loans,,,,\nExported,2024-01-31,,,\n,,,,\n" + CLEAN,
    "comments": "# made by a program\n# version 2\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "group names above": "Where,Money,,Other,\n" + CLEAN,
    "semicolons padded with commas": "".join(
        line + "," * (2 - line.count(",")) + "\n" for line in (GERMAN + ";;;;\n").replace("\n", ";;\n").splitlines()
    ),
    "semicolons and then commas": GERMAN.replace("\n", ";;,,\n") + ";;;,,,\n",
    "empty rows": CLEAN.replace("low\n", "low\n\n,,,,\n  \n") + ",,,,\n\n",
    "empty trailing columns": CLEAN.replace("\n", ",,\n"),
    "separator after rows only": CLEAN.replace("low\n", "low,\n").replace("high\n", "high,\n"),
    "separator after header only": CLEAN.replace("risk", "risk,"),
    "empty first column": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "totals": CLEAN + "Total,1287817.75,3.625,22,\n",
    "remark below": CLEAN + "\nSource: the bank\n",
    **{
        f"missing {word}": CLEAN.replace(",,", f",{word},")
        for word in ["?", "NA", "NaN", "N/A", "#N/A", "null", "#DIV/0!"]
    },
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_form_gives_the_clean_table(read, form):
    assert_frame_equal(read(SAVED[form]), TABLE)


def test_gzipped_tsv(read):
    assert_frame_equal(read(gzip.compress(SAVED["tabs"].encode()), "table.tsv.gz"), TABLE)


def test_what_is_skipped_is_said(read, caplog):
    read(CLEAN.replace("ö", "o").replace("ã", "a").replace("ü", "u"))
    assert not caplog.text
    read("Loans\n" + SAVED["totals"].replace("high", "Low", 1))
    assert all(part in caplog.text for part in ["'Loans'", "Row 7 ('Total')", "'Low', 'low' look alike"])


def test_one_late_accent_and_one_late_word_are_seen(read):
    rows = "city,x\n" + "Bonn,1.5\n" * 30_000
    assert read((rows + "Köln,2\n").encode("cp1252"))["city"].iloc[-1] == "Köln"
    with pytest.raises(ValueError, match="row 30002: 'two'"):
        read(rows + "Bonn,two\n")


def test_words_for_nothing_stay_categories_among_words(read):
    frame = read("region,cover,x\nNA,None,1\nEU,Full,2\n?,,3\n")
    assert list(frame["region"].cat.categories) == ["EU", "NA"]
    assert list(frame["cover"].cat.categories) == ["Full", "None"]
    assert frame.iloc[2, :2].isna().all()


def test_stray_word_names_its_place_and_both_ways_out(read):
    stray = CLEAN.replace("\nZ", "\n\nZ").replace(",12,", ",twelve,")
    with pytest.raises(ValueError, match=r"table.csv: column 'visits', row 5: 'twelve' .*`missing`.*`categorical`"):
        read(stray)
    np.testing.assert_array_equal(read(stray, missing=["twelve", 7])["visits"], [3, 0, np.nan, np.nan])
    assert list(read(stray, categorical=["visits"])["visits"]) == ["3", "0", "twelve", "7"]
    assert "visits" not in read(stray, ignore=["visits"])


@pytest.mark.parametrize("cells", ["0 1 2 3+ 1 0 3+ 0", "113803 PC17599 373450 A5 330877 PP9549 17463 CA2144"])
def test_codes_of_digits_and_letters_are_categories_with_a_note(read, caplog, cells):
    assert list(read("x,code\n" + "".join(f"1,{cell}\n" for cell in cells.split()))["code"]) == cells.split()
    assert "both numbers and words" in caplog.text


def test_declared_categories_keep_their_zeros_and_their_missing_values(read):
    codes = read("zip,x\n01234,1\n1234,2\nNA,3\n9,4\n9.0,5\n", categorical=["zip"])["zip"]
    assert list(codes.cat.categories) == ["9", "01234", "1234"]
    assert list(codes.cat.codes) == [1, 2, -1, 0, 0]


@pytest.mark.parametrize("text", ['x,y\n"1,234",a\n5,b\n', "x;y\n1.234;a\n5;b\n"])
def test_mark_that_could_be_either_is_not_guessed(read, text):
    with pytest.raises(ValueError, match=r"column 'x', row 2: .*`decimal`"):
        read(text)
    assert {read(text, decimal=mark)["x"][0] for mark in ".,"} == {1.234, 1234}


@pytest.mark.parametrize("corner", ["", '"",'], ids=["one name short", "blank name"])
@pytest.mark.parametrize("cells", [("1.5", "2.5"), ('"u"', '"v"')], ids=["numbers", "words"])
def test_r_export_has_row_names(read, corner, cells):
    frame = read(f'{corner}"a","b"\n"s1",{cells[0]},"x"\n"s2",{cells[1]},"y"\n"s3",{cells[0]},"x"\n')
    assert (list(frame), list(frame.index), list(frame["b"])) == (["a", "b"], ["s1", "s2", "s3"], ["x", "y", "x"])


def test_r_export_with_spaces(read):
    assert read('"a" "b c"\n"1" 2 "x y"\n"2" 4 "z"\n').to_dict("list") == {"a": [2, 4], "b c": ["x y", "z"]}


def test_numbers_may_be_names(read):
    assert read("Spectra\nid,400,410,y\na,0.1,0.2,1\nb,0.3,0.4,0\n").shape == (2, 4)


def test_unnamed_column_does_not_hide_the_header(read):
    frame = read("a,b,,d\n1,2,3,x\n4,5,6,y\n7,8,9,x\n")
    assert (list(frame), len(frame)) == (["a", "b", "column 3", "d"], 3)


def test_quoted_line_breaks_and_separators(read):
    assert list(read('a,b\n"x\ny",1\n"p,""q""",2\n')["a"]) == ["x\ny", 'p,"q"']


def test_dates_are_read_unless_day_and_month_could_swap(read, caplog):
    frame = read("iso,first,either\n2024-01-31,31/01/2024,01/02/2024\n,01/02/2024,03/04/2024\n")
    assert list(frame["first"]) == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01")]
    assert frame["iso"][0] == frame["first"][0] and pd.isna(frame["iso"][1])
    assert frame["either"].dtype == "category" and "day or the month first" in caplog.text


@pytest.mark.parametrize("corner", ["gene\t", "\t", ""])
def test_samples_in_columns(read, corner):
    frame = read(f"{corner}s1\ts2\ts3\nTP53\t1.5\tNA\t3\nMYC\t4\t5\t6\ntype\ta\tb\ta\n", samples_in_columns=True)
    expected = {"TP53": [1.5, np.nan, 3], "MYC": [4, 5, 6], "type": pd.Categorical(["a", "b", "a"])}
    assert_frame_equal(frame, pd.DataFrame(expected, index=["s1", "s2", "s3"]))


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN.replace("ratio", "income"), {}, "more than one column is named 'income'"),
        (CLEAN, {"ignore": ["Incme"]}, "no column named 'Incme' in table.csv. Did you mean 'income'"),
        (CLEAN.replace("São Paulo", "São, Paulo"), {}, "row 3 does not have the 5 cells of the header, but 6"),
        (CLEAN[:-12], {}, "row 5 does not have the 5 cells"),
        (CLEAN.replace("low", '"low', 1), {}, "row 2 has a quote that is not closed"),
        ("a,b\n" + "1,x\n" * 99 + '2,"y\n3,z\n', {}, "row 101 has a quote"),
        (CLEAN.replace("\n", "\n,EUR,,,\n", 1), {}, "holds units"),
        ("a,b\n", {}, "a header and no rows"),
        ("", {}, "is empty"),
        (gzip.compress(CLEAN.encode(), mtime=0), {}, "not text"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-20], {"name": "table.csv.gz"}, "cut off"),
        (CLEAN, {"name": "table.xlsx"}, "not an xlsx workbook"),
        (CLEAN, {"name": "table.parquet"}, "Cannot read .*table.parquet"),
        (CLEAN, {"name": "table.numbers"}, "Save it as xlsx"),
        ("<html><table>", {"name": "table.xls"}, "web page"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_message_names_the_cause(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_absent_file_gets_the_nearest_name(tmp_path):
    (tmp_path / "loans.csv").touch()
    with pytest.raises(FileNotFoundError, match=r"Did you mean 'loans\.csv'"):
        read_table(tmp_path / "loan.csv")


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for title, rows in {
        "loans": [["Loans"], [], *ROWS],
        "few": [["a", "b"], [1.234, date(2024, 1, 31)], ["2.5"]],
    }.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([None, *row])
    book.save(path := tmp_path / "book.xlsx")
    assert_frame_equal(read_table(path), TABLE)
    few = read_table(path, sheet="few")
    assert list(few["a"]) == [1.234, 2.5] and few["b"][0] == pd.Timestamp("2024-01-31")
    with pytest.raises(ValueError, match="Did you mean 'loans'"):
        read_table(path, sheet="loan")


def test_merged_cells_count_for_each_row(tmp_path):
    book = openpyxl.Workbook()
    for row in [["site", "x"], ["north", 1], [None, 2], ["south", 3]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "book.xlsx")
    assert list(read_table(tmp_path / "book.xlsx")["site"]) == ["north", "north", "south"]


def test_parquet(tmp_path):
    TABLE.astype({"city": str}).to_parquet(path := tmp_path / "table.parquet")
    assert_frame_equal(read_table(path), TABLE)
    pd.DataFrame({"money": [Decimal("1.5"), None], "flag": [True, None], "n": pd.array([-9, 2])}).to_parquet(path)
    frame = read_table(path, missing=[-9])
    assert frame.iloc[0, :2].tolist() == [1.5, "True"] and frame["n"][1] == 2
    assert frame.isna().to_numpy().tolist() == [[False, False, True], [True, True, False]]


def test_gzip_that_expands_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    monkeypatch.setattr(limits, "_UNPACKED_ON_TRUST", 1000)
    rows = b"a,b\n" + b"".join(b"%d,2\n" % number for number in range(10_000))
    assert len(read(gzip.compress(rows), "fits.csv.gz")) == 10_000
    with pytest.raises(ValueError, match=r"limit of 100,000 bytes.*sparse matrix"):
        read(gzip.compress(rows * 2), "large.csv.gz")
    with pytest.raises(ValueError, match="over 500 times its size"):
        read(gzip.compress(b"0" * 99_000), "bomb.csv.gz")


def test_table_that_cannot_fit_in_memory_is_refused(read, monkeypatch):
    monkeypatch.setattr(limits, "_memory", lambda: 10_000)
    with pytest.raises(ValueError, match=r"of memory.*sparse=True"):
        read("@attribute a real\n@attribute b real\n@data\n" + "{}\n" * 500, "sparse.arff")


def test_small_files_that_stand_for_too_many_cells_are_refused(read, tmp_path):
    header = "".join(f"@attribute a{j} real\n" for j in range(10_000))
    with pytest.raises(ValueError, match="60,000 × 10,000 cells"):
        read(header + "@data\n" + "{}\n" * 60_000, "sparse.arff")
    with zipfile.ZipFile(tmp_path / "far.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<worksheet><dimension ref="A1:XFD1048576"/></worksheet>')
    with pytest.raises(ValueError, match="1,048,576 × 16,384 cells"):
        read_table(tmp_path / "far.xlsx")
