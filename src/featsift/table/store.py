"""The column store that every estimator works on."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from featsift.kernels.ranks import Ranks


class Block(NamedTuple):
    """Columns of one dtype. It is the caller's own array wherever possible, and is never written to."""

    columns: np.ndarray  # ascending column numbers
    data: Any  # [row, column]: an array, or a CSC array that is the table's only block
    coded: bool  # places among `Schema.categories`, with -1 if missing; otherwise the values, with NaN if missing


@dataclass(frozen=True)
class Schema:
    """What a fitted estimator remembers of its columns, to read new rows the same way."""

    categorical: np.ndarray  # mask
    declared: np.ndarray  # how many categories a pandas Categorical declares; 0 for other columns
    ordered: np.ndarray  # mask: numbers, and ordered Categoricals
    categories: dict[int, pd.Index] = field(default_factory=dict)  # for coded columns
    labels: pd.Index | None = None  # a DataFrame's column labels

    @cached_property
    def names(self) -> np.ndarray:
        labels = [f"x{j}" for j in range(len(self.categorical))] if self.labels is None else self.labels.tolist()
        return np.array([str(label) for label in labels], dtype=object)

    def select(self, columns: np.ndarray) -> "Schema":
        categories = {k: self.categories[j] for k, j in enumerate(columns.tolist()) if j in self.categories}
        labels = None if self.labels is None else self.labels[columns]
        return Schema(self.categorical[columns], self.declared[columns], self.ordered[columns], categories, labels)

    def find(self, wanted: Any, parameter: str) -> np.ndarray:
        """Return the numbers of columns given by name, by number or as a mask."""
        n_columns = len(self.categorical)
        given: list[Any] = [wanted] if isinstance(wanted, str | int | np.integer) else list(wanted)
        if given and all(isinstance(item, bool | np.bool_) for item in given):
            if len(given) != n_columns:
                raise ValueError(f"{parameter} is a mask of {len(given)} entries, but there are {n_columns} columns.")
            return np.flatnonzero(given)
        by_name = {name: j for j, name in enumerate(self.names)} if self._needs_names(given) else {}
        numbers = [by_name.get(item) if isinstance(item, str) else item for item in given]
        for item, number in zip(given, numbers, strict=True):
            if not isinstance(number, int | np.integer) or not 0 <= number < n_columns:
                raise ValueError(f"{parameter} has {item!r}, which is not one of the {n_columns} columns.")
            if by_name.get(str(item), number) != number:
                raise ValueError(
                    f"{parameter} has {item}, which could be a name or a place: the column named {item} is at place "
                    f'{by_name[str(item)]}. Give the name as text, "{item}", or give a mask.'
                )
        return np.array(list(dict.fromkeys(numbers)), dtype=np.int64)

    def _needs_names(self, given: list[Any]) -> bool:
        return any(isinstance(item, str) or self.labels is not None for item in given)


