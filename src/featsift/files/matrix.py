"""The features of sparse files as one sparse matrix, with no dense copy."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from featsift.files.declared import kind_of
from featsift.files.opened import TableFile
from featsift.table.frames import days_since_1970


@dataclass
class MatrixReader:
    """Reads the training file's features, and then the same of other files. Categories become their codes."""

    names: list[str]
    kinds: Mapping[str, str]  # those that the user fixes
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    dates: list[str] = field(default_factory=list)
    is_fitted: bool = False

    @property
    def categorical(self) -> np.ndarray:
        """Which columns hold categories."""
        return np.array([name in self.categories or self.kinds.get(name) == "category" for name in self.names])

    def read(self, file: TableFile) -> sparse.csr_array:
        """A file's features. Its own matrix gives those that need no change, and the others are read one by one."""
        ready = self._ready(file)
        absent = self._omitted(file)
        taken = {*ready, *absent}
        others = [name for name in self.names if name not in taken]
        file.check_names(others)
        n_rows = len(file.index)
        blocks = [sparse.csr_array((n_rows, len(absent)))] if absent else []
        if ready:
            blocks.append(self._own_block(file, ready))
        if others:
            frame = file.read(self._fitted_kinds(others) if self.is_fitted else self.kinds, only=others)
            blocks.append(sparse.csr_array(np.column_stack([self._numbers(name, frame[name]) for name in others])))
        self.is_fitted = True
        if len(blocks) == 1:
            return blocks[0]
        order = pd.Index([*absent, *ready, *others]).get_indexer(self.names)
        matrix = sparse.hstack(blocks, "csr")[:, order]
        matrix.sort_indices()
        return matrix

    def _ready(self, file: TableFile) -> list[str]:
        if not file.is_sparse or 0 in file.missing_numbers:
            return []
        source, missing = file.source, set(file.missing)
        own = [name for name in self.names if name in source.positions]
        own = [name for name in own if missing.isdisjoint(source.categories.get(name, ()))]
        if not self.is_fitted:
            self.categories = {name: source.categories[name] for name in own if name in source.categories}
        return [name for name in own if source.categories.get(name) == self.categories.get(name)]

    def _omitted(self, file: TableFile) -> list[str]:
        """A LIBSVM file ends at its last column that is not all zeros."""
        if file.is_sparse and file.source.omits_columns:
            return [name for name in self.names if name not in file.source.positions]
        return []

    def _own_block(self, file: TableFile, names: list[str]) -> sparse.csr_array:
        block = file.source.matrix[:, [file.source.positions[name] for name in names]]
        if file.missing_numbers:
            is_number = np.array([name not in self.categories for name in names])
            block = block.astype(np.result_type(block.dtype, np.float32))
            block.data[np.isin(block.data, file.missing_numbers) & is_number[block.indices]] = np.nan
        return block

    def _fitted_kinds(self, names: list[str]) -> dict[str, str]:
        return {
            name: "category" if name in self.categories else "date" if name in self.dates else "number"
            for name in names
        }

    def _numbers(self, name: str, column: pd.Series) -> np.ndarray:
        kind = kind_of(column.dtype)
        if kind == "number":
            return column.to_numpy(float, na_value=np.nan)
        if kind == "date":
            if not self.is_fitted:
                self.dates.append(name)
            return days_since_1970(column)
        known = self.categories.setdefault(name, tuple(column.cat.categories))
        codes = column.cat.set_categories(list(known)).cat.codes.to_numpy()
        return np.where(codes < 0, np.nan, codes)
