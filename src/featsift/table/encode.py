"""Turning arrays, DataFrames and sparse matrices into a `Table`."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from featsift.table.columns import encode_columns
from featsift.table.frames import EXACT_INTEGERS, anndata_values, are_sparse, is_anndata, is_other_frame, to_pandas
from featsift.table.store import Block, Schema, Table

MOST_ROWS = 2**31 - 1


def encode(X: Any, categorical_features: Any = "from_dtype") -> Table:
    """Encode training data. Text, booleans and Categoricals are always categorical; the parameter names more."""
    table = X if isinstance(X, Table) else _encode(as_container(X), None)
    keyword = categorical_features if isinstance(categorical_features, str) else None
    if categorical_features is None or keyword == "from_dtype":
        return table
    if keyword == "all":
        named = np.arange(table.shape[1])
    else:
        named = table.schema.find(categorical_features, "categorical_features")
    return _exact_categories(table.with_categorical(named))


def encode_like(X: Any, schema: Schema, extend: bool = False) -> Table:
    """Encode new rows as the training rows were. A new category is missing, unless `extend` adds it to the schema."""
    if isinstance(X, Table):
        if X.schema.categories.keys() == schema.categories.keys() and all(
            X.schema.categories[j] is known for j, known in schema.categories.items()
        ):
            return X if X.schema is schema else Table(X.n_rows, schema, X.blocks)
        X = X.to_data()
    data = as_container(X)
    if schema.categories and not isinstance(data, pd.DataFrame):
        data = pd.DataFrame(data.toarray() if sparse.issparse(data) else data, copy=False)
    if extend:
        categories = {}
        for j, known in schema.categories.items():
            seen = pd.Index(np.asarray(data.iloc[:, j].dropna().unique()))
            categories[j] = known.append(seen[known.get_indexer(seen) < 0])
        schema = replace(schema, categories=categories, declared=np.zeros_like(schema.declared))
    return _encode(data, schema)


def as_container(X: Any) -> Any:
    """Return a DataFrame, sparse matrix, `Table` or 2-D array that is not empty, or raise scikit-learn's error."""
    if is_other_frame(X):
        X = to_pandas(X)
    elif is_anndata(X):
        values = anndata_values(X)
        as_frame = pd.DataFrame.sparse.from_spmatrix if sparse.issparse(values) else pd.DataFrame
        X = as_frame(values, index=X.obs_names, columns=X.var_names)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X.astype(np.float64 if X.dtype.kind in "biuf" else object), np.nan)
    if isinstance(X, list | tuple):  # numpy would turn the numbers beside text into text
        X = np.array(X, dtype=object) if np.asarray(X).dtype.kind in "US" else np.asarray(X)
    usual = isinstance(X, pd.DataFrame | Table) or (
        (type(X) is np.ndarray or sparse.issparse(X)) and X.dtype.kind != "c"
    )
    if usual and len(X.shape) == 2 and min(X.shape) > 0:
        if X.shape[0] > MOST_ROWS:
            raise ValueError(f"X has {X.shape[0]:,} rows, and the limit is {MOST_ROWS:,}. Fit on a sample.")
        return X
    return check_array(np.empty(X.shape) if isinstance(X, Table) else X, dtype=None, ensure_all_finite=False)


def _encode(data: Any, like: Schema | None) -> Table:
    n_rows, n_columns = data.shape
    labels = data.columns if isinstance(data, pd.DataFrame) else None
    kinds = [] if labels is None else data.dtypes.tolist()
    if kinds and are_sparse(kinds) and not (like and like.categories):
        data = data.sparse.to_coo()
    none = np.zeros(n_columns, bool)
    schema = like or Schema(none, np.zeros(n_columns, np.int64), ~none, {}, labels)
    if isinstance(data, pd.DataFrame) or data.dtype.kind not in "biuf":
        frame = data if isinstance(data, pd.DataFrame) else pd.DataFrame(data, copy=False)
        blocks = _frame_blocks(frame, kinds or frame.dtypes.tolist(), schema, learn=like is None)
    else:
        if data.dtype.kind == "b" and like is None:
            schema.categorical[:] = True
        blocks = [Block(np.arange(n_columns), _canonical(data) if sparse.issparse(data) else data, False)]
    for block in blocks:
        _refuse_infinity(block, schema)
    return Table(n_rows, schema, blocks)


def _canonical(matrix: Any) -> sparse.csc_array:
    columns = sparse.csc_array(matrix)
    if not columns.has_canonical_format:
        columns = columns.copy()
        columns.sum_duplicates()
    return columns


def _frame_blocks(frame: pd.DataFrame, kinds: list[Any], schema: Schema, learn: bool) -> list[Block]:
    """Encode a frame. With `learn`, fill in the schema on the way."""
    plain, other = defaultdict(list), []
    for j, kind in enumerate(kinds):
        if isinstance(kind, np.dtype) and kind.kind in "biuf" and j not in schema.categories:
            plain[kind].append(j)
        else:
            other.append(j)
    blocks = []
    for kind, columns in plain.items():
        part = frame if len(columns) == frame.shape[1] else frame.take(columns, axis=1)
        blocks.append(Block(np.array(columns), part.to_numpy(), False))
        if learn and kind.kind == "b":
            schema.categorical[columns] = True
    if not other:
        return blocks
    lines = encode_columns(frame if len(other) == frame.shape[1] else frame.take(other, axis=1), other, schema, learn)
    for coded in (True, False):
        if own := [j for j in other if (j in schema.categories) == coded]:
            blocks.append(Block(np.array(own), np.stack([lines[j] for j in own]).T, coded))
    return blocks


def _refuse_infinity(block: Block, schema: Schema) -> None:
    if block.data.dtype.kind != "f":
        return
    listed = sparse.issparse(block.data)
    values = block.data.data if listed else block.data
    with np.errstate(all="ignore"):
        if np.isfinite(values.sum()):
            return
    infinite = np.isinf(values)
    if infinite.any():
        first = (
            np.searchsorted(block.data.indptr, infinite.argmax(), "right") - 1 if listed else infinite.any(0).argmax()
        )
        name = schema.names[block.columns[first]]
        raise ValueError(f"Column {name!r} contains infinity. Replace it by a number, or by NaN if it is missing.")


def _exact_categories(table: Table) -> Table:
    """Encode as text any categorical integers that float64 would confuse, such as long identifiers."""
    huge: list[int] = []
    for block in table.blocks:
        if block.data.dtype.kind in "iu" and block.data.dtype.itemsize == 8 and not table.is_sparse:
            beyond = (block.data.max(axis=0) > EXACT_INTEGERS) | (block.data.min(axis=0) < -EXACT_INTEGERS)
            huge.extend(block.columns[beyond & table.categorical[block.columns]])
    if not huge:
        return table
    frame = pd.DataFrame(table.to_data()).set_axis(range(table.shape[1]), axis=1)
    exact = _encode(frame.astype(dict.fromkeys(huge, "category")), None)
    return Table(table.n_rows, replace(table.schema, categories=exact.schema.categories), exact.blocks)
