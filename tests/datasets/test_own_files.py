"""A user's files as a Dataset."""

import anndata
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from featsift.datasets import read_dataset

FILES = {
    "train.csv": "id,patient,zip,job,age,since,sick\n1,p1,01,cook,30,1970-01-11,no\n2,p1,02,nurse,-9,,yes\n"
    "3,p2,01,cook,50,1970-01-02,\n4,p3,02,cook,60,1970-01-03,no\n",
    "test.csv": "sick;age;job;zip;patient;since;extra\nyes;1,5;pilot;02;p4;;x\nmaybe;2;nurse;01;p1;;y\n",
    "new.csv": "zip,job,age,since\n03,7,41,1970-01-05\n",
    "genes.tsv": "gene\t007\t7\ts3\ts4\nTP53\t1.5\t2.5\t3.5\t4.5\nMYC\t5\t6\t7\t8\n",
    "labels.csv": "status,donor,sample\n1,a,s3\n0,b,7\n1,b,007\n0,c,other\n",
}
OPTIONS = {"group": "patient", "ignore": ["id"], "categorical": ["zip"], "missing": [-9]}


@pytest.fixture(autouse=True)
def write(empty_folder):
    for name, text in FILES.items():
        (empty_folder / name).write_text(text)
    return lambda name, text: (empty_folder / name).write_text(text)


def test_one_file():
    data = read_dataset("train.csv", "sick", **OPTIONS)
    assert data.names == ["zip", "job", "age", "since"]
    assert (list(data.y), list(data.groups), data.n_dropped, data.split) == (["no", "yes", "no"], [0, 0, 1], 1, None)
    assert data.set_aside == {"id": "ignored", "patient": "groups the rows"}
    np.testing.assert_array_equal(data.X[["age", "since"]], [[30, 10], [np.nan, np.nan], [60, 2]])


def test_further_files_are_typed_like_the_training_file():
    data = read_dataset("train.csv", "sick", test="test.csv", unlabeled="new.csv", **OPTIONS)
    assert (data.n_train, list(data.y[3:]), list(data.groups)) == (3, ["yes", "maybe"], [0, 0, 1, 2, 0])
    assert list(data.X["age"][3:]) == [1.5, 2] and list(data.X["zip"][3:]) == ["02", "01"]
    assert list(data.X["job"].cat.categories) == ["cook", "nurse"] and list(data.X["job"].cat.codes[3:]) == [-1, 1]
    assert data.dates == ("since",) and data.X["since"].dtype == float
    assert any("only the test file" in note for note in data.notes)
    assert data.X_unlabeled.to_dict("records") == [{"zip": "03", "job": "7", "age": 41, "since": 4}]


def test_labels_are_matched_by_sample_name():
    data = read_dataset("genes.tsv", "status", labels="labels.csv", samples_in_columns=True, group="donor")
    assert data.y.to_dict() == {"007": 1, "7": 0, "s3": 1} and data.y.dtype == "category"
    assert data.X.to_dict("list") == {"TP53": [1.5, 2.5, 3.5], "MYC": [5, 6, 7]}
    assert (list(data.groups), data.n_dropped) == ([0, 0, 1], 1)
    assert "'s4'" in data.notes[0]


def test_labels_for_samples_in_rows(write):
    write("rows.csv", "name,x\n7,1\n007,2\n")
    data = read_dataset("rows.csv", "status", labels="labels.csv")
    assert (data.names, data.y.to_dict()) == (["x"], {"7": 0, "007": 1})


