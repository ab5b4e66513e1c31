"""One function for every kind of file."""

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from featsift.files.arff import parse_arff
from featsift.files.limits import WAY_OUT, check_shape, read_bytes
from featsift.files.words import listing, tidy, to_number
from featsift.table.names import nearest, require

MAX_NOTES = 20
_NOT_READ = {".xls": "xlsx", ".ods": "xlsx", ".numbers": "xlsx", ".json": "CSV", ".zip": "CSV, or gzipped CSV"}


def read_table(
    path: str | Path,
    *,
    missing: Collection[object] = (),
    categorical: Collection[str] = (),
    ignore: Collection[str] = (),
    samples_in_columns: bool = False,
    sheet: str | None = None,
    decimal: str | None = None,
    sparse: bool = False,
) -> pd.DataFrame:
    """Read ARFF, CSV or TSV (each may be gzipped), Parquet or xlsx. Text and nominal columns become Categorical.

    What the reader decides in a doubtful case, such as a title that it skips, is logged as a warning.

    Parameters
    ----------
    missing : further words or numbers that stand for a gap, such as ["unknown", -999].
    categorical : columns to take as categories, whatever they hold.
    ignore : columns to leave out.
    samples_in_columns : whether the file has a row for each feature, with its name in the first column.
    sheet : the sheet of a workbook; by default the largest.
    decimal : "." or ","; by default the one that the file's numbers show.
    sparse : whether the numeric attributes of an ARFF file become sparse columns, which store no omitted zeros.
    """
    file = TableFile(path, missing, ignore, samples_in_columns, sheet, decimal, sparse)
    file.check_names([*as_list(categorical), *as_list(ignore)])
    frame = file.read(dict.fromkeys(as_list(categorical), "category"))
    for note in file.notes:
        logging.getLogger("featsift").warning(note)
    return frame


def as_list(words: Collection[object]) -> list[str]:
    """An option's words, as the reader spells those of a file. One word may stand without a list."""
    return [tidy(str(word)) for word in ([words] if isinstance(words, str | int | float) else words)]


