"""Formats that declare their types, each read by one call to a library."""

import io
import re
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from featsift.files.declared import Declared
from featsift.files.limits import check_shape
from featsift.files.words import listing
from featsift.table.frames import anndata_values
from featsift.table.names import require

# For each ending, the program and pyreadstat's function.
STATISTICS = {
    ".dta": ("Stata", "read_dta"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS transport", "read_xport"),
}
_NUMBER = rb"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
_LIBSVM = re.compile(
    rb"(?:(?:#.*+|%b)?[ \t]*+\r?\n)*+"  # comments, and rows of zeros
    rb"[ \t]*+%b(?:,\d++)*+(?:[ \t]++(?:qid|\d++):%b)++[ \t]*+(?:[#\r\n]|\Z)" % (_NUMBER, _NUMBER, _NUMBER)
)
# The HDF5 library crashes on some damage to attributes and strings, so another process reads those first.
_TRY_HDF5 = """
import sys, h5py

def visit(name, item):
    dict(item.attrs)
    if isinstance(item, h5py.Dataset) and item.dtype.hasobject:
        item[()]

with h5py.File(sys.argv[1]) as file:
    visit("/", file)
    file.visititems(visit)
"""


@contextmanager
def damage_as_error(what: str) -> Iterator[None]:
    """Other people's readers raise all kinds of errors for a damaged file, and those in Rust no `Exception`."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, MemoryError, PermissionError):
        raise
    except BaseException as error:
        raise ValueError(f"it is damaged, has a password, or is not {what} ({str(error)[:200]}).") from None


def read_parquet(path: Path) -> Declared:
    """The table of a Parquet file."""
    parquet = require("pyarrow.parquet", "files")
    with damage_as_error("a Parquet file"):
        about = parquet.read_metadata(path)
    check_shape(about.num_rows, about.num_columns)
    with damage_as_error("a Parquet file"), parquet.ParquetFile(path) as file:
        table = file.read()
        table.validate(full=True)
        return Declared.from_frame(table.to_pandas())


def read_statistics(path: Path) -> Declared:
    """The table of a file of Stata, SPSS or SAS. A variable whose every value has a label becomes those labels."""
    program, function = STATISTICS[path.suffix.lower()]
    read = getattr(require("pyreadstat", "files"), function)
    with damage_as_error(f"a file of {program}"):
        about = read(path, metadataonly=True)[1]
    check_shape(about.number_rows or 0, about.number_columns or 0)
    with damage_as_error(f"a file of {program}"):
        frame, about = read(path)
    notes = []
    for name in frame.select_dtypes(["object", "string"]):
        frame[name] = frame[name].mask(frame[name] == "")  # these programs have no other missing text
    for name, labels in about.variable_value_labels.items():
        values = set(frame[name].dropna())
        if values <= labels.keys() and len(set(labels.values())) == len(labels):
            frame[name] = pd.Categorical(frame[name].map(labels), list(labels.values()))
        elif used := [f"{value} = {label}" for value, label in labels.items() if value in values]:
            notes.append(
                f"Column {name!r} keeps its values, since its labels ({listing(used)}) do not tell them all apart. "
                "If one means that there is no value, name it with `missing`."
            )
    table = Declared.from_frame(frame)
    table.notes = notes
    return table


def is_libsvm(content: bytes) -> bool:
    """Whether a text starts with a row such as `+1 1:0.7 3:-1`."""
    return bool(_LIBSVM.match(content.removeprefix(b"\xef\xbb\xbf")))


def parse_libsvm(content: bytes) -> Declared:
    """The column "label", and a column such as "x3" for each index up to the largest."""
    from sklearn.datasets import load_svmlight_file

    try:
        stream = io.BytesIO(content.removeprefix(b"\xef\xbb\xbf"))
        matrix, labels, queries = load_svmlight_file(stream, zero_based=True, query_id=True)
    except (ValueError, OverflowError, IndexError) as error:
        raise ValueError(f"LIBSVM needs one label on each line, and rising indices ({str(error)[:200]}).") from None
    check_shape(matrix.shape[0], matrix.shape[1] - 1, matrix.shape[1] - 1)
    dense = {"label": pd.Series(labels)} | ({"qid": pd.Series(queries)} if len(queries) == len(labels) else {})
    first = 0 if (matrix.indices == 0).any() else 1
    positions = {f"x{j}": j for j in range(first, matrix.shape[1])}
    return Declared(
        [*dense, *positions],
        pd.RangeIndex(len(labels)),
        dense,
        sparse.csr_array(matrix),
        positions,
        annotation=list(dense)[1:],
        omits_columns=True,
    )


def read_h5ad(path: Path) -> Declared:
    """The table of an AnnData file. Its layers and `raw` are not used."""
    anndata = require("anndata", "anndata")
    with damage_as_error("an AnnData file"), warnings.catch_warnings(action="ignore"):  # about older layouts
        trial = subprocess.run([sys.executable, "-P", "-c", _TRY_HDF5, path], capture_output=True)
        if trial.returncode not in (0, 1):  # 1 is an exception, which reading will explain
            raise OSError("the HDF5 library crashed on it")
        data = anndata.read_h5ad(path)
    return from_anndata(data)


def from_anndata(data: Any) -> Declared:
    """The variables of an AnnData object, and the columns of its `obs` as annotation."""
    values, notes = anndata_values(data), []
    names = pd.Index(data.var_names).astype(str)
    if names.has_duplicates:
        notes.append(f"Variables that share a name are numbered, as scanpy does: {listing(names[names.duplicated()])}.")
        names = require("anndata.utils", "anndata").make_index_unique(names)
    obs = Declared.from_frame(data.obs.rename(columns=lambda name: f"obs.{name}" if name in names else name))
    if shared := [name for name in data.obs if name in names]:
        notes.append(f"Columns of obs that share a variable's name, such as {shared[0]!r}, start with 'obs.'.")
    table = Declared([*names, *obs.names], obs.index, obs.dense, annotation=obs.names, notes=notes)
    if sparse.issparse(values):
        values.check_format()
        check_shape(len(obs.index), len(names), n_sparse=len(names))
        table.matrix, table.positions = values, dict(zip(names, range(len(names)), strict=True))
    else:
        check_shape(*values.shape)
        table.dense |= dict(pd.DataFrame(np.asfortranarray(values), columns=names, copy=False).items())
    return table
