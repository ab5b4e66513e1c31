"""The formats that a library reads for us."""

import bz2
import lzma
import sys
import zipfile

import anndata
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlwt
from scipy import sparse

from featsift import read_table
from featsift.files import formats, limits

LIBSVM = b"# heart\n+1 1:0.7 3:-1\n-1\n-1 2:1e-3 \n"
NUMBERS = {"label": [1, -1, -1], "x1": [0.7, 0, 0], "x2": [0, 0, 0.001], "x3": [-1, 0, 0]}


@pytest.mark.parametrize(
    ("name", "pack"), [("heart_scale", bytes), ("a1a.txt", bytes), ("a.t.bz2", bz2.compress), ("a.xz", lzma.compress)]
)
@pytest.mark.parametrize("keep_sparse", [False, True])
def test_libsvm(read, name, pack, keep_sparse):
    frame = read(pack(LIBSVM), name, sparse=keep_sparse)
    assert frame.to_dict("list") == NUMBERS and isinstance(frame["x1"].dtype, pd.SparseDtype) == keep_sparse


@pytest.mark.parametrize(
    ("content", "message"), [(b"1 3:1 2:1\n", "rising"), (b"1,2 1:1\n", "one label"), (b"1 2000000:1\n", "the limit")]
)
def test_faulty_libsvm(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(("ending", "write"), [("dta", pyreadstat.write_dta), ("sav", pyreadstat.write_sav)])
def test_value_labels_of_stata_and_spss(tmp_path, caplog, ending, write):
    frame = pd.DataFrame({"sex": [2, 1, np.nan], "age": [30, 99, 41], "town": ["Köln", "", "Bonn"]})
    labels = {"sex": {1: "male", 2: "female"}, "age": {99: "refused"}}
    write(frame, path := tmp_path / f"survey.{ending}", variable_value_labels=labels)
    expected = {
        "sex": pd.Categorical(["female", "male", None], ["male", "female"]),
        "age": [30, np.nan, 41],
        "town": pd.Categorical(["Köln", None, "Bonn"]),
    }
    pd.testing.assert_frame_equal(read_table(path, missing=[99]), pd.DataFrame(expected))
    assert "refused" in caplog.text


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(pd.DataFrame({"x": [1.5, 2], "y": ["a", "b"]}), path := tmp_path / "table.xpt")
    assert read_table(path).to_dict("list") == {"x": [1.5, 2], "y": ["a", "b"]}


def test_ods(tmp_path):
    word = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'.format
    number = '<table:table-cell office:value-type="float" office:value="{}"/>'.format
    rows = [word("x") + word("y"), number(1.5) + word("a"), number(2) + word("b")]
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path := tmp_path / "book.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="one">{table}</table:table>')
    assert read_table(path).to_dict("list") == {"x": [1.5, 2], "y": ["a", "b"]}


def test_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("one")
    for i, row in enumerate([["x", "y"], [1.5, "a"], [2, "b"]]):
        for j, cell in enumerate(row):
            sheet.write(i, j, cell)
    book.save(path := tmp_path / "book.xls")
    assert read_table(path).to_dict("list") == {"x": [1.5, 2], "y": ["a", "b"]}


def test_text_that_is_called_xls(read):
    assert read("x\ty\n1.5\ta\n", "counts.xls").to_dict("list") == {"x": [1.5], "y": ["a"]}


@pytest.mark.filterwarnings("ignore:.*infer_string")
@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.csc_matrix])
def test_h5ad(tmp_path, container):
    with pd.option_context("future.infer_string", False):  # which the anndata for Python 3.11 cannot write
        obs = pd.DataFrame({"type": pd.Categorical(["T", "B"]), "CD4": [True, False]}, ["c1", "c2"])
        data = anndata.AnnData(container([[0, 1.5], [2, 0]]), obs, pd.DataFrame(index=["CD4", "MYC"]))
        data.write_h5ad(path := tmp_path / "cells.h5ad")
    expected = {"CD4": 2, "MYC": 0, "type": "B", "obs.CD4": "False"}
    assert read_table(path).loc["c2"].to_dict() == expected


def test_crash_of_the_hdf5_library_is_an_error(read, monkeypatch):
    monkeypatch.setattr(formats, "_TRY_HDF5", "import os; os._exit(139)")
    with pytest.raises(ValueError, match=r"damaged.*crashed"):
        read(b"", "cells.h5ad")


@pytest.mark.parametrize(
    ("ending", "cause"),
    [("dta", "Stata"), ("sav", "SPSS"), ("sas7bdat", "SAS"), ("h5ad", "AnnData"), ("xls", "xls"), ("ods", "ods")],
)
def test_damaged_file_is_called_damaged(read, ending, cause):
    with pytest.raises(ValueError, match=f"damaged.*{cause}"):
        read(bytes(range(256)) * 9, f"table.{ending}")


@pytest.mark.parametrize(
    ("ending", "package", "extra"), [("sav", "pyreadstat", "files"), ("h5ad", "anndata", "anndata")]
)
def test_absent_extra_is_named(read, monkeypatch, ending, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ModuleNotFoundError, match=f"extra '{extra}'"):
        read(b"", f"table.{ending}")


@pytest.mark.skipif(sys.platform == "win32", reason="memory is not checked there")
@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/\n", {"memory.max": "20000\n"}),
        ("0::/job/step\n", {"job/memory.max": "20000\n", "job/step/memory.max": "max\n"}),
        ("5:cpu:/\n4:memory:/docker/abc\n", {"memory/memory.limit_in_bytes": "20000\n"}),
    ],
    ids=["container", "batch job", "version 1"],
)
def test_limit_of_a_container_counts(read, tmp_path, monkeypatch, own, files):
    for name, text in {**files, "own": own}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "_OWN_CGROUPS", tmp_path / "own")
    assert len(read("a,b\n" + "1,2\n" * 100)) == 100
    with pytest.raises(ValueError, match="of memory"):
        read("a,b\n" + "1,2\n" * 2000)
