"""The target: classes as codes, or numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse
from scipy.special import betainc
from sklearn.utils import column_or_1d

from featsift.table.frames import as_pandas_column

MOST_WHOLE_CLASSES = 30  # up to this many different whole numbers are always classes
TARGET_TYPES = ("auto", "classes", "numeric")


@dataclass(frozen=True)
class Target:
    """Checked labels. Estimators take a `Target` wherever they take `y`."""

    codes: np.ndarray  # places among `classes`, or the numbers of a numeric target
    classes: np.ndarray | None  # those that occur, in declared or else sorted order; None for a numeric target
    declared: pd.Index | None = None  # a Categorical's categories, used or not

    @staticmethod
    def from_data(y: Any, target_type: str = "auto") -> "Target":
        if target_type not in TARGET_TYPES:
            raise ValueError(f"target_type must be one of {TARGET_TYPES}, not {target_type!r}.")
        if isinstance(y, Target):
            if target_type in ("auto", "numeric" if y.is_numeric else "classes"):
                return y
            y = y.to_data()
        values = _checked(y)
        if (_infer(values) if target_type == "auto" else target_type) == "numeric":
            return Target(np.asarray(values).astype(np.float64), None)
        if isinstance(values, pd.Categorical):
            return _in_use(values.codes, np.asarray(values.categories), values.categories)
        if values.dtype.kind in "iu" and values.min() >= 0 and values.max() < 4096:
            return _in_use(
                values.astype(np.int64, copy=False), np.arange(int(values.max()) + 1, dtype=values.dtype), None
            )
        codes, classes = pd.factorize(values, sort=True)
        return Target(codes, classes)

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def is_numeric(self) -> bool:
        """Whether the target is an amount, and not classes."""
        return self.classes is None

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else len(self.classes)

    def take(self, rows: np.ndarray) -> "Target":
        if self.classes is None:
            return Target(self.codes[rows], None)
        return _in_use(self.codes[rows], self.classes, self.declared)

    def to_data(self) -> Any:
        if self.classes is None:
            return self.codes
        labels = self.classes[self.codes]
        return labels if self.declared is None else pd.Categorical(labels, self.declared)


def infer_target_type(y: Any) -> str:
    """Return "classes" or "numeric", as `target_type="auto"` decides."""
    if isinstance(y, Target):
        return "numeric" if y.is_numeric else "classes"
    return _infer(_checked(y))


def as_classes(y: Any, who: str) -> Target:
    """Check the target of a method that is only for classes, where whole numbers are classes unless most differ."""
    if not isinstance(y, Target):
        y = _checked(y)
        amounts = y.dtype.kind in "iufmM" and len(pd.unique(y)) > max(MOST_WHOLE_CLASSES, len(y) / 2)
        y = Target.from_data(y, "numeric" if amounts or _has_fractions(y) else "classes")
    if y.is_numeric:
        raise ValueError(
            f"{who} needs classes, but the target is numeric (Unknown label type: continuous). "
            "Cut it into classes, or use an estimator that takes `target_type`."
        )
    return y


def _in_use(codes: np.ndarray, classes: np.ndarray, declared: pd.Index | None) -> Target:
    used = np.bincount(codes, minlength=len(classes)) > 0
    return Target(
        codes.astype(np.int64, copy=False) if used.all() else (used.cumsum() - 1)[codes], classes[used], declared
    )


def _checked(y: Any) -> Any:
    """Return a Categorical or a one-dimensional array, with no missing value."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    y = as_pandas_column(y)
    if sparse.issparse(y):
        raise ValueError("The target y is a sparse matrix. Multi-column targets are not supported: give one column.")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        values = y if isinstance(y, pd.Categorical) else y.array
    else:
        values = np.asarray(y)
        if values.dtype.kind in "US" and not isinstance(y, np.ndarray):  # numpy spells a NaN among text as "nan"
            values = np.asarray(y, dtype=object)
        _refuse_several_columns(values)
        if values.ndim != 1 or values.dtype.kind == "c":
            values = column_or_1d(values, warn=True)
    if values.dtype.kind not in "biu" and (n_missing := int(pd.isna(values).sum())):
        raise ValueError(f"{n_missing} of {len(values)} rows have no label (y contains NaN). Leave those rows out.")
    if isinstance(values, np.ndarray) and values.dtype == object and infer_dtype(values) != "string":
        values = (
            values.astype(float) if infer_dtype(values) == "decimal" else pd.Series(values).infer_objects().to_numpy()
        )
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise ValueError("The target y contains infinity.")
    if not len(values):
        raise ValueError("The target y is empty.")
    return values


def _refuse_several_columns(values: np.ndarray) -> None:
    """Refuse records, a matrix, or an array of tuples, of which each different row would become a class."""
    if values.dtype.names:
        found = f"has the fields {', '.join(values.dtype.names)}"
    elif values.ndim == 2 and values.shape[1] > 1:
        found = f"has {values.shape[1]} columns"
    elif values.dtype == object and values.size and isinstance(values.flat[0], tuple | list | set | np.ndarray):
        found = "has several values in each row"
    else:
        return
    raise ValueError(
        f"y should be a 1d array, but it {found}. Multi-column targets and survival targets are not supported: "
        "select for one column at a time, such as whether the event happened within a fixed time."
    )


def _has_fractions(values: Any) -> bool:
    return values.dtype.kind == "f" and bool((values != np.floor(values)).any())


def _infer(values: Any) -> str:
    if values.dtype.kind in "mM":
        raise ValueError("The target holds dates or durations. Say target_type='classes' or target_type='numeric'.")
    if values.dtype.kind not in "iuf":
        return "classes"
    if _has_fractions(values):
        return "numeric"
    if float(values.max()) - float(values.min()) < MOST_WHOLE_CLASSES:
        return "classes"
    distinct, counts = np.unique(values, return_counts=True)
    return "classes" if len(distinct) <= MOST_WHOLE_CLASSES or _are_class_numbers(distinct, counts) else "numeric"


def _are_class_numbers(distinct: np.ndarray, counts: np.ndarray) -> bool:
    """Whether many different whole numbers are numbered classes, and not prices, ages or counts.

    Classes are numbered from 0 or 1 with hardly a number left out, and each has several rows. Their order means
    nothing, so no smooth curve explains their sizes, as one does the histogram of an amount.
    """
    if distinct[0] not in (0, 1) or len(distinct) < 0.9 * float(distinct[-1]) or np.median(counts) < 3:
        return False
    if np.ptp(counts) <= 1:
        return True
    places, degree = distinct.astype(np.float64), 4
    heights = np.sqrt(counts)  # so that large counts vary no more than small ones
    unexplained = np.var(heights - np.polynomial.Polynomial.fit(places, heights, degree)(places)) / np.var(heights)
    return bool(betainc((len(counts) - degree - 1) / 2, degree / 2, min(unexplained, 1)) > 0.001)  # an F-test