@dataclass(eq=False)
class Table:
    """Numeric and categorical columns with missing values, checked and encoded once.

    Estimators take a `Table` wherever they take `X`. A categorical column of numbers keeps its numbers.
    """

    n_rows: int
    schema: Schema
    blocks: list[Block]
    ranks: Ranks | None = None  # kept by `ranking.rank_table`

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, len(self.schema.categorical)

    @property
    def names(self) -> np.ndarray:
        return self.schema.names

    @property
    def categorical(self) -> np.ndarray:
        return self.schema.categorical

    @property
    def is_sparse(self) -> bool:
        return bool(self.blocks) and sparse.issparse(self.blocks[0].data)

    def take(self, rows: np.ndarray) -> "Table":
        """Return some rows, in the same encoding."""
        rows = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else np.asarray(rows)
        blocks = [block._replace(data=block.data[rows]) for block in self.blocks]
        if self.is_sparse:
            blocks[0].data.sort_indices()
        return Table(len(rows), self.schema, blocks)

    def select(self, columns: np.ndarray) -> "Table":
        """Return some columns, in the order given."""
        columns = np.flatnonzero(columns) if np.asarray(columns).dtype == bool else np.asarray(columns, np.int64)
        if np.array_equal(columns, np.arange(self.shape[1])):
            return self
        blocks = []
        for block in self.blocks:
            place = np.minimum(np.searchsorted(block.columns, columns), len(block.columns) - 1)
            own = np.flatnonzero(block.columns[place] == columns)
            if len(own):
                blocks.append(Block(own, block.data[:, place[own]], block.coded))
        return Table(self.n_rows, self.schema.select(columns), blocks)

    def above(self, other: "Table") -> "Table":
        """Return these rows followed by those of a table that was encoded like this one."""
        pairs, n_columns = list(zip(self.blocks, other.blocks, strict=False)), self.shape[1]
        if self.is_sparse and other.is_sparse:
            blocks = [a._replace(data=sparse.csc_array(sparse.vstack([a.data, b.data], "csr"))) for a, b in pairs]
        elif self.is_sparse or other.is_sparse:
            parts = [t.to_data() if t.is_sparse else sparse.csr_array(t.lines().T) for t in (self, other)]
            blocks = [Block(np.arange(n_columns), sparse.csc_array(sparse.vstack(parts, "csr")), False)]
        elif all(np.array_equal(a.columns, b.columns) for a, b in pairs):
            blocks = [a._replace(data=np.concatenate([a.data, b.data])) for a, b in pairs]
        else:
            blocks = [Block(np.arange(n_columns), np.hstack([t.lines() for t in (self, other)]).T, False)]
        return Table(self.n_rows + other.n_rows, other.schema, blocks)

    def with_categorical(self, columns: np.ndarray) -> "Table":
        """Return the table with these columns categorical too."""
        if self.categorical[columns].all():
            return self
        categorical, ordered = self.categorical.copy(), self.schema.ordered.copy()
        ordered[columns] &= categorical[columns]
        categorical[columns] = True
        return Table(self.n_rows, replace(self.schema, categorical=categorical, ordered=ordered), self.blocks)

    def lines(self, start: int = 0, stop: int | None = None) -> np.ndarray:
        """Return the columns `start:stop` as float64 [column, row], with NaN for a missing value."""
        stop = self.shape[1] if stop is None else stop
        if self.is_sparse:
            return self.blocks[0].data[:, start:stop].T.toarray().astype(np.float64)
        out = np.empty((stop - start, self.n_rows))
        for block in self.blocks:
            first, last = np.searchsorted(block.columns, (start, stop))
            part = block.data[:, first:last].T
            if block.coded and part.size and part.min() < 0:
                part = np.where(part < 0, np.nan, part)
            out[slice(None) if last - first == len(out) else block.columns[first:last] - start] = part
        return out

    def is_constant(self, column: int) -> bool:
        line = self.lines(column, column + 1)[0]
        return not np.fmin.reduce(line) < np.fmax.reduce(line)

    def to_data(self) -> Any:
        """Return the table for other libraries: sparse if it was, a DataFrame if it has names or text, or an array."""
        schema = self.schema
        if self.is_sparse:
            return self.blocks[0].data.tocsr()
        if schema.labels is None and not schema.categories:
            return self.blocks[0].data if len(self.blocks) == 1 else self.lines().T
        parts = [pd.DataFrame(index=range(self.n_rows))]
        for block in self.blocks:
            if not block.coded:
                parts.append(pd.DataFrame(block.data, columns=block.columns))
                continue
            decoded = {}
            for j, codes in zip(block.columns.tolist(), block.data.T, strict=True):
                values = pd.Categorical.from_codes(codes, schema.categories[j], ordered=bool(schema.ordered[j]))
                decoded[j] = values if schema.declared[j] else np.asarray(values)
            parts.append(pd.DataFrame(decoded))
        frame = pd.concat(parts, axis=1).sort_index(axis=1)
        return frame if schema.labels is None else frame.set_axis(schema.labels, axis=1)
