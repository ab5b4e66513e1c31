"""A user's files as a Dataset."""

import numpy as np
import pytest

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
    with pytest.raises(ValueError, match="target_type"):
        read_dataset("many.csv", "y")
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
