"""ARFF as Weka reads it, and a parser that no bytes can crash."""

import gzip
import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from featsift import InfoGain, read_table
from featsift.files import arff
from featsift.files.arff_header import ArffError

AWKWARD = b"""\xef\xbb\xbf% a comment in Latin-1: caf\xe9\r
@RELATION\t'all, sorts'\r
@ATTRIBUTE\t'my size'\tREAL % in metres\r
@attribute colour{ red , 'dark, blue', "it's", '?', unused}  % no space before the brace\r
@attribute count integer [0, 10]\r
@attribute note STRING\r
@attribute seen date "dd/MM/yyyy HH:mm"\r
@attribute born date\r
\r
@DATA\r
 1.5 , red , 3 , 'a 50% share' , "02/01/2020 10:30" , 2001-04-03T12:12:12\r
% between rows\r
?,'dark, blue',4,'say \\'hi\\'',?,? % after a row\r
'2e3'\t"it's"\t?\tNA\t'31/12/1999 00:00'\t?\r
-1,'?',0,?,?,?,\r
0,?,1,'',?,?\r
"""
HEADER = b"@relation r\n@attribute x numeric\n@attribute c {'first one',b,'c d'}\n@attribute y {no,yes}\n@data\n"
SPARSE = HEADER + b"{0 2.5, 2 yes}\n{1 'c d'}\n{}\n{0 ?,1 ?}\n7,b,no\n"


def parse_arff(content, sparse=False):
    table = arff.parse_arff(content)
    return pd.DataFrame(dict(zip(table.names, table.columns(table.names, sparse), strict=True)))


def values(column):
    return [None if pd.isna(value) else value for value in column]


def dense(frame):
    return frame.apply(lambda column: column.sparse.to_dense() if hasattr(column, "sparse") else column)


@pytest.mark.parametrize("sparse_row", [b"", b"{}"])
def test_awkward_file_is_read_as_weka_reads_it(sparse_row):
    frame = parse_arff(AWKWARD + sparse_row)[:5]
    assert list(frame) == ["my size", "colour", "count", "note", "seen", "born"]
    assert values(frame["my size"]) == [1.5, None, 2000, -1, 0]
    assert list(frame["colour"].cat.categories) == ["red", "dark, blue", "it's", "?", "unused"]
    assert values(frame["colour"]) == ["red", "dark, blue", "it's", "?", None]
    assert values(frame["count"]) == [3, 4, None, 0, 1]
    assert values(frame["note"]) == ["a 50% share", "say 'hi'", "NA", None, ""]
    assert values(frame["seen"])[:3] == [pd.Timestamp("2020-01-02 10:30"), None, pd.Timestamp("1999-12-31")]
    assert frame["born"][0] == pd.Timestamp("2001-04-03 12:12:12")


def test_sparse_rows_omit_zero_and_the_first_declared_value():
    frame = parse_arff(SPARSE)
    assert values(frame["x"]) == [2.5, 0, 0, None, 7]
    assert values(frame["c"]) == ["first one", "c d", "first one", None, "b"]
    assert values(frame["y"]) == ["yes", "no", "no", "no", "no"]


@pytest.mark.parametrize("options", [{}, {"missing": 7}, {"missing": 0}, {"categorical": "x"}, {"ignore": "c"}])
def test_sparse_columns_hold_what_dense_ones_do(tmp_path, options):
    (path := tmp_path / "t.arff").write_bytes(SPARSE)
    frame = read_table(path, sparse=True, **options)
    assert frame["x"].dtype == ("category" if "categorical" in options else pd.SparseDtype(float, 0))
    pd.testing.assert_frame_equal(dense(frame), read_table(path, **options))


def test_words_past_the_limit_are_refused_with_a_way_out_that_works(tmp_path, monkeypatch):
    monkeypatch.setattr("featsift.files.limits.MAX_CELLS", 1000)
    header = "".join(f"@attribute w{j} numeric\n" for j in range(200)) + "@attribute y {a,b}\n@data\n"
    rows = "".join(f"{{{j} 1}}\n{{{j} 1, 150 2, 200 b}}\n" for j in range(20))
    (path := tmp_path / "words.arff").write_text(header + rows)
    with pytest.raises(ValueError, match=r"40 × 201 cells.*read_table\(path, sparse=True\)"):
        read_table(path)
    X = read_table(path, sparse=True)
    y = X.pop("y")
    assert X.sparse.to_coo().nnz == 60
    assert list(InfoGain(n_features_to_select=1).fit(X, y).get_feature_names_out()) == ["w150"]


@pytest.mark.parametrize(("name", "turned"), [("t.csv", False), ("t.arff", True)])
def test_sparse_is_refused_where_it_cannot_be_had(tmp_path, name, turned):
    (tmp_path / name).write_bytes(SPARSE if turned else b"a,b\n1,2\n")
    with pytest.raises(ValueError, match="`sparse`"):
        read_table(tmp_path / name, sparse=True, samples_in_columns=turned)


def test_nominal_values_that_look_like_numbers_or_booleans_stay_as_declared():
    frame = parse_arff(b"@attribute a {2,01,1}\n@attribute b {true,false}\n@data\n01,true\n1,false\n")
    assert frame.to_numpy().tolist() == [["01", "true"], ["1", "false"]]


