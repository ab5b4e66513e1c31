"""Other libraries' containers as pandas, and pandas' rarer column types as the usual ones."""

import sys
from collections.abc import Iterable
from datetime import time
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse

EXACT_INTEGERS = 2**53  # float64 cannot tell larger neighbours apart


def is_other_frame(X: Any) -> bool:
    """Whether X is a table of polars, Arrow or the like."""
    return not isinstance(X, pd.DataFrame) and hasattr(type(X), "columns")


def to_pandas(X: Any) -> pd.DataFrame:
    """Another library's table, with nulls as missing values and with its declared categories."""
    frame = _as_narwhals(X)
    if not frame.implementation.is_polars():
        return frame.to_pandas()
    # polars' own conversion needs pyarrow, which is optional.
    kinds = set(frame.schema.dtypes())
    if len(kinds) == 1 and kinds.pop().is_float():
        return pd.DataFrame(frame.to_numpy(), columns=frame.columns, copy=False)
    return pd.DataFrame({column.name: _polars_values(column) for column in frame.iter_columns()})


def take_columns(X: Any, columns: np.ndarray) -> Any:
    """Some columns of another library's table, by number, as a table of that library."""
    return _as_narwhals(X)[:, columns.tolist()].to_native()


def as_pandas_column(y: Any) -> Any:
    """A column, or a table, of polars or Arrow as pandas. Anything else is returned as it is."""
    if is_other_frame(y):
        return to_pandas(y)
    if isinstance(y, pd.Series):
        return plain_column(y) if isinstance(y.dtype, pd.ArrowDtype) and y.dtype.kind not in "mM" else y
    if (arrow := sys.modules.get("pyarrow")) and isinstance(y, arrow.Array | arrow.ChunkedArray):
        return to_pandas(arrow.table({"y": y}))["y"]
    if (polars := sys.modules.get("polars")) and isinstance(y, polars.Series):
        return to_pandas(y.to_frame()).iloc[:, 0]
    return y


def _as_narwhals(X: Any) -> Any:
    import narwhals as nw

    frame = nw.from_native(X, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        raise TypeError("The table is lazy. Collect it first.")
    return frame if isinstance(frame, nw.DataFrame) else nw.from_arrow(X, backend="pyarrow")


def _polars_values(column: Any) -> Any:
    import narwhals as nw

    if column.dtype == nw.Enum:
        return pd.Categorical(column.cast(nw.String).to_numpy(), list(column.dtype.categories))
    if column.dtype == nw.Categorical:  # its categories are shared with other columns, so none is declared
        return pd.Categorical(column.cast(nw.String).to_numpy())
    return column.to_numpy()


def are_sparse(dtypes: Iterable[Any]) -> bool:
    """Whether all of a frame's columns are sparse, and leave out zeros."""
    return all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in dtypes)


def is_anndata(X: Any) -> bool:
    """Whether X is an AnnData object, without importing that package."""
    return (anndata := sys.modules.get("anndata")) is not None and isinstance(X, anndata.AnnData)


def anndata_values(data: Any) -> Any:
    """The matrix `X` of an AnnData object, in memory: an array, or a CSR array if it is sparse."""
    values = data.X
    if values is None:
        raise ValueError("The AnnData object has no X. Set it to the layer that you want to select from.")
    if hasattr(values, "to_memory"):
        values = values.to_memory()
    return sparse.csr_array(values) if sparse.issparse(values) else np.asarray(values)


def plain_column(column: pd.Series) -> pd.Series:
    """Arrow's types as pandas' own, periods and date objects as dates, and durations and times of day as seconds."""
    if isinstance(column.dtype, pd.ArrowDtype):
        values = sys.modules["pyarrow"].array(column.array).to_pandas()
        column = values.set_axis(column.index).rename(column.name)
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    kind = infer_dtype(column, skipna=True) if column.dtype == object else None
    if kind == "date":  # pandas 2 would convert to nanoseconds, which end in the year 2262
        return pd.Series(np.array(column.where(column.notna(), None), "datetime64[us]"), column.index, name=column.name)
    if kind in ("datetime64", "datetime"):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if column.dtype.kind == "m" or kind == "timedelta":
        return pd.to_timedelta(column).dt.total_seconds()
    if kind == "time":
        return column.map(seconds_of_day, na_action="ignore").astype(float)
    return column


def seconds_of_day(moment: time) -> float:
    """A time of day as the seconds since midnight."""
    return 3600 * moment.hour + 60 * moment.minute + moment.second + moment.microsecond / 1e6


def days_since_1970(dates: pd.Series) -> np.ndarray:
    """Dates as a study uses them."""
    return seconds_since_1970(dates) / 86400


def seconds_since_1970(dates: pd.Series) -> np.ndarray:
    """Dates as numbers, with NaN where one is missing. They stay in their own unit, which may reach the year 9999."""
    moments = (dates if dates.dt.tz is None else dates.dt.tz_convert(None)).to_numpy()
    return (moments - np.datetime64(0, "s")) / np.timedelta64(1, "s")
