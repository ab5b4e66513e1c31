"""A table whose columns came with their types, and applying the user's options to such a column."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.sparse import csr_array

from featsift.files.limits import check_shape
from featsift.files.words import tidy
from featsift.table.frames import plain_column

_KEEP_SPARSE = "Python's read_table(path, sparse=True) keeps numeric columns sparse, and so does a study."


@dataclass
class Declared:
    """Typed columns: some dense, and the others in one sparse matrix."""

    names: list[str]  # of all columns, in the file's order
    index: pd.Index
    dense: dict[str, pd.Series]
    matrix: csr_array | None = None
    positions: dict[str, int] = field(default_factory=dict)  # of the other columns, in `matrix`
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)  # for its columns of codes
    annotation: list[str] = field(default_factory=list)  # columns that describe the rows, and are no features
    omits_columns: bool = False  # whether a column of zeros may go unmentioned
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def from_frame(frame: pd.DataFrame) -> "Declared":
        """The columns of a DataFrame, named as those of a file are."""
        labels = [" ".join(map(str, label)) if isinstance(label, tuple) else str(label) for label in frame.columns]
        names = [tidy(label) for label in labels]
        return Declared(names, frame.index, dict(zip(names, (column for _, column in frame.items()), strict=True)))

    @property
    def row_names(self) -> pd.Index | None:
        """The index, unless it only counts the rows."""
        return None if self.index.dtype.kind in "iu" and self.index.name is None else self.index

    def keep_columns(self, kept: list[bool]) -> None:
        """Drop the columns outside a mask."""
        self.names = [name for name, keep in zip(self.names, kept, strict=True) if keep]

    def columns(self, names: list[str], sparse: bool = False) -> Iterator[Any]:
        """Some columns, each as a Series. With `sparse`, the matrix's numbers become sparse columns."""
        own = [name for name in names if name not in self.dense]
        if own and self.matrix is not None:
            n_sparse = sum(name not in self.categories for name in own) if sparse else 0
            check_shape(len(self.index), len(own), n_sparse, _KEEP_SPARSE)
            block = self.matrix[:, [self.positions[name] for name in own]].tocsc()
        taken = iter(range(len(own)))
        for name in names:
            if name in self.dense:
                yield self.dense[name]
                continue
            j = next(taken)
            if sparse and name not in self.categories:
                yield pd.Series(pd.arrays.SparseArray.from_spmatrix(block[:, j : j + 1].astype(float)))
                continue
            cells, values = slice(*block.indptr[j : j + 2]), np.zeros(len(self.index))
            values[block.indices[cells]] = block.data[cells]
            if name in self.categories:
                codes = np.nan_to_num(values, nan=-1).astype(np.int32)
                yield pd.Series(pd.Categorical.from_codes(codes, pd.Index(self.categories[name], dtype="str")))
            else:
                yield pd.Series(values, copy=False)

    def first_cells(self, j: int) -> list[str]:
        """Enough cells of a column to tell text from numbers."""
        return [str(cell) for cell in next(self.columns([self.names[j]])).iloc[:20]]

    def take_row_names(self) -> None:
        """Take the first column out, as the rows' names."""
        self.index = pd.Index(next(self.columns([self.names.pop(0)])).astype(str))

    def transposed(self) -> "Declared":
        """The table of a file that has a column for each sample, and the features' names as its row names."""
        frame = pd.DataFrame(
            {name: each.array for name, each in zip(self.names, self.columns(self.names), strict=True)}
        )
        turned = Declared.from_frame(frame.set_axis(self.index).T.infer_objects())
        turned.notes = self.notes
        return turned


def kind_of(dtype: Any) -> str:
    """Whether a column of this type holds a "number", a "date" or a "category"."""
    return {"i": "number", "u": "number", "f": "number", "M": "date"}.get(dtype.kind, "category")


def usual_type(column: pd.Series) -> pd.Series:
    """A column as numbers or dates, if it holds only those in some rarer type."""
    if not isinstance(column.dtype, np.dtype) or column.dtype.kind in "Om":
        column = plain_column(column)
    if column.dtype == object and infer_dtype(column) in ("decimal", "floating", "mixed-integer-float", "integer"):
        return pd.to_numeric(column.where(column.notna(), np.nan))
    return column


def retyped(name: str, column: pd.Series, kind: str | None, missing: Collection[str]) -> Any:
    """A typed column's values, as the `kind` that is wanted and without the user's words for a missing value."""
    declared = kind_of(column.dtype)
    if kind not in (None, "category", declared):
        if column.notna().any():
            raise ValueError(f"column {name!r} must hold a {kind} in each row, and has {column.dropna().iloc[0]!r}.")
        return np.full(len(column), None).astype(float if kind == "number" else "datetime64[us]")
    if "category" not in (kind, declared):
        return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
    values = as_categories(column)
    return values.set_categories([each for each in values.categories if each not in missing]) if missing else values


def as_categories(column: pd.Series) -> pd.Categorical:
    """Any column as categories that are text."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype == object:
        column = column.map(str, na_action="ignore")
    values = column.astype("category").array
    if values.categories.dtype == "str":
        return values
    is_number = kind_of(values.categories.dtype) == "number"
    labels = pd.Index([str(each).removesuffix(".0" if is_number else "") for each in values.categories], dtype="str")
    codes = np.append(labels.unique().get_indexer(labels), -1)[values.codes]
    return pd.Categorical.from_codes(codes, labels.unique(), ordered=values.ordered)
