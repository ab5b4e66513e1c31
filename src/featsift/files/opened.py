"""An opened file or table, whose columns' names are known before their types are decided."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from featsift.files.declared import Declared, as_categories, retyped, usual_type
from featsift.files.expression import EXON_COLUMNS, annotation_columns
from featsift.files.header import Layout
from featsift.files.limits import WAY_OUT
from featsift.files.source import open_file, open_table
from featsift.files.values import TextParser
from featsift.files.words import MISSING, as_list, is_number, listing, tidy, to_number
from featsift.table.frames import EXACT_INTEGERS
from featsift.table.names import nearest

MAX_NOTES = 20


class TableFile:
    """A file, or a table in memory, with the options of `read_table`.

    A table in memory is called `title` in messages. With samples in columns, only the `labelled` ones are kept, if
    those are given and the file has some.
    """

    def __init__(
        self,
        source: Any,
        *,
        missing: Collection[object] = (),
        ignore: Collection[str] = (),
        header: bool | None = None,
        samples_in_columns: bool = False,
        sheet: str | None = None,
        decimal: str | None = None,
        title: str = "the table",
        labelled: Collection[str] = (),
    ) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"`decimal` is '.' or ',', and not {decimal!r}.")
        if header is not None and not isinstance(header, bool):
            raise ValueError(f"`header` is true or false, and not {header!r}. Titles above a header are skipped.")
        self.path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
        self.title = self.path.name if self.path else title
        self.missing, self.decimal = as_list(missing), decimal
        self.missing_numbers = [number for word in self.missing if (number := to_number(word, ".")) is not None]
        self.ignored: list[str] = []
        self.unlisted: list[str] = []  # samples in columns that are not among the `labelled`
        self._ignore = set(as_list(ignore))
        self._ignored_cells: dict[str, Any] = {}
        with self._naming_the_file():
            layout = Layout(header, samples_in_columns, self.missing)
            self.source: Any = open_file(self.path, sheet, layout) if self.path else open_table(source)
            self._leave_out_ignored()
            if samples_in_columns and self.names:
                self._turn(labelled)
            if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
                what = "row" if samples_in_columns else "column"
                raise ValueError(
                    f"more than one {what} is named {listing(repeated)}. Give each a name of its own, or leave them "
                    "out with `ignore`."
                )

    @property
    def names(self) -> list[str]:
        """The columns that are not ignored."""
        return self.source.names

    @property
    def is_typed(self) -> bool:
        """Whether the columns came with their types."""
        return isinstance(self.source, Declared)

    @property
    def is_sparse(self) -> bool:
        """Whether the format stores only the values other than zero."""
        return self.is_typed and self.source.matrix is not None

    @property
    def annotation(self) -> list[str]:
        """The columns that describe the rows and are no features, such as AnnData's `obs`."""
        return self.source.annotation if self.is_typed else []

    @property
    def notes(self) -> list[str]:
        """What was decided so far, in sentences."""
        notes = list(dict.fromkeys(self.source.notes))
        more = [f"There are {len(notes) - MAX_NOTES:,} more such notes."] if len(notes) > MAX_NOTES else []
        return [f"{self.title}: {note}" for note in notes[:MAX_NOTES] + more]

    @property
    def has_row_names(self) -> bool:
        """Whether the table's index will hold names from the file."""
        return self.source.row_names is not None

    @property
    def index(self) -> pd.Index:
        """The rows' names, or else their numbers."""
        if self.is_typed:
            return self.source.index
        return pd.Index(self.source.row_names) if self.has_row_names else pd.RangeIndex(len(self.source.places))

    def check_names(self, wanted: Collection[str], *others: "TableFile") -> None:
        """Refuse a name that neither this file nor the others have."""
        present = dict.fromkeys(name for file in (self, *others) for name in file.names + file.ignored)
        for name in wanted:
            if name not in present:
                where = " or ".join(file.title for file in (self, *others))
                hint = nearest(name, present) or f" The columns are {listing(list(present), 8)}."
                if self.has_row_names and name in self.index:
                    hint = " A row has that name. If each column is a sample, set `samples_in_columns=True`."
                raise ValueError(f"There is no column named {name!r} in {where}.{hint}")

    def read(self, kinds: Mapping[str, str], only: Collection[str] | None = None, sparse: bool = False) -> pd.DataFrame:
        """The table, or `only` some columns. `kinds` fixes some columns as "number", "category" or "date"."""
        wanted = set(self.names if only is None else only)
        names = [name for name in self.names if name in wanted]
        convert: Callable[[str, Any, str | None], Any]
        with self._naming_the_file():
            if self.is_typed:
                columns, convert = self.source.columns(names, sparse), self._retyped
            else:
                from featsift.files.cells import GridParser

                by_name = dict(zip(self.names, self.source.columns, strict=True))
                columns, convert = map(by_name.get, names), GridParser(self.source, self.missing, self.decimal).column
                if self.names[1:5] == EXON_COLUMNS:
                    kinds = dict.fromkeys(EXON_COLUMNS, "category") | dict(kinds)
            typed = {
                name: _finished(convert(name, column, kinds.get(name)), self.missing_numbers, whole=not self.is_typed)
                for name, column in zip(names, columns, strict=True)
            }
            return pd.DataFrame(typed, index=self.index)

    def read_as_text(self, names: Collection[str]) -> pd.DataFrame:
        """Those of some columns that the file has, ignored or not, as categories. No cell is an error."""
        if self.is_typed:
            own = [name for name in names if name in self.source.dense or name in self.source.positions]
            columns = {name: as_categories(each) for name, each in zip(own, self.source.columns(own), strict=True)}
        else:
            from featsift.files.cells import distinct_texts

            cells, columns = dict(zip(self.names, self.source.columns, strict=True)) | self._ignored_cells, {}
            for name in filter(cells.__contains__, names):
                texts, codes = distinct_texts(cells[name])
                columns[name] = pd.Categorical([None if text in MISSING else text for text in texts]).take(codes)
        return pd.DataFrame(columns, index=self.index)

    def _leave_out_ignored(self) -> None:
        self.ignored += [name for name in self.names if name in self._ignore]
        if not self.is_typed:
            cells = zip(self.names, self.source.columns, strict=True)
            self._ignored_cells = {name: column for name, column in cells if name in self._ignore}
        self.source.keep_columns([name not in self._ignore for name in self.names])

    def _turn(self, labelled: Collection[str]) -> None:
        """Make the samples rows. A column that describes the features is never a sample."""
        source = self.source
        if source.row_names is None:
            source.take_row_names()
        described = annotation_columns(source.names, source.first_cells, getattr(source, "n_annotation", 0))
        left_out = {name for name in described if name not in labelled}
        if shown := [name for name in described if name in left_out]:
            source.notes.append(f"These columns describe the features, and are no samples: {listing(shown, 6)}.")
        if any(name in labelled for name in source.names):
            self.unlisted = [name for name in source.names if name not in labelled and name not in left_out]
        left_out.update(self.unlisted)
        source.keep_columns([name not in left_out for name in source.names])
        if not source.names:
            raise ValueError("it has no column of samples beside the features' names.")
        self.source = source.transposed()
        self._leave_out_ignored()

    def _retyped(self, name: str, column: pd.Series, kind: str | None) -> Any:
        """A typed column. Text in memory is typed as a file's is, since it mostly comes from a less careful reader."""
        column = usual_type(column)
        if self.path is None and (column.dtype == object or isinstance(column.dtype, pd.StringDtype)):
            codes, distinct = pd.factorize(column.map(str, na_action="ignore") if column.dtype == object else column)
            texts = [tidy(text) for text in distinct.tolist()]
            if kind is not None or not all(map(is_number, texts)):  # numbers alone were made text on purpose
                given = self.decimal is not None
                parser = TextParser(self.source.notes, self.index, "row", self.missing, self.decimal or ".", given)
                return parser.column(name, [*texts, ""], np.where(codes < 0, len(texts), codes), kind)
        return retyped(name, column, kind, self.missing)

    @contextmanager
    def _naming_the_file(self) -> Iterator[None]:
        """Put the file's name before what is wrong with it."""
        start = f"Cannot read {self.path or self.title}:"
        try:
            yield
        except UnicodeDecodeError:
            raise ValueError(f"{start} it is damaged or mixes encodings. Save it as UTF-8.") from None
        except ValueError as error:
            raise ValueError(f"{start} {error}") from None
        except MemoryError:
            raise ValueError(f"{start} it does not fit in memory. {WAY_OUT}") from None


def _finished(values: Any, missing_numbers: list[float], whole: bool) -> Any:
    """Numbers without the user's codes for a missing value and, if `whole`, as integers where all of them are."""
    if isinstance(values.dtype, pd.SparseDtype):
        if 0 not in missing_numbers and not np.isin(values.sp_values, missing_numbers).any():
            return values
        return pd.arrays.SparseArray(_finished(np.asarray(values), missing_numbers, whole), fill_value=0.0)
    if values.dtype.kind in "iuf" and missing_numbers:
        is_missing = pd.Series(values).isin(missing_numbers).to_numpy()
        if is_missing.any():
            return np.where(is_missing, np.nan, np.asarray(values, float))
    is_whole = whole and values.dtype.kind == "f" and values[0].is_integer() and (values == values.round()).all()
    return values.astype(np.int64) if is_whole and np.abs(values).max() < EXACT_INTEGERS else values