def test_target_type(write):
    write("many.csv", "x,y\n" + "".join(f"{i / 2},{i}\n" for i in range(40)))
    assert read_dataset("many.csv", "x").y.dtype == float
    assert read_dataset("many.csv", "y", target_type="numeric").y.dtype == float
    assert len(read_dataset("many.csv", "y", target_type="classes").y.cat.categories) == 40


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        ("", {"target": "Sik"}, "no column named 'Sik' in train.csv. Did you mean 'sick'"),
        ("", {"group": "patients"}, "Did you mean 'patient'"),
        ("", {"ignore": ["sick"]}, "cannot also"),
        ("", {"group": "since"}, "1 rows of train.csv have no 'since'"),
        ("", {"target_type": "numeric"}, "column 'sick', row 2: 'no'"),
        (FILES["train.csv"].replace("age", "Age"), {"test": "other.csv"}, "'age' in other.csv. Did you mean 'Age'"),
        (FILES["train.csv"].replace("60", "old"), {"test": "other.csv"}, "other.csv: column 'age', row 5: 'old'"),
        ("sample,state\na,1\n", {"target": "state", "labels": "other.csv"}, "No column of other.csv has the samples"),
        ("sample,state\n1,1\n1,0\n", {"target": "state", "labels": "other.csv"}, "'1' more than once"),
    ],
    ids=range(9),
)
def test_message_names_the_mistake(write, other, options, message):
    write("other.csv", other)
    with pytest.raises(ValueError, match=message):
        read_dataset("train.csv", **{"target": "sick"} | options)


@pytest.mark.parametrize(
    ("labels", "shown"),
    [
        ("no. yes. no.", "'no.', 'yes.'"),
        ("no yes no no Yes", "'Yes'"),
        ("0 1 0", "'0', '1'"),
        ("no no no ill ill", "'ill'"),
    ],
)
def test_test_labels_that_are_spelt_otherwise_are_refused(write, labels, shown):
    write("a.csv", "x,y\n1,no\n2,yes\n")
    write("b.csv", "x,y\n" + "".join(f"1,{label}\n" for label in labels.split()))
    with pytest.raises(ValueError, match=f"b.csv have labels that no training row has: {shown}.*'no', 'yes'"):
        read_dataset("a.csv", "y", test="b.csv")


def test_files_without_a_header(write):
    write("a.data", "s1,5.1,yes\ns2,4.9,no\n")
    write("key.csv", "sample,status\ns2,ill\ns1,well\n")
    assert list(read_dataset("a.data", "column 3", test="a.data", header=False).y) == ["yes", "no"] * 2
    assert list(read_dataset("a.data", "status", labels="key.csv", header=False).y) == ["well", "ill"]


def test_extra_and_ignored_columns_follow_the_labelled_rows():
    data = read_dataset("train.csv", "sick", test="test.csv", extra=["age", "since"], ignore=["id", "patient"])
    assert data.names == ["zip", "job"] and data.dates == ()
    assert data.extra["age"].tolist() == [30, -9, 60, 1.5, 2] and data.extra["since"][2] == pd.Timestamp("1970-01-03")
    assert data.ignored["patient"].tolist() == ["p1", "p1", "p3", "p4", "p1"]
    assert data.ignored["id"].isna().tolist() == [False] * 3 + [True] * 2
    assert set(map(str, data.ignored.dtypes)) == {"category"}
    assert read_dataset("train.csv", "sick").dates == ("since",)


@pytest.mark.parametrize("option", ["extra", "ignore"])
def test_extra_and_ignored_columns_may_be_in_the_labels(option):
    data = read_dataset("genes.tsv", "status", labels="labels.csv", samples_in_columns=True, **{option: ["donor"]})
    assert (data.extra if option == "extra" else data.ignored)["donor"].to_dict() == {"007": "b", "7": "b", "s3": "a"}


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, pa.table])
def test_table_in_memory_gives_what_its_file_gives(container):
    frame = pd.read_csv("train.csv", dtype={"zip": str})
    table = container(frame.copy())
    expected = read_dataset("train.csv", "sick", test="train.csv", unlabeled="train.csv", **OPTIONS)
    data = read_dataset(table, "sick", test=table, unlabeled=table, **OPTIONS)
    for part in ("X", "X_unlabeled", "ignored"):
        pd.testing.assert_frame_equal(getattr(data, part), getattr(expected, part))
    assert data.y.equals(expected.y) and data.dates == ("since",)


