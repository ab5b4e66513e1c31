"""What a user's table holds, and which of its columns cannot be features.

Nothing here sees the labels, so setting a column aside before the folds are made leaks nothing.
"""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy import sparse

NEARLY = 0.95  # of the values distinct, or of a run of whole numbers present
MANY_VALUES, PART = 200, 0.5  # so many values that fill this part of a run would repeat if they were measurements
FEWEST_VALUES = 10  # any column of fewer may be unique by chance

_ID_WORDS = {"id", "uid", "uuid", "guid", "identifier", "mrn", "pid", "ssn"}
_ID_ENDINGS = {"no", "nr", "num", "number", "key", "code", "index", "idx"}
_COUNTED = "account|case|client|cust|customer|loan|member|order|patient|person|record|row|sample|serial|subject|user"


def describe(X: Any, names: Collection[str] = ()) -> pd.DataFrame:
    """Each column's `type` ("number" or "category"), its missing values as `gaps`, and its `distinct` known values.

    A sparse matrix needs `names`.
    """
    if sparse.issparse(X):
        entries = sparse.coo_array(X)
        cells = pd.Series(entries.data, entries.col)[entries.data != 0]
        counts = cells.groupby(level=0).agg(["size", "count", "nunique"]).reindex(range(X.shape[1]), fill_value=0)
        distinct = counts["nunique"] + (counts["size"] < X.shape[0])
        return pd.DataFrame(
            {"type": "number", "gaps": counts["size"] - counts["count"], "distinct": distinct}
        ).set_axis(list(names))
    numeric = [is_numeric_dtype(dtype) and not is_bool_dtype(dtype) for dtype in X.dtypes]
    return pd.DataFrame(
        {"type": np.where(numeric, "number", "category"), "gaps": X.isna().sum(), "distinct": X.nunique()},
        index=X.columns,
    )


def set_aside(X: pd.DataFrame, keep: Collection[str] = (), dates: Collection[str] = ()) -> dict[str, str]:
    """The constant columns and the identifiers, each with its reason. Those named in `keep` are spared.
    Dates are never identifiers.

    One value with some missing is not constant: a column of "yes" or nothing says something.
    """
    columns = describe(X)
    known = len(X) - columns["gaps"]
    empty = known == 0
    constant = (columns["distinct"] == 1) & (columns["gaps"] == 0)
    unique = (known >= FEWEST_VALUES) & (columns["distinct"] >= NEARLY * known)
    # A fraction in the first row rules out nearly every column of a wide table at once.
    numbers = X.columns[columns["type"] == "number"]
    unique[numbers[(X[numbers].head(1).to_numpy(float, na_value=np.nan) % 1 > 0).any(axis=0)]] = False
    unique[X.columns.intersection(list(dates))] = False
    reasons = {}
    for name in X.columns[empty | constant | unique].difference(list(keep), sort=False):
        if empty[name]:
            reasons[name] = "empty: it has no value"
        elif constant[name]:
            reasons[name] = "constant: every row has the same value"
        elif columns.at[name, "type"] == "category":
            reasons[name] = "identifier: nearly every row has its own text"
        elif sign := _sign_of_numbering(str(name), X[name].to_numpy(float, na_value=np.nan)):
            reasons[name] = f"identifier: unique whole numbers, {sign}"
    return reasons


def _sign_of_numbering(name: str, values: np.ndarray) -> str | None:
    """Why nearly unique numbers look like a numbering. Being unique is no sign: incomes and gene counts are too."""
    values = values[~np.isnan(values)]
    distinct = np.unique(values)
    if (distinct != np.round(distinct)).any():
        return None
    # Among thousands of genes on a dozen samples, a few have consecutive counts by chance, but not in order too.
    telling = len(distinct) >= 2 * FEWEST_VALUES or np.array_equal(values, distinct)
    filled = len(distinct) / (distinct[-1] - distinct[0] + 1)
    if telling and filled >= NEARLY:
        return "consecutive"
    if len(distinct) >= MANY_VALUES and filled >= PART:
        return "most of a consecutive run"
    return "named like an id" if named_like_an_id(name) else None


def words_of(name: str) -> list[str]:
    """In lower case: "visitDate" and "visit_date" both have "visit" and "date"."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def named_like_an_id(name: str) -> bool:
    """True of "ID", "customerId" and "account_no"; not of "paid", "read_number" or the gene "ID2"."""
    words = words_of(name)
    numbered = rf"({_COUNTED})?({'|'.join(_ID_WORDS | _ID_ENDINGS)})"
    return bool(_ID_WORDS.intersection(words) or re.fullmatch(numbered, "".join(words)))
