"""What every source of data gives to a study."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Features and a target, with what a study must know to split them fairly."""

    X: pd.DataFrame | sparse.csr_array
    y: pd.Series  # Categorical for classes, float for a numeric target; it has no gaps
    n_train: int | None = None  # with a fixed split, this many first rows train and the others test
    words: tuple[str, ...] = ()  # the names of a sparse matrix's columns
    min_rows: int = 0  # a split uses only the words that are present in this many of its training rows
    groups: np.ndarray | None = None  # a code per row; folds keep equal codes together
    X_unlabeled: pd.DataFrame | None = None
    set_aside: dict[str, str] = field(default_factory=dict)  # a file's columns that are not in X, and why
    n_dropped: int = 0  # rows that had no label
    notes: tuple[str, ...] = ()  # what the reader decided about a file
    truth: pd.DataFrame | None = None  # a generated feature's role, and the informative feature behind it

    def __repr__(self) -> str:
        return f"<Dataset of {self.X.shape[0]:,} rows × {self.X.shape[1]:,} features, target {self.y.name!r}>"

    @property
    def names(self) -> list[str]:
        """The features' names."""
        return list(self.words or self.X.columns)

    @property
    def categorical_features(self) -> str:
        """The estimators' argument of this name that suits `X`."""
        return "all" if self.words else "from_dtype"

    @property
    def split(self) -> tuple[np.ndarray, np.ndarray] | None:
        """The training and test rows, where they are fixed."""
        return None if self.n_train is None else (np.arange(self.n_train), np.arange(self.n_train, len(self.y)))

    def columns_for(self, train_rows: np.ndarray) -> np.ndarray:
        """The numbers of the columns that a split with these training rows may use."""
        if not self.min_rows:
            return np.arange(self.X.shape[1])
        return np.flatnonzero(self.X[train_rows].sum(axis=0) >= self.min_rows)


def categorical_frame(codes: np.ndarray, names: list[str], values: tuple[int, ...] = (0, 1)) -> pd.DataFrame:
    """Columns that share their categories, from each cell's position among `values`."""
    dtype = pd.CategoricalDtype(values)
    by_column = np.ascontiguousarray(codes.T, dtype=np.int8)
    columns = [pd.Categorical.from_codes(column, dtype=dtype, validate=False) for column in by_column]
    return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)


def classes(labels: object, name: str = "class") -> pd.Series:
    """A target whose values are classes."""
    return pd.Series(pd.Categorical(labels), name=name)
