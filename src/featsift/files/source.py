"""Opening a file by its ending, or a table that is already in memory."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from scipy import sparse

from featsift.files import formats
from featsift.files.arff import parse_arff
from featsift.files.declared import Declared
from featsift.files.header import Layout
from featsift.files.limits import UNPACKERS, read_bytes
from featsift.table.frames import are_sparse, is_anndata, is_other_frame, to_pandas
from featsift.table.names import nearest

if TYPE_CHECKING:
    from featsift.files.grid import Grid

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LIBSVM = (".libsvm", ".svm", ".svmlight")
_NOT_READ = {".numbers": "xlsx", ".json": "CSV", ".zip": "the file inside it, unzipped", ".rds": "CSV", ".rdata": "CSV"}


def open_file(path: Path, sheet: str | None, layout: Layout) -> "Declared | Grid":
    """A file's typed columns if its format declares types, and otherwise its text."""
    if not path.exists():
        beside = [each.name for each in path.parent.glob("*")]
        raise FileNotFoundError(f"There is no file {path}.{nearest(path.name, beside)}")
    if path.is_dir():
        raise ValueError("it is a folder. Name a file in it.")
    ending, is_packed = format_ending(path), path.suffix.lower() in UNPACKERS
    if ending in _NOT_READ:
        raise ValueError(f"we do not read {ending} files. Save it as {_NOT_READ[ending]}.")
    if is_packed and ending in (*_WORKBOOKS, *formats.STATISTICS, ".parquet", ".pq", ".h5ad"):
        raise ValueError(f"a {ending} file is read only as it is. Unpack it first.")
    if ending in (".parquet", ".pq"):
        return formats.read_parquet(path)
    if ending in formats.STATISTICS:
        return formats.read_statistics(path)
    if ending == ".h5ad":
        return formats.read_h5ad(path)
    if ending in _WORKBOOKS and not (ending == ".xls" and _is_text(path)):
        from featsift.files.workbook import read_workbook

        return read_workbook(path, sheet, layout)
    content = read_bytes(path)
    if ending == ".arff":
        return parse_arff(content)
    if ending in _LIBSVM or formats.is_libsvm(content):
        return formats.parse_libsvm(content)
    from featsift.files.delimited import parse_delimited

    return parse_delimited(content, layout)


def format_ending(path: Path) -> str:
    """The ending that tells a file's format, before any that tells how it is packed."""
    return Path(path.stem if path.suffix.lower() in UNPACKERS else path.name).suffix.lower()


def _is_text(path: Path) -> bool:
    """Many programs call their tab-separated output .xls, so that Excel opens it."""
    with path.open("rb") as stream:
        start = stream.read(4096)
    if start.lstrip().startswith(b"<"):
        raise ValueError("it is a web page or XML, and no workbook. Open it in a spreadsheet and save it as xlsx.")
    return b"\0" not in start or start.startswith((b"\xff\xfe", b"\xfe\xff"))


def open_table(table: Any) -> Declared:
    """The columns of a table of pandas, polars or Arrow, or of an AnnData object."""
    if is_anndata(table):
        return formats.from_anndata(table)
    if is_other_frame(table):
        table = to_pandas(table)
    if not isinstance(table, pd.DataFrame):
        raise TypeError(f"Give a file's path, a DataFrame or an AnnData object, and not a {type(table).__name__}.")
    source = Declared.from_frame(table)
    is_sparse = [isinstance(kind, pd.SparseDtype) and kind.kind in "iuf" for kind in table.dtypes]
    if any(is_sparse) and are_sparse((part := table.loc[:, is_sparse]).dtypes):
        names = [name for name, own in zip(source.names, is_sparse, strict=True) if own]
        source.matrix = sparse.csr_array(part.sparse.to_coo())
        source.positions = {name: j for j, name in enumerate(names)}
        source.dense = {name: column for name, column in source.dense.items() if name not in source.positions}
    return source