def test_numbers_that_a_careless_reader_left_as_text():
    frame = pd.DataFrame(
        {"paid": ["1.5", " ", "?", "7"], "code": ["1", "2", "1", "3"], "y": list("abab")}, [7, 7, 5, 1]
    )
    X = read_dataset(frame, "y").X
    np.testing.assert_array_equal(X["paid"], [1.5, np.nan, np.nan, 7])
    assert X["code"].dtype == "category" and list(X.index) == [7, 7, 5, 1] and frame["paid"].iloc[2] == "?"


CELLS = np.array([[0, 1.5, 0], [2, 0, 0], [0, 0, 3], [4, 0, 0]], np.float32)


@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.csc_array])
def test_anndata_has_its_target_and_groups_in_obs(container):
    obs = pd.DataFrame({"type": ["T", None, "B", "T"], "donor": list("aabb"), "reads": [5, 6, 7, 8]}, list("pqrs"))
    cells = anndata.AnnData(container(CELLS), obs, pd.DataFrame(index=["CD4", "MYC", "TP53"]))
    data = read_dataset(cells, "type", group="donor", ignore=["MYC"])
    assert sparse.issparse(data.X) == (container is not np.array) and data.categorical_features == "from_dtype"
    np.testing.assert_array_equal(sparse.csr_array(data.X).toarray(), CELLS[[0, 2, 3]][:, [0, 2]])
    assert (data.names, data.y.to_dict(), list(data.groups)) == (
        ["CD4", "TP53"],
        {"p": "T", "r": "B", "s": "T"},
        [0, 1, 1],
    )
    assert list(data.ignored) == ["MYC", "reads"]
    assert read_dataset(cells[2:], "CD4", target_type="numeric").y.tolist() == [0, 4]


def test_libsvm_files_of_different_widths_stay_sparse(write):
    write("a", "+1 1:0.7 3:-1\n-1 2:9\n")
    write("a.t", "-1 1:2\n")
    write("a.u", "0 3:1 5:1\n")
    data = read_dataset("a", "label", test="a.t", unlabeled="a.u", missing=[9])
    np.testing.assert_array_equal(data.X.toarray(), [[0.7, 0, -1], [0, np.nan, 0], [2, 0, 0]])
    assert data.X_unlabeled.toarray().tolist() == [[0, 0, 1]]
    assert (data.names, list(data.y), data.categorical_features) == (["x1", "x2", "x3"], [1, -1, -1], "from_dtype")


def test_sparse_arff_stays_sparse_and_says_which_columns_are_categories(write, monkeypatch):
    header = "@attribute s string\n@attribute n real\n@attribute c {%s}\n@attribute z real\n@attribute y {a,b}\n@data\n"
    write("a.arff", header % "u,v" + "{0 p, 1 2.5, 4 b}\n{0 q, 2 v, 3 7}\n{2 ?}\n")
    write("b.arff", header % "v,u,w" + "{0 q}\n{0 new, 2 w, 4 b}\n")
    data = read_dataset("a.arff", "y", test="b.arff", categorical=["z"])
    expected = [[0, 2.5, 0, 0], [1, 0, 1, 7], [np.nan, 0, np.nan, 0], [1, 0, 1, 0], [np.nan, 0, np.nan, 0]]
    np.testing.assert_array_equal(data.X.toarray(), expected)
    assert data.categorical_features.tolist() == [True, False, True, True] and list(data.y) == list("baaab")

    monkeypatch.setattr("featsift.files.limits.MAX_CELLS", 100)
    write("words.arff", "".join(f"@attribute w{j} {{0,1}}\n" for j in range(50)) + "@data\n" + "{0 1, 7 1}\n{}\n" * 20)
    assert read_dataset("words.arff", "w0").X.nnz == 20