class TableFile:
    """An opened file, whose columns' names are known before their types are decided."""

    def __init__(
        self,
        path: str | Path,
        missing: Collection[object] = (),
        ignore: Collection[str] = (),
        samples_in_columns: bool = False,
        sheet: str | None = None,
        decimal: str | None = None,
        sparse: bool = False,
    ) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"`decimal` is '.' or ',', and not {decimal!r}.")
        if sparse and samples_in_columns:
            raise ValueError("`sparse` needs a row for each sample, so it does not go with `samples_in_columns`.")
        self.path, self.missing, self.decimal = Path(path).expanduser(), as_list(missing), decimal
        self._ignore = set(as_list(ignore))
        self.ignored: list[str] = []
        with self._naming_the_file():
            self._source = self._open(sheet, sparse)
            self._leave_out_ignored()
            if samples_in_columns:
                self._source = _transposed(self._source)
                self._leave_out_ignored()
            if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
                raise ValueError(f"more than one column is named {listing(repeated)}. Give each a name of its own.")

    @property
    def names(self) -> list[str]:
        """The columns that are not ignored."""
        return list(self._source.columns if isinstance(self._source, pd.DataFrame) else self._source.names)

    @property
    def notes(self) -> list[str]:
        """What was decided so far, in sentences."""
        notes = [] if isinstance(self._source, pd.DataFrame) else list(dict.fromkeys(self._source.notes))
        more = [f"There are {len(notes) - MAX_NOTES:,} more such notes."] if len(notes) > MAX_NOTES else []
        return [f"{self.path.name}: {note}" for note in notes[:MAX_NOTES] + more]

    @property
    def has_row_names(self) -> bool:
        """Whether the table's index will hold names from the file."""
        if isinstance(self._source, pd.DataFrame):
            return not isinstance(self._source.index, pd.RangeIndex)
        return self._source.row_names is not None

    def check_names(self, wanted: Collection[str], *others: "TableFile") -> None:
        """Refuse a name that neither this file nor the others have."""
        present = dict.fromkeys(name for file in (self, *others) for name in file.names + file.ignored)
        for name in wanted:
            if name not in present:
                where = " or ".join(file.path.name for file in (self, *others))
                hint = nearest(name, present) or f" The columns are {listing(list(present), 8)}."
                raise ValueError(f"There is no column named {name!r} in {where}.{hint}")

    def read(self, kinds: Mapping[str, str], only: Collection[str] | None = None) -> pd.DataFrame:
        """The table, or `only` some columns. `kinds` fixes some columns as "number", "category" or "date"."""
        source = self._source
        with self._naming_the_file():
            if is_typed := isinstance(source, pd.DataFrame):
                index, columns = source.index, (column for _, column in source.items())
                convert: Any = self._retyped
            else:
                from featsift.files.values import Typist

                index, columns = source.row_names, source.columns
                convert = Typist(source, self.missing, self.decimal).column
            codes = [number for word in self.missing if (number := to_number(word, ".")) is not None]
            typed = {
                name: _finished(convert(name, column, kinds.get(name)), codes, whole=not is_typed)
                for name, column in zip(self.names, columns, strict=True)
                if only is None or name in only
            }
            return pd.DataFrame(typed, index=index)

    def _open(self, sheet: str | None, sparse: bool) -> Any:
        """A DataFrame for the formats that declare types, and a `Grid` of text for the others."""
        if not self.path.exists():
            beside = [each.name for each in self.path.parent.glob("*")]
            raise FileNotFoundError(f"There is no file {self.path}.{nearest(self.path.name, beside)}")
        ending = Path(self.path.name.lower().removesuffix(".gz")).suffix
        if ending in _NOT_READ:
            raise ValueError(f"we do not read {ending} files. Save it as {_NOT_READ[ending]}.")
        if ending == ".arff":
            return parse_arff(read_bytes(self.path), sparse)
        if sparse:
            raise ValueError("`sparse` is for ARFF files only. Read it without.")
        if ending in (".parquet", ".pq"):
            return _read_parquet(self.path)
        if ending in (".xlsx", ".xlsm"):
            from featsift.files.workbook import read_workbook

            return read_workbook(self.path, sheet)
        from featsift.files.delimited import parse_delimited

        return parse_delimited(read_bytes(self.path))

    def _leave_out_ignored(self) -> None:
        names = self.names
        self.ignored += [name for name in names if name in self._ignore]
        kept = [name not in self._ignore for name in names]
        if isinstance(self._source, pd.DataFrame):
            self._source = self._source.loc[:, kept]
        else:
            self._source.keep_columns(kept)

    def _retyped(self, name: str, column: pd.Series, kind: str | None) -> Any:
        """A column of a file that declares types, with the user's gaps and kinds."""
        if column.dtype == object and pd.api.types.infer_dtype(column) in ("decimal", "date"):
            column = column.astype(float) if pd.api.types.infer_dtype(column) == "decimal" else pd.to_datetime(column)
        declared = kind_of(column.dtype)
        if kind not in (None, "category", declared) and column.notna().any():
            raise ValueError(f"column {name!r} must hold a {kind} in each row, as in the training file.")
        if "category" not in (kind, declared):
            return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
        if isinstance(column.dtype, pd.SparseDtype):
            column = column.sparse.to_dense()
        if not isinstance(column.dtype, pd.CategoricalDtype) or column.cat.categories.dtype != "str":
            column = column.astype(str).where(column.notna()) if column.dtype == object else column
            column = column.astype("category").cat.rename_categories(lambda value: _label(value, declared))
        if not self.missing:
            return column.array
        return column.array.set_categories([value for value in column.array.categories if value not in self.missing])

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:
            raise ValueError(f"Cannot read {self.path}: it is damaged or mixes encodings. Save it as UTF-8.") from None
        except ValueError as error:
            raise ValueError(f"Cannot read {self.path}: {error}") from None
        except MemoryError:
            raise ValueError(f"Cannot read {self.path}: it does not fit in memory. {WAY_OUT}") from None


def kind_of(dtype: Any) -> str:
    """Whether a column of this type holds a "number", a "date" or a "category"."""
    return {"i": "number", "u": "number", "f": "number", "M": "date"}.get(dtype.kind, "category")


def _label(value: object, kind: str) -> str:
    return str(value).removesuffix(".0") if kind == "number" else str(value)


def _finished(values: Any, gap_codes: list[float], whole: bool) -> Any:
    """Numbers with the user's codes as gaps and, if `whole`, as integers where all of them are."""
    if isinstance(values.dtype, pd.SparseDtype):
        if 0 not in gap_codes and not np.isin(values.sp_values, gap_codes).any():
            return values
        return pd.arrays.SparseArray(_finished(np.asarray(values), gap_codes, whole), fill_value=0.0)
    if values.dtype.kind in "iuf" and gap_codes and (gaps := pd.Series(values).isin(gap_codes).to_numpy()).any():
        return np.where(gaps, np.nan, np.asarray(values, float))
    is_whole = whole and values.dtype.kind == "f" and values[0].is_integer() and (values == values.round()).all()
    return values.astype(np.int64) if is_whole and np.abs(values).max() < 2**53 else values


def _read_parquet(path: Path) -> pd.DataFrame:
    parquet = require("pyarrow.parquet", "files")
    with parquet.ParquetFile(path) as file:
        check_shape(file.metadata.num_rows, file.metadata.num_columns)
        return file.read().to_pandas().rename(columns=lambda name: tidy(str(name)))


def _transposed(source: Any) -> Any:
    if not isinstance(source, pd.DataFrame):
        return source.transposed()
    if isinstance(source.index, pd.RangeIndex):
        source = source.set_index(source.columns[0])
    return source.set_axis(source.index.astype(str).rename(None)).T.infer_objects()
