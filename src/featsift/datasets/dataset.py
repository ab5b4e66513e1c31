"""What every source of data gives to a study."""

from dataclasses import KW_ONLY, dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from featsift.table.target import Target


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Features and a target, with what a study must know to split them fairly.

    Parameters
    ----------
    X : DataFrame or csr_array
    y : Series
        Categorical for classes, float for a numeric target. No value is missing.
    n_train : int or None
        With a fixed split, this many first rows train and the others test.
    sparse_names : tuple of str
        The names of a sparse matrix's columns.
    categorical_features : "from_dtype", "all" or a mask
        The estimators' argument of this name for `X`. A sparse matrix has no types to tell it from.
    min_rows : int
        A split uses only the columns that are present in this many of its training rows.
    groups : ndarray or None
        A code for each row. Folds keep equal codes together.
    X_unlabeled : as `X`, or None
        Rows that have no label.
    extra : DataFrame
        The columns that `read_dataset` was asked for beside the features, with a row for each of `y`.
    ignored : DataFrame
        Likewise the ignored columns, and the unused ones of AnnData's `obs`, as categories.
    dates : tuple of str
        The columns of `X` that were dates, and count the days since 1970.
    set_aside : dict
        A file's columns that are not in `X`, and why.
    n_dropped : int
        How many rows had no label.
    notes : tuple of str
        What the reader decided about a file.
    truth : DataFrame or None
        A generated feature's role, and the informative feature behind it.

    Examples
    --------
    >>> Dataset(pd.DataFrame({"age": [30, 40, 50]}), classes(["no", "yes", "no"], "sick"))
    <Dataset of 3 rows × 1 features, target 'sick'>
    """

    X: pd.DataFrame | sparse.csr_array
    y: pd.Series
    n_train: int | None = None
    _: KW_ONLY
    sparse_names: tuple[str, ...] = ()
    categorical_features: str | np.ndarray = "from_dtype"
    min_rows: int = 0
    groups: np.ndarray | None = None
    X_unlabeled: pd.DataFrame | sparse.csr_array | None = None
    extra: pd.DataFrame = field(default_factory=pd.DataFrame)
    ignored: pd.DataFrame = field(default_factory=pd.DataFrame)
    dates: tuple[str, ...] = ()
    set_aside: dict[str, str] = field(default_factory=dict)
    n_dropped: int = 0
    notes: tuple[str, ...] = ()
    truth: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return f"<Dataset of {self.X.shape[0]:,} rows × {self.X.shape[1]:,} features, target {self.y.name!r}>"

    @property
    def target(self) -> Target:
        """`y` as estimators take it."""
        return Target.from_data(self.y, "classes" if self.y.dtype == "category" else "numeric")

    @property
    def names(self) -> list[str]:
        """The features' names."""
        return list(self.sparse_names or self.X.columns)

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
