"""One function for every kind of file."""

import logging
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from featsift.files.opened import TableFile
from featsift.files.source import format_ending
from featsift.files.words import as_list


def read_table(
    path: str | Path,
    *,
    header: bool | None = None,
    missing: Collection[object] = (),
    categorical: Collection[str] = (),
    ignore: Collection[str] = (),
    samples_in_columns: bool = False,
    sheet: str | None = None,
    decimal: str | None = None,
    sparse: bool = False,
) -> pd.DataFrame:
    """Read a table: delimited text, a workbook, ARFF, LIBSVM, Parquet, AnnData, or a file of Stata, SPSS or SAS.

    Text and nominal columns become Categorical. What the reader decides in a doubtful case, such as a title that it
    skips, is logged as a warning.

    Parameters
    ----------
    path : str or Path
        Its ending tells the format. Text may be packed, as .gz, .bz2 or .xz.
    header : bool or None
        Whether text or a sheet has a row of names. Without one the columns are "column 1", "column 2" and so on.
        With None it has, unless that row looks like data, which is an error.
    missing : list
        Further words or numbers that stand for a missing value, such as ["unknown", -999].
    categorical : list of str
        Columns to take as categories, whatever they hold.
    ignore : list of str
        Columns to leave out.
    samples_in_columns : bool
        Whether the file has a row for each feature, with its name in the first column.
    sheet : str or None
        The sheet of a workbook; by default the largest.
    decimal : ".", "," or None
        By default the mark that the file's numbers show.
    sparse : bool
        Whether the numbers of ARFF, LIBSVM or sparse AnnData become sparse columns, which store no zeros.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = (path := Path(folder, "iris.data")).write_text("5.1,setosa\\n7.0,versicolor\\n")
    ...     read_table(path, header=False)
       column 1    column 2
    0       5.1      setosa
    1       7.0  versicolor
    """
    if sparse and samples_in_columns:
        raise ValueError("`sparse` needs a row for each sample, so it does not go with `samples_in_columns`.")
    file = TableFile(
        path,
        missing=missing,
        ignore=ignore,
        header=header,
        samples_in_columns=samples_in_columns,
        sheet=sheet,
        decimal=decimal,
    )
    is_arff = file.path is not None and format_ending(file.path) == ".arff"
    if sparse and not (file.is_sparse or is_arff):
        raise ValueError(f"`sparse` is for ARFF, LIBSVM and sparse AnnData. Read {file.title} without.")
    file.check_names([*as_list(categorical), *as_list(ignore)])
    frame = file.read(dict.fromkeys(as_list(categorical), "category"), sparse=sparse)
    if sparse and not file.is_sparse:
        frame = frame.astype(dict.fromkeys(frame.select_dtypes("float"), pd.SparseDtype(float, 0)))
    for note in file.notes:
        logging.getLogger("featsift").warning(note)
    return frame