@pytest.mark.parametrize("row", ["%s", "'%s'", "{0 %s}"])
def test_numbers_keep_every_digit(row):
    texts = ["0.00000000000000001234", *map(repr, np.random.default_rng(0).normal(size=200).tolist())]
    frame = parse_arff(("@attribute x real\n@data\n" + "\n".join(row % text for text in texts)).encode())
    assert list(frame["x"]) == list(map(float, texts))


def test_tabs_beside_a_quoted_comma():
    frame = parse_arff(b"@attribute a string\n@attribute b real\n@data\n'x, y'\t1\nz\t2\n")
    assert frame.to_numpy().tolist() == [["x, y", 1], ["z", 2]]


def test_date_pattern_of_single_letters():
    frame = parse_arff(b"@attribute t date 'H:m:s'\n@data\n1:2:3\n13:45:59\n")
    assert frame["t"].dt.strftime("%H:%M:%S").tolist() == ["01:02:03", "13:45:59"]


def test_nominal_values_with_spaces_and_no_quotes():
    header = b"@attribute risk {very low, very high,none}\n@attribute b {u v}\n@data\n"
    frame = parse_arff(header + b"very high,u\nnone,v\n")
    assert list(frame["risk"].cat.categories) == ["very low", "very high", "none"]
    assert frame.to_numpy().tolist() == [["very high", "u"], ["none", "v"]]
    with pytest.raises(ValueError, match="space needs quotes"):
        parse_arff(header + b"{0 none}\nvery high,u\n")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b"1,b,no,{2}", "weight"),
        (b"{0 1}, {0.5}", "weight"),
        (b"1,b", "2 values, and the header declares 3"),
        (b"1,b,no,no", "4 values"),
        (b"1,,no", "is no value of the nominal attribute 'c'"),
        (b",b,no", "is no value of the numeric attribute 'x'"),
        (b"one,b,no", "'one' is no value of the numeric attribute 'x'"),
        (b"1,b,yess", "Did you mean 'yes'"),
        (b"1,'c d, no, 2", "never closed"),
        (b"{99999999999999999999 1}", "from 0 to 2"),
        (b"{2 yes, 0 1}", "must rise"),
        (b"1,caf\xe9,no", "UTF-8"),
    ],
)
def test_faulty_row_is_named_by_its_line(row, message):
    with pytest.raises(ValueError, match=f"line 8: .*{message}"):
        parse_arff(HEADER + b"1,b,no\n\n" + row + b"\n2,b,no\n")


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (b"@attribute a real\n@attribute a real\n@data", "line 2: two attributes are named 'a'"),
        (b"@attribute bag relational", "line 1: 'bag' has the type 'relational'"),
        (b"@attribute a {x,y", "line 1: the values of 'a'"),
        (b"a,b\n1,2", "line 1: expected @attribute"),
        (b"", "ends before @data"),
    ],
)
def test_faulty_header_is_named_by_its_line(header, message):
    with pytest.raises(ValueError, match=message):
        parse_arff(header)


def mutations(seed, count):
    rng = random.Random(seed)
    pieces = [
        *(bytes([byte]) for byte in b"{}'\"\\%,? \t\n\r\0\x0b\x1c\x1f\xff-.e9"),
        b"@data\n",
        b"@attribute ",
        b"inf",
    ]
    pieces += ["\u2028".encode(), "\xa0".encode(), "٣".encode(), b"\xef\xbb\xbf", b"9" * 400, b"yy", b"True"]
    for _ in range(count):
        content = bytearray(rng.choice([AWKWARD, SPARSE]))
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(content))
            content[at : at + rng.choice([0, 0, 1, 1, 8])] = rng.choice([*pieces, b"", rng.randbytes(2)])
        yield bytes(content[: rng.randrange(len(content))] if rng.random() < 0.1 else content)


@pytest.mark.parametrize("sparse", [False, True])
def test_any_bytes_give_a_table_or_an_error_with_a_line(sparse):
    n_tables = n_errors = 0
    for content in mutations(seed=0, count=700):
        try:
            frame = parse_arff(content, sparse)
        except ArffError as error:
            assert 1 <= error.args[0] <= max(1, len(content.splitlines())), content
            n_errors += 1
        else:
            assert frame.shape[1] and len(frame) < len(content.splitlines()), content
            n_tables += 1
    assert min(n_tables, n_errors) > 50


def test_options_apply_to_a_gzipped_arff(tmp_path):
    path = tmp_path / "T.ARFF.GZ"
    path.write_bytes(gzip.compress(SPARSE))
    frame = read_table(path, missing=[7, "c d"], ignore=["y"])
    assert values(frame["x"]) == [2.5, 0, 0, None, None]
    assert list(frame["c"].cat.categories) == ["first one", "b"]
    assert list(frame) == ["x", "c"]
    assert list(read_table(path, categorical=["x"])["x"].cat.categories) == ["0", "2.5", "7"]


def test_arff_needs_no_optional_package_and_csv_names_the_extra(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    script = """
import sys
sys.modules.update(dict.fromkeys("pyarrow chardet clevercsv python_calamine pooch requests rdata".split()))
import featsift.datasets
print(featsift.datasets.load("labor").X.shape)
featsift.read_table("t.csv")
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout.strip() == "(57, 16)"
    assert "extra 'files'" in run.stderr
